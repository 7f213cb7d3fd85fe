# The tiny model addresses everything by its distance alone, so the runtime can lie anywhere in a page.
TARGETS += aarch64
aarch64_TRIPLET := aarch64-linux-gnu
aarch64_FLAGS := -DINLAY_RISC -mcmodel=tiny -mno-outline-atomics -mbranch-protection=none
aarch64_INTEGER_FLAGS := -mgeneral-regs-only
aarch64_RUNTIME := $(RISC_RUNTIME) runtime/aarch64/entry.S
aarch64_PROBE_RUNTIME := $(SCRIPT_RUNTIME) runtime/aarch64/probe_entry.S
aarch64_PROBE_FLAGS := -mcmodel=small -ffixed-x28 -Wl,-n
