# x86-64 also has the hosted runtime, which is put into each process under `inlay run`.
TARGETS += x86_64
x86_64_TRIPLET := x86_64-linux-gnu
x86_64_FLAGS := -fcf-protection=none
x86_64_INTEGER_FLAGS := -mgeneral-regs-only

X86_64_SIGNALS := $(addprefix runtime/x86_64/,context.c frame.c probing.c)
x86_64_RUNTIME := $(LINUX_RUNTIME) $(X86_64_SIGNALS) $(addprefix runtime/x86_64/,entries.c entry.S signals.c)
x86_64_PROBE_RUNTIME := $(PROBE_RUNTIME) $(addprefix runtime/x86_64/,frame.c held_signals.c measure.c probe_entry.S)

HOSTED_RUNTIME := $(COMMON_RUNTIME) $(X86_64_SIGNALS) $(sort $(wildcard runtime/hosted/*.c)) runtime/hosted/entry.S
$(eval $(call runtime_rule,x86_64,hosted.elf,$(HOSTED_RUNTIME)))
