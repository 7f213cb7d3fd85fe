# `make lint`: layout, static analysis and warnings, each file with the flags that it is built with.
# `make lint/src/base/arena.c` checks one file.
CODE_FOLDERS := $(wildcard abi bench examples include runtime src tests tools)
FORMATTED = $(shell find $(CODE_FOLDERS) -name '*.[ch]' -o -name '*.cc')
SCRIPTS_FOR = $(shell grep -rlI -E '^.!/.*$(1)' .ci $(wildcard bench examples packaging scripts tests))

# These do odd things on purpose and have build lines of their own, so the compiler's warnings do not apply.
LINTED_PROGRAMS := $(addprefix lint/,$(wildcard tests/cases/*.c tests/cases/*.cc tests/programs/*.c))
LINTED_HOST := $(addprefix lint/,$(SOURCES) $(wildcard tests/unit/*.c tests/witness/*.c tests/fuzz/*.c bench/*.c))
LINTED_EXAMPLES := $(addprefix lint/,$(filter-out examples/firmware/% examples/kernel/checksum.c,$(wildcard examples/*.c examples/*/*.c tests/tools/*.c)))
# A runtime's source is checked for the first target that has it.
runtime_checks = $(addprefix lint/,$(filter %.c,$($(1)_SOURCES)))
LINTED_RUNTIME := $(sort $(foreach name,$(BUILT_TARGETS),$(call runtime_checks,$(name))))
linted_target = $(firstword $(foreach name,x86_64 $(BUILT_TARGETS),$(if $(filter $@,$(call runtime_checks,$(name))),$(name))))
# A tool is checked a second time, as it is compiled for the program.
TOOL_SOURCES := $(PROBING_TOOLS:%=tools/%.c) $(wildcard examples/tools/*.c tests/tools/*.c)
LINTED_PROBES := $(addprefix lint-probes/,$(TOOL_SOURCES))
LINTED := $(LINTED_PROGRAMS) $(LINTED_HOST) $(LINTED_EXAMPLES) $(LINTED_RUNTIME) $(LINTED_PROBES)

# clang does not know all of gcc's -f and -m options, and needs none but -ffreestanding to read the code.
# The analyser's default of 225,000 steps for each function would take most of the time that CI has.
ANALYSER_STEPS ?= 10000
TIDY = clang-tidy --quiet $(1) -- -Xclang -analyzer-config -Xclang max-nodes=$(ANALYSER_STEPS) \
	-Wno-unknown-warning-option $(TIDY_TARGET)
QUIETLY = output=$$($(1) 2>&1) || { echo "$$output"; exit 1; }

.PHONY: lint lint-all lint-format lint-scripts lint-javascript $(LINTED)

lint:
	@scripts/install-packages build lint
	@$(MAKE) $(PARALLEL_MAKE_FLAGS) --keep-going lint-all
	@echo "lint: clean"

lint-all: lint-format lint-scripts lint-javascript $(LINTED)

lint-format:
	@clang-format --dry-run --Werror $(FORMATTED)

lint-scripts:
	@shellcheck $(call SCRIPTS_FOR,sh$$)
	@pyflakes3 bench tests $(call SCRIPTS_FOR,python3)

# The types are in JSDoc comments.
lint-javascript:
	@tsc --allowJs --checkJs --noEmit --strict --noUnusedLocals --skipLibCheck --target es2022 --module es2022 \
	    $(PAGE_SCRIPTS) $(wildcard tests/harness/*.mjs)

$(LINTED_HOST) $(LINTED_EXAMPLES): LINT_FLAGS = $(HOST_FLAGS) $(CPPFLAGS) -O2
$(LINTED_RUNTIME): LINT_FLAGS = $(call runtime_flags,$(linted_target))
$(LINTED_RUNTIME): LINT_CC = $($(linted_target)_CC)
$(LINTED_RUNTIME): TIDY_TARGET = --target=$($(linted_target)_TRIPLET)
$(LINTED_PROBES): LINT_FLAGS = $(call in_program_flags,x86_64)

define check_source
@$(or $(LINT_CC),$(CC)) $(LINT_FLAGS) $(WARNINGS) -Werror -S $< -o - >/dev/null
@$(call QUIETLY,$(call TIDY,$<) $(filter-out -f% -m%,$(LINT_FLAGS)) $(filter -ffreestanding,$(LINT_FLAGS)))
endef

$(LINTED_HOST) $(LINTED_EXAMPLES) $(LINTED_RUNTIME): lint/%: %
	$(check_source)

$(LINTED_PROBES): lint-probes/%: %
	$(check_source)

$(addprefix lint/,$(TOOL_SOURCES)): lint/%: lint-probes/%

$(LINTED_PROGRAMS): lint/%: %
	@$(call QUIETLY,$(call TIDY,$<) -Iinclude -isystem /usr/include/x86_64-linux-gnu/mpich -DNAME='"program"')
