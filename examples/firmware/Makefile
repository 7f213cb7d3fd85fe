# Firmware for a Cortex-M3, which QEMU can run. Nothing here knows about Inlay:
#
#     make CC='inlay cc -t calls -- arm-none-eabi-gcc' run
#     inlay report inlay.prof --by stack
ifeq ($(origin CC),default)
CC := arm-none-eabi-gcc
endif
CFLAGS := -mcpu=cortex-m3 -mthumb -O2 -g -Wall -Wextra -ffreestanding

firmware.elf: startup.o main.o uart.o board.ld
	$(CC) $(CFLAGS) -nostdlib -T board.ld $(filter %.o,$^) -lgcc -o $@

run: firmware.elf
	qemu-system-arm -M mps2-an385 -display none -monitor none -serial none -nic none -semihosting -icount shift=7 \
	    -kernel $<

clean:
	rm -f *.o firmware.elf inlay.prof

.PHONY: run clean
