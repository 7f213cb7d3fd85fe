// what: two MPI ranks send in each way that names its amount differently
// build: mpicc.mpich -O2 -g -fno-inline -Wno-stringop-overflow {src} -lmpichfort -o {out}
#include <mpi.h>

enum { RANKS = 2 };

static int rank, ranks, peer;
static double out[256], in[256];
static int counts[RANKS] = {3, 5}, places[RANKS] = {0, 64};

void in_place(void)
{
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 7, MPI_DOUBLE, MPI_COMM_WORLD);
}

void in_place_uneven(void)
{
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts, places, MPI_INT, MPI_COMM_WORLD);
}

/* In a communicator whose size is never asked for. */
void all_to_all(void)
{
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Alltoallv(out, counts, places, MPI_DOUBLE, in, (int[]){counts[rank], counts[rank]}, places, MPI_DOUBLE, copy);
    MPI_Comm_free(&copy);
}

void typed_all_to_all(void)
{
    MPI_Datatype types[RANKS] = {MPI_SHORT, MPI_DOUBLE};
    MPI_Alltoallw(out, counts, places, types, in, (int[]){counts[rank], counts[rank]}, places,
                  (MPI_Datatype[]){types[rank], types[rank]}, MPI_COMM_WORLD);
}

void reduce_scatter(void)
{
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

void grid_neighbours(void)
{
    MPI_Comm ring;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, (int[]){1}, 0, &ring);
    MPI_Neighbor_alltoallv(out, (int[]){4, 4}, places, MPI_INT, in, (int[]){4, 4}, places, MPI_INT, ring);
    MPI_Comm_free(&ring);
}

void graph_neighbours(void)
{
    MPI_Comm graph;
    MPI_Datatype type = MPI_SHORT;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &peer, counts, 1, &peer, counts, MPI_INFO_NULL, 0, &graph);
    MPI_Neighbor_alltoallw(out, counts, (MPI_Aint[]){0}, &type, in, counts, (MPI_Aint[]){0}, &type, graph);
    MPI_Comm_free(&graph);
}

void counted_neighbours(void)
{
    MPI_Comm graph;
    int sources, destinations, is_weighted;
    MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &rank, (int[]){1}, &peer, counts, MPI_INFO_NULL, 0, &graph);
    MPI_Dist_graph_neighbors_count(graph, &sources, &destinations, &is_weighted);
    MPI_Neighbor_alltoallv(out, counts, places, MPI_DOUBLE, in, counts, places, MPI_DOUBLE, graph);
    MPI_Comm_free(&graph);
}

/* Rank 4 of a 2 by 3 grid has the last 3 of 7 rows, and columns 2, 3 and 8 of 9. */
void distributed_array(void)
{
    MPI_Datatype part;
    MPI_Type_create_darray(6, 4, 2, (int[]){7, 9}, (int[]){MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC},
                           (int[]){MPI_DISTRIBUTE_DFLT_DARG, 2}, (int[]){2, 3}, MPI_ORDER_C, MPI_INT, &part);
    MPI_Type_commit(&part);
    MPI_Bcast(out, 1, part, 0, MPI_COMM_WORLD);
    MPI_Type_free(&part);
}

/* The receive gets the handle of a send that was freed. */
void persistent(void)
{
    MPI_Request requests[2];
    MPI_Send_init(out, 100, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Request_free(&requests[0]);
    MPI_Recv_init(in, 6, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(out, 6, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[1]);
    for (int round = 0; round < 10; round++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    }
}

#if MPI_VERSION >= 4
void persistent_collective(void)
{
    MPI_Request request;
    MPI_Allreduce_init(out, in, 9, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
}

void partitioned(void)
{
    MPI_Request requests[2];
    MPI_Precv_init(in, 4, 5, MPI_DOUBLE, peer, 1, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Psend_init(out, 4, 5, MPI_DOUBLE, peer, 1, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
    for (int round = 0; round < 3; round++) {
        MPI_Startall(2, requests);
        MPI_Pready_range(0, 3, requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    }
}

void large_counts(void)
{
    MPI_Datatype type;
    MPI_Type_indexed_c(2, (MPI_Count[]){3, 5}, (MPI_Count[]){0, 4}, MPI_SHORT, &type);
    MPI_Type_commit(&type);
    MPI_Bcast_c(out, 11, type, 0, MPI_COMM_WORLD);
    MPI_Type_free(&type);
}
#endif

void one_sided(void)
{
    static int cell, one = 1, old;
    MPI_Win window;
    MPI_Win_create(&cell, sizeof cell, sizeof cell, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Fetch_and_op(&one, &old, MPI_INT, peer, 0, MPI_SUM, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

void from_fortran(void)
{
    extern void mpi_bcast_(void *, MPI_Fint *count, MPI_Fint *type, MPI_Fint *root, MPI_Fint *comm, MPI_Fint *error);
    MPI_Fint count = 13, type = MPI_Type_c2f(MPI_DOUBLE), root = 0, world = MPI_Comm_c2f(MPI_COMM_WORLD), error;
    mpi_bcast_(out, &count, &type, &root, &world, &error);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    peer = ranks - 1 - rank;
    in_place();
    in_place_uneven();
    all_to_all();
    typed_all_to_all();
    reduce_scatter();
    grid_neighbours();
    graph_neighbours();
    counted_neighbours();
    distributed_array();
    persistent();
#if MPI_VERSION >= 4
    persistent_collective();
    partitioned();
    large_counts();
#endif
    one_sided();
    from_fortran();
    return MPI_Finalize();
}
