# Linters for what is not Rust. The C compiler runs with -Werror on every build.

# Files with that suffix, and executables whose first line names that interpreter.
scripts = $(shell find . \( -name target -o -name .git \) -prune -o -type f \( -name '*.$(1)' -print -o \
	-perm -u+x -exec awk 'FNR == 1 && /^..\/.*$(2)$$/ { print FILENAME } { nextfile }' {} + \))

.PHONY: lint-shell lint-python
lint-shell:
	shellcheck --external-sources $(call scripts,sh,sh)

lint-python:
	ruff check --no-cache $(call scripts,py,python3)
	mypy --strict --scripts-are-modules --ignore-missing-imports --cache-dir $(OUT)/mypy \
		$(filter-out ./ctests/%,$(call scripts,py,python3))

LINT += lint-shell lint-python
