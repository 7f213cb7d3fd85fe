/* copies.c: the bytes that each place copies or fills.
 *
 * Instruction counts hide this work, as one `rep` instruction can do any amount of it. A call of memcpy or the like
 * counts what it asks for, however the library does it. A string instruction or another such call counts unless it
 * serves one. */
#include "common/functions.h"

typedef struct {
    uint64_t key; /* the site's id */
    uint64_t copies, bytes;
} Tally;

typedef bool Aside;

#include "common/handlers.h"
#include "common/tallies.h"

INLAY_PER_THREAD bool is_in_call;

static Aside set_aside(void)
{
    bool was_in_call = is_in_call;
    is_in_call = false;
    return was_in_call;
}

static void take_up(Aside aside)
{
    is_in_call = aside;
}

static void add_copy(uint64_t site, uint64_t bytes)
{
    Tally *tally = tally_of(site);
    tally->copies++;
    tally->bytes += bytes;
}

INLAY_VALUE_PROBE(begin_call, uint64_t site, size_t count, uint64_t unit)
{
    bool was_in_call = is_in_call;
    if (!was_in_call)
        add_copy(site, count * unit);
    is_in_call = true;
    return was_in_call;
}

INLAY_RETURN_PROBE(end_call, uint64_t result, uint64_t was_in_call)
{
    is_in_call = was_in_call;
    return result;
}

INLAY_PROBE(note_string, uint64_t site, uint64_t bytes)
{
    if (!is_in_call)
        add_copy(site, bytes);
}

typedef struct {
    const char *name;
    unsigned count, unit; /* which argument is the count, from 0, and of how many bytes */
} Copier;

/* A name also stands for its fortified form, __NAME_chk. */
static const Copier *find_copier(InlayInstruction transfer)
{
    static const Copier copiers[] = {
        {"memcpy", 2, 1}, {"memmove", 2, 1},        {"mempcpy", 2, 1}, {"memset", 2, 1},   {"bcopy", 2, 1},
        {"bzero", 1, 1},  {"explicit_bzero", 1, 1}, {"wmemcpy", 2, 4}, {"wmemmove", 2, 4}, {"wmemset", 2, 4},
    };
    InlayFunction resolver;
    bool is_ifunc = inlay_calls_ifunc(transfer, &resolver);
    const char *name = is_ifunc ? inlay_function_name(resolver) : callee_name(transfer);
    name += strspn(name, "_");
    for (size_t i = 0; i < sizeof copiers / sizeof *copiers; i++) {
        size_t length = strlen(copiers[i].name);
        if (is_ifunc && inlay_function_matches(resolver, copiers[i].name))
            return &copiers[i];
        if (strncmp(name, copiers[i].name, length) == 0 && (!name[length] || strcmp(name + length, "_chk") == 0))
            return &copiers[i];
    }
    return NULL;
}

static void instrument_instruction(InlayInstruction at)
{
    InlayClass class = inlay_class(at);
    for (size_t i = 0; class == INLAY_STRING && i < inlay_operand_count(at); i++) {
        InlayOperand operand = inlay_operand(at, i);
        if (operand.writes && operand.varies)
            inlay_call(inlay_before(at), note_string, inlay_site_id(inlay_site(at)), inlay_size_of(operand));
    }
    const Copier *copier = class == INLAY_CALL || class == INLAY_JUMP ? find_copier(at) : NULL;
    if (copier && !is_named_stub(inlay_block_function(at.block)))
        inlay_wrap(inlay_on_taken(at), end_call, begin_call, inlay_site_id(inlay_site(at)),
                   inlay_argument(copier->count), inlay_constant(copier->unit));
}

static InlayMetric bytes, copies;

static void start(void)
{
    bytes = inlay_metric("bytes", INLAY_SUM);
    copies = inlay_metric("copies", INLAY_SUM);
}

static void add_thread(InlayThread *thread)
{
    KeptWalk walk = walk_tallies(thread);
    for (const Tally *tally; (tally = next_kept(&walk));) {
        InlayPlace place = inlay_find_site(thread, tally->key)->place;
        inlay_add(bytes, thread, place, tally->bytes);
        inlay_add(copies, thread, place, tally->copies);
    }
}

INLAY_TOOL(copies, .summary = "count the bytes that each place copies or fills", .instruction = instrument_instruction,
           .start = start, .thread_end = add_thread);
