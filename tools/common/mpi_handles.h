/* mpi_handles.h: what probes know of MPI's data types, communicators and requests.
 *
 * A probe cannot ask the library. MPICH's handles of basic types hold their size, and Open MPI's point to a structure
 * that has it. All else is learnt from the calls that the program makes, and forgotten when it frees the handle. */
#ifndef INLAY_TOOLS_MPI_HANDLES_H
#define INLAY_TOOLS_MPI_HANDLES_H

#include <inlay/tool.h>

#define UNKNOWN UINT64_MAX

typedef enum { TYPE_SIZE, REQUEST_BYTES, OWN_RANK, GROUP_SIZE, REMOTE_SIZE, NEIGHBOURS, FACT_COUNT } Fact;

static InlayLock lock;
static InlayMap facts;

/* A handle is an int or a pointer. Its low half tells it from the others. */
static uint64_t fact_key(uint64_t fact, uint64_t handle)
{
    return fact << 32 | (uint32_t)handle;
}

static void learn(uint64_t fact, uint64_t handle, uint64_t value)
{
    inlay_lock(&lock);
    *inlay_map_at(&facts, fact_key(fact, handle)) = value;
    inlay_unlock(&lock);
}

static uint64_t recall(uint64_t fact, uint64_t handle, uint64_t otherwise)
{
    inlay_lock(&lock);
    const uint64_t *entry = inlay_map_find(&facts, fact_key(fact, handle));
    uint64_t value = entry ? *entry : otherwise;
    inlay_unlock(&lock);
    return value;
}

static void forget(uint64_t handle)
{
    inlay_lock(&lock);
    for (uint64_t fact = 0; fact < FACT_COUNT; fact++)
        inlay_map_remove(&facts, fact_key(fact, handle));
    inlay_unlock(&lock);
}

static uint64_t read_entry(uint64_t list, uint64_t index, uint64_t width)
{
    uint64_t value = 0;
    inlay_read(&value, list + index * width, (size_t)width);
    return value;
}

static uint64_t read_int(uint64_t address)
{
    return read_entry(address, 0, sizeof(int));
}

/* The top byte of an MPICH handle: two bits for where the object lies, over what it is. */
enum { MPICH_BUILT_IN = 0x40, MPICH_DIRECT = 0x80, MPICH_WHERE = 0xc0, MPICH_COMMUNICATOR = 0x04, MPICH_TYPE = 0x0c };
enum { OPEN_MPI_SIZE_OFFSET = 24 };

static bool is_mpich(uint64_t handle, uint32_t object)
{
    uint32_t word = (uint32_t)handle, kind = word >> 24;
    bool fits_int = handle == word || handle == (uint64_t)(int32_t)word;
    return fits_int && kind & MPICH_WHERE && (kind & ~(uint32_t)MPICH_WHERE) == object;
}

static uint64_t handle_width(uint64_t communicator)
{
    return is_mpich(communicator, MPICH_COMMUNICATOR) ? sizeof(int) : sizeof(void *);
}

static uint64_t size_of_type(uint64_t handle)
{
    /* A value with its index, such as MPI_DOUBLE_INT. */
    static const uint8_t pair_sizes[] = {8, 12, 12, 6, 20};
    uint32_t word = (uint32_t)handle, where = word >> 24 & MPICH_WHERE, index = word & 0xffffff;
    uint64_t size;
    if (!is_mpich(handle, MPICH_TYPE))
        return inlay_read(&size, handle + OPEN_MPI_SIZE_OFFSET, sizeof size) == sizeof size ? size : UNKNOWN;
    if (where == MPICH_BUILT_IN)
        return word >> 8 & 0xff;
    if (where == MPICH_DIRECT && index < sizeof pair_sizes)
        return pair_sizes[index];
    return recall(TYPE_SIZE, handle, UNKNOWN);
}

static uint64_t times_type(uint64_t count, uint64_t type)
{
    uint64_t size = count ? size_of_type(type) : 0;
    return size == UNKNOWN ? size : count * size;
}

#endif
