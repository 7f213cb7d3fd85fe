# The runtime is linked into one position-independent segment with no data and no relocations. `inlay` embeds the
# result and copies it into each file that it rewrites.
RUNTIME_CC ?= $(CC)
RUNTIME_FLAGS := -std=c11 -D_GNU_SOURCE -I. -Iruntime/x86_64 -ffreestanding -fPIC -fvisibility=hidden \
	-mgeneral-regs-only -fno-stack-protector -fcf-protection=none -fno-jump-tables -fasynchronous-unwind-tables \
	-U_FORTIFY_SOURCE
RUNTIME_SOURCES := $(sort $(wildcard runtime/*.c runtime/linux/*.c runtime/x86_64/*.c))
RUNTIME_OBJECTS := $(BUILD)/runtime/x86_64/entry.o $(RUNTIME_SOURCES:%.c=$(BUILD)/%.o)

$(BUILD)/runtime/%.o: runtime/%.c
	@mkdir -p $(@D)
	$(RUNTIME_CC) $(RUNTIME_FLAGS) $(WARNINGS) -O2 -MMD -MP -c $< -o $@

$(BUILD)/runtime/%.o: runtime/%.S
	@mkdir -p $(@D)
	$(RUNTIME_CC) $(RUNTIME_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/runtime/x86_64.elf: runtime/runtime.ld $(RUNTIME_OBJECTS)
	$(RUNTIME_CC) -nostdlib -static-pie -Wl,--build-id=none,--no-eh-frame-hdr -T $^ -o $@

$(BUILD)/src/target/x86/x86.o: $(BUILD)/runtime/x86_64.elf

-include $(RUNTIME_OBJECTS:.o=.d)
