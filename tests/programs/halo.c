// what: `halo N STEPS` relaxes an N by N plate whose rows the MPI ranks share, with a halo exchange and an all-reduce
// build: mpicc.mpich -O2 -g -I"$(dirname {src})/../../include" {src} -o {out}
#include <inlay/marks.h>

#include <mpi.h>
#include <stdlib.h>

typedef struct {
    int rows, columns, above, below;
    double *cells;
} Strip;

static void exchange(const Strip *strip)
{
    int width = strip->columns;
    double *first = strip->cells + width, *last = strip->cells + strip->rows * width;
    MPI_Sendrecv(first, width, MPI_DOUBLE, strip->above, 0, last + width, width, MPI_DOUBLE, strip->below, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(last, width, MPI_DOUBLE, strip->below, 1, first - width, width, MPI_DOUBLE, strip->above, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static double relax(const Strip *strip)
{
    double sum = 0;
    for (int row = 1; row <= strip->rows; row++)
        for (int column = 1; column < strip->columns - 1; column++) {
            double *cell = &strip->cells[row * strip->columns + column];
            sum += *cell = (cell[-1] + cell[1] + cell[-strip->columns] + cell[strip->columns]) / 4;
        }
    return sum;
}

static double add_up(double part)
{
    double whole;
    MPI_Allreduce(&part, &whole, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return whole;
}

/* Each rank passes n floats, as one item of a type of its own, around a ring. */
static void pass_on(double *cells, int n, int rank, int ranks)
{
    MPI_Datatype row;
    MPI_Type_vector(n, 1, 2, MPI_FLOAT, &row);
    MPI_Type_commit(&row);
    MPI_Sendrecv_replace(cells, 1, row, (rank + 1) % ranks, 2, (rank + ranks - 1) % ranks, 2, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    MPI_Type_free(&row);
}

static void collect(int rank, int ranks)
{
    int word = rank;
    if (rank != 0)
        MPI_Send(&word, 1, MPI_INT, 0, 3, MPI_COMM_WORLD);
    else
        for (int from = 1; from < ranks; from++)
            MPI_Recv(&word, 1, MPI_INT, from, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int n = inlay_param("n", strtol(argv[1], NULL, 10)), steps = inlay_param("steps", strtol(argv[2], NULL, 10));
    Strip strip = {n / ranks + (rank < n % ranks), n, rank > 0 ? rank - 1 : MPI_PROC_NULL, rank + 1, NULL};
    if (rank == ranks - 1)
        strip.below = MPI_PROC_NULL;
    strip.cells = calloc((strip.rows + 2) * n, sizeof(double));
    for (int step = 0; step < steps; step++) {
        exchange(&strip);
        add_up(relax(&strip));
    }
    pass_on(strip.cells, n, rank, ranks);
    collect(rank, ranks);
    free(strip.cells);
    MPI_Finalize();
    return 0;
}
