/* inlay/marks.h: name a stretch of a program, so that `inlay run --region NAME` counts only what runs within it.
 *
 *     INLAY_BEGIN("solve");
 *     solve(problem);
 *     INLAY_END("solve");
 *
 * The name must be a string literal without quotes, backslashes or percent signs. Marks apply to the thread that
 * passes them, and can nest. Each is one no-op instruction and a few bytes of constant data, and needs no library.
 * The compiler does not move memory accesses across one. */
#ifndef INLAY_MARKS_H
#define INLAY_MARKS_H

#define INLAY_MARK_BEGIN "inlay begins"
#define INLAY_MARK_END "inlay ends"

#if defined(__x86_64__) && defined(__GNUC__) && defined(__ELF__)
#define INLAY_MARK(kind, name)                                                                                         \
    __asm__ __volatile__(".pushsection .rodata\n"                                                                      \
                         "7: .asciz \"" kind "\", \"" name "\"\n"                                                      \
                         ".popsection\n"                                                                               \
                         ".byte 0x0f, 0x1f, 0x05\n" /* nopl 7b(%rip) */                                                \
                         ".long 7b - . - 4" ::                                                                         \
                             : "memory")
#else
#define INLAY_MARK(kind, name) ((void)0)
#endif

#define INLAY_BEGIN(name) INLAY_MARK(INLAY_MARK_BEGIN, name)
#define INLAY_END(name) INLAY_MARK(INLAY_MARK_END, name)

/* Gives the value. Under `inlay cc -t formula` it also makes that a parameter of the formulas of `inlay scale`:
 *
 *     int n = inlay_param("n", atoi(argv[1]));
 */
#ifndef __ASSEMBLER__
static __inline long inlay_param(const char *name, long value)
{
    (void)name;
    return value;
}
#endif

#endif
