// what: every form of memory operand, at known addresses
// build: gcc -O2 -no-pie {src} -o {out}
#include <sys/mman.h>

#define AREA ((void *)0x10000000)

void touch_plain(void *area), touch_avx2(void *area), touch_avx512(void *area);

__asm__(".macro function name\n.type \\name, @function\n\\name:\n.endm\n"
        "function touch_plain\n"
        "    mov %rsp, %r11\n"
        "    mov %rdi, %rdx\n"
        "    lea 0x800(%rdi), %rsp\n"
        "    mov $3, %ecx\n"
        "    mov 8(%rdi,%rcx,4), %ax\n"
        "    incl -4(%rdi,%rcx,8)\n"
        "    lea 64(%rdi), %rax\n"
        "    nopl (%rax)\n"
        "    prefetcht0 (%rax)\n"
        "    mov %rax, (%rax)\n"
        "    mov (%rax), %rax\n"
        "    movups 0x10000100, %xmm0\n"
        "    bts $40, %rax\n"
        "    movb $0, 1(%eax)\n"
        "    pushq 16(%rdi)\n"
        "    popq 8(%rsp)\n"
        "    mov %rdi, %rax\n"
        "    sub %fs:0, %rax\n"
        "    mov %fs:32(%rax), %al\n"
        "    lea 0x200(%rdx), %rsi\n"
        "    lea 0x300(%rdx), %rdi\n"
        "    rep movsq\n"
        "    rep stosb\n"
        "    mov $4, %ecx\n"
        "    std\n"
        "    rep stosw\n"
        "    cld\n"
        "    movb $7, 0x405(%rdx)\n"
        "    lea 0x400(%rdx), %rdi\n"
        "    mov $7, %eax\n"
        "    mov $100, %ecx\n"
        "    repne scasb\n"
        "    lea 0x500(%rdx), %rsi\n"
        "    lea 0x402(%rdx), %rdi\n"
        "    repe cmpsb\n"
        "    mov %rdx, %rsi\n"
        "    xchg %rbx, %rsi\n"
        "    mov $9, %al\n"
        "    xlat\n"
        "    mov $130, %ecx\n"
        "    bt %rcx, (%rbx)\n"
        "    mov %rsi, %rbx\n"
        "    mov %r11, %rsp\n"
        "    ret\n"
        "function touch_avx2\n"
        "    vmovdqu indices, %ymm1\n"
        "    vmovdqu lanes, %ymm2\n"
        "    vpmaskmovd %ymm0, %ymm2, 0x100(%rdi)\n"
        "    vpgatherdd %ymm2, 0x80(%rdi,%ymm1,4), %ymm0\n"
        "    vpmaskmovd (%rdi), %ymm2, %ymm0\n"
        "    vzeroupper\n"
        "    ret\n"
        "function touch_avx512\n"
        "    mov $0x16, %eax\n"
        "    kmovw %eax, %k1\n"
        "    vmovdqu indices, %ymm1\n"
        "    vmovdqu8 %zmm0, 0x100(%rdi){%k1}\n"
        "    vpcompressd %zmm0, 0x200(%rdi){%k1}\n"
        "    vpaddd 0x40(%rdi){1to16}, %zmm0, %zmm0\n"
        "    vpscatterdq %zmm0, 0x80(%rdi,%ymm1,8){%k1}\n"
        "    vzeroupper\n"
        "    ret\n"
        ".section .rodata\n"
        "indices: .long 0, -2, 5, 1, 9, 0, 0, 0\n"
        "lanes: .long 0, -1, -1, 0, -1, 0, 0, 0\n"
        ".text");

int main(void)
{
    if (mmap(AREA, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != AREA)
        return 1;
    touch_plain(AREA);
    if (__builtin_cpu_supports("avx2"))
        touch_avx2(AREA);
    if (__builtin_cpu_supports("avx512bw"))
        touch_avx512(AREA);
    return 0;
}
