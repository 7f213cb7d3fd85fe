/* mpi.c: the messages and bytes that each call site hands to MPI.
 *
 * Calls are known by the names that a module imports, so what the library does within itself is not counted. A probe
 * cannot ask for a data type's size. MPICH's handles of basic types hold it, and those of made types are learnt by
 * watching them being made. Open MPI's handle points to a structure that has it. */
#include "common/functions.h"
#include "common/mpi_calls.h"

typedef struct {
    uint64_t key; /* the site's id */
    uint64_t messages, bytes, unsized;
} Tally;

#include "common/tallies.h"

#define UNKNOWN_SIZE UINT64_MAX

enum { MPICH_BASIC = 0x4c, MPICH_MADE = 0x8c, MPICH_MADE_LATER = 0xcc, OPEN_MPI_SIZE_OFFSET = 24 };

static InlayLock lock;
static InlayMap made_sizes;

INLAY_PER_THREAD uint64_t new_size;

static uint64_t size_of_type(uint64_t handle)
{
    /* A value with its index, such as MPI_DOUBLE_INT. */
    static const uint8_t pair_sizes[] = {8, 12, 12, 6, 20};
    uint32_t word = (uint32_t)handle, kind = word >> 24, index = word & 0xffffff;
    uint64_t size = UNKNOWN_SIZE;
    bool fits_int = handle == word || handle == (uint64_t)(int32_t)word;
    if (!fits_int || (kind != MPICH_BASIC && kind != MPICH_MADE && kind != MPICH_MADE_LATER))
        return inlay_read(&size, handle + OPEN_MPI_SIZE_OFFSET, sizeof size) == sizeof size ? size : UNKNOWN_SIZE;
    if (kind == MPICH_BASIC)
        return word >> 8 & 0xff;
    if (kind == MPICH_MADE && index < sizeof pair_sizes)
        return pair_sizes[index];
    inlay_lock(&lock);
    const uint64_t *made = inlay_map_find(&made_sizes, word);
    size = made ? *made : size;
    inlay_unlock(&lock);
    return size;
}

static uint64_t read_int(uint64_t address)
{
    uint32_t value = 0;
    inlay_read(&value, address, sizeof value);
    return value;
}

INLAY_PROBE(note_message, uint64_t site, int count, uint64_t type, int destination)
{
    if (destination < 0)
        return;
    Tally *tally = tally_of(site);
    uint64_t size = count > 0 ? size_of_type(type) : 0;
    tally->messages++;
    tally->unsized += size == UNKNOWN_SIZE;
    tally->bytes += size == UNKNOWN_SIZE ? 0 : (uint64_t)count * size;
}

static uint64_t times_type(uint64_t count, uint64_t type)
{
    uint64_t size = size_of_type(type);
    return size == UNKNOWN_SIZE ? size : count * size;
}

INLAY_VALUE_PROBE(begin_type, uint64_t form, uint32_t count, uint64_t length, uint64_t old, uint64_t made)
{
    uint64_t total = form == MPI_TYPE_OF_BLOCKS ? (uint64_t)count * (uint32_t)length : form == MPI_TYPE_OF_BOX;
    for (uint64_t i = 0; form != MPI_TYPE_OF_BLOCKS && i < count && total != UNKNOWN_SIZE; i++) {
        uint64_t part = read_int(length + i * sizeof(int));
        part = form == MPI_TYPE_OF_FIELDS ? times_type(part, read_int(old + i * sizeof(int))) : part;
        total = part == UNKNOWN_SIZE ? part : form == MPI_TYPE_OF_BOX ? total * part : total + part;
    }
    new_size = form == MPI_TYPE_OF_FIELDS ? total : times_type(total, old);
    return made;
}

INLAY_RETURN_PROBE(end_type, uint64_t result, uint64_t made)
{
    uint64_t handle = read_int(made);
    inlay_lock(&lock);
    *inlay_map_at(&made_sizes, handle) = new_size;
    inlay_unlock(&lock);
    return result;
}

static InlayValue argument_or(unsigned number, uint64_t otherwise)
{
    return number ? inlay_argument(number - 1) : inlay_constant(otherwise);
}

static void watch_transfer(InlayInstruction transfer)
{
    const char *name = inlay_import_name(transfer);
    name += *name == 'P';
    if (strncmp(name, "MPI_", strlen("MPI_")) != 0)
        return;
    const MpiSend *send = find_mpi_send(name + strlen("MPI_"));
    const MpiConstructor *type = find_mpi_constructor(name + strlen("MPI_"));
    if (send)
        inlay_call(inlay_on_taken(transfer), note_message, inlay_site_id(inlay_site(transfer)),
                   argument_or(send->count, 0), argument_or(send->type, 0), argument_or(send->destination, 0));
    else if (type && inlay_class(transfer) != INLAY_BRANCH)
        inlay_wrap(inlay_on_taken(transfer), end_type, begin_type, inlay_constant(type->form),
                   argument_or(type->count, 1), argument_or(type->length, 1), argument_or(type->old, 0),
                   argument_or(type->made, 0));
}

static void instrument(InlayModule *module)
{
    size_t count = inlay_function_count(module);
    for (size_t i = 0; i < count; i++)
        if (inlay_function_matches(inlay_function(module, i), "PMPI_Init"))
            return;
    for (size_t i = 0; i < count; i++) {
        InlayFunction function = inlay_function(module, i);
        for (size_t j = 0; !is_named_stub(function) && j < inlay_block_count(function); j++)
            watch_transfer(last_instruction(inlay_block(function, j)));
    }
}

static void start(void)
{
    inlay_metric("bytes", INLAY_SUM);
    inlay_metric("messages", INLAY_SUM);
}

static void add_thread(InlayThread *thread)
{
    KeptWalk walk = walk_tallies(thread);
    for (const Tally *tally; (tally = next_kept(&walk));) {
        InlayPlace place = inlay_find_site(thread, tally->key)->place;
        inlay_add(inlay_metric("bytes", INLAY_SUM), thread, place, tally->bytes);
        inlay_add(inlay_metric("messages", INLAY_SUM), thread, place, tally->messages);
        if (tally->unsized)
            inlay_note("The bytes of some messages from %s are missing, as the size of their data type is not known.",
                       inlay_place_function(place));
    }
}

INLAY_TOOL(mpi, .summary = "count the MPI messages and bytes that each call sends", .instrument = instrument,
           .start = start, .thread_end = add_thread);
