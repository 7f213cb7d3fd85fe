// what: a library calls its own exported function 50 times, by way of the PLT, and another library may replace that
// build: gcc -O2 -fPIC -shared -DOWN {src} -o libown.so && gcc -O2 -fPIC -shared -DOTHER {src} -o libother.so && gcc -O2 {src} -L. -lown -o {out}
#include <stdio.h>

long step(long value);
long walk(void);

#if defined(OWN)
long step(long value)
{
    return value + 1;
}

long walk(void)
{
    long value = 0;
    for (int i = 0; i < 50; i++)
        value = step(value);
    return -value;
}
#elif defined(OTHER)
long step(long value)
{
    return value + 2;
}
#else
int main(void)
{
    printf("%ld\n", walk());
}
#endif
