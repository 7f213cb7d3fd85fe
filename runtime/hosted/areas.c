/* areas.c: what is known about the addresses that hold code.
 *
 * An area is learnt when control first goes there, from the supervisor, and kept up to date by the system calls that
 * change it. A file's code is a module for as long as nothing could have written to it; all else is generated code. */
#include "runtime/hosted/hosted.h"

enum { MOST_AREAS = 1 << 16 };

/* The first area that ends after the address. */
static Area *area_from(uintptr_t address)
{
    const Process *process = the_process();
    size_t low = 0;
    for (size_t high = process->area_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (process->areas[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return process->areas + low;
}

static Area *areas_end(void)
{
    return the_process()->areas + the_process()->area_count;
}

static Area *insert_area(Area area)
{
    Process *process = the_process();
    if (!process->areas)
        process->areas = (Area *)map_aside(MOST_AREAS * sizeof area, PROT_READ | PROT_WRITE);
    if (!process->areas || process->area_count == MOST_AREAS)
        give_up("it has too many separate areas of code");
    Area *place = area_from(area.start);
    for (Area *later = areas_end(); later > place; later--)
        later[0] = later[-1];
    *place = area;
    process->area_count++;
    return place;
}

static void split_at(uintptr_t address)
{
    Area *area = area_from(address);
    if (area == areas_end() || area->start >= address)
        return;
    Area rest = *area;
    area->end = rest.start = address;
    insert_area(rest);
}

/* What is left of the module is translated piece by piece from now on. */
static void retire_module(Unit *module)
{
    set_dormant(module, true);
    for (Area *area = the_process()->areas; area < areas_end(); area++)
        if (area->module == module)
            *area = (Area){area->start, area->end, NULL, area->flags & ~(uint32_t)AREA_MODULE};
}

/* Removes the areas between two addresses. Gives the flags that any of them had, with AREA_KNOWN if they left no gap.
 */
static uint32_t remove_areas(uintptr_t start, uintptr_t end)
{
    split_at(start);
    split_at(end);
    Area *first = area_from(start), *after = first;
    uint32_t flags = 0;
    uintptr_t known = 0;
    for (; after < areas_end() && after->start < end; after++) {
        if (after->module)
            retire_module(after->module);
        flags |= after->flags & ~(uint32_t)AREA_KNOWN;
        known += after->flags & AREA_KNOWN ? after->end - after->start : 0;
    }
    size_t count = (size_t)(after - first);
    for (; count && after < areas_end(); after++)
        *first++ = *after;
    the_process()->area_count -= count;
    return flags | (known == end - start ? AREA_KNOWN : 0);
}

bool meets_area(uintptr_t start, uintptr_t end)
{
    const Area *area = area_from(start);
    return area < areas_end() && area->start < end;
}

void on_unmapped(uintptr_t start, uint64_t size)
{
    uintptr_t end = start + whole_pages(size);
    if (!meets_area(start, end))
        return;
    for (const Area *area = area_from(start); area < areas_end() && area->start < end; area++)
        if (area->module && start <= area->start && area->end <= end)
            area->module->is_unmapped = true;
    remove_areas(start, end);
    review_fragments(start, end, 0);
}

void on_protected(uintptr_t start, uint64_t size, int protection)
{
    uintptr_t end = start + whole_pages(size);
    uint32_t flags = (protection & PROT_EXEC ? AREA_EXECUTABLE : 0) | (protection & PROT_WRITE ? AREA_WRITABLE : 0);
    const Area *first = area_from(start);
    bool is_known_code = meets_area(start, end);
    if (start == end || (!is_known_code && !(flags & AREA_EXECUTABLE)) ||
        (is_known_code && first->module && flags == AREA_EXECUTABLE && first->start <= start && end <= first->end))
        return;
    flags |= remove_areas(start, end) & (AREA_KNOWN | AREA_SHARED | AREA_FILE);
    insert_area((Area){start, end, NULL, flags});
    if (is_known_code)
        review_fragments(start, end, protection == PROT_EXEC ? 0 : flags | AREA_KNOWN); /* it may be unreadable */
}

/* Without the supervisor's word, any readable page is taken for code that may change. */
static Area learn_area(uintptr_t address, bool may_be_module)
{
    uintptr_t page = address & ~(uintptr_t)(PAGE - 1);
    Area area = {page, page + PAGE, NULL, is_readable((const void *)page) ? AREA_EXECUTABLE | AREA_WRITABLE : 0};
    Mailbox *box = open_mailbox(ASK_CODE);
    if (box) {
        box->address = address;
        box->flags = may_be_module ? AREA_MODULE : 0;
    }
    if (box && ask(box))
        area = (Area){box->start, box->end, box->flags & AREA_MODULE ? load_module(box) : NULL, box->flags};
    close_mailbox(box);
    area.flags |= AREA_KNOWN;
    return area;
}

const Area *find_area(uintptr_t address)
{
    Area *found = area_from(address);
    if (found < areas_end() && found->start <= address) {
        if ((found->flags & (AREA_KNOWN | AREA_EXECUTABLE)) == AREA_EXECUTABLE)
            found->flags |= learn_area(address, false).flags & (AREA_KNOWN | AREA_SHARED | AREA_FOREIGN | AREA_FILE);
        return found;
    }
    Area area = learn_area(address, true);
    if (!(area.flags & AREA_EXECUTABLE))
        return NULL;
    if (found < areas_end() && found->start < area.end)
        area.end = found->start;
    if (found > the_process()->areas && found[-1].end > area.start)
        area.start = found[-1].end;
    return insert_area(area);
}

/* Code that has not run yet is learnt first, or it would later be taken for that of its file. */
void on_written(uintptr_t start, uint64_t size)
{
    find_area(start);
    find_area(start + size - 1);
    for (const Area *area = area_from(start); area < areas_end() && area->start < start + size; area++)
        if (area->module)
            retire_module(area->module);
    review_fragments(start, start + size, 0);
}

/* An instruction can run on into the next area, which may not have been met yet. */
Area widen_area(uintptr_t address)
{
    Area wide = *find_area(address);
    const Area *next = wide.end - address < LONGEST_INSTRUCTION ? find_area(wide.end) : NULL;
    if (next && (next->flags & (AREA_EXECUTABLE | AREA_FOREIGN)) == AREA_EXECUTABLE) {
        wide.end += LONGEST_INSTRUCTION;
        wide.flags |= next->flags;
    }
    return wide;
}
