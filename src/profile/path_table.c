#include "profile/path_table.h"

#include <inttypes.h>

const InlayColumn path_columns[PATH_COLUMN_COUNT + 1] = {
    [PATH_PLACE] = {"function", INLAY_COLUMN_PLACE}, [PATH_THREAD] = {"thread", INLAY_COLUMN_NUMBER},
    [PATH_NUMBER] = {"path", INLAY_COLUMN_NUMBER},   [PATH_COUNT] = {"count", INLAY_COLUMN_COST},
    [PATH_BLOCKS] = {"blocks", INLAY_COLUMN_TEXT},   [PATH_NEXT] = {"next", INLAY_COLUMN_TEXT},
};

bool describe_path(Arena *arena, const PathGraph *graph, InlayCell *cells)
{
    Path path;
    if (!find_path(arena, graph, cells[PATH_NUMBER].number, &path))
        return false;
    Buffer blocks = {.arena = arena};
    VEC_EACH (node, path.nodes) {
        char address[sizeof " 0x" + 2 * sizeof(uint64_t)];
        put_bytes(&blocks, address, (size_t)sprintf(address, " 0x%" PRIx64, graph->nodes.items[*node].address));
    }
    put_u8(&blocks, 0);
    cells[PATH_BLOCKS].text = (const char *)blocks.data + 1;
    cells[PATH_NEXT].text =
        path.next == OUT_OF_GRAPH ? "" : arena_printf(arena, "0x%" PRIx64, graph->nodes.items[path.next].address);
    return true;
}
