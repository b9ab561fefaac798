# make fuzz [FUZZ_TARGETS='map blob'] [FUZZ_SECONDS=600]; needs `cargo install --locked cargo-fuzz` and a C++ compiler.

FUZZ_TARGETS ?= $(basename $(notdir $(wildcard fuzz/targets/*.rs)))
FUZZ_SECONDS ?= 600
FUZZ_LIMITS := -max_len=4096 -timeout=60 -malloc_limit_mb=600 -rss_limit_mb=2048

# A cdylib cannot be linked into a Rust program, and an rlib beside it would cost the library its LTO.
# So the targets get a copy of the crate's root, in which the modules are public.
fuzz/library/Cargo.toml: Cargo.toml Cargo.lock src/lib.rs
	@mkdir -p $(@D)
	sed -e 's|^crate-type.*|path = "lib.rs"|' -e '/^\[profile/,$$d' $< > $@
	sed -E 's|^(pub )?mod (.*);|#[path = "../../src/\2/mod.rs"] pub mod \2;|' src/lib.rs > $(@D)/lib.rs
	cp Cargo.lock fuzz/

.PHONY: fuzz fuzz-build
fuzz-build: fuzz/library/Cargo.toml
	$(CARGO) fuzz build -s none --codegen-units 16

fuzz: fuzz/library/Cargo.toml
	set -e; for target in $(FUZZ_TARGETS); do \
		$(CARGO) fuzz run -s none --codegen-units 16 $$target -- -max_total_time=$(FUZZ_SECONDS) $(FUZZ_LIMITS); \
	done
