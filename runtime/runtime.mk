# What runs inside programs is built once for each target, into $(BUILD)/targets/NAME, and `inlay` embeds it.
# A target's runtime/NAME/target.mk adds NAME to TARGETS, and sets:
#
#   NAME_TRIPLET         its compiler is TRIPLET-gcc, or $(CC) if that builds for it; NAME_CC overrides this
#   NAME_FLAGS           for all of its code
#   NAME_INTEGER_FLAGS   to keep off the floating-point and vector registers
#   NAME_RUNTIME         the sources of the runtime that every rewritten file carries
#   NAME_PROBE_RUNTIME   those of the runtime that is linked with a tool's probes; with none, it only counts flow
#   NAME_PROBE_FLAGS     for that runtime and the probes
#   NAME_LACKED_TOOLS    the stock tools that cannot work there
#
# It may also set NAME_SCRIPT and NAME_LINK_FLAGS for linking its runtime, and add files of its own to NAME_FILES.
RUNTIME_FLAGS := -std=c11 -D_GNU_SOURCE -I. -Iinclude -ffreestanding -fPIC -fvisibility=hidden -fno-stack-protector \
	-fno-jump-tables -ffunction-sections -fasynchronous-unwind-tables -U_FORTIFY_SOURCE
# A runtime is one position-independent segment, with no data and no relocations.
RUNTIME_LINK_FLAGS := -nostdlib -static-pie -Wl,-e,0,--build-id=none,--no-eh-frame-hdr
COMMON_RUNTIME := $(addprefix runtime/,event_table.c fields.c probes.c spans.c strings.c)
LINUX_RUNTIME := $(COMMON_RUNTIME) runtime/lookup.c runtime/table.c $(sort $(wildcard runtime/linux/*.c))
RISC_RUNTIME := $(filter-out runtime/table.c,$(LINUX_RUNTIME)) $(addprefix runtime/risc/,entries.c table.c thread_block.c) \
	runtime/script/probing.c

# The probes' runtime has variables and a fixed address.
PROBE_RUNTIME := $(sort $(wildcard runtime/probe/*.c)) runtime/strings.c
PORTABLE_PROBE_RUNTIME := $(addprefix runtime/probe/,alarm.c emit.c map.c print.c strings.c wraps.c) runtime/strings.c
SCRIPT_RUNTIME := $(PROBE_RUNTIME) runtime/script/held_signals.c runtime/script/script.c
PROBE_SCRIPT := runtime/probe/probe.ld
PROBE_FLAGS := -O2 -fno-pic -fno-pie -ftls-model=local-exec -ffunction-sections -fdata-sections -fno-stack-protector \
	-fno-asynchronous-unwind-tables -fno-builtin-printf -fno-builtin-fprintf -fno-math-errno -fno-tree-vectorize \
	-falign-jumps=1 -falign-loops=1 -falign-labels=1 -U_FORTIFY_SOURCE
PROBE_LINK_FLAGS := -nostdlib -static -no-pie -Wl,--gc-sections,--emit-relocs,--build-id=none,-z,noexecstack

TARGETS_FOLDER := $(BUILD)/targets
HOST_TRIPLET := $(shell $(CC) -dumpmachine)
architecture_of = $(firstword $(subst -, ,$(1)))
is_native = $(filter $(call architecture_of,$(HOST_TRIPLET)),$(call architecture_of,$($(1)_TRIPLET)))
runtime_flags = $(RUNTIME_FLAGS) -Iruntime/$(1) $($(1)_FLAGS) $($(1)_INTEGER_FLAGS)
probe_flags = $(PROBE_FLAGS) $($(1)_FLAGS) $($(1)_PROBE_FLAGS) -DINLAY_IN_PROGRAM
# For a target, a subfolder and sources.
target_objects = $(patsubst %,$(TARGETS_FOLDER)/$(1)/$(2)/%.o,$(basename $(3)))

# For a target, a subfolder and more flags.
define object_rules
$(TARGETS_FOLDER)/$(1)/$(2)/%.o: %.c
	@mkdir -p $$(@D)
	$($(1)_CC) $(call runtime_flags,$(1)) $(WARNINGS) -O2 $(3) -MMD -MP -c $$< -o $$@

$(TARGETS_FOLDER)/$(1)/$(2)/%.o: %.S
	@mkdir -p $$(@D)
	$($(1)_CC) $(call runtime_flags,$(1)) $(3) -MMD -MP -c $$< -o $$@
endef

# For a target, a file's name and its sources.
define runtime_rule
$(TARGETS_FOLDER)/$(1)/$(2): $(or $($(1)_SCRIPT),runtime/runtime.ld) $(call target_objects,$(1),plain,$(3))
	$$($(1)_CC) $($(1)_FLAGS) $(or $($(1)_LINK_FLAGS),$(RUNTIME_LINK_FLAGS)) -T $$< $$(filter %.o,$$^) -o $$@

$(1)_FILES += $(2)
$(1)_SOURCES += $(3)
-include $(patsubst %.o,%.d,$(call target_objects,$(1),plain,$(3)))
endef

# `inlay` compiles a user's probes as probe.txt says: its lines are the compiler, its flags, and the integer flags.
define probe_rules
$(call object_rules,$(1),probing,$(call probe_flags,$(1)))

$(TARGETS_FOLDER)/$(1)/probe.o: $(call target_objects,$(1),probing,$($(1)_PROBE_RUNTIME))
	$($(1)_CC) $($(1)_FLAGS) -nostdlib -r $$^ -o $$@

$(TARGETS_FOLDER)/$(1)/probe.txt: runtime/runtime.mk runtime/$(1)/target.mk
	@mkdir -p $$(@D)
	printf '%s\n' $(if $(call is_native,$(1)),cc,$($(1)_TRIPLET)-gcc) \
	    '$(call probe_flags,$(1)) $(PROBE_LINK_FLAGS)' '$($(1)_INTEGER_FLAGS)' >$$@

$(1)_FILES += probe.o probe.txt
$(1)_SOURCES += $($(1)_PROBE_RUNTIME)
-include $(patsubst %.o,%.d,$(call target_objects,$(1),probing,$($(1)_PROBE_RUNTIME)))
endef

include $(sort $(wildcard runtime/*/target.mk))

$(foreach name,$(TARGETS),$(eval $(name)_CC ?= $(if $(call is_native,$(name)),$(CC),$($(name)_TRIPLET)-gcc)))
# A cross compiler can be installed without its C library's headers.
can_compile = $(shell $($(1)_CC) $($(1)_FLAGS) -E -include string.h -xc /dev/null >/dev/null 2>&1 && echo yes)
BUILT_TARGETS := $(foreach name,$(TARGETS),$(if $(call can_compile,$(name)),$(name)))
PROBED_TARGETS := $(foreach name,$(BUILT_TARGETS),$(if $($(name)_PROBE_RUNTIME),$(name)))

$(foreach name,$(BUILT_TARGETS),$(eval $(call object_rules,$(name),plain,)))
$(foreach name,$(BUILT_TARGETS),$(eval $(call runtime_rule,$(name),runtime.elf,$($(name)_RUNTIME))))
$(foreach name,$(PROBED_TARGETS),$(eval $(call probe_rules,$(name))))
