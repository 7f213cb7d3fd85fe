/* formula.h: what `inlay cc -t formula` puts at the top of each file. abi/terms.h describes the nodes.
 *
 * It joins text that is already preprocessed, in any dialect, so it uses no macro and no header, and its names are
 * reserved ones. Each site remembers the last node that it gave, so a pass of a loop costs a few comparisons. */

/* 0 for data, twice a number plus 1, or a node's address. */
typedef long __InlayTerm;

typedef struct __InlayNode {
    __InlayTerm a, b, c;
    unsigned long count, bytes;
    /* For TERM_CARRIED, as in a StoredNode. For others, what stands for the node: itself, or something simpler. */
    __InlayTerm next;
} __InlayNode;

typedef struct {
    __InlayNode *latest;
    unsigned kind, line, number, value;
    const char *file, *function;
} __InlaySite;

/* How terms get into a function and out of it. A function is known by a hash of its name; 1 stands for any. */
typedef struct {
    unsigned callee, returner;
    __InlayTerm call, result, arguments[12];
} __InlayPassage;

/* The term of the integer at an address, for as long as that has this value. */
typedef struct {
    const volatile void *address;
    long value;
    __InlayTerm term;
} __InlayCell;

extern __thread __InlayPassage __inlay_passage __attribute__((__tls_model__("initial-exec")));
extern __InlayCell __inlay_cells[1 << 16];
extern __InlayNode __inlay_no_node;

__InlayNode *__inlay_find(__InlaySite *site, __InlayTerm a, __InlayTerm b, __InlayTerm c);
__InlayTerm __inlay_enter_slowly(__InlaySite *site, unsigned function);
__InlayTerm __inlay_bind(__InlaySite *site, __InlayTerm function, int index, __InlayTerm argument);
void __inlay_change_step(__InlayTerm carried, __InlayTerm next);
/* `field` is a hash of a member's name, 1 for a variable that lasts the whole run, and else 0. */
__InlayTerm __inlay_load_slowly(const volatile void *address, long value, unsigned field);
void __inlay_store(__InlayTerm context, const volatile void *address, long value, unsigned field, __InlayTerm term);
long __inlay_param(const char *name, long value);
/* The term of a number that was read from text. */
__InlayTerm __inlay_input(__InlayTerm context, long value);

void __inlay_allocated(__InlaySite *site, __InlayTerm context, __InlayTerm term, long size, long address);
void __inlay_released(__InlaySite *site, __InlayTerm context, long address);
/* `is_size` tells MPI_Comm_size from MPI_Comm_rank. */
void __inlay_placed(long communicator, const int *result, int is_size);
void __inlay_typed(long type, __InlayTerm size);
__InlayTerm __inlay_type_size(long type, long size);
/* A persistent request has been made. Its `size` is negative if it sends nothing. */
void __inlay_requested(long request, long size, __InlayTerm bytes, __InlayTerm destination);
void __inlay_started(__InlaySite *site, __InlayTerm context, long request);

static __inline__ __attribute__((__always_inline__, __unused__)) __InlayNode *
__inlay_at(__InlaySite *site, __InlayTerm a, __InlayTerm b, __InlayTerm c, int operands)
{
    __InlayNode *node = site->latest;
    if (__builtin_expect(node->a != a || (operands > 1 && node->b != b) || (operands > 2 && node->c != c), 0))
        node = __inlay_find(site, a, b, c);
    return node;
}

/* `operands` says how many can differ from one visit of the site to the next. */
static __inline__ __attribute__((__always_inline__, __unused__)) __InlayTerm
__inlay_node(__InlaySite *site, __InlayTerm a, __InlayTerm b, __InlayTerm c, int operands)
{
    return (__InlayTerm)__inlay_at(site, a, b, c, operands);
}

static __inline__ __attribute__((__always_inline__, __unused__)) __InlayTerm
__inlay_term(__InlaySite *site, __InlayTerm a, __InlayTerm b, __InlayTerm c, int operands)
{
    return __inlay_at(site, a, b, c, operands)->next;
}

static __inline__ __attribute__((__always_inline__, __unused__)) void __inlay_step(__InlayTerm carried,
                                                                                   __InlayTerm next)
{
    if (__builtin_expect(((__InlayNode *)carried)->next != next, 0))
        __inlay_change_step(carried, next);
}

static __inline__ __attribute__((__always_inline__, __unused__)) __InlayTerm __inlay_enter(__InlaySite *site,
                                                                                           unsigned function)
{
    if (__builtin_expect(__inlay_passage.callee != function, 0))
        return __inlay_enter_slowly(site, function);
    __inlay_passage.callee = 0;
    return __inlay_term(site, __inlay_passage.call, 0, 0, 1);
}

static __inline__ __attribute__((__always_inline__, __unused__)) __InlayCell *__inlay_cell(const volatile void *address)
{
    unsigned long word = (unsigned long)address >> 2;
    return &__inlay_cells[(word ^ word >> 13) % (sizeof __inlay_cells / sizeof *__inlay_cells)];
}

static __inline__ __attribute__((__always_inline__, __unused__)) __InlayTerm __inlay_load(const volatile void *address,
                                                                                          long value, unsigned field)
{
    const __InlayCell *cell = __inlay_cell(address);
    return cell->address == address && cell->value == value ? cell->term : __inlay_load_slowly(address, value, field);
}

/* Where the term of an integer in memory is, without reading the integer. `spare` serves if it has none. */
static __inline__ __attribute__((__always_inline__, __unused__)) __InlayTerm *
__inlay_shadow(const volatile void *address, __InlayTerm *spare)
{
    __InlayCell *cell = __inlay_cell(address);
    *spare = 0;
    return cell->address == address ? &cell->term : spare;
}
