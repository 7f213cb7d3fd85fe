// what: in each of four threads, floating-point kernels and loops whose counts follow from arithmetic
// build: gcc -O2 -g -pthread {src} -o {out}
#include <pthread.h>
#include <stdio.h>

enum { THREADS = 4, PASSES = 1000 };

#define KEPT __attribute__((noipa))

/* The kernel's instructions run PASSES times. Every register is zero, or becomes a NaN. */
#define KERNEL(name, instructions)                                                                                     \
    KEPT static void name(void)                                                                                        \
    {                                                                                                                  \
        double memory[4] = {0};                                                                                        \
        for (int pass = 0; pass < PASSES; pass++)                                                                      \
            __asm__ volatile(instructions : "+m"(memory) : : "xmm0", "xmm1", "xmm2"); /* NOLINT(*-parentheses) */      \
    }

KERNEL(scalar, "addsd %0, %%xmm0; mulsd %%xmm1, %%xmm0; sqrtss %%xmm1, %%xmm2; ucomisd %%xmm0, %%xmm1")
KERNEL(sse, "addps %%xmm1, %%xmm0; divpd %%xmm1, %%xmm2; xorps %%xmm1, %%xmm1; movups %%xmm0, %0")
KERNEL(x87, "fld1; faddl %0; fld1; fmulp; fstpl %0")
KERNEL(avx, "vaddps %0, %%ymm1, %%ymm0; vmulpd %%ymm1, %%ymm1, %%ymm2; vsubsd %%xmm1, %%xmm1, %%xmm2")
KERNEL(fused, "vfmadd231pd %%ymm1, %%ymm2, %%ymm0; vfnmsub132ss %%xmm1, %%xmm2, %%xmm0")

static _Thread_local volatile long sink;

KEPT static void touch(long value)
{
    sink = value;
}

static inline __attribute__((always_inline)) void mark(long value)
{
    sink = value ^ 0x5a5a; // the inlined line
}

KEPT static void nest(long rows, long columns, long layers)
{
    if (columns < 1 || layers < 1) /* or the compiler adds loops for those cases */
        return;
    for (long row = 0; row < rows; row++)
        for (long column = 0; column < columns; column++)
            for (long layer = 0; layer < layers; layer++)
                mark(layer); // the inlining line
}

KEPT static void calling(long count, void (*function)(long))
{
    for (long i = 0; i < count; i++) {
        touch(i);
        function(i);
    }
}

#define SWITCHING                                                                                                      \
    long i = 0;                                                                                                        \
    do {                                                                                                               \
        switch (i % 6) {                                                                                               \
        case 0:                                                                                                        \
            sink += 3;                                                                                                 \
            break;                                                                                                     \
        case 1:                                                                                                        \
            sink ^= 5;                                                                                                 \
            break;                                                                                                     \
        case 2:                                                                                                        \
            sink -= i;                                                                                                 \
            break;                                                                                                     \
        case 3:                                                                                                        \
            sink *= 2;                                                                                                 \
            break;                                                                                                     \
        case 4:                                                                                                        \
            sink |= 9;                                                                                                 \
            break;                                                                                                     \
        case 5:                                                                                                        \
            sink &= 7;                                                                                                 \
            break;                                                                                                     \
        }                                                                                                              \
    } while (++i < count)

KEPT static void switching(long count)
{
    SWITCHING;
}

KEPT __attribute__((optimize("O0"))) static void switching_unoptimised(long count)
{
    SWITCHING;
}

/* The first branch is taken in 3 passes of 4. */
KEPT static void biased(void)
{
    __asm__ volatile("mov %0, %%eax; 1: test $3, %%al; jnz 2f; nop; 2: dec %%eax; jnz 1b"
                     :
                     : "i"(PASSES)
                     : "rax", "cc");
}

static int has_fma;

static void *work(void *unused)
{
    scalar();
    sse();
    x87();
    if (has_fma) {
        avx();
        fused();
    }
    nest(3, 5, 7);
    calling(11, touch);
    switching(60);
    switching_unoptimised(60);
    biased();
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    has_fma = __builtin_cpu_supports("avx") && __builtin_cpu_supports("fma");
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    puts(has_fma ? "fma" : "sse");
}
