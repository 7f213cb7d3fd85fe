TARGETS += i386
i386_TRIPLET := i686-linux-gnu
i386_FLAGS := -fcf-protection=none -malign-double
i386_INTEGER_FLAGS := -mgeneral-regs-only

i386_RUNTIME := $(LINUX_RUNTIME) $(addprefix runtime/i386/,atomics.c context.c entries.c entry.S)
