/* mappings.h: what /proc/PID/maps says about a process. */
#ifndef INLAY_RUN_MAPPINGS_H
#define INLAY_RUN_MAPPINGS_H

#include "base/file.h"
#include "run/placing.h"

#include <sys/types.h>

typedef struct {
    uint64_t start, end, offset, inode;
    char permissions[4];
    char *path; /* to be freed */
} Mapping;

/* False if the process's mappings cannot be read. For an address that is not mapped, the path is NULL. */
bool find_mapping(pid_t tid, uint64_t address, Mapping *out);
/* By address. */
Spans list_mappings(Arena *arena, pid_t tid);
bool map_file_of(pid_t tid, const Mapping *mapping, MappedFile *file);

#endif
