TARGETS += arm
arm_TRIPLET := arm-linux-gnueabihf
# Programs are loaded from 0x10000 up, so the runtime's fixed addresses must be far above.
arm_FLAGS := -mthumb -march=armv7-a+fp -DCODE_MODE_MASK=1 -DFIXED_BASE=0x28000000
arm_INTEGER_FLAGS := -mgeneral-regs-only -fno-asynchronous-unwind-tables -fno-unwind-tables
arm_SCRIPT := runtime/arm/runtime.ld

arm_RUNTIME := $(LINUX_RUNTIME) $(addprefix runtime/arm/,entries.c entry.S probing.c signals.c window.c)
