TARGETS += cortex_m
cortex_m_TRIPLET := arm-none-eabi
cortex_m_FLAGS := -mthumb -march=armv7-m -mfloat-abi=soft
cortex_m_INTEGER_FLAGS := -fno-asynchronous-unwind-tables -fno-unwind-tables
cortex_m_SCRIPT := runtime/arm/runtime.ld
cortex_m_LINK_FLAGS := -nostdlib -Wl,-e,0

cortex_m_RUNTIME := $(addprefix runtime/cortex_m/,dump.c entry.S firmware.c)
