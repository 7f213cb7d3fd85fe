// what: every way in which i386 code learns its own address gives the original one
// build: gcc -O2 -fPIE -pie {src} -o {out}
// needs: static
// ends: exit 0
#include "../../cases/case.h"

#define FUNCTION(name) ".globl " #name "\n.type " #name ", @function\n.p2align 4\n" #name ":\n.cfi_startproc\n"
#define END ".cfi_endproc\n"

/* Each gives how far the address that it has found lies from its own start. */
__asm__(".text\n" FUNCTION(nameless_thunk) "mov (%esp), %edx\n ret\n" END FUNCTION(
    by_thunk) "stc\n call nameless_thunk\n mov %edx, %eax\n adc $0, %eax\n ret\n" END
            FUNCTION(by_pop) "stc\n call 1f\n1: pop %eax\n adc $0, %eax\n ret\n" END FUNCTION(
                by_late_pop) "call 1f\n1: mov (%esp), %eax\n add $4, %esp\n ret\n" END
                FUNCTION(adding_thunk) "mov (%esp), %eax\n inc %eax\n ret\n" END FUNCTION(
                    by_adding_thunk) "call adding_thunk\n ret\n" END
                    FUNCTION(by_call_back) "jmp 2f\n1: pop %eax\n ret\n2: call 1b\n ud2\n" END FUNCTION(
                        returns_to_itself) "xor %eax, %eax\n call 1f\n1: inc %eax\n ret\n" END);

extern char *by_thunk(void), *by_pop(void), *by_late_pop(void), *by_adding_thunk(void), *by_call_back(void);
extern int returns_to_itself(void);

typedef struct {
    int a, b, c;
} Triple;

/* The callee pops the address of the result, which must not upset the search for the return address. */
OPAQUE static Triple make_triple(int a)
{
    return (Triple){a, a + 1, a + 2};
}

OPAQUE static char *caller_after_pop(int a)
{
    return (char *)__builtin_return_address(0) + make_triple(a).a;
}

OPAQUE static int is_own_return_address(void)
{
    char *address = caller_after_pop(0);
    return address > (char *)is_own_return_address && address < (char *)is_own_return_address + 64;
}

int main(void)
{
    for (int i = 0; i < 100; i++) {
        CHECK(by_thunk() == (char *)by_thunk + 7);
        CHECK(by_pop() == (char *)by_pop + 7);
        CHECK(by_late_pop() == (char *)by_late_pop + 5);
        CHECK(by_adding_thunk() == (char *)by_adding_thunk + 6);
        CHECK(by_call_back() == (char *)by_call_back + 9);
        CHECK(returns_to_itself() == 2);
        CHECK(is_own_return_address());
    }
    puts("ok");
}
