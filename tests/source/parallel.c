/* OpenMP constructs, on three threads. */
#include <stdio.h>

static int is_odd(int n)
{
    return n % 2;
}

int main(void)
{
    long sum = 0, turns = 0;
#pragma omp parallel for num_threads(3) reduction(+ : sum) default(none)
    for (int i = 0; i < 300000; i++) {
        if (is_odd(i))
            continue; // runs 150000
        sum += i;     // runs 150000
    }
#pragma omp parallel num_threads(3)
    {
#pragma omp for collapse(2)
        for (int i = 0; i < 10; i++)
            for (int j = 0; j < 7; j++)
#pragma omp atomic
                turns++; // runs 70
#pragma omp single
        for (int i = 0; i < 5; i++)
#pragma omp task
#pragma omp critical
            turns += 2; // runs 5
#pragma omp barrier
#pragma omp critical
        sum += is_odd(1) ? 1 : 2; // runs 3
#pragma omp sections
        {
#pragma omp section
            sum++; // runs 1
#pragma omp section
            turns++; // runs 1
        }
    }
    printf("%ld %ld\n", sum, turns); // runs 1
    return 0;
}
