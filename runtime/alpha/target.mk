# With small text, calls are direct, so the runtime needs no table of addresses.
TARGETS += alpha
alpha_TRIPLET := alpha-linux-gnu
alpha_FLAGS := -DINLAY_RISC -msmall-text
alpha_INTEGER_FLAGS := -mno-fp-regs
alpha_RUNTIME := $(RISC_RUNTIME) runtime/alpha/divide.S runtime/alpha/entry.S
alpha_PROBE_RUNTIME := $(SCRIPT_RUNTIME) runtime/alpha/divide.S runtime/alpha/probe_entry.S
alpha_PROBE_FLAGS := -ffixed-14 -Wl,-n
