/* mpi_calls.h: which of MPI's functions send, and which make data types. `inlay cc -t formula` goes by this too.
 *
 * Arguments are counted from 1, and are 0 where there is none. Names lack their "MPI_". */
#ifndef INLAY_TOOLS_MPI_CALLS_H
#define INLAY_TOOLS_MPI_CALLS_H

#include <stdbool.h>
#include <string.h>
#include <strings.h>

typedef enum {
    MPI_AS_COUNTED,          /* `count` items of `type` */
    MPI_ONE_ITEM,            /* of `type` */
    MPI_FOR_OWN_RANK,        /* `count` is a list, with an entry for each rank, and the caller's applies */
    MPI_FOR_EACH_RANK,       /* the sum of that list */
    MPI_FOR_EACH_PEER,       /* the same, but an intercommunicator's list is for the other group */
    MPI_TYPED_FOR_PEER,      /* the same, and `type` is a list too */
    MPI_FOR_EACH_NEIGHBOUR,  /* a list whose length the topology tells */
    MPI_TYPED_FOR_NEIGHBOUR, /* the same, and `type` is a list too */
} MpiSpread;

typedef struct {
    MpiSpread spread;
    unsigned count, type;
} MpiAmount;

typedef struct {
    const char *name;
    unsigned count, type, destination;
    unsigned last;       /* for a send or a collective, the communicator, which ends its blocking form's arguments */
    MpiAmount uneven;    /* what is sent, if no one `count` says it */
    unsigned buffer;     /* if this is MPI_IN_PLACE... */
    MpiAmount in_place;  /* ...the call ignores the others, and this is sent */
    unsigned partitions; /* each has `count` items, which is then always a large count */
} MpiSend;

/* A collective is one message from each rank, of the counts that the rank names. */
static const MpiSend mpi_sends[] = {
    {"Send", 2, 3, 4, .last = 6},
    {"Ssend", 2, 3, 4, .last = 6},
    {"Bsend", 2, 3, 4, .last = 6},
    {"Rsend", 2, 3, 4, .last = 6},
    {"Psend", 3, 4, 5, .last = 7, .partitions = 2},
    {"Sendrecv", 2, 3, .destination = 4},
    {"Sendrecv_replace", 2, 3, .destination = 4},
    {"Put", 2, 3, .destination = 4},
    {"Rput", 2, 3, .destination = 4},
    {"Get", 2, 3, .destination = 4},
    {"Rget", 2, 3, .destination = 4},
    {"Accumulate", 2, 3, .destination = 4},
    {"Raccumulate", 2, 3, .destination = 4},
    {"Get_accumulate", 5, 6, .destination = 7},
    {"Rget_accumulate", 5, 6, .destination = 7},
    {"Fetch_and_op", .destination = 4, .uneven = {MPI_ONE_ITEM, 0, 3}},
    {"Compare_and_swap", .destination = 5, .uneven = {MPI_ONE_ITEM, 0, 4}},
    {"Barrier", .last = 1},
    {"Bcast", 2, 3, .last = 5},
    {"Reduce", 3, 4, .last = 7},
    {"Allreduce", 3, 4, .last = 6},
    {"Scan", 3, 4, .last = 6},
    {"Exscan", 3, 4, .last = 6},
    {"Reduce_scatter_block", 3, 4, .last = 6},
    {"Reduce_scatter", .last = 6, .uneven = {MPI_FOR_EACH_RANK, 3, 4}},
    {"Gather", 2, 3, .last = 8, .buffer = 1, .in_place = {MPI_AS_COUNTED, 5, 6}},
    {"Gatherv", 2, 3, .last = 9, .buffer = 1, .in_place = {MPI_FOR_OWN_RANK, 5, 7}},
    {"Allgather", 2, 3, .last = 7, .buffer = 1, .in_place = {MPI_AS_COUNTED, 5, 6}},
    {"Allgatherv", 2, 3, .last = 8, .buffer = 1, .in_place = {MPI_FOR_OWN_RANK, 5, 7}},
    {"Scatter", 5, 6, .last = 8, .buffer = 4, .in_place = {MPI_AS_COUNTED, 2, 3}},
    {"Scatterv", 6, 7, .last = 9, .buffer = 5, .in_place = {MPI_FOR_OWN_RANK, 2, 4}},
    {"Alltoall", 2, 3, .last = 7, .buffer = 1, .in_place = {MPI_AS_COUNTED, 5, 6}},
    {"Alltoallv", .last = 9, .uneven = {MPI_FOR_EACH_PEER, 2, 4}, .buffer = 1, .in_place = {MPI_FOR_EACH_PEER, 6, 8}},
    {"Alltoallw", .last = 9, .uneven = {MPI_TYPED_FOR_PEER, 2, 4}, .buffer = 1, .in_place = {MPI_TYPED_FOR_PEER, 6, 8}},
    {"Neighbor_allgather", 2, 3, .last = 7},
    {"Neighbor_allgatherv", 2, 3, .last = 8},
    {"Neighbor_alltoall", 2, 3, .last = 7},
    {"Neighbor_alltoallv", .last = 9, .uneven = {MPI_FOR_EACH_NEIGHBOUR, 2, 4}},
    {"Neighbor_alltoallw", .last = 9, .uneven = {MPI_TYPED_FOR_NEIGHBOUR, 2, 4}},
};

/* Takes the ending off the name, if it has it. */
static inline bool cut_ending(char *name, const char *ending)
{
    size_t length = strlen(name), cut = strlen(ending);
    bool has_it = length > cut && strcmp(name + length - cut, ending) == 0;
    name[has_it ? length - cut : length] = '\0';
    return has_it;
}

/* A name also stands for its nonblocking form. */
static inline const MpiSend *find_mpi_send(const char *name)
{
    for (size_t i = 0; i < sizeof mpi_sends / sizeof *mpi_sends; i++)
        if (strcasecmp(name + (*name == 'I' || *name == 'i'), mpi_sends[i].name) == 0)
            return &mpi_sends[i];
    return NULL;
}

typedef enum {
    MPI_TYPE_OF_BLOCKS, /* count * length of the old type */
    MPI_TYPE_OF_LIST,   /* the sum of `count` lengths */
    MPI_TYPE_OF_BOX,    /* their product */
    MPI_TYPE_OF_FIELDS, /* the sum, with an old type for each */
    MPI_TYPE_OF_SHARE,  /* one rank's part of an array */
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
        {"Type_create_hindexed_block", MPI_TYPE_OF_BLOCKS, 1, 2, 4, 5},
        {"Type_create_resized", MPI_TYPE_OF_BLOCKS, 0, 0, 1, 4},
        {"Type_dup", MPI_TYPE_OF_BLOCKS, 0, 0, 1, 2},
        {"Type_indexed", MPI_TYPE_OF_LIST, 1, 2, 4, 5},
        {"Type_create_hindexed", MPI_TYPE_OF_LIST, 1, 2, 4, 5},
        {"Type_create_subarray", MPI_TYPE_OF_BOX, 1, 3, 6, 7},
        {"Type_create_darray", MPI_TYPE_OF_SHARE, 0, 0, 9, 10},
        {"Type_create_struct", MPI_TYPE_OF_FIELDS, 1, 2, 4, 5},
    };
    for (size_t i = 0; i < sizeof constructors / sizeof *constructors; i++)
        if (strcmp(name, constructors[i].name) == 0)
            return &constructors[i];
    return NULL;
}

#endif
