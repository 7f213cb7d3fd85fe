// what: generated code that keeps data just below its stack, as Erlang's does
// build: gcc -O2 {src} -o {out}
// needs: process
// ends: exit 0
#include <string.h>
#include <sys/mman.h>

#include "case.h"

enum { HEAP_SIZE = 4096, STACK_SIZE = 32, PATTERN = 0x5a };

extern const char model[], model_end[];

ASSEMBLY("model:\n"
         "    mov %rsp, %r8\n"
         "    mov %rdi, %rsp\n"
         "    xor %eax, %eax\n"
         "    lea 2f(%rip), %rdx\n"
         "    lea 1f(%rip), %rsi\n"
         "    call 2f\n"
         "    call *%rdx\n"
         "    push %rax\n"
         "    call 3f\n"
         "    jmp *%rsi\n"
         "1:  adc $0, %eax\n"
         "    mov %r8, %rsp\n"
         "    ret\n"
         "2:  inc %eax\n"
         "    ret\n"
         "3:  inc %eax\n"
         "    stc\n"
         "    ret $8\n"
         "model_end:\n");

int main(void)
{
    static _Alignas(8) char memory[HEAP_SIZE + STACK_SIZE];
    char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(code != MAP_FAILED);
    memcpy(code, model, (size_t)(model_end - model));
    memset(memory, PATTERN, sizeof memory);
    for (int pass = 0; pass < 2; pass++)
        CHECK(((int (*)(char *))code)(memory + sizeof memory) == 4);
    for (int i = 0; i < HEAP_SIZE; i++)
        CHECK(memory[i] == PATTERN);
    puts("the heap is intact");
    return 0;
}
