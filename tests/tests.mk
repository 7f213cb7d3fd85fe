# Targets that check the project; docs/testing.md describes them.
# Those that install packages do so first and build in a second make, so that they work on a fresh system.
UNIT_SOURCES := $(sort $(wildcard tests/unit/*_test.c))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
WITH_BUILD = BUILD="$(BUILD)" INLAY="$(or $(INLAY),$(BUILD)/inlay)"
PARALLEL_MAKE_FLAGS = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: test test-long test-programs unit-tests fuzzers demo sweep cpython-tests

$(UNIT_TESTS): %: %.o $(BUILD)/libinlay.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -lcmocka -o $@

# Unit tests and fuzzers have a build of their own, with sanitizers. It shares the runtimes.
SANITIZING_CC ?= clang-19
SANITIZED = $(MAKE) --no-print-directory BUILD=$(BUILD)/sanitized TARGETS_FOLDER=$(TARGETS_FOLDER) CC='$(SANITIZING_CC)' \
	WARNINGS= CFLAGS='-O1 -gline-tables-only -DARENA_IS_CHECKED -fsanitize=address,undefined,fuzzer-no-link \
	-fno-sanitize=pointer-overflow -fno-sanitize-recover=all'

# Compression would hide a profile's contents from the fuzzer, so it and the `inlay` that makes its seeds have none.
FUZZED = $(BUILD)/tests/fuzz/plain_frames.o $(filter-out %/profile/frame.o %/cli/main.o,$(OBJECTS))

$(BUILD)/fuzz: $(BUILD)/tests/fuzz/fuzz.o $(FUZZED)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $^ $(LIBRARIES) -o $@

$(BUILD)/plain-inlay: $(BUILD)/src/cli/main.o $(FUZZED)
	$(CC) $(CFLAGS) -rdynamic $^ $(LIBRARIES) -o $@

unit-tests: $(UNIT_TESTS)

test-programs: all
	@+$(SANITIZED) unit-tests

fuzzers: all
	@+$(SANITIZED) $(addprefix $(BUILD)/sanitized/,fuzz plain-inlay)

test:
	@scripts/install-packages build test
	@$(MAKE) $(PARALLEL_MAKE_FLAGS) test-programs
	@$(WITH_BUILD) tests/run '$(TESTS)'

test-long:
	@scripts/install-packages build test long
	@$(MAKE) $(PARALLEL_MAKE_FLAGS) fuzzers
	@$(WITH_BUILD) tests/run --long --timeout 1800 '$(TESTS)'

demo sweep cpython-tests:
	@scripts/install-packages build $@
	@$(MAKE) $(PARALLEL_MAKE_FLAGS) all
	@$(WITH_BUILD) scripts/$@ $(ARGS)

include tests/lint.mk
-include $(UNIT_TESTS:=.d)
