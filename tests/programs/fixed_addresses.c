// what: varied references, calls and branches, at addresses that are the same in every run and under Valgrind
// build: gcc -O2 -g -nostdlib -static -fno-pie -no-pie -fno-stack-protector {src} -o {out}
#include <stdint.h>

#define OPAQUE __attribute__((noipa))

enum { WORDS = 1 << 13, ITEMS = 300, ROUNDS = 1500 };

__attribute__((used, aligned(64))) static char own_stack[1 << 16];
static uint64_t table[WORDS], seed = 1;
static uint32_t items[ITEMS];

static uint32_t draw(void)
{
    seed = seed * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(seed >> 40);
}

static OPAQUE void sort(uint32_t *first, long count)
{
    if (count < 2)
        return;
    long low = 0;
    for (long i = 1; i < count; i++)
        if (first[i] < first[0]) {
            uint32_t moved = first[i];
            first[i] = first[++low];
            first[low] = moved;
        }
    uint32_t pivot = first[0];
    first[0] = first[low];
    first[low] = pivot;
    sort(first, low);
    sort(first + low + 1, count - low - 1);
}

static OPAQUE void modify(uint64_t *at)
{
    __asm__ volatile("addq $3, %0" : "+m"(*at));
}

static OPAQUE void straddle(uint64_t *at)
{
    __asm__ volatile("movups 5(%0), %%xmm0; movups %%xmm0, 61(%0)" : : "r"(at) : "xmm0", "memory");
}

/* One block, with more references than a record holds, and more instructions than a byte counts. */
static OPAQUE void long_block(uint64_t *at)
{
    __asm__ volatile(".set step, 0; .rept 70; incq step(%0); .set step, step + 24; .endr; .rept 300; incl %%eax; .endr"
                     :
                     : "r"(at)
                     : "eax", "memory");
}

static OPAQUE void fill(uint64_t *at)
{
    uint64_t count = draw() % 40;
    __asm__ volatile("rep stosq" : "+D"(at), "+c"(count) : "a"(7L) : "memory");
}

__attribute__((used)) static void work(void)
{
    static void (*const actions[])(uint64_t *) = {modify, straddle, modify, straddle, fill, modify, fill, long_block};
    for (int i = 0; i < ITEMS; i++)
        items[i] = draw();
    sort(items, ITEMS);
    for (int round = 0; round < ROUNDS; round++) {
        uint32_t choice = draw();
        actions[choice % 8](&table[choice / 8 % (WORDS - 256)]);
    }
}

__asm__(".globl _start; _start: lea own_stack + 65536(%rip), %rsp; call work; mov $60, %eax; xor %edi, %edi; syscall");
