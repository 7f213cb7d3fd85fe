/* imports.c: branches through the loader's slots, and what is known about the C library functions behind them. */
#include "flow/discovery.h"

#include <string.h>

uint64_t pointer_at(const Flow *flow, uint64_t address)
{
    const Relocation *relocation = image_relocation_at(flow->image, address);
    if (relocation)
        return relocation->is_packed || flow->target->relocation_kind(relocation->type) == RELOCATION_RELATIVE
                   ? relocation->value
                   : 0;
    Reader in = reader_of(image_bytes_at(flow->image, address));
    return image_is_relocatable(flow->image) ? 0 : get_uint(&in, flow->image->word_size);
}

const Relocation *flow_slot_of(const Flow *flow, const Insn *insn)
{
    if ((insn->flow != FLOW_JUMP_INDIRECT && insn->flow != FLOW_CALL_INDIRECT) ||
        insn->reference_kind != REFERS_TO_DATA)
        return NULL;
    const Relocation *relocation = image_relocation_at(flow->image, insn_reference(insn));
    if (!relocation || relocation->is_packed)
        return NULL;
    RelocationKind kind = flow->target->relocation_kind(relocation->type);
    return kind == RELOCATION_SLOT || kind == RELOCATION_LAZY_SLOT ? relocation : NULL;
}

const Relocation *flow_stub_slot(const Flow *flow, uint32_t block)
{
    if (block == NO_BLOCK)
        return NULL;
    const Block *stub = &flow->blocks.items[block];
    const Insn *first = block_insns(flow, stub);
    if (first->flow == FLOW_JUMP && (first->traits & INSN_SWITCHES_MODE) && stub->taken != NO_BLOCK)
        stub = &flow->blocks.items[stub->taken];
    const Insn *last = block_last(flow, stub);
    bool is_bare = stub->count - (block_insns(flow, stub)->traits & INSN_LANDING ? 1 : 0) == flow->target->stub_length;
    return is_bare && last->flow == FLOW_JUMP_INDIRECT ? flow_slot_of(flow, last) : NULL;
}

const Relocation *flow_called_slot(const Flow *flow, const Block *call)
{
    return call->taken == NO_BLOCK ? flow_slot_of(flow, block_last(flow, call)) : flow_stub_slot(flow, call->taken);
}

bool flow_slot_is_sealed(const Flow *flow, const Relocation *slot)
{
    const GElf_Phdr *relro = image_segment(flow->image, PT_GNU_RELRO);
    return relro && slot->address - relro->p_vaddr < relro->p_memsz;
}

/* This decodes afresh, so that it can be asked while the code is still being found. */
const char *flow_import_name(const Flow *flow, const Insn *insn)
{
    enum { LONGEST_STUB = 8 };
    Insn stub[LONGEST_STUB] = {*insn};
    size_t count = 1;
    if (insn->reference_kind == REFERS_TO_TARGET) {
        uint64_t site = insn_target_site(insn);
        for (count = 0; count < flow->target->stub_length + (count && (stub->traits & INSN_LANDING) ? 1U : 0);
             count++) {
            if ((count && stub[count - 1].flow != FLOW_ON) ||
                !flow->target->decode(image_bytes_at(flow->image, flow_address(flow, site)), site, &stub[count]))
                return "";
            refine_last(flow, stub, count + 1);
            site = insn_next_site(&stub[count]);
        }
        if (!count || stub[count - 1].flow != FLOW_JUMP_INDIRECT)
            return "";
    }
    const Relocation *slot = flow_slot_of(flow, &stub[count - 1]);
    return slot ? slot->name : "";
}

bool never_returns(const char *import)
{
    static const char *const names[] = {
        "abort",   "exit",     "_exit",       "_Exit",         "quick_exit",     "pthread_exit",
        "longjmp", "_longjmp", "siglongjmp",  "__longjmp_chk", "__assert_fail",  "__stack_chk_fail",
        "err",     "errx",     "__cxa_throw", "__cxa_rethrow", "_Unwind_Resume", "__libc_start_main",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(import, names[i]) == 0)
            return true;
    return false;
}

bool prepares_signal_action(const char *import)
{
    static const char *const names[] = {"memset",    "sigemptyset", "sigfillset", "sigaddset",
                                        "sigdelset", "sigaltstack", "sigprocmask"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(import, names[i]) == 0)
            return true;
    return false;
}

bool keeps_registers(const char *import)
{
    return strstr(import, "mcount") || strstr(import, "__fentry__") || strstr(import, "__morestack") ||
           strstr(import, "probestack") || strstr(import, "__aeabi_");
}

int callback_argument(const char *import)
{
    static const struct {
        const char *name;
        int argument;
    } takers[] = {
        {"__libc_start_main", 0},
        {"__cxa_atexit", 0},
        {"on_exit", 0},
        {"qsort", 3},
        {"qsort_r", 3},
        {"bsearch", 4},
        {"tsearch", 2},
        {"tfind", 2},
        {"pthread_create", 2},
        {"pthread_once", 1},
        {"pthread_key_create", 1},
        {"thrd_create", 1},
        {"signal", 1},
        {"__sysv_signal", 1},
        {"makecontext", 1},
        {"clone", 0},
        {"nftw", 1},
        {"ftw", 1},
        {"dl_iterate_phdr", 0},
        {"GOMP_parallel", 0},
    };
    for (size_t i = 0; i < COUNT_OF(takers); i++)
        if (strcmp(import, takers[i].name) == 0)
            return takers[i].argument;
    return -1;
}
