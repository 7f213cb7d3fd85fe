# `inlay cc` carries its runtime as source, and loads libclang when it runs: building needs only the headers.
LIBCLANG_INCLUDE ?= /usr/lib/llvm-19/include
HOST_FLAGS += -isystem $(LIBCLANG_INCLUDE)

$(BUILD)/src/source/runtime_code.o: $(wildcard runtime/source/*) runtime/profile_naming.h \
    abi/profile.h abi/rank.h abi/source.h abi/terms.h
$(BUILD)/src/source/formula/formula.o: runtime/source/formula.h

# The kernel's and Cortex-M's files are checked by the tests that compile them.
LINTED_SOURCE_RUNTIME := $(addprefix lint/,$(filter-out %/kernel.c %/cortex_m.c,$(wildcard runtime/source/*.c)))
.PHONY: $(LINTED_SOURCE_RUNTIME)
lint-all: $(LINTED_SOURCE_RUNTIME)
$(LINTED_SOURCE_RUNTIME): LINT_FLAGS = -std=c99 -D_GNU_SOURCE -I. -O2
$(LINTED_SOURCE_RUNTIME): lint/%: %
	$(check_source)

.PHONY: cc-projects

cc-projects:
	@scripts/install-packages build test
	@$(MAKE) $(PARALLEL_MAKE_FLAGS) all
	@$(WITH_BUILD) tests/run --long --timeout 3600 cc_projects
