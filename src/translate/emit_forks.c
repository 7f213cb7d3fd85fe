/* emit_forks.c: notice a call that comes back in a new process, which would count into its parent's profile.
 *
 * The runtime's fork handler covers the C library's `fork`. Any code that was not rewritten can also make the system
 * call itself. */
#include "translate/emit_places.h"

#include <string.h>

typedef enum { WATCH_NOT, WATCH_BY_TEST, WATCH_BY_CHECK } ForkWatch;

static bool is_known_to_fork(const Relocation *slot)
{
    return slot &&
           (strcmp(slot->name, "_Fork") == 0 || strcmp(slot->name, "vfork") == 0 || strcmp(slot->name, "syscall") == 0);
}

/* Flags that are live after a call show that the callee is in this module. An open return comes by way of a door. */
static ForkWatch watch_after(const Emitter *emitter, uint32_t id)
{
    const Flow *flow = emitter->flow;
    const Block *call = &emitter->plan->source[id];
    const Insn *last = block_last(flow, call);
    if (!flow_is_call(last->flow) || (last->traits & INSN_CALLS_HELPER) || flow->options.is_hosted)
        return WATCH_NOT;
    const Relocation *slot = flow_called_slot(flow, call);
    if (is_known_to_fork(slot))
        return WATCH_BY_CHECK;
    bool may_leave = slot ? !slot->is_defined_here
                          : call->taken == NO_BLOCK ||
                                (flow->regions.items[flow->blocks.items[call->taken].region].traits & REGION_JUMPS_OUT);
    return may_leave && emitter->target->put_fork_test && !has_live_flags(flow, call->next) &&
                   !(flow->blocks.items[call->next].traits & BLOCK_OPEN_RETURN)
               ? WATCH_BY_TEST
               : WATCH_NOT;
}

static void emit_check(Emitter *emitter, Destination next)
{
    stand_at(emitter, next, false);
    emitter->target->put_check(&emitter->code, RUNTIME_CHECK_FORK, (Position){next.address, 0});
}

void emit_fork_watch(Emitter *emitter, uint32_t id)
{
    ForkWatch watch = watch_after(emitter, id);
    Destination next = next_of(emitter, id);
    if (watch == WATCH_BY_CHECK) {
        emit_check(emitter, next);
    } else if (watch == WATCH_BY_TEST) {
        stand_at(emitter, next, false);
        code_mark(&emitter->code, (Position){next.address, WAY_MIDWAY});
        emitter->target->put_fork_test(&emitter->code, label(id, LABEL_FORKED));
    }
}

void emit_forked(Emitter *emitter, uint32_t id)
{
    if (watch_after(emitter, id) != WATCH_BY_TEST)
        return;
    Destination next = next_of(emitter, id);
    bind_label(emitter, label(id, LABEL_FORKED));
    use_frame_of(emitter, next, last_insn(emitter, id)->address);
    emit_check(emitter, next);
    next.local = NO_BLOCK;
    emit_goto(emitter, next);
    emitter->code.frame = 0;
}
