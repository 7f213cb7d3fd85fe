// what: uses a known amount of stack in two threads, or overwrites a return address in the way that its argument names
// build: gcc -O2 -pthread -fno-omit-frame-pointer -fstack-protector-explicit {src} -o {out}
#include <pthread.h>
#include <stdint.h>
#include <string.h>

#include "../cases/case.h"

void dig(long depth);

/* Each level takes 112 bytes, and the last 100,000 more in a function that calls nothing. */
ASSEMBLY("fn dig\n"
         "    push %rbx\n"
         "    sub $96, %rsp\n"
         "    dec %rdi\n"
         "    jz 1f\n"
         "    call dig\n"
         "    jmp 2f\n"
         "1:  call floor_of_pit\n"
         "2:  add $96, %rsp\n"
         "    pop %rbx\n"
         "    ret\n"
         "fn floor_of_pit\n"
         "    sub $99992, %rsp\n"
         "    add $99992, %rsp\n"
         "    ret\n");

static OPAQUE void *digger(void *depth)
{
    dig((long)depth);
    return NULL;
}

static OPAQUE void fill(char *from, void *frame)
{
    memset(from, 'A', (size_t)((char *)frame + 2 * sizeof(void *) - from));
}

static OPAQUE void overflow(void)
{
    char buffer[16];
    fill(buffer, __builtin_frame_address(0));
}

static OPAQUE __attribute__((stack_protect)) void guarded(void)
{
    char buffer[16];
    fill(buffer, __builtin_frame_address(0));
}

static OPAQUE void nothing(void)
{
    __asm__ volatile("");
}

static OPAQUE void before_tail_call(void)
{
    ((volatile uintptr_t *)__builtin_frame_address(0))[1] = 0x4141414141414141;
    nothing();
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (strcmp(argv[1], "overflow") == 0)
        overflow();
    if (strcmp(argv[1], "guarded") == 0)
        guarded();
    if (strcmp(argv[1], "before_tail_call") == 0)
        before_tail_call();
    pthread_t threads[2];
    for (long i = 0; i < 2; i++)
        CHECK(pthread_create(&threads[i], NULL, digger, (void *)(1000 + 2000 * i)) == 0);
    for (int i = 0; i < 2; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    return 0;
}
