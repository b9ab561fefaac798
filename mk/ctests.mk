# The C tests: see ctests/README.md.

CTEST_OUT := $(OUT)/ctests
CTEST_RUNNER := $(CTEST_OUT)/runner
CTEST_SOURCES := $(shell grep -lE 'include "(harness|cluster)\.h"' ctests/*/*.[ch])
CTEST_AREAS := $(filter-out harness,$(sort $(patsubst ctests/%/,%,$(dir $(CTEST_SOURCES)))))
AREAS ?= $(CTEST_AREAS)
TIER ?= plain

# A file belongs to its area if it includes the harness or a header of the area's own.
ctest_objects = $(patsubst ctests/%.c,$(CTEST_OUT)/%.o,$(shell grep -l 'include "' ctests/$(1)/*.c))
CTEST_MODULES = $(AREAS:%=$(CTEST_OUT)/%.so)

CTEST = CTEST_LIBRARY=$(abspath $(LIB)) LD_LIBRARY_PATH=$(dir $(abspath $(LIB))) CTEST_ROOT=$(CURDIR) \
	CTEST_STOCK_4_2=$(STOCK_4_2) CTEST_STOCK_5_0=$(STOCK_5_0) CTEST_STOCK_6_1=$(STOCK_6_1) \
	$(CTEST_RUNNER) $(addprefix -a ,$(abspath $(CTEST_MODULES)))

$(CTEST_OUT)/%.o: ctests/%.c
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(CC) $(C_DIALECT) -g -fPIC -MMD -MP $(PMIX_CFLAGS) -Ictests/harness -c $< -o $@

# Symbols bind lazily, so a function that a library lacks fails only the cases that call it.
$(CTEST_RUNNER): $(call ctest_objects,harness) | $(LIB)
	@$(CC) -pthread -shared -Wl,-z,lazy,-soname,libharness.so $^ $(LIB) -ldl -o $(@D)/libharness.so
	@$(CC) -L$(@D) -lharness -Wl,-rpath,'$$ORIGIN',--allow-shlib-undefined -o $@

.SECONDEXPANSION:
.SECONDARY: $(foreach area,$(CTEST_AREAS),$(call ctest_objects,$(area)))
$(CTEST_OUT)/%.so: $$(call ctest_objects,$$*)
	@$(CC) -pthread -shared -Wl,-z,lazy,-Bsymbolic $^ -lm -o $@

-include $(wildcard $(CTEST_OUT)/*/*.d)

.PHONY: ctest-build ctest ctest-list ctest-peers ctest-soak check-valgrind
ctest-build: $(LIB) $(CTEST_RUNNER) $(CTEST_MODULES)

ctest: ctest-build
	@$(CTEST) -t $(TIER) $(CASES)

ctest-list: ctest-build
	@$(CTEST) -t $(TIER) -l $(CASES)

ctest-peers ctest-soak: ctest-%: ctest-build
	@$(CTEST) -t $* $(CASES)

check-valgrind: ctest-build
	@CTEST_SLOWDOWN=$${CTEST_SLOWDOWN:-20} $(CTEST) -t $(TIER) -v $(CURDIR)/ctests/harness/valgrind.supp $(CASES)

CHECK += ctest
CHECK_PEERS += ctest-peers
SOAK += ctest-soak
