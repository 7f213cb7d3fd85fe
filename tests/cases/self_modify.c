// what: code in an RWX page changed with no system call: by its caller, by itself, and next to its own data
// build: gcc -O2 {src} -o {out}
// needs: process
// ends: exit 0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "case.h"

extern const unsigned char image[], image_echo[], image_count[], image_guarded[], image_late[], image_end[];

// Position-independent code, copied to the page.
__asm__(".pushsection .rodata\n"
        "image:\n"
        "    mov $0, %eax\n"
        "    ret\n"
        "image_echo:                     # stores into the very next instruction\n"
        "    mov %edi, 1f+1(%rip)\n"
        "1:  mov $0, %eax\n"
        "    ret\n"
        "image_count:                    # stores beside the code, not into it\n"
        "    incl 2f(%rip)\n"
        "    mov 2f(%rip), %eax\n"
        "    ret\n"
        "2:  .long 0\n"
        "image_guarded:                  # changed past two branches that fall through, and past a store between them\n"
        "    test %edi, %edi\n"
        "    js 3f\n"
        "    mov %edi, 4f+1(%rip)\n"
        "    jz 3f\n"
        "4:  mov $0, %eax\n"
        "    jz 3f\n"
        "image_late:\n"
        "    add $0, %al\n"
        "3:  ret\n"
        "image_end:\n"
        ".popsection\n");

int main(void)
{
    unsigned char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    memcpy(page, image, image_end - image);
    int (*constant)(void) = (void *)page;
    int (*echo)(int) = (void *)(page + (image_echo - image));
    int (*count)(void) = (void *)(page + (image_count - image));
    int (*guarded)(int) = (void *)(page + (image_guarded - image));

    for (int i = 1; i <= 100; i++) {
        *(volatile unsigned char *)(page + 1) = i;
        CHECK(constant() == i);
        CHECK(echo(i * 1001) == i * 1001);
        CHECK(count() == i);
        CHECK(guarded(i) == 2 * i - 1);
        *(volatile unsigned char *)(page + (image_late - image) + 1) = i;
        CHECK(guarded(i) == 2 * i);
    }
    puts("100 rounds of patches seen");
    return 0;
}
