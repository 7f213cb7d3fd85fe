/* units.c: bring translations into the process, and retire them when their originals change. */
#include "runtime/hosted/hosted.h"

enum { MOST_FRAGMENTS = 1 << 22, PLACES_TRIED = 240, PLACE_STEP = 16 << 20 };

/* The Unit's own descriptor leads to the same tables as the bundle's, and to where the original really is. */
static Unit *new_unit(const ModuleDescriptor *bundle, uintptr_t base, const Counted *counted)
{
    Unit *unit = allocate_for_translation(sizeof *unit);
    ModuleDescriptor *own = &unit->descriptor;
    *own = *bundle;
    int64_t *const places[] = {&own->copy,   &own->way_groups,  &own->way_shapes, &own->way_spans,
                               &own->starts, &own->entry_index, &own->entries};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        *places[i] += (intptr_t)bundle - (intptr_t)own;
    own->base = (int64_t)(base - (uintptr_t)own);
    own->code = own->base + (bundle->code - bundle->base);
    unit->counted = counted;
    return unit;
}

static bool reserve(uintptr_t address, uint64_t size)
{
    return SYSTEM(SYS_mmap, address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE,
                  -1) == (long)address;
}

/* Tries the preferred place, and then others that are still within reach of the module. */
static uintptr_t find_place(const Mailbox *box)
{
    if (reserve(box->place, box->extent))
        return box->place;
    for (uintptr_t step = 0; step < PLACES_TRIED && !(box->flags & AREA_FIXED); step++) {
        uintptr_t place = box->reach + step * PLACE_STEP;
        if (place + box->extent <= box->reach_end && reserve(place, box->extent))
            return place;
    }
    return 0;
}

/* The file may be where code cannot be mapped from, so reading it is the second choice. */
static bool map_bundle(const Mailbox *box, uintptr_t place)
{
    long file = open_supervisors_file(box->descriptor, O_RDONLY);
    if (file < 0)
        return false;
    bool is_mapped = SYSTEM(SYS_mmap, place, box->size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, file) >= 0 ||
                     (map_memory(place, box->size, PROT_READ | PROT_WRITE) &&
                      SYSTEM(SYS_pread64, file, place, box->size, 0) == (long)box->size &&
                      SYSTEM(SYS_mprotect, place, box->size, PROT_READ | PROT_EXEC) == 0);
    SYSTEM(SYS_close, file);
    SYSTEM(SYS_madvise, place, box->size, MADV_HUGEPAGE); /* a large copy misses in the TLB otherwise */
    return is_mapped;
}

static bool adjust_bundle(const ModuleDescriptor *bundle, uint64_t size, int64_t displacement, int64_t counter_shift)
{
    const int32_t *sources = MODULE_PART(const int32_t, bundle, pointer_sources);
    uintptr_t *pointers = MODULE_PART(uintptr_t, bundle, pointers);
    for (size_t i = 0; i < bundle->pointer_count; i++)
        pointers[i] = module_address(bundle, sources[i] - ((uint64_t)sources[i] < size ? 0 : displacement));
    if (!displacement && !counter_shift)
        return true;
    if (SYSTEM(SYS_mprotect, bundle, size, PROT_READ | PROT_WRITE) < 0)
        return false;
    shift_fields(bundle, bundle->original_fields, bundle->original_fields_size, displacement);
    shift_fields(bundle, bundle->counter_fields, bundle->counter_fields_size, counter_shift);
    return SYSTEM(SYS_mprotect, bundle, size, PROT_READ | PROT_EXEC) == 0;
}

/* A library that is loaded again where it was before gets its old copy back. If it has moved, no thread can still be
 * in that copy, so it is dropped. */
static Unit *revive_module(const Mailbox *box)
{
    for (Unit **link = &the_process()->modules, *unit; (unit = *link);) {
        ModuleDescriptor *descriptor = &unit->descriptor;
        if (descriptor->identity == box->identity && module_address(descriptor, descriptor->base) == box->address) {
            set_dormant(unit, false);
            unit->is_unmapped = false;
            return unit;
        }
        if (descriptor->identity != box->identity || !unit->is_unmapped) {
            link = &unit->next;
            continue;
        }
        forget_records(unit);
        __atomic_store_n(link, unit->next, __ATOMIC_RELEASE);
        SYSTEM(SYS_munmap, unit->start, unit->end - unit->start);
    }
    return NULL;
}

Unit *load_module(const Mailbox *box)
{
    Process *process = the_process();
    Unit *unit = revive_module(box);
    if (unit && has_probes())
        introduce_module(&unit->descriptor, unit->counted->offset);
    uintptr_t place = unit ? 0 : find_place(box);
    if (!place)
        return unit;
    const ModuleDescriptor *bundle = (const ModuleDescriptor *)place;
    const Counted *counted =
        map_bundle(box, place) ? find_counted(box->module, bundle->counter_count, bundle->preferred_offset) : NULL;
    if (!counted || !adjust_bundle(bundle, box->size, (int64_t)(place - box->place),
                                   (int64_t)(counted->offset - bundle->preferred_offset))) {
        SYSTEM(SYS_munmap, place, box->extent);
        return NULL;
    }
    unit = new_unit(bundle, box->address, counted);
    unit->is_module = true;
    unit->start = place;
    unit->end = place + box->extent;
    unit->next = process->modules;
    if (has_probes())
        introduce_module(&unit->descriptor, counted->offset);
    __atomic_store_n(&process->modules, unit, __ATOMIC_RELEASE);
    return unit;
}

/* Fragments are found by their copies' addresses, which must therefore rise. */
static Unit *install_fragment(const Mailbox *box, bool is_verified)
{
    Process *process = the_process();
    const ModuleDescriptor *sent = (const ModuleDescriptor *)box->data;
    if (!process->fragments_by_copy)
        process->fragments_by_copy = (Unit **)map_aside(MOST_FRAGMENTS * sizeof(Unit *), PROT_READ | PROT_WRITE);
    const Counted *counted = find_counted(box->module, box->counter_count, WINDOW_LIBRARIES);
    uintptr_t previous = process->code.next;
    ModuleDescriptor *bundle = allocate(&process->code, box->size, PROT_READ | PROT_WRITE | PROT_EXEC);
    if (!counted || (uintptr_t)bundle < previous || !bundle || !process->fragments_by_copy ||
        process->fragment_count == MOST_FRAGMENTS)
        return NULL;
    if (has_probes())
        notify_probes(PROBES_SITES, counted->offset + sizeof(ChunkHeader) + POOL_COUNTERS * sizeof(uint64_t),
                      POOL_COUNTERS * sizeof(uint64_t), 0);
    memcpy(bundle, sent, box->size);
    shift_fields(bundle, bundle->counter_fields, bundle->counter_fields_size, (int64_t)counted->offset);
    Unit *unit = new_unit(bundle, (uintptr_t)bundle->base, counted);
    unit->first_event = box->first_event;
    unit->is_verified = is_verified;
    unit->start = box->start;
    unit->end = box->end;
    unit->bytes = (const uint8_t *)bundle + box->offset;
    unit->next = process->fragments;
    process->fragments = process->fragments_by_copy[process->fragment_count] = unit;
    __atomic_store_n(&process->fragment_count, process->fragment_count + 1, __ATOMIC_RELEASE);
    return unit;
}

Unit *load_fragment(uintptr_t address)
{
    Area area = widen_area(address);
    Mailbox *box = is_readable((const void *)(address & ~(uintptr_t)(PAGE - 1))) ? open_mailbox(ASK_FRAGMENT) : NULL;
    if (!box)
        return NULL;
    uintptr_t end = area.end - address > FRAGMENT_AFTER ? address + FRAGMENT_AFTER : area.end;
    uintptr_t last_page = (end - 1) & ~(uintptr_t)(PAGE - 1); /* a file's mapping may run past its end */
    if (last_page > address && !is_readable((const void *)last_page))
        end = last_page;
    bool may_change = area.flags & (AREA_WRITABLE | AREA_SHARED);
    box->address = address;
    box->start = address - area.start > FRAGMENT_BEFORE ? address - FRAGMENT_BEFORE : area.start;
    box->size = end - box->start;
    box->flags = (may_change ? AREA_WRITABLE : 0) | (area.flags & AREA_FILE);
    memcpy(box->data, (const void *)box->start, box->size);
    Unit *unit = ask(box) ? install_fragment(box, may_change) : NULL;
    close_mailbox(box);
    return unit;
}

Unit *unit_of_copy(uintptr_t address)
{
    const Process *process = the_process();
    for (Unit *unit = __atomic_load_n(&process->modules, __ATOMIC_ACQUIRE); unit; unit = unit->next)
        if (is_in_copy(&unit->descriptor, address))
            return unit;
    for (size_t low = 0, high = __atomic_load_n(&process->fragment_count, __ATOMIC_ACQUIRE); low < high;) {
        size_t middle = (low + high) / 2;
        Unit *unit = process->fragments_by_copy[middle];
        if (is_in_copy(&unit->descriptor, address))
            return unit;
        if (address < module_address(&unit->descriptor, unit->descriptor.copy))
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

/* Code that cannot run is only put to sleep. When it can again, its bytes say whether the copy still holds. */
static bool survives(Unit *unit, uintptr_t start, uintptr_t end, uint32_t flags)
{
    if (flags && !(flags & AREA_EXECUTABLE)) {
        set_dormant(unit, true);
        return true;
    }
    if (!flags || unit->start < start || unit->end > end ||
        ((flags & (AREA_WRITABLE | AREA_SHARED)) && !unit->is_verified) ||
        !same_block(unit->bytes, (const void *)unit->start, unit->end - unit->start))
        return false;
    set_dormant(unit, false);
    return true;
}

void review_fragments(uintptr_t start, uintptr_t end, uint32_t flags)
{
    for (Unit **link = &the_process()->fragments, *unit; (unit = *link);) {
        bool is_retired = !unit->records;
        if (!is_retired && (unit->end <= start || unit->start >= end || survives(unit, start, end, flags))) {
            link = &unit->next;
            continue;
        }
        forget_records(unit);
        *link = unit->next;
    }
}
