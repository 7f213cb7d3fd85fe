# Each runtime is linked into one position-independent segment with no data and no relocations, which `inlay` embeds.
# One is copied into every rewritten file; the hosted one is put into each process under `inlay run`.
RUNTIME_CC ?= $(CC)
RUNTIME_FLAGS := -std=c11 -D_GNU_SOURCE -I. -Iinclude -Iruntime/x86_64 -ffreestanding -fPIC -fvisibility=hidden \
	-mgeneral-regs-only -fno-stack-protector -fcf-protection=none -fno-jump-tables -ffunction-sections -fasynchronous-unwind-tables \
	-U_FORTIFY_SOURCE
COMMON_RUNTIME := $(addprefix runtime/,event_table.c fields.c probes.c spans.c strings.c x86_64/context.c x86_64/frame.c x86_64/probing.c)
REWRITTEN_RUNTIME := runtime/lookup.c $(sort $(wildcard runtime/linux/*.c)) \
	$(addprefix runtime/x86_64/,entries.c entry.S signals.c)
HOSTED_RUNTIME := $(sort $(wildcard runtime/hosted/*.c)) runtime/hosted/entry.S
PROBE_RUNTIME := $(sort $(wildcard runtime/probe/*.c)) runtime/probe/entry.S
RUNTIME_SOURCES := $(filter %.c,$(COMMON_RUNTIME) $(REWRITTEN_RUNTIME) $(HOSTED_RUNTIME) $(PROBE_RUNTIME))
runtime_objects = $(patsubst %,$(BUILD)/%.o,$(basename $(1)))

$(BUILD)/runtime/%.o: runtime/%.c
	@mkdir -p $(@D)
	$(RUNTIME_CC) $(RUNTIME_FLAGS) $(WARNINGS) -O2 -MMD -MP -c $< -o $@

$(BUILD)/runtime/%.o: runtime/%.S
	@mkdir -p $(@D)
	$(RUNTIME_CC) $(RUNTIME_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/runtime/x86_64.elf: $(call runtime_objects,$(REWRITTEN_RUNTIME))
$(BUILD)/runtime/x86_64-hosted.elf: $(call runtime_objects,$(HOSTED_RUNTIME))
$(BUILD)/runtime/x86_64.elf $(BUILD)/runtime/x86_64-hosted.elf: runtime/runtime.ld $(call runtime_objects,$(COMMON_RUNTIME))
	$(RUNTIME_CC) -nostdlib -static-pie -Wl,-e,0,--build-id=none,--no-eh-frame-hdr -T $< $(filter %.o,$^) -o $@

# A tool's probes are compiled with these flags, and linked with their own runtime and runtime/probe/probe.ld. That
# runtime has variables and a fixed address.
PROBE_FLAGS := -O2 -fno-pic -fno-pie -ftls-model=local-exec -ffunction-sections -fdata-sections -fno-stack-protector \
	-fcf-protection=none -fno-asynchronous-unwind-tables -fno-builtin-printf -fno-builtin-fprintf -fno-math-errno \
	-fno-tree-vectorize -falign-jumps=1 -falign-loops=1 -falign-labels=1 -U_FORTIFY_SOURCE
PROBE_LINK_FLAGS := -nostdlib -static -no-pie -Wl,--gc-sections,--build-id=none,-z,noexecstack

$(BUILD)/runtime/probe/%.o: RUNTIME_FLAGS += $(PROBE_FLAGS)

$(BUILD)/runtime/x86_64-probe.o: $(call runtime_objects,$(PROBE_RUNTIME) runtime/strings.c runtime/x86_64/frame.c)
	$(RUNTIME_CC) -nostdlib -r $^ -o $@

$(BUILD)/src/target/x86/x86.o: $(BUILD)/runtime/x86_64.elf $(BUILD)/runtime/x86_64-hosted.elf

-include $(patsubst %.o,%.d,$(call runtime_objects,$(COMMON_RUNTIME) $(REWRITTEN_RUNTIME) $(HOSTED_RUNTIME) $(PROBE_RUNTIME)))
