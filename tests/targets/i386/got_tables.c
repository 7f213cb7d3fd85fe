// what: jump tables that count from the GOT or from themselves, also with a register or an index that is not as guessed
// build: gcc -O2 -fPIE -pie {src} -o {out}
// needs: static
// ends: exit 0
#include "../../cases/case.h"

/* The arguments are an index, and a number to add to the register that finds the table. */
#define START(name)                                                                                                    \
    ".text\n.globl " #name "\n.type " #name ", @function\n.p2align 4\n" #name ": .cfi_startproc\n"                     \
    "call __x86.get_pc_thunk.cx\n"
#define FIND_GOT "add $_GLOBAL_OFFSET_TABLE_, %ecx\n mov 4(%esp), %eax\n"
#define CASES "1: mov $10, %eax\n ret\n2: mov $20, %eax\n ret\n3: mov $30, %eax\n ret\n.cfi_endproc\n"
#define FROM_GOT ".section .rodata\n.p2align 2\n9: .long 1b@GOTOFF, 2b@GOTOFF, 3b@GOTOFF, 0\n"
#define ADDRESSES ".section .data.rel.ro\n.p2align 2\n9: .long 1b, 2b, 3b, 0\n"

__asm__(".section .text.__x86.get_pc_thunk.cx, \"axG\", @progbits, __x86.get_pc_thunk.cx, comdat\n"
        ".globl __x86.get_pc_thunk.cx\n.hidden __x86.get_pc_thunk.cx\n"
        "__x86.get_pc_thunk.cx: mov (%esp), %ecx\n ret\n" START(load_and_add) FIND_GOT
        "mov %ecx, %edx\n add 8(%esp), %edx\n"
        "mov 9f@GOTOFF(%edx, %eax, 4), %eax\n add %ecx, %eax\n jmp *%eax\n" CASES FROM_GOT START(add_to_got) FIND_GOT
        "mov %ecx, %edx\n add 8(%esp), %edx\n"
        "add 9f@GOTOFF(%edx, %eax, 4), %ecx\n jmp *%ecx\n" CASES FROM_GOT START(scaled_before) FIND_GOT
        "shl $2, %eax\n add 8(%esp), %eax\n"
        "mov 9f@GOTOFF(%eax, %ecx), %eax\n add %ecx, %eax\n jmp *%eax\n" CASES FROM_GOT START(jump_through) FIND_GOT
        "add 8(%esp), %ecx\n jmp *9f@GOTOFF(%ecx, %eax, 4)\n" CASES ADDRESSES START(base_reused) FIND_GOT
        "lea 9f@GOTOFF(%ecx), %edx\n push %edx\n pop %ecx\n add 8(%esp), %ecx\n"
        "mov (%ecx, %eax, 4), %eax\n lea 1(%edx), %ecx\n jmp *%eax\n" CASES ADDRESSES START(
            from_table) "add $9f - ., %ecx\n mov 4(%esp), %eax\n mov 8(%esp), %edx\n shr $2, %edx\n add %edx, %eax\n"
                        "add (%ecx, %eax, 4), %ecx\n jmp *%ecx\n" CASES
                        ".section .rodata\n.p2align 2\n9: .long 1b - 9b, 2b - 9b, 3b - 9b, 0\n.text\n");

typedef int Switch(int index, int shift);
Switch load_and_add, add_to_got, scaled_before, jump_through, base_reused, from_table;

int main(void)
{
    Switch *const switches[] = {load_and_add, add_to_got, scaled_before, jump_through, base_reused, from_table};
    for (size_t i = 0; i < sizeof switches / sizeof *switches; i++)
        for (int choice = 0; choice < 3; choice++)
            for (int shift = -1; shift <= 1; shift++)
                CHECK((shift < 0 && switches[i] == from_table) ||
                      switches[i](choice - shift, 4 * shift) == 10 * (choice + 1));
    puts("ok");
}
