// what: OpenMP regions and tasks entered from libgomp, whose threads are still alive at exit (count varies)
// build: gcc -O2 -fopenmp {src} -o {out}
// needs: static
// ends: exit 0
#include <stdio.h>
#include <stdlib.h>

#include "case.h"

static int mine;
#pragma omp threadprivate(mine)

int omp_get_num_procs(void); /* the linter has no omp.h */

int main(void)
{
    long squares = 0, tasks = 0, visits = 0;
    // A team larger than the machine makes libgomp sleep early instead of spinning.
#pragma omp parallel num_threads(omp_get_num_procs() + 1)
    {
#pragma omp for schedule(dynamic, 50) reduction(+ : squares) nowait
        for (long i = 1; i <= 1000; i++) {
            squares += i * i;
            mine++;
        }
#pragma omp critical
        visits += mine;
#pragma omp single nowait
        for (int i = 1; i <= 10; i++) {
#pragma omp task
#pragma omp atomic
            tasks += i;
        }
    }
    CHECK(squares == 333833500 && visits == 1000 && tasks == 55);
    printf("squares %ld\nvisits %ld\ntasks %ld\n", squares, visits, tasks);
    return 0;
}
