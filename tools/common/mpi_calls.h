/* mpi_calls.h: which of MPI's functions send, and which make data types. `inlay cc -t formula` goes by this too.
 *
 * Arguments are counted from 1, and are 0 where there is none. Names lack their "MPI_". */
#ifndef INLAY_TOOLS_MPI_CALLS_H
#define INLAY_TOOLS_MPI_CALLS_H

#include <string.h>
#include <strings.h>

typedef struct {
    const char *name;
    unsigned count, type, destination;
} MpiSend;

/* A collective is one message from each rank, of the count that the rank names. Those that name a count for each peer
 * have no bytes here. A name also stands for its nonblocking form. */
static inline const MpiSend *find_mpi_send(const char *name)
{
    static const MpiSend sends[] = {
        {"Send", 2, 3, 4},
        {"Ssend", 2, 3, 4},
        {"Bsend", 2, 3, 4},
        {"Rsend", 2, 3, 4},
        {"Sendrecv", 2, 3, 4},
        {"Sendrecv_replace", 2, 3, 4},
        {"Put", 2, 3, 4},
        {"Get", 2, 3, 4},
        {"Accumulate", 2, 3, 4},
        {"Bcast", 2, 3, 0},
        {"Reduce", 3, 4, 0},
        {"Allreduce", 3, 4, 0},
        {"Scan", 3, 4, 0},
        {"Exscan", 3, 4, 0},
        {"Reduce_scatter_block", 3, 4, 0},
        {"Gather", 2, 3, 0},
        {"Gatherv", 2, 3, 0},
        {"Allgather", 2, 3, 0},
        {"Allgatherv", 2, 3, 0},
        {"Scatter", 5, 6, 0},
        {"Scatterv", 6, 7, 0},
        {"Alltoall", 2, 3, 0},
        {"Barrier", 0, 0, 0},
        {"Alltoallv", 0, 0, 0},
        {"Alltoallw", 0, 0, 0},
        {"Reduce_scatter", 0, 0, 0},
    };
    for (size_t i = 0; i < sizeof sends / sizeof *sends; i++)
        if (strcasecmp(name + (*name == 'I'), sends[i].name) == 0)
            return &sends[i];
    return NULL;
}

typedef enum {
    MPI_TYPE_OF_BLOCKS, /* count * length of the old type */
    MPI_TYPE_OF_LIST,   /* the sum of `count` lengths */
    MPI_TYPE_OF_BOX,    /* their product */
    MPI_TYPE_OF_FIELDS, /* the sum, with an old type for each */
} MpiTypeForm;

typedef struct {
    const char *name;
    MpiTypeForm form;
    unsigned count, length, old, made;
} MpiConstructor;

static inline const MpiConstructor *find_mpi_constructor(const char *name)
{
    static const MpiConstructor constructors[] = {
        {"Type_contiguous", MPI_TYPE_OF_BLOCKS, 1, 0, 2, 3},
        {"Type_vector", MPI_TYPE_OF_BLOCKS, 1, 2, 4, 5},
        {"Type_create_hvector", MPI_TYPE_OF_BLOCKS, 1, 2, 4, 5},
        {"Type_create_indexed_block", MPI_TYPE_OF_BLOCKS, 1, 2, 4, 5},
        {"Type_create_resized", MPI_TYPE_OF_BLOCKS, 0, 0, 1, 4},
        {"Type_dup", MPI_TYPE_OF_BLOCKS, 0, 0, 1, 2},
        {"Type_indexed", MPI_TYPE_OF_LIST, 1, 2, 4, 5},
        {"Type_create_hindexed", MPI_TYPE_OF_LIST, 1, 2, 4, 5},
        {"Type_create_subarray", MPI_TYPE_OF_BOX, 1, 3, 6, 7},
        {"Type_create_struct", MPI_TYPE_OF_FIELDS, 1, 2, 4, 5},
    };
    for (size_t i = 0; i < sizeof constructors / sizeof *constructors; i++)
        if (strcmp(name, constructors[i].name) == 0)
            return &constructors[i];
    return NULL;
}

#endif
