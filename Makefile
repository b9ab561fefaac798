# make               the library, target/release/libpmix.so.2
# make demo          runs the example host
# make check         the Rust and C tests; needs only Rust, a C compiler and make
# make check-peers   installs stock OpenPMIx, Open MPI and Slurm, and runs the tests that need them; as root
# make soak, make check-valgrind, make lint, make bench, make install, make deb
#
# PROFILE=debug selects the debug build for every target. docs/testing.md has the rest.

PROFILE ?= release
CARGO ?= cargo
CARGO_PROFILE := $(if $(filter debug,$(PROFILE)),dev,$(PROFILE))
OUT := $(or $(CARGO_TARGET_DIR),target)/$(PROFILE)
LIB := $(OUT)/libpmix.so.2

PMIX_PEERS ?= $(HOME)/.cache/pmix-peers
export PMIX_PEERS
STOCK_4_2 := /usr/lib/$(shell uname -m)-linux-gnu/pmix2/lib/libpmix.so.2
STOCK_5_0 := $(PMIX_PEERS)/ompi5/lib/libpmix.so.2
STOCK_6_1 := $(PMIX_PEERS)/pmix6/lib/libpmix.so.2

# For the C tests, examples and benchmarks. Callbacks have fixed signatures, so unused parameters are no fault.
CFLAGS ?= -g -O1
C_DIALECT := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror -Wno-unused-parameter -pthread
PMIX_CFLAGS := -Iinclude

# The files in mk/ append their own targets to these lists.
CHECK := check-rust
CHECK_PEERS := peers
SOAK :=
LINT := lint-rust

.PHONY: all check check-peers soak lint clean check-rust lint-rust FORCE
.DELETE_ON_ERROR:
.NOTPARALLEL:

all: $(LIB)

# With nothing changed this does not run cargo, which `sudo make install` would not find.
# A copy, not a link: the kernel caches it in larger pieces than the linker's output, and ranks start 5% sooner.
$(OUT)/libpmix.so.2: Cargo.toml Cargo.lock $(shell find src $(wildcard build build.rs cbindgen.toml))
	$(CARGO) build --profile $(CARGO_PROFILE)
	@install -m 755 $(OUT)/libpmix.so $@

check-rust:
	$(CARGO) test

lint-rust:
	$(CARGO) fmt --check
	$(CARGO) clippy --all-targets -- -D warnings

clean:
	$(CARGO) clean

include mk/*.mk

check: $(CHECK)
check-peers: $(CHECK_PEERS)
soak: $(SOAK)
lint: $(LINT)
