/* cache.c: `inlay cache`. */
#include "base/cache.h"

#include "cli/cli.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MIB = 1 << 20 };

static int print_help(void)
{
    (void)fputs("usage: inlay cache [--clear]\n\n"
                "Show the cache in which 'inlay run' keeps translated programs and libraries.\n\n"
                "      --clear  empty it first, as 'inlay cache clear' does; running programs are not affected\n\n"
                "The folder is $XDG_CACHE_HOME/inlay, or else ~/.cache/inlay. It is not used if another user owns\n"
                "it or can write to it. $INLAY_CACHE_LIMIT is its greatest size in MiB (default: 2048; 0 keeps\n"
                "nothing). The entries that were used least recently make room for new ones.\n\n"
                "Example:\n"
                "  inlay cache --clear\n",
                stdout);
    return STATUS_OK;
}

static bool show_cache(const Cache *cache, bool clear, Error *err)
{
    if (cache->limit_is_bad)
        return fail(err, "INLAY_CACHE_LIMIT: '%s' is ignored; give a whole number of MiB", getenv("INLAY_CACHE_LIMIT"));
    if (cache->folder < 0)
        return fail(err, "%s: cannot be used: %s; set XDG_CACHE_HOME to a folder of your own",
                    cache->path ? cache->path : "the cache", cache->problem);
    if (clear && !cache_clear(cache, err))
        return false;
    CacheUsage usage = cache_usage(cache);
    printf("folder:  %s\nentries: %" PRIu64 "\nsize:    %.1f MiB\nlimit:   %" PRIu64 " MiB\n", cache->path,
           usage.entries, (double)usage.bytes / MIB, cache->limit / MIB);
    return true;
}

int command_cache(int argc, char **argv)
{
    static const struct option options[] = {{"clear", no_argument, NULL, 'c'}, {"help", no_argument, NULL, 'h'}, {0}};
    bool clear = false;
    for (int code; (code = getopt_long(argc, argv, ":h", options, NULL)) != -1; clear = true)
        if (code != 'c')
            return code == 'h' ? print_help() : report_bad_option(argv, code);
    for (int i = optind; i < argc; i++, clear = true)
        if (strcmp(argv[i], "clear") != 0)
            return report_usage(argv[0], "unknown argument '%s'", argv[i]);
    Cache cache;
    Error err;
    cache_open(&cache);
    bool ok = show_cache(&cache, clear, &err);
    cache_close(&cache);
    return ok ? STATUS_OK : report_failure(&err);
}
