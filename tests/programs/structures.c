// what: MPI ranks send structures, some of whose lengths grow with n
// build: mpicc.mpich -O2 -I"$(dirname {src})/../../include" {src} -o {out}
#include <inlay/marks.h>
#include <mpi.h>

static char out[4096];
static const MPI_Aint places[] = {0, 2048};
static const MPI_Datatype types[] = {MPI_INT, MPI_DOUBLE};
static MPI_Datatype made;

#define SEND(count) (MPI_Type_commit(&made), MPI_Bcast(out, count, made, 0, MPI_COMM_WORLD))

static void fixed(int n)
{
    int lengths[] = {1, 3};
    MPI_Type_create_struct(2, lengths, places, types, &made);
    SEND(n);
}

static void constant(int n)
{
    static const int lengths[] = {2, 1};
    MPI_Type_create_struct(2, lengths, places, types, &made);
    SEND(n);
}

static void assigned(int n)
{
    int lengths[2] = {0};
    lengths[0] = 1;
    lengths[1] = n;
    MPI_Type_create_struct(2, lengths, places, types, &made);
    SEND(1);
}

static void nested(int n)
{
    MPI_Datatype row;
    MPI_Type_contiguous(n, MPI_SHORT, &row);
    MPI_Type_create_struct(2, (int[]){3, 1}, places, (MPI_Datatype[]){row, MPI_INT}, &made);
    SEND(1);
}

static void filled(int n)
{
    int lengths[2] = {0};
    for (int i = 0; i < 2; i++)
        lengths[i] = n;
    MPI_Type_create_struct(2, lengths, places, types, &made);
    SEND(1);
}

static void more_fields(int n)
{
    MPI_Type_create_struct(n / 5, (int[]){1, 1}, places, types, &made);
    SEND(1);
}

int main(int argc, char **argv)
{
    int n = (int)inlay_param("n", 10);
    MPI_Init(&argc, &argv);
    fixed(n);
    constant(n);
    assigned(n);
    nested(n);
    filled(n);
    more_fields(n);
    return MPI_Finalize();
}
