/* stdio.c: the port for any system that has the standard C library, and no threads. */
#include "runtime/source/port.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

unsigned long long inlay_port_clock(void)
{
    return (unsigned long long)clock() * (1000000000UL / CLOCKS_PER_SEC);
}

void inlay_port_write(unsigned long offset, const void *bytes, unsigned long size)
{
    static FILE *file;
    const char *path = getenv("INLAY_PROFILE");
    path = path && *path ? path : "inlay.prof";
    if (!offset)
        file = fopen(path, "wb");
    else if (!file)
        return;
    if (file && (size ? fwrite(bytes, 1, size, file) == size : fclose(file) == 0))
        return;
    (void)fprintf(stderr, "inlay: cannot write the profile %s; set INLAY_PROFILE to a writable path\n", path);
    file = NULL;
}

unsigned long inlay_port_mask(void)
{
    static int has_started;
    if (!has_started)
        has_started = 1 + !atexit(inlay_write_profile);
    return 0;
}

void inlay_port_unmask(unsigned long previous)
{
    (void)previous;
}

unsigned long inlay_port_thread(void)
{
    return 0;
}
