// what: children of fork and of _Fork run the parent's code, and must count into profiles of their own
// build: gcc -O2 -D_GNU_SOURCE {src} -o {out}
#include "../cases/case.h"

#include <sys/wait.h>
#include <unistd.h>

OPAQUE int counted(int value)
{
    return value + 1;
}

static int call_often(int times)
{
    int value = 0;
    for (int i = 0; i < times; i++)
        value = counted(value);
    return value;
}

int main(void)
{
    call_often(3);
    for (int i = 1; i <= 2; i++) {
        int status = 0;
        if ((i == 1 ? fork() : _Fork()) == 0)
            _exit(call_often(10 * i));
        CHECK(wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) == 10 * i);
    }
    printf("%d\n", call_often(4));
    return 0;
}
