// what: calls the vDSO's time, which unlike its clock_gettime has no loop that tries again
// build: gcc -O2 {src} -o {out}
#include <time.h>

#include "../cases/case.h"

int main(void)
{
    for (int i = 0; i < 10; i++)
        CHECK(time(NULL) > 0);
    return 0;
}
