# Targets that check the project; docs/testing.md describes them.
# Those that install packages do so first and build in a second make, so that they work on a fresh system.
UNIT_SOURCES := $(sort $(wildcard tests/unit/*_test.c))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
WITH_BUILD = BUILD="$(BUILD)" INLAY="$(or $(INLAY),$(BUILD)/inlay)"
PARALLEL_MAKE_FLAGS = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: test test-long test-programs demo sweep cpython-tests

$(UNIT_TESTS): %: %.o $(BUILD)/libinlay.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -lcmocka -o $@

test-programs: all $(UNIT_TESTS)

test:
	@scripts/install-packages build test
	@$(MAKE) $(PARALLEL_MAKE_FLAGS) test-programs
	@$(WITH_BUILD) tests/run '$(TESTS)'

test-long:
	@scripts/install-packages build test long
	@$(MAKE) $(PARALLEL_MAKE_FLAGS) test-programs
	@$(WITH_BUILD) tests/run --long --timeout 1800 '$(TESTS)'

demo sweep cpython-tests:
	@scripts/install-packages build $@
	@$(MAKE) $(PARALLEL_MAKE_FLAGS) all
	@$(WITH_BUILD) scripts/$@ $(ARGS)

include tests/lint.mk
-include $(UNIT_TESTS:=.d)
