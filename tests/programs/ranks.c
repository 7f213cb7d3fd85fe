// what: an MPI program in which rank N calls step 1,000 * (N + 1) times; rank 0 prints the sum
// build: mpicc.mpich -O2 {src} -o {out}
#include <mpi.h>

#include "work.h"

int main(int argc, char **argv)
{
    int rank;
    long sum = 0;
    CHECK(MPI_Init(&argc, &argv) == MPI_SUCCESS && MPI_Comm_rank(MPI_COMM_WORLD, &rank) == MPI_SUCCESS);
    call_step(1000L * (rank + 1));
    CHECK(MPI_Reduce(&steps, &sum, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD) == MPI_SUCCESS);
    if (rank == 0)
        printf("%ld steps\n", sum);
    return MPI_Finalize();
}
