// what: two MPI ranks send amounts that grow with n, by persistent requests and with large counts
// build: mpicc.mpich -O2 -I"$(dirname {src})/../../include" {src} -o {out}
#include <inlay/marks.h>
#include <mpi.h>

static double out[1024], in[1024];

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows nothing of persistent requests
static void one_by_one(int n, int peer)
{
    MPI_Request requests[2];
    MPI_Send_init(out, 999, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Request_free(&requests[0]); /* the receive gets its handle */
    MPI_Recv_init(in, n, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(out, n, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[1]);
    for (int round = 0; round < n; round++) {
        MPI_Start(&requests[0]);
        MPI_Start(&requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
}

static void partitioned(int n, int peer)
{
    MPI_Request requests[2];
    MPI_Precv_init(in, n, 3, MPI_INT, peer, 1, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Psend_init(out, n, 3, MPI_INT, peer, 1, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Pready_range(0, n - 1, requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* The list's length depends on the size. */
static void growing_list(int n)
{
    MPI_Request requests[2];
    MPI_Bcast_init(out, 1, MPI_INT, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Bcast_init(in, 2, MPI_INT, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Startall(n / 5, requests);
    MPI_Waitall(n / 5, requests, MPI_STATUSES_IGNORE);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static void large_counts(int n)
{
    MPI_Datatype row;
    MPI_Type_contiguous_c(n, MPI_SHORT, &row);
    MPI_Type_commit(&row);
    MPI_Bcast_c(out, n, row, 0, MPI_COMM_WORLD);
}

static void distributed_array(int n)
{
    MPI_Datatype part;
    MPI_Type_create_darray(1, 0, 1, &n, (int[]){MPI_DISTRIBUTE_BLOCK}, (int[]){MPI_DISTRIBUTE_DFLT_DARG}, (int[]){1},
                           MPI_ORDER_C, MPI_INT, &part);
    MPI_Type_commit(&part);
    PMPI_Bcast(out, 1, part, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int rank, n = (int)inlay_param("n", 10);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    one_by_one(n, (rank + 1) % 2);
    partitioned(n, (rank + 1) % 2);
    growing_list(n);
    large_counts(n);
    distributed_array(n);
    return MPI_Finalize();
}
