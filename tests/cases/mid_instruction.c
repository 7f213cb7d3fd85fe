// what: branches into the middle of an instruction: past a lock prefix, into an immediate, into the jump itself
// build: gcc -O2 {src} -o {out}
// needs: static
// ends: exit 0
#include <stdio.h>
#include <stdlib.h>

#include "case.h"

void bump(long *counter, int atomic);
unsigned hidden(int enter);
int overlap(int x);

ASSEMBLY("fn bump\n"
         "    test %esi, %esi\n"
         "    jz 1f\n"
         "    lock\n"
         "1:  incq (%rdi)\n"
         "    ret\n"

         "fn hidden\n"
         "    test %edi, %edi\n"
         "    jnz 1f\n"
         "    .byte 0xb8                  # mov $imm32, %eax swallows the next four bytes\n"
         "1:  xor %eax, %eax\n"
         "    mov $7, %al\n"
         "    ret\n"

         "fn overlap\n"
         "    mov %edi, %eax\n"
         "    .byte 0xeb, 0xff, 0xc0      # jumps to its own last byte, which begins inc %eax\n"
         "    ret\n");

int main(void)
{
    long counter = 0;
    for (int i = 0; i < 100; i++) {
        bump(&counter, i % 3);
        CHECK(hidden(i & 1) == (i & 1 ? 7 : 0x07b0c031));
        CHECK(overlap(i) == i + 1);
    }
    CHECK(counter == 100);
    printf("counter %ld\noverlapping instructions ok\n", counter);
    return 0;
}
