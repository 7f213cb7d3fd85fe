// what: no section header table, and code sharing one segment with the ELF header and read-only data
// build: gcc -O2 -s -Wl,-z,noseparate-code {src} -o {out} && class=$(od -An -j4 -N1 -tu1 {out}) && dd if=/dev/zero of={out} bs=1 seek=$((24 + 8 * class)) count=$((4 * class)) conv=notrunc status=none && dd if=/dev/zero of={out} bs=1 seek=$((34 + 12 * class)) count=6 conv=notrunc status=none
// needs: static
// ends: exit 0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "case.h"

static int started;
static OPAQUE __attribute__((constructor)) void start(void)
{
    started = 1;
}
static __attribute__((destructor)) void stop(void)
{
    puts("destructor ran");
}

static OPAQUE int evaluate(const char *text)
{
    int stack[8], n = 0;
    for (; *text; text++)
        switch (*text) {
        case '*':
            n--;
            stack[n - 1] *= stack[n];
            break;
        case '+':
            n--;
            stack[n - 1] += stack[n];
            break;
        case ',':
            stack[n] = stack[n - 1];
            n++;
            break;
        case '-':
            n--;
            stack[n - 1] -= stack[n];
            break;
        case '.':
            n--;
            break;
        case '/':
            n--;
            stack[n - 1] /= stack[n];
            break;
        default:
            stack[n++] = *text - '0';
        }
    return stack[0];
}

// Read-only data in the executable segment that decodes as a function.
static const unsigned char lookalike[] = {0x55, 0x48, 0x89, 0xe5, 0x31, 0xc0, 0x5d, 0xc3, 0};
static const unsigned char *volatile data = lookalike;

int main(void)
{
    int sum = 0, value = evaluate("34+,*9.1-2/");
    for (const unsigned char *p = data; *p; p++)
        sum += *p;
    CHECK(started && value == 24 && sum == 1052);
    printf("value %d\n", value);
    return 0;
}
