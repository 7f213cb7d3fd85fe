/* Tries what the probes' runtime offers. Each call of `work` is tallied in a map that all threads share. */
#include <inlay/tool.h>

#include <string.h>

enum { KEYS = 1000 };

static InlayLock lock;
static InlayMap tallies;
static uint64_t calls;
static unsigned modules_open;

INLAY_PROBE(tally, void)
{
    uint64_t *scrap = inlay_allocate(sizeof *scrap * (1 + inlay_thread()));
    *scrap += 1;
    inlay_lock(&lock);
    *inlay_map_at(&tallies, calls++ % KEYS << 32) += *scrap;
    inlay_unlock(&lock);
    inlay_free(scrap);
}

INLAY_ON(module_start, uint64_t start, uint64_t end)
{
    char first;
    modules_open += start < end && inlay_read(&first, start, 1) == 1;
}

INLAY_ON(program_end, void)
{
    for (uint64_t key = 0; key < KEYS; key += 2)
        inlay_map_remove(&tallies, key << 32);
    uint64_t key, value, sum = 0;
    for (size_t cursor = 0; inlay_map_next(&tallies, &cursor, &key, &value);)
        sum += value;
    inlay_print("%lu calls, %zu keys, sum %lu, %s\n", calls, tallies.count, sum,
                inlay_map_find(&tallies, 0) ? "0 stays" : "0 went");
    inlay_print("read %zu, modules %s\n", inlay_read(&key, 8, sizeof key), modules_open ? "seen" : "unseen");
    inlay_print("%5d|%-5d|%05d|%x|%#lX|%o|%c|%.2s|%6s|%.3f|%lld|%%\n", -42, 42, -42, 255U, 255UL, 8U, 'c', "text",
                "text", (double)calls / 7, -1LL);
}

static void function(InlayFunction function)
{
    if (strcmp(inlay_function_name(function), "work") == 0)
        inlay_call(inlay_on_entry(function), tally);
}

INLAY_TOOL(services, .function = function);
