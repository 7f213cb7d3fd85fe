/* debuginfod.c: elfutils' client brings in libcurl and all that it needs, so it is loaded only to be used. */
#include "report/source/debuginfod.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct Client Client;
typedef Client *Begin(void);
typedef void End(Client *client);
/* Gives a descriptor, or a negative number. A size of 0 says that the id is a string in hexadecimal. */
typedef int Find(Client *client, const char *build_id, int id_size, char **path);

static bool has_servers(void)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    return servers && *servers;
}

/* It stays loaded. */
static void *load_client(void)
{
    return dlopen("libdebuginfod.so.1", RTLD_LAZY);
}

bool debuginfod_lacks_client(void)
{
    return has_servers() && !load_client();
}

const char *debuginfod_fetch(Arena *arena, Fetch what, const char *build_id)
{
    void *library = build_id && has_servers() ? load_client() : NULL;
    if (!library)
        return NULL;
    Begin *begin = (Begin *)dlsym(library, "debuginfod_begin");
    End *end = (End *)dlsym(library, "debuginfod_end");
    Find *find =
        (Find *)dlsym(library, what == FETCH_EXECUTABLE ? "debuginfod_find_executable" : "debuginfod_find_debuginfo");
    Client *client = begin();
    const char *kept = NULL;
    if (client) {
        char *path = NULL;
        int file = find(client, build_id, 0, &path);
        if (file >= 0) {
            kept = arena_printf(arena, "%s", path);
            free(path);
            close(file);
        }
        end(client);
    }
    return kept;
}
