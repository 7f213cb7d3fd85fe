/* formula.c: the runtime of `inlay cc -t formula`. It finds and makes nodes, and writes them all when the program ends.
 *
 * It does no algebra, and takes nothing from the program's heap. Nodes are never freed and are linked in atomically, so
 * threads and signal handlers need no lock for them. Each thread has a root of its own, and so its own counts. */
#include "runtime/source/formula.h"
#include "abi/terms.h"
#include "runtime/source/linux.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { MOST_NODES = 1 << 18, BUCKETS = 1 << 14, DEEPEST_TERM = 64, RECENT_NODES = 4, MOST_MARKS = 32, NAME_SIZE = 64 };
enum { ARGUMENTS = sizeof __inlay_passage.arguments / sizeof(__InlayTerm), ANY_FUNCTION = 1, LASTING_VARIABLE = 1 };

typedef struct Node {
    __InlayNode shown;
    const __InlaySite *site;
    struct Node *chain;
    struct Node *recent[RECENT_NODES]; /* of a context: some that are in it */
    /* Of a context: the nearest branch, itself included, that a value stored there may depend on. */
    const struct Node *guard;
    unsigned short depth; /* of a term */
    bool is_lost; /* a context that surely has no formula: all that lies within it is itself, and has no terms */
    bool is_in_loop, has_recursed, is_irregular;
} Node;

__thread __InlayPassage __inlay_passage;
__InlayCell __inlay_cells[];
__InlayNode __inlay_no_node = {.a = 2};

static Node nodes[MOST_NODES], *buckets[BUCKETS];
static unsigned long node_count;

static __InlayTerm number_term(long number)
{
    return (__InlayTerm)((unsigned long)number << 1 | 1);
}

static Node *node_of(__InlayTerm term)
{
    return term & 1 ? NULL : (Node *)term;
}

static bool is_kind(__InlayTerm term, NodeKind kind)
{
    return node_of(term) && node_of(term)->site->kind == kind;
}

static unsigned long mix(unsigned long hash, unsigned long word)
{
    hash = (hash ^ word) * 0x9e3779b1UL;
    return hash ^ hash >> 15;
}

/* Arithmetic is the same wherever it is done, so it has no site of its own. */
static const __InlaySite *plain_site(unsigned kind)
{
    static __InlaySite sites[NODE_KINDS];
    sites[kind].kind = kind;
    return &sites[kind];
}

static __InlayTerm simplify_guarded(Node *node)
{
    const Node *context = node_of(node->shown.a), *end = node_of(node->shown.c);
    bool has_guard = false;
    if (!node->shown.b || (end && end->has_recursed))
        return 0;
    for (; end && context && context != end; context = node_of(context->shown.a)) {
        bool is_branch = context->site->kind == CONTEXT_BRANCH;
        if (is_branch && context->site->value & BRANCH_IS_CHECK)
            continue;
        if (is_branch ? !context->shown.b || !context->shown.c : context->site->kind != CONTEXT_SWITCH)
            return 0;
        has_guard = true;
    }
    return has_guard || !end ? (__InlayTerm)node : node->shown.b;
}

/* A call of a function that is already running goes back to its context. */
static Node *running_function(const __InlaySite *site, __InlayTerm call)
{
    Node *context = node_of(call);
    while (context && context->site != site)
        context = node_of(context->shown.a);
    return context;
}

static Node *find(const __InlaySite *site, __InlayTerm a, __InlayTerm b, __InlayTerm c);

static void describe_context(Node *node)
{
    const __InlaySite *site = node->site;
    const Node *outer = node_of(node->shown.a);
    bool is_loop = site->kind == CONTEXT_LOOP || (site->kind == CONTEXT_FUNCTION && site->value == FUNCTION_RECURSES);
    bool is_guard = site->kind == CONTEXT_BRANCH
                        ? !(site->value & BRANCH_IS_CHECK) && !is_kind(node->shown.a, CONTEXT_LOOP)
                        : site->kind > CONTEXT_BRANCH;
    node->is_in_loop = is_loop || (outer && outer->is_in_loop);
    node->guard = is_guard ? node : outer ? outer->guard : NULL;
    if (outer && outer->is_lost) {
        node->shown.next = node->shown.a;
        return;
    }
    bool is_data = site->kind == CONTEXT_BRANCH ? !(site->value & BRANCH_IS_CHECK) && (!node->shown.b || !node->shown.c)
                                                : site->kind == CONTEXT_SWITCH && !node->shown.b;
    node->is_lost = site->kind == CONTEXT_UNKNOWN || (is_data && node->is_in_loop);
    Node *running = site->kind == CONTEXT_FUNCTION ? running_function(site, node->shown.a) : NULL;
    if (running) {
        running->has_recursed = true;
        node->shown.next = (__InlayTerm)running;
        find(plain_site(EVENT_REPEAT), node->shown.a, (__InlayTerm)running, 0);
    }
}

static void describe_term(Node *node)
{
    unsigned kind = node->site->kind;
    const __InlayTerm operands[] = {node->shown.a, node->shown.b, node->shown.c};
    for (unsigned i = 0; i < 3; i++)
        if (node_of(operands[i]) && node_of(operands[i])->depth >= node->depth)
            node->depth = (unsigned short)(node_of(operands[i])->depth + 1);
    unsigned needed = kind >= TERM_CARRIED || kind < TERM_SUM ? 0
                      : kind == TERM_SELECTION                ? 3
                      : kind < TERM_LOG2                      ? 2
                                                              : 1;
    bool is_data = node->depth > DEEPEST_TERM && kind != TERM_CARRIED;
    is_data |= kind > TERM_CARRIED && node_of(node->shown.a) && node_of(node->shown.a)->is_lost;
    for (unsigned i = 0; i < needed; i++)
        is_data |= !operands[i];
    node->shown.next = is_data ? 0 : kind == TERM_GUARDED ? simplify_guarded(node) : (__InlayTerm)node;
}

/* When there is no more room, the first node stands for all others. */
static Node *find(const __InlaySite *site, __InlayTerm a, __InlayTerm b, __InlayTerm c)
{
    if (site->kind >= TERM_SUM && site->kind < CONTEXT_ROOT && site->kind != TERM_CARRIED)
        site = plain_site(site->kind);
    unsigned long hash =
        mix(mix(mix(mix(0, (unsigned long)site), (unsigned long)a), (unsigned long)b), (unsigned long)c);
    Node **bucket = &buckets[hash % BUCKETS];
    for (Node *node = __atomic_load_n(bucket, __ATOMIC_ACQUIRE); node; node = node->chain)
        if (node->site == site && node->shown.a == a && node->shown.b == b && node->shown.c == c)
            return node;
    unsigned long index = node_count > MOST_NODES ? MOST_NODES : __atomic_fetch_add(&node_count, 1, __ATOMIC_RELAXED);
    if (index >= MOST_NODES)
        return nodes;
    Node *node = &nodes[index];
    *node = (Node){.shown = {a, b, c, .next = (__InlayTerm)node}, .site = site, .chain = *bucket};
    if (site->kind < CONTEXT_ROOT)
        describe_term(node);
    else if (site->kind < EVENT_REPEAT)
        describe_context(node);
    while (!__atomic_compare_exchange_n(bucket, &node->chain, node, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
    }
    return node;
}

__InlayNode *__inlay_find(__InlaySite *site, __InlayTerm a, __InlayTerm b, __InlayTerm c)
{
    /* A function that is called from several places in turn has its nodes in each one's context. */
    Node *unused = NULL,
         **recent = site->kind > CONTEXT_ROOT && a ? &node_of(a)->recent[site->number % RECENT_NODES] : &unused;
    Node *node = *recent;
    if (!node || node->site != site || node->shown.b != b || node->shown.c != c)
        *recent = node = find(site, a, b, c);
    __atomic_store_n(&site->latest, &node->shown, __ATOMIC_RELEASE);
    return &node->shown;
}

/* For a call through a pointer, or from code that is not instrumented. Of those, only main is known to run once. */
__InlayTerm __inlay_enter_slowly(__InlaySite *site, unsigned function)
{
    static __thread __InlayTerm root;
    static long thread_count;
    __InlayPassage *passage = &__inlay_passage;
    if (passage->callee != ANY_FUNCTION) {
        if (!root)
            root = (__InlayTerm)find(plain_site(CONTEXT_ROOT), 0,
                                     number_term(__atomic_fetch_add(&thread_count, 1, __ATOMIC_RELAXED)), 0);
        bool is_main = strcmp(site->function, "main") == 0;
        memset(passage->arguments, 0, sizeof passage->arguments);
        passage->call = is_main ? root : (__InlayTerm)find(site + 1, root, 0, 0);
    }
    passage->callee = function;
    return __inlay_enter(site, function);
}

void __inlay_change_step(__InlayTerm carried, __InlayTerm next)
{
    Node *node = node_of(carried);
    if (node->site->kind != TERM_CARRIED)
        return;
    node->is_irregular |= node->shown.count++ != 0;
    node->shown.next = next;
}

/* The first call's symbols are noted in nodes that have the function and the index as their operands. */
__InlayTerm __inlay_bind(__InlaySite *site, __InlayTerm function, int index, __InlayTerm argument)
{
    Node *latest = find(plain_site(TERM_CARRIED), function, 0, number_term(index));
    if (node_of(function)->shown.a == __inlay_passage.call)
        latest->shown.bytes = (unsigned long)find(site, function, argument, 0);
    else if (latest->shown.bytes)
        __inlay_step((__InlayTerm)latest->shown.bytes, argument);
    return (__InlayTerm)latest->shown.bytes;
}

/* A member's term is also known by its name and value, which still hold when its structure has been copied. */
static __InlayCell members[1 << 12];

static __InlayCell *member_cell(unsigned field, long value)
{
    return &members[mix(mix(0, field), (unsigned long)value) % (sizeof members / sizeof *members)];
}

/* What is found is noted at the address, for the next time. */
__InlayTerm __inlay_load_slowly(const volatile void *address, long value, unsigned field)
{
    __InlayCell *cell = __inlay_cell(address);
    const __InlayCell *member = member_cell(field, value);
    __InlayTerm term = 0;
    if (field == LASTING_VARIABLE && !cell->address)
        term = number_term(value);
    else if (field > LASTING_VARIABLE && (unsigned long)member->address == field && member->value == value)
        term = member->term;
    if (term)
        *cell = (__InlayCell){address, value, term};
    return term;
}

static bool is_made_of(__InlayTerm term, __InlayTerm part, int levels)
{
    const Node *node = node_of(term);
    if (!node || !levels || node->site->kind < TERM_SUM || node->site->kind >= CONTEXT_ROOT)
        return false;
    return node->shown.a == part || node->shown.b == part || is_made_of(node->shown.a, part, levels - 1) ||
           is_made_of(node->shown.b, part, levels - 1);
}

/* An update in a loop that has no symbol for the integer would give a term that is true for this size only. */
void __inlay_store(__InlayTerm context, const volatile void *address, long value, unsigned field, __InlayTerm term)
{
    enum { SEARCHED_LEVELS = 5 };
    const Node *where = node_of(context);
    __InlayCell *cell = __inlay_cell(address);
    if (address && cell->address == address && where->is_in_loop && node_of(cell->term) &&
        !is_kind(cell->term, TERM_CARRIED) && is_made_of(term, cell->term, SEARCHED_LEVELS))
        term = 0;
    if (where->is_lost)
        term = 0;
    if (term && where->guard)
        term = find(plain_site(TERM_GUARDED), (__InlayTerm)where->guard, term, 0)->shown.next;
    if (address)
        *cell = (__InlayCell){address, value, term};
    if (field <= LASTING_VARIABLE)
        return;
    cell = member_cell(field, value);
    bool is_ambiguous = (unsigned long)cell->address == field && cell->value == value && cell->term != term;
    *cell = (__InlayCell){(void *)(unsigned long)field, value, is_ambiguous ? 0 : term};
}

/* The passage's result is the argument's term on entry, and the parameter's on return. */
long __inlay_param(const char *name, long value)
{
    static __InlaySite marks[MOST_MARKS];
    static char names[MOST_MARKS][NAME_SIZE];
    size_t i = 0;
    while (i < MOST_MARKS - 1 && marks[i].function && strncmp(names[i], name, NAME_SIZE - 1) != 0)
        i++;
    if (!marks[i].function)
        marks[i] = (__InlaySite){.kind = TERM_PARAMETER, .function = strncpy(names[i], name, NAME_SIZE - 1)};
    __InlayTerm is_ranks = is_kind(__inlay_passage.result, TERM_RANKS) ? number_term(1) : 0;
    __inlay_passage.result = (__InlayTerm)find(&marks[i], number_term(value), is_ranks, 0);
    return value;
}

__InlayTerm __inlay_input(__InlayTerm context, long value)
{
    return node_of(context)->is_in_loop ? 0 : number_term(value);
}

/* A live block, by its address; or one of MPI's data types or requests, by its handle. */
typedef struct Entry {
    long key, size;
    __InlayTerm term;
    struct Entry *chain;
} Entry;

static Entry *blocks[1 << 18], *types[1 << 6], *requests[1 << 10], *destinations[1 << 10], *spare_entries;
static unsigned long live_bytes, peak_bytes;
static bool is_locked;

static void lock(void)
{
    while (__atomic_test_and_set(&is_locked, __ATOMIC_ACQUIRE)) {
    }
}

static void unlock(void)
{
    __atomic_clear(&is_locked, __ATOMIC_RELEASE);
}

#define LINK_TO(table, key)                                                                                            \
    link_to(&(table)[mix(0, (unsigned long)(key) >> 2) % (sizeof(table) / sizeof *(table))], key)

static Entry **link_to(Entry **link, long key)
{
    while (*link && (*link)->key != key)
        link = &(*link)->chain;
    return link;
}

static void put_entry(Entry **link, Entry entry)
{
    enum { BATCH = 1 << 15 };
    static Entry *unused;
    static size_t unused_count;
    if (!*link && !spare_entries && !unused_count) {
        unused = mmap(NULL, BATCH * sizeof *unused, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (unused == MAP_FAILED)
            return;
        unused_count = BATCH;
    }
    if (*link) {
        entry.chain = (*link)->chain;
    } else if (spare_entries) {
        *link = spare_entries;
        spare_entries = spare_entries->chain;
    } else {
        *link = &unused[--unused_count];
    }
    **link = entry;
}

void __inlay_allocated(__InlaySite *site, __InlayTerm context, __InlayTerm term, long size, long address)
{
    if (!address)
        return;
    __InlayNode *event = __inlay_at(site, context, term, 0, 2);
    event->count++;
    event->bytes += (unsigned long)size;
    lock();
    Entry **link = LINK_TO(blocks, address);
    live_bytes += (unsigned long)(size - (*link ? (*link)->size : 0));
    peak_bytes = live_bytes > peak_bytes ? live_bytes : peak_bytes;
    put_entry(link, (Entry){address, size, (__InlayTerm)event, NULL});
    unlock();
}

void __inlay_released(__InlaySite *site, __InlayTerm context, long address)
{
    lock();
    Entry **link = LINK_TO(blocks, address), *block = *link;
    if (block) {
        __inlay_at(site, context, block->term, 0, 2)->count++;
        live_bytes -= (unsigned long)block->size;
        *link = block->chain;
        block->chain = spare_entries;
        spare_entries = block;
    }
    unlock();
}

static ProfileHeader header = {.magic = PROFILE_MAGIC, .version = PROFILE_VERSION};

/* The first communicator that is asked about is taken for the whole job, as is any that agrees with the launcher. */
void __inlay_placed(long communicator, const int *result, int is_size)
{
    static long world;
    world = world ? world : communicator;
    __InlayTerm term =
        (__InlayTerm)find(plain_site(is_size ? TERM_RANKS : TERM_RANK), is_size ? number_term(*result) : 0, 0, 0);
    bool is_whole_job = communicator == world || (is_size && (unsigned)*result == header.rank.count);
    *__inlay_cell(result) = (__InlayCell){result, *result, is_whole_job ? term : 0};
}

void __inlay_typed(long type, __InlayTerm size)
{
    lock();
    put_entry(LINK_TO(types, type), (Entry){type, 0, size, NULL});
    unlock();
}

__InlayTerm __inlay_type_size(long type, long size)
{
    const Entry *entry = *LINK_TO(types, type);
    return entry ? entry->term : number_term(size);
}

void __inlay_requested(long request, long size, __InlayTerm bytes, __InlayTerm destination)
{
    lock();
    put_entry(LINK_TO(requests, request), (Entry){request, size, bytes, NULL});
    put_entry(LINK_TO(destinations, request), (Entry){request, 0, destination, NULL});
    unlock();
}

void __inlay_started(__InlaySite *site, __InlayTerm context, long request)
{
    lock();
    const Entry *bytes = *LINK_TO(requests, request), *destination = *LINK_TO(destinations, request);
    if (bytes && destination && bytes->size >= 0) {
        __InlayNode *event = __inlay_at(site, context, bytes->term, destination->term, 3);
        event->count++;
        event->bytes += (unsigned long)bytes->size;
    }
    unlock();
}

static StoredOperand stored_operand(__InlayTerm term)
{
    return node_of(term) ? 2 * (node_of(term) - nodes) + 2 : term;
}

static const char *text_or_empty(const char *text)
{
    return text ? text : "";
}

static void write_nodes(FILE *out, size_t count)
{
    StoredTerms head = {count, peak_bytes, node_count > MOST_NODES};
    (void)fwrite(&head, sizeof head, 1, out);
    for (const Node *node = nodes; node < nodes + count; node++) {
        const __InlayNode *shown = &node->shown;
        const __InlaySite *site = node->site ? node->site : plain_site(CONTEXT_ROOT);
        StoredNode stored = {{stored_operand(shown->a), stored_operand(shown->b), stored_operand(shown->c)},
                             node->is_irregular ? 0 : stored_operand(shown->next),
                             shown->count,
                             site->kind == TERM_CARRIED ? 0 : shown->bytes,
                             site->kind,
                             site->line,
                             site->number,
                             site->value};
        (void)fwrite(&stored, sizeof stored, 1, out);
    }
    for (const Node *node = nodes; node < nodes + count; node++) {
        const __InlaySite *site = node->site ? node->site : plain_site(CONTEXT_ROOT);
        (void)fprintf(out, "%s%c%s%c", text_or_empty(site->file), 0, text_or_empty(site->function), 0);
    }
}

static bool write_profile(FILE *out)
{
    ChunkHeader chunk = {.kind = CHUNK_TERMS};
    (void)fseek(out, PROFILE_PAGE + (long)sizeof chunk, SEEK_SET);
    write_nodes(out, node_count < MOST_NODES ? node_count : MOST_NODES);
    chunk.payload_size = (uint64_t)ftell(out) - PROFILE_PAGE - sizeof chunk;
    while (ftell(out) % PROFILE_PAGE && fputc(0, out) != EOF) {
    }
    header.end = (uint64_t)ftell(out);
    chunk.size = header.end - PROFILE_PAGE;
    bool is_written = fseek(out, PROFILE_PAGE, SEEK_SET) == 0 && fwrite(&chunk, sizeof chunk, 1, out) &&
                      fseek(out, 0, SEEK_SET) == 0 && fwrite(&header, sizeof header, 1, out) && !ferror(out);
    return fclose(out) == 0 && is_written;
}

static Process process;

/* A child of fork has its parent's counts too, and so writes nothing. */
__attribute__((destructor)) static void finish(void)
{
    if (header.pid != (uint32_t)kernel_getpid() || process.is_discarded)
        return;
    int file = inlay_claim_file(&process, false);
    FILE *out = file < 0 ? NULL : fdopen(file, "w");
    if (!out || !write_profile(out))
        (void)fprintf(stderr, "inlay: %s: cannot write the profile: %s; set INLAY_PROFILE to another file\n",
                      process.path.bytes, strerror(errno));
}

__attribute__((constructor(101))) static void start(void)
{
    /* A shared library can have a copy of all this too, which nothing uses. */
    if (__inlay_no_node.count++)
        return;
    int saved_errno = errno;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    header.created = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    header.pid = (uint32_t)kernel_getpid();
    header.parent_pid = (uint32_t)getppid();
    inlay_read_request(&process, &header);
    find(plain_site(CONTEXT_ROOT), 0, number_term(-1), 0);
    errno = saved_errno;
}
