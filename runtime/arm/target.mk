TARGETS += arm
arm_TRIPLET := arm-linux-gnueabihf
# Programs are loaded from 0x10000 up, so the runtime's fixed addresses must be far above.
ARM_FIXED_BASE := 0x28000000
arm_FLAGS := -mthumb -march=armv7-a+fp -DCODE_MODE_MASK=1 -DFIXED_BASE=$(ARM_FIXED_BASE)
arm_INTEGER_FLAGS := -mgeneral-regs-only -fno-asynchronous-unwind-tables -fno-unwind-tables
arm_SCRIPT := runtime/arm/runtime.ld

arm_RUNTIME := $(LINUX_RUNTIME) $(addprefix runtime/arm/,entries.c entry.S signals.c system_call.S window.c) \
	runtime/script/probing.c
arm_PROBE_RUNTIME := $(SCRIPT_RUNTIME) $(addprefix runtime/arm/,measure.c probe_entry.S system_call.S)
# The inline functions of the C library take doubles, which the compiler would refuse even if they are not used.
arm_PROBE_FLAGS := -mtp=soft -D__NO_INLINE__ -Wl,--defsym=inlay_fixed_base=$(ARM_FIXED_BASE)
