/* dispatch.c: what the runtime does for each of the copy's entries. */
#include "runtime/hosted/hosted.h"

enum { ENTRY_WATCHED_FUNCTION = ENTRY_HOOKS + 1, ENTRY_BEGIN, ENTRY_END };

static bool use_record(Control *control, const Record *record, bool may_wait)
{
    Spot spot = {record->copy, record->original, record->side};
    if (!record->side)
        cache_entry(control, record->unit, record->original, record->copy);
    control->next = record->copy;
    return record_cut(control, record->unit, &spot, -1, may_wait);
}

static bool use_module_entry(Control *control, uintptr_t address)
{
    for (const Unit *unit = __atomic_load_n(&the_process()->modules, __ATOMIC_ACQUIRE); unit; unit = unit->next) {
        uintptr_t copy = module_entry(unit, address);
        if (copy) {
            cache_entry(control, unit, address, copy);
            control->next = copy;
            return true;
        }
    }
    return false;
}

static bool has_left_watched_function(const Control *control)
{
    return control->registers[RSP] > control->stack_limit;
}

bool on_light_entry(unsigned entry, uintptr_t argument)
{
    Control *control = this_control();
    if (entry == ENTRY_WATCHED_FUNCTION && control->stack_limit != UINTPTR_MAX) {
        control->next = argument;
        return true;
    }
    if (entry == ENTRY_SYSTEM && !may_write_code(control)) {
        control->next = argument + SKIP_TO_SYSTEM_CALL;
        return true;
    }
    if (entry != ENTRY_JUMP || has_left_watched_function(control))
        return false;
    if (use_module_entry(control, argument))
        return true;
    const Record *record = find_record(argument);
    return record && use_record(control, record, false);
}

static void note_native(bool is_native)
{
    Mailbox *box = open_mailbox(ASK_NOTE_NATIVE);
    if (box)
        box->flags = is_native;
    if (!box || !ask(box))
        note_loss(PROFILE_LOST_THREAD);
    close_mailbox(box);
}

void set_native(Control *control, bool is_native, uintptr_t address)
{
    the_process()->has_native_threads = true;
    control->is_native = is_native;
    control->native_from = address;
    note_native(is_native);
}

static void add_entry(const ModuleDescriptor *fragment, const Spot *spot)
{
    if (!find_record(spot->original))
        add_record((Unit *)fragment, spot);
}

/* An address in a module that its translation did not foresee becomes a fragment, like any generated code. */
static const Record *translate(const Area *area, uintptr_t address)
{
    Unit *unit = area->module;
    Spot spot = unit && is_in_code(&unit->descriptor, address)
                    ? spot_for_original(&unit->descriptor, address, WAY_ENTRY)
                    : (Spot){0};
    /* Probes in the middle of a block rely on those before, which have run only if the thread is coming back there. */
    if (spot.copy && (spot.state == WAY_ENTRY || !has_probes() || the_process()->diverts_threads))
        return add_record(unit, &spot);
    if ((area->flags & AREA_FOREIGN) || (unit && (unit->descriptor.flags & MODULE_HAS_SEQUENCES)))
        return NULL;
    unit = load_fragment(address);
    if (!unit)
        return NULL;
    for_each_entry(&unit->descriptor, add_entry);
    return find_record(address);
}

uintptr_t enter(Control *control, uintptr_t address)
{
    lock();
    uint64_t start = begin_wait();
    const Record *record = find_record(address);
    const Area *area = record ? NULL : find_area(address);
    bool is_executable = area && (area->flags & AREA_EXECUTABLE);
    if (is_executable)
        record = translate(area, address);
    end_wait(start);
    unlock();
    if (record) {
        use_record(control, record, true);
        return record->copy;
    }
    if (is_executable)
        set_native(control, true, address);
    return address;
}

/* The thread leaves its block where the check failed, and comes into a new translation of the same address. */
static uintptr_t replace_stale(Control *control, uintptr_t copy)
{
    Unit *unit = unit_of_copy(copy);
    Spot spot = spot_in_copy(&unit->descriptor, copy);
    record_cut(control, unit, &spot, 1, true);
    lock();
    forget_records(unit);
    unlock();
    return enter(control, spot.original);
}

static Control *change_selection(Control *control, unsigned entry)
{
    if (has_left_watched_function(control))
        control->stack_limit = UINTPTR_MAX;
    if (entry == ENTRY_WATCHED_FUNCTION && control->stack_limit == UINTPTR_MAX)
        control->stack_limit = control->registers[RSP];
    else if (entry == ENTRY_BEGIN)
        control->region_depth++;
    else if (entry == ENTRY_END && control->region_depth)
        control->region_depth--;
    return settle_in_window(control, control->thread);
}

_Noreturn void on_heavy_entry(unsigned entry, uintptr_t argument)
{
    Control *control = this_control();
    control->deferred |= ~control->mask;
    control->next = argument;
    if (entry > ENTRY_HOOKS || (entry == ENTRY_JUMP && has_left_watched_function(control)))
        control = change_selection(control, entry);
    if (entry == ENTRY_JUMP) {
        control->next = enter(control, argument);
    } else if (entry == ENTRY_STALE) {
        control->next = replace_stale(control, argument);
    } else if (entry == ENTRY_SYSTEM) {
        control->registers[R11] = control->flags;
        long result = control->put_off ? repeat_system_call(control) : make_system_call(control);
        this_control()->registers[RAX] = (uintptr_t)result;
    }
    inlay_resume();
}
