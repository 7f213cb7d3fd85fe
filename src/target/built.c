/* built.c: the files that `make` built for each target whose compiler it found. tools/tools.mk lists them. */
#include "base/embed.h"
#include "target/target.h"

#define EMBED(folder, stem, ending)                                                                                    \
    EMBED_FILE(built_##folder##_##stem##_##ending, TARGETS_FOLDER "/" #folder "/" #stem "." #ending);
BUILT_FILES(EMBED)

#define ROW(folder, stem, ending)                                                                                      \
    {#folder, #stem "." #ending, built_##folder##_##stem##_##ending, built_##folder##_##stem##_##ending##_end},
static const struct {
    const char *folder, *name;
    const uint8_t *start, *end;
} files[] = {BUILT_FILES(ROW)};

Slice target_file(const Target *target, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (strcmp(files[i].folder, target->folder) == 0 && strcmp(files[i].name, name) == 0)
            return (Slice){files[i].start, (size_t)(files[i].end - files[i].start)};
    return (Slice){0};
}
