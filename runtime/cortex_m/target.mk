TARGETS += cortex_m
cortex_m_TRIPLET := arm-none-eabi
cortex_m_FLAGS := -mthumb -march=armv7-m -mfloat-abi=soft -DCODE_MODE_MASK=1
cortex_m_INTEGER_FLAGS := -fno-asynchronous-unwind-tables -fno-unwind-tables
cortex_m_SCRIPT := runtime/arm/runtime.ld
cortex_m_LINK_FLAGS := -nostdlib -Wl,-e,0

cortex_m_RUNTIME := $(addprefix runtime/cortex_m/,dump.c entry.S firmware.c send.c)
cortex_m_PROBE_RUNTIME := $(PORTABLE_PROBE_RUNTIME) runtime/script/script.c runtime/arm/measure.c \
	$(addprefix runtime/cortex_m/,probe_atomics.c probe_entry.S probe_events.c probe_handlers.c probe_memory.c \
	probe_output.c send.c)
# `inlay` moves the probes by their words that hold addresses. Firmware may trap unaligned accesses.
cortex_m_PROBE_FLAGS := -mword-relocations -mtp=soft -mno-unaligned-access -Wa,--noexecstack
# A tool's file is written for Linux, so it gets the types that it has there, and what its results part names.
cortex_m_PROBE_FLAGS += -fno-short-enums -Wl,--no-enum-size-warning -U__INT32_TYPE__ -D__INT32_TYPE__=int \
	-U__UINT32_TYPE__ -D__UINT32_TYPE__=unsigned -D__int64_t_defined -Dgetline=__getline -idirafter /usr/include
# These watch Linux, or need a clock or megabytes of RAM.
cortex_m_LACKED_TOOLS := mpi paths syscalls trace
