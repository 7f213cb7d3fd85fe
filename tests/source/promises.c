/* Attributes and constants that change which calls are made, and names that the C library has too. A comment says how
 * often its line runs. */
#include <setjmp.h>
#include <stdio.h>

#define HAS_FEATURE 0

static jmp_buf escape;
static volatile int one = 1;
int close = 3, flock = 4;

int read(void)
{
    return puts("read"); // runs 0
}

int unlink(void)
{
    return puts("unlink"); // runs 0
}

__attribute__((noinline, const)) static int square(int n)
{
    return n * n; // runs 10
}

int length(const char *text) __attribute__((nonnull(1), __pure__, noinline));

int length(const char *text)
{
    return *text ? 1 : 0; // runs 10
}

static void release(const int *value)
{
    if (*value == 7)
        longjmp(escape, 1); // runs 3
}

static void hold_briefly(int n)
{
    __attribute__((cleanup(release))) int held = n;
}

static int hold(int n)
{
    __attribute__((cleanup(release))) int outer = 0;
    if (n > 5)
        return n; // runs 1
    {
        __attribute__((cleanup(release))) int inner = n + 5; // runs 5
        switch (n) {
        case 1:
            goto out; // runs 1
        }
    }
    for (int i = 0; i < 2; i++) {
        __attribute__((cleanup(release))) int each = n + 4; // runs 3
        if (one)
            break; // runs 3
    }
    hold_briefly(n + 3); // runs 2
    puts("held");        // runs 1
out:
    return 0; // runs 2
}

static int *identity(int *pointer)
{
    return pointer;
}

#if defined __x86_64__ && !defined __clang__
typedef _Float128 Wide;
static _Float128 third(void)
#else
typedef long double Wide;
static Wide third(void)
#endif
{
    return (Wide)one / 3;
}

static struct {
    int value;
} unnamed(int value)
{
    return (__typeof__(unnamed(0))){value};
}

int main(void)
{
    int sum = 0, n = one;
    for (int i = 0; i < 10; i++)
        sum += square(n) + length("text");
    for (volatile int i = 0; i <= 6; i += i == 4 ? 2 : 1)
        if (!setjmp(escape))
            hold(i);
    int *kept = identity((int[]){n, 8}) ?: &sum;
    printf("%d %d %d\n", puts("a") > 0, HAS_FEATURE && read(), !HAS_FEATURE || read());
    printf("%d %d\n", HAS_FEATURE ? read() : puts("b") > 0, HAS_FEATURE ? read() : puts("b") > 0);
    printf("%d %d %d %d\n", sum + close + flock, kept[1], third() == (Wide)1 / 3, unnamed(2).value);
    return 0; // runs 1
}
