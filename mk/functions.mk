# docs/functions.md: each exported function, and a test that calls it.

FUNCTION_TESTS := $(patsubst ctests/%.c,$(CTEST_OUT)/%.o,$(filter-out ctests/harness/%,$(wildcard ctests/*/*.c)))

$(OUT)/functions.md: $(LIB) $(FUNCTION_TESTS) FORCE
	@ctests/abi/function-table.sh $(LIB) docs/functions.md $(FUNCTION_TESTS) >$@

.PHONY: function-table check-function-table
function-table: $(OUT)/functions.md
	cp $< docs/functions.md

check-function-table: $(OUT)/functions.md
	@diff -u docs/functions.md $< || { echo "docs/functions.md is stale: run 'make function-table'" >&2; exit 1; }

CHECK += check-function-table
