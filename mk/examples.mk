# The example host and its rank. They are also the job that `with-pmix --check` runs.

EXAMPLES := $(OUT)/demo/host $(OUT)/demo/rank

# The search path reaches the library both from here and from where `make install` puts them.
$(OUT)/demo/%: examples/%.c $(wildcard include/*.h) | $(LIB)
	@mkdir -p $(@D)
	$(CC) $(C_DIALECT) -O2 $(PMIX_CFLAGS) $< $(LIB) -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../../lib:$$ORIGIN/..' -o $@

.PHONY: demo check-demo
demo: $(LIB) $(EXAMPLES)
	$(EXAMPLES)

check-demo: $(LIB) $(EXAMPLES)
	timeout 60 $(EXAMPLES) >$(OUT)/demo/output 2>&1 || { cat $(OUT)/demo/output; exit 1; }
	sed 's/ on .*ferropmix.*/ on ferropmix/' $(OUT)/demo/output | LC_ALL=C sort | diff examples/expected.txt -

CHECK += check-demo

.PHONY: startup-order
startup-order: $(LIB) $(EXAMPLES)
	bench/startup-order $(LIB) $(EXAMPLES) >$(OUT)/startup.ld
	mv $(OUT)/startup.ld src/startup.ld
