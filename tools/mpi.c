/* mpi.c: the messages and bytes that each call site hands to MPI.
 *
 * Calls are known by the names of their callees, and what the library does within itself is left out. A Fortran call
 * lends its site to the C call that the binding makes of it, where the arguments are plain. */
#include "common/functions.h"
#include "common/mpi_calls.h"
#include "common/mpi_handles.h"

#include <ctype.h>
#include <fnmatch.h>

typedef struct {
    uint64_t key; /* the site's id */
    uint64_t messages, bytes;
    uint64_t unsized; /* messages whose bytes are not known */
    uint64_t unseen;  /* Fortran calls whose binding is not observed */
} Tally;

#include "common/tallies.h"

enum { MOST_ARGUMENTS = 12 };

/* No amount is this large. It stands for a call to MPI_PROC_NULL, and for a request that receives. */
#define NO_MESSAGE (UNKNOWN - 1)

/* Of the call in progress, from 1. The first stays 0, for an argument that the function does not have. */
INLAY_PER_THREAD uint64_t arguments[1 + MOST_ARGUMENTS];
INLAY_PER_THREAD uint64_t lent_site, is_lent_site_used;
INLAY_PER_THREAD uint64_t lesson_fact, lesson_value; /* about the handle that it makes */

/* Of a request's handle, as the last one that was made has shown. */
static _Atomic uint32_t request_width;

INLAY_PROBE(note_arguments, uint64_t from, uint64_t first, uint64_t second, uint64_t third, uint64_t fourth)
{
    memcpy(&arguments[from], (uint64_t[]){first, second, third, fourth}, 4 * sizeof *arguments);
}

/* `width` is that of the function's counts. A negative one is an error, and sends nothing. */
static uint64_t as_count(uint64_t word, uint64_t width)
{
    int64_t count = width == sizeof(int) ? (int32_t)word : (int64_t)word;
    return count > 0 ? (uint64_t)count : 0;
}

static uint64_t listed_bytes(MpiAmount amount, uint64_t communicator, uint64_t width)
{
    uint64_t length = recall(GROUP_SIZE, communicator, UNKNOWN), first = 0, total = 0;
    if (amount.spread == MPI_FOR_OWN_RANK) {
        first = recall(OWN_RANK, communicator, UNKNOWN);
        length = 1;
    } else if (amount.spread >= MPI_FOR_EACH_NEIGHBOUR) {
        length = recall(NEIGHBOURS, communicator, UNKNOWN);
    } else if (amount.spread != MPI_FOR_EACH_RANK) {
        length = recall(REMOTE_SIZE, communicator, length);
    }
    if (first == UNKNOWN || length == UNKNOWN)
        return UNKNOWN;
    bool has_types = amount.spread == MPI_TYPED_FOR_PEER || amount.spread == MPI_TYPED_FOR_NEIGHBOUR;
    for (uint64_t i = first; i < first + length && total != UNKNOWN; i++) {
        uint64_t type = arguments[amount.type];
        type = has_types ? read_entry(type, i, handle_width(communicator)) : type;
        uint64_t part = times_type(read_entry(arguments[amount.count], i, width), type);
        total = part == UNKNOWN ? part : total + part;
    }
    return total;
}

static bool is_in_place(uintptr_t buffer)
{
    return buffer == UINTPTR_MAX || buffer == 1; /* MPICH's, and Open MPI's */
}

static uint64_t bytes_sent(const MpiSend *send, uint64_t width)
{
    if ((int)arguments[send->destination] < 0)
        return NO_MESSAGE;
    MpiAmount amount = is_in_place((uintptr_t)arguments[send->buffer]) ? send->in_place
                       : send->count ? (MpiAmount){MPI_AS_COUNTED, send->count, send->type}
                                     : send->uneven;
    if (amount.spread != MPI_AS_COUNTED && amount.spread != MPI_ONE_ITEM)
        return listed_bytes(amount, arguments[send->last], width);
    uint64_t count = amount.spread == MPI_ONE_ITEM ? 1 : as_count(arguments[amount.count], width);
    if (send->partitions)
        count = as_count(arguments[send->partitions], sizeof(int)) * as_count(arguments[amount.count], sizeof(int64_t));
    return times_type(count, arguments[amount.type]);
}

static void add_message(uint64_t site, uint64_t bytes)
{
    is_lent_site_used = true;
    if (bytes == NO_MESSAGE)
        return;
    Tally *tally = tally_of(lent_site ? lent_site : site);
    tally->messages++;
    tally->unsized += bytes == UNKNOWN;
    tally->bytes += bytes == UNKNOWN ? 0 : bytes;
}

INLAY_PROBE(note_send, uint64_t site, size_t send, uint64_t width)
{
    add_message(site, bytes_sent(&mpi_sends[send], width));
}

INLAY_PROBE(note_start, uint64_t site, int count, uint64_t requests)
{
    is_lent_site_used = true;
    for (int i = 0; i < count; i++)
        add_message(site, recall(REQUEST_BYTES, read_int(requests + (uint64_t)i * request_width), NO_MESSAGE));
}

/* These begin a call that makes a handle, and give the place where it will be. */

INLAY_VALUE_PROBE(begin_request, size_t send, uint64_t width, uint64_t request)
{
    request_width = (uint32_t)handle_width(arguments[mpi_sends[send].last]);
    lesson_fact = REQUEST_BYTES;
    lesson_value = bytes_sent(&mpi_sends[send], width);
    return request;
}

INLAY_VALUE_PROBE(begin_type, uint64_t form, uint64_t width, uint64_t count, uint64_t length, uint64_t old,
                  uint64_t made)
{
    /* A box has few dimensions, which are an int in either form. */
    count = as_count(count, form == MPI_TYPE_OF_BOX ? sizeof(int) : width);
    uint64_t total = form == MPI_TYPE_OF_BLOCKS ? count * as_count(length, width) : form == MPI_TYPE_OF_BOX;
    for (uint64_t i = 0; form != MPI_TYPE_OF_BLOCKS && i < count && total != UNKNOWN; i++) {
        uint64_t part = read_entry(length, i, width);
        part = form == MPI_TYPE_OF_FIELDS ? times_type(part, read_entry(old, i, sizeof(int))) : part;
        total = part == UNKNOWN ? part : form == MPI_TYPE_OF_BOX ? total * part : total + part;
    }
    lesson_fact = TYPE_SIZE;
    lesson_value = form == MPI_TYPE_OF_FIELDS ? total : times_type(total, old);
    return made;
}

/* Each dimension is dealt out in blocks, over a grid of ranks whose last dimension runs fastest. Only MPICH's types
 * need this, and the constants are its own. */
INLAY_VALUE_PROBE(begin_share, uint64_t width, uint64_t old, uint64_t made)
{
    enum { RANK = 2, DIMENSIONS, LENGTHS, WAYS, BLOCKS, GRID, IS_CYCLIC = 122, IS_WHOLE = 123 };
    uint64_t rank = as_count(arguments[RANK], sizeof(int)), total = 1;
    for (uint64_t i = as_count(arguments[DIMENSIONS], sizeof(int)); i--;) {
        uint64_t length = read_entry(arguments[LENGTHS], i, width), way = read_entry(arguments[WAYS], i, sizeof(int));
        uint64_t ranks = read_entry(arguments[GRID], i, sizeof(int));
        uint64_t block = as_count(read_entry(arguments[BLOCKS], i, sizeof(int)), sizeof(int));
        if (!ranks || !length)
            break;
        if (!block || way == IS_WHOLE)
            block = way == IS_CYCLIC ? 1 : (length + ranks - 1) / ranks;
        uint64_t left_over = length % (block * ranks), start = rank % ranks * block;
        uint64_t last = left_over > start ? left_over - start : 0;
        total *= length / (block * ranks) * block + (last < block ? last : block);
        rank /= ranks;
    }
    lesson_fact = TYPE_SIZE;
    lesson_value = times_type(total, old);
    return made;
}

INLAY_VALUE_PROBE(begin_topology, int count, uint64_t each, uint64_t made)
{
    lesson_fact = NEIGHBOURS;
    lesson_value = count > 0 ? (uint64_t)count * each : 0;
    return made;
}

INLAY_RETURN_PROBE(end_making, uint64_t result, uint64_t made)
{
    learn(lesson_fact, read_int(made), lesson_value);
    return result;
}

INLAY_VALUE_PROBE(pass_on, uint64_t detail)
{
    return detail;
}

/* An argument gets an answer about the first. */
INLAY_RETURN_PROBE(end_asking, uint64_t result, uint64_t fact)
{
    uint64_t answer = read_int(arguments[fact == NEIGHBOURS ? 3 : 2]);
    if ((int)result == 0 && (int)answer >= 0)
        learn(fact, arguments[1], answer);
    return result;
}

INLAY_RETURN_PROBE(end_copying, uint64_t result, uint64_t copy)
{
    for (uint64_t fact = OWN_RANK; fact <= NEIGHBOURS; fact++)
        if (recall(fact, arguments[1], UNKNOWN) != UNKNOWN)
            learn(fact, read_int(arguments[copy]), recall(fact, arguments[1], UNKNOWN));
    return result;
}

INLAY_PROBE(note_free, uint64_t handle_place)
{
    forget(read_int(handle_place));
}

/* One binding can call another. */
INLAY_VALUE_PROBE(begin_lending, uint64_t site)
{
    if (lent_site)
        return false;
    lent_site = site;
    is_lent_site_used = false;
    return true;
}

INLAY_RETURN_PROBE(end_lending, uint64_t result, uint64_t is_outermost)
{
    if (is_outermost && !is_lent_site_used)
        tally_of(lent_site)->unseen++;
    lent_site = is_outermost ? 0 : lent_site;
    return result;
}

static void keep_arguments(InlayPoint point, unsigned count)
{
    for (unsigned from = 1; from <= count; from += 4) {
        InlayValue values[5] = {inlay_constant(from)};
        for (unsigned i = 0; i < 4; i++)
            values[1 + i] = argument_or(from + i <= count ? from + i : 0, 0);
        inlay_call_values(point, note_arguments, values, 5);
    }
}

typedef enum { ASKS, COPIES, FREES } Role;

/* Calls that tell of a handle, or end it. */
static const struct {
    const char *name;
    Role role;
    unsigned detail; /* the fact that is asked for, or the argument that gets the copy */
} handle_calls[] = {
    {"Comm_rank", ASKS, OWN_RANK},
    {"Comm_size", ASKS, GROUP_SIZE},
    {"Comm_remote_size", ASKS, REMOTE_SIZE},
    {"Type_size", ASKS, TYPE_SIZE},
    {"Comm_dup", COPIES, 2},
    {"Comm_idup", COPIES, 2},
    {"Comm_dup_with_info", COPIES, 3},
    {"Comm_free", FREES, 0},
    {"Comm_disconnect", FREES, 0},
    {"Type_free", FREES, 0},
    {"Request_free", FREES, 0},
    {"Dist_graph_neighbors_count", ASKS, NEIGHBOURS},
};

static void watch_handles(InlayPoint point, const char *name, bool can_wrap)
{
    for (size_t i = 0; i < sizeof handle_calls / sizeof *handle_calls; i++) {
        if (strcmp(name, handle_calls[i].name) != 0)
            continue;
        Role role = handle_calls[i].role;
        if (role == FREES) {
            inlay_call(point, note_free, inlay_argument(0));
        } else if (can_wrap) {
            keep_arguments(point, role == ASKS ? 3 : handle_calls[i].detail);
            inlay_wrap(point, role == ASKS ? end_asking : end_copying, pass_on, inlay_constant(handle_calls[i].detail));
        }
    }
}

static void watch_c_call(InlayInstruction transfer, char *name)
{
    InlayPoint point = inlay_on_taken(transfer);
    bool can_wrap = inlay_class(transfer) != INLAY_BRANCH;
    InlayValue width = inlay_constant(cut_ending(name, "_c") ? sizeof(int64_t) : sizeof(int));
    bool is_persistent = cut_ending(name, "_init");
    const MpiSend *send = find_mpi_send(name);
    const MpiConstructor *type = find_mpi_constructor(name);
    if (send) {
        InlayValue index = inlay_constant((uint64_t)(send - mpi_sends));
        keep_arguments(point, send->last ? send->last : send->destination);
        if (!is_persistent)
            inlay_call(point, note_send, inlay_site_id(inlay_site(transfer)), index, width);
        else if (can_wrap) /* A collective or a partitioned send has its hints before its request. */
            inlay_wrap(point, end_making, begin_request, index, width,
                       inlay_argument(send->last + (!send->destination || send->partitions)));
    } else if (strcmp(name, "Start") == 0) {
        inlay_call(point, note_start, inlay_site_id(inlay_site(transfer)), inlay_constant(1), inlay_argument(0));
    } else if (strcmp(name, "Startall") == 0) {
        inlay_call(point, note_start, inlay_site_id(inlay_site(transfer)), inlay_argument(0), inlay_argument(1));
    } else if (strcmp(name, "Cart_create") == 0 && can_wrap) {
        inlay_wrap(point, end_making, begin_topology, inlay_argument(1), inlay_constant(2), inlay_argument(5));
    } else if (strcmp(name, "Dist_graph_create_adjacent") == 0 && can_wrap) {
        inlay_wrap(point, end_making, begin_topology, inlay_argument(4), inlay_constant(1), inlay_argument(9));
    } else if (type && type->form == MPI_TYPE_OF_SHARE && can_wrap) {
        keep_arguments(point, type->old - 1);
        inlay_wrap(point, end_making, begin_share, width, argument_or(type->old, 0), argument_or(type->made, 0));
    } else if (type && can_wrap) {
        inlay_wrap(point, end_making, begin_type, inlay_constant(type->form), width, argument_or(type->count, 1),
                   argument_or(type->length, 1), argument_or(type->old, 0), argument_or(type->made, 0));
    } else {
        watch_handles(point, name, can_wrap);
    }
}

static void watch_fortran_call(InlayInstruction transfer, char *name)
{
    static const char *const endings[] = {"_", "_", "_large", "_f08", "_f08ts"};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        cut_ending(name, endings[i]);
    bool sends = find_mpi_send(name) || strcmp(name, "start") == 0 || strcmp(name, "startall") == 0;
    if (sends && inlay_class(transfer) != INLAY_BRANCH)
        inlay_wrap(inlay_on_taken(transfer), end_lending, begin_lending, inlay_site_id(inlay_site(transfer)));
}

static void watch_transfer(InlayInstruction transfer)
{
    const char *callee = callee_name(transfer);
    callee += tolower((unsigned char)*callee) == 'p';
    if (strncasecmp(callee, "MPI_", strlen("MPI_")) != 0)
        return;
    char name[64];
    (void)snprintf(name, sizeof name, "%s", callee + strlen("MPI_"));
    (*callee == 'M' ? watch_c_call : watch_fortran_call)(transfer, name);
}

/* The library's own functions, and the wrappers that a profiler puts in their place. */
static bool is_part_of_mpi(InlayFunction function)
{
    const char *name = inlay_function_name(function);
    return is_named_stub(function) || fnmatch("MPI_[A-Z]*", name + (*name == 'P'), 0) == 0;
}

static void instrument(InlayModule *module)
{
    size_t count = inlay_function_count(module);
    for (size_t i = 0; i < count && !inlay_module_is_program(module); i++)
        if (inlay_function_matches(inlay_function(module, i), "PMPI_Init"))
            return;
    for (size_t i = 0; i < count; i++) {
        InlayFunction function = inlay_function(module, i);
        size_t blocks = is_part_of_mpi(function) ? 0 : inlay_block_count(function);
        for (size_t j = 0; j < blocks; j++)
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
            inlay_note("The bytes of some messages from %s are missing, as the size of their data type or their "
                       "communicator is not known.",
                       inlay_place_function(place));
        if (tally->unseen)
            inlay_note("The messages from %s are missing: rewrite MPI's library for Fortran too, or use `inlay run`.",
                       inlay_place_function(place));
    }
}

INLAY_TOOL(mpi, .summary = "count the MPI messages and bytes that each call sends", .instrument = instrument,
           .start = start, .thread_end = add_thread);
