/* handlers.c: read a frame's call-site table, which says where an exception lands for each range of its code. */
#include "image/unwind.h"

#include <dwarf.h>

/* An action is a type number and the distance to the next action. Gives the end of the farthest one in a chain. */
static size_t chain_end(Slice actions, uint64_t offset, bool *failed)
{
    size_t end = 0;
    for (size_t steps = 0; steps <= actions.size; steps++) {
        Reader in = reader_of(actions);
        get_slice(&in, offset);
        get_sleb(&in);
        size_t link = actions.size - reader_left(&in);
        int64_t distance = get_sleb(&in);
        if (in.failed)
            break;
        if (end < actions.size - reader_left(&in))
            end = actions.size - reader_left(&in);
        if (distance == 0)
            return end;
        offset = link + (uint64_t)distance;
    }
    *failed = true;
    return 0;
}

bool read_handlers(Arena *arena, const Image *image, const Frame *frame, Handlers *out)
{
    *out = (Handlers){0};
    TableReader table = table_reader(image, frame->handlers);
    Reader *in = &table.in;
    uint8_t pads_encoding = (uint8_t)get_uint(in, 1);
    uint64_t pads = pads_encoding == DW_EH_PE_omit ? frame->address : get_encoded(&table, pads_encoding);
    out->types_encoding = (uint8_t)get_uint(in, 1);
    if (out->types_encoding != DW_EH_PE_omit) {
        uint64_t distance = get_uleb(in);
        out->types = table_position(&table) + distance;
    }
    uint8_t encoding = (uint8_t)get_uint(in, 1);
    uint64_t sites_size = get_uleb(in), sites_end = table_position(&table) + sites_size;
    Slice actions = image_bytes_at(image, sites_end);
    in->failed |= sites_size > reader_left(in);
    for (uint64_t covered = frame->address; !in->failed && table_position(&table) < sites_end;) {
        CallSite site = {.address = frame->address + get_encoded(&table, encoding)};
        site.size = get_encoded(&table, encoding);
        uint64_t pad = get_encoded(&table, encoding);
        site.landing_pad = pad ? pads + pad : 0;
        site.action = get_uleb(in);
        /* The parts of a split function share one table, so the next part's header can follow this part's sites. */
        if (site.address < covered || site.size > frame->size ||
            site.address - frame->address > frame->size - site.size) {
            in->failed = pads_encoding == DW_EH_PE_omit;
            break;
        }
        covered = site.address + site.size;
        size_t used = site.action ? chain_end(actions, site.action - 1, &in->failed) : 0;
        if (used > out->actions.size)
            out->actions = (Slice){actions.data, used};
        VEC_PUSH(arena, out->sites, site);
    }
    return !in->failed;
}
