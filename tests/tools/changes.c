/* Changes the functions of tests/programs/changed.c, each as its name says, and prints what it sees. */
#include <inlay/tool.h>

#include <string.h>

static uint64_t snippet_sum;

INLAY_VALUE_PROBE(twice, uint64_t n) { return 2 * n; }
INLAY_VALUE_PROBE(negate, uint64_t n) { return -n; }
INLAY_VALUE_PROBE(multiply, uint64_t a, uint64_t b) { return a * b; }
INLAY_VALUE_PROBE(same, uint64_t n) { return n; }
INLAY_RETURN_PROBE(append_digit, uint64_t result, uint64_t note) { return 10 * result + note; }
INLAY_PROBE(show, uint64_t a, uint64_t b, uint64_t c) { inlay_print("saw %lu %lu %lu\n", a, b, c); }
INLAY_VALUE_PROBE(point_at_sum, void) { return (uint64_t)&snippet_sum; }

INLAY_ON(program_start, void) { inlay_print("program starts\n"); }
INLAY_ON(thread_start, void) { inlay_print("thread starts\n"); }
INLAY_ON(thread_end, void) { inlay_print("thread ends\n"); }
INLAY_ON(program_end, void) { inlay_print("program ends with %lu\n", snippet_sum); }
INLAY_ON(signal, int number, uint64_t pc) { inlay_print("signal %d%s\n", number, pc ? "" : " nowhere"); }
INLAY_ON(signal_return, uint64_t pc) { inlay_print("signal returns%s\n", pc ? "" : " nowhere"); }

static bool is_named(InlayFunction function, const char *name)
{
    return strcmp(inlay_function_name(function), name) == 0;
}

static void function(InlayFunction function)
{
    static const unsigned char add_rdi_to_word_at_rsi[] = {0x48, 0x01, 0x3e};
    InlayPoint entry = inlay_on_entry(function);
    if (is_named(function, "doubled_argument"))
        inlay_set(entry, inlay_argument(0), twice, inlay_argument(0));
    if (is_named(function, "negated_result"))
        inlay_set(inlay_on_exit(function), inlay_result(), negate, inlay_result());
    if (is_named(function, "replaced"))
        inlay_replace(function, multiply, inlay_argument(0), inlay_argument(1));
    if (is_named(function, "wrapped"))
        inlay_wrap(entry, append_digit, same, inlay_argument(0));
    if (is_named(function, "eight"))
        inlay_call(entry, show, inlay_argument(5), inlay_argument(6), inlay_argument(7));
    if (is_named(function, "given_to_snippet")) {
        inlay_set(entry, inlay_argument(1), point_at_sum);
        inlay_snippet(entry, add_rdi_to_word_at_rsi, sizeof add_rdi_to_word_at_rsi, inlay_argument(0),
                      inlay_argument(1));
    }
}

static void instruction(InlayInstruction at)
{
    InlayFunction function = inlay_block_function(at.block);
    if (inlay_class(at) == INLAY_CALL && is_named(function, "calls_skipped"))
        inlay_skip(at);
    if (inlay_class(at) == INLAY_SYSTEM_CALL && is_named(function, "system_call")) {
        inlay_call(inlay_before(at), show, inlay_system_number(), inlay_system_argument(0), inlay_register(5));
        inlay_set(inlay_after(at), inlay_result(), same, inlay_constant(1234));
    }
}

INLAY_TOOL(changes, .function = function, .instruction = instruction);
