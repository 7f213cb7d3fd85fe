TARGETS += i386
i386_TRIPLET := i686-linux-gnu
i386_FLAGS := -fcf-protection=none -malign-double
i386_INTEGER_FLAGS := -mgeneral-regs-only

i386_RUNTIME := $(LINUX_RUNTIME) $(addprefix runtime/i386/,atomics.c context.c entries.c entry.S system_call.S) \
	runtime/script/probing.c
i386_PROBE_RUNTIME := $(SCRIPT_RUNTIME) $(addprefix runtime/i386/,atomics.c probe_entry.S system_call.S) \
	runtime/x86_64/measure.c
