/* writer.h: write the one profile of a process tree. The processes map its chunks and count straight into them.
 *
 * The file is readable after every call. Disk space is taken before an offset is handed out. Once the disk is full,
 * calls give NO_NUMBER or 0, the header says what was lost, and `failure` says why. */
#ifndef INLAY_PROFILE_WRITER_H
#define INLAY_PROFILE_WRITER_H

#include "profile/profile.h"

#define NO_NUMBER UINT32_MAX

typedef struct ProfileWriter {
    int descriptor;        /* open for reading and writing, close-on-exec */
    ProfileHeader *header; /* mapped shared */
    int failure;           /* the errno of the first failed write, or 0 */
    struct WriterState *state;
} ProfileWriter;

/* Starts the profile at `path`, readable by its owner alone, with the command, the processor's name and whether the run
 * is repeatable. An earlier profile there is kept safe until writer_settle. Anything else that is there, other than
 * an empty file, is refused, as is a profile that a running program is still writing. */
bool writer_open(ProfileWriter *writer, const char *path, char *const *command, bool is_repeatable, Error *err);
/* Called once the program has ended, in the process that opened the writer, while a fork of that process may go on
 * writing. If the header shows no loss and `has_run`, drops the earlier profile. Otherwise puts it back, keeps this
 * one beside it if `has_run`, and for a loss says so in `err` and gives false. */
bool writer_settle(ProfileWriter *writer, bool has_run, Error *err);

/* Instead: starts a profile in an empty file that the caller looks after. `command` is its arguments, each ending in a
 * zero. After a failure, `failure` says why. The writer must be closed either way. */
bool writer_open_in(ProfileWriter *writer, int descriptor, Slice command);

/* Releases the mappings and the descriptor. The end of the process does as well. */
void writer_close(ProfileWriter *writer);

/* These give the new thing's number. */
uint32_t writer_add_module(ProfileWriter *writer, Slice map);
/* A module for generated code: it has `capacity` counters and, until fragments are added, no regions. */
uint32_t writer_add_pool(ProfileWriter *writer, const char *tool, uint32_t capacity);
/* One program image: a process that calls exec becomes another. Its `number` is ignored, and with NO_RANK it has the
 * header's rank. */
uint32_t writer_add_process(ProfileWriter *writer, const ProfileProcess *process);
/* `reuse` is how many more threads it stands for from the start. */
uint32_t writer_add_thread(ProfileWriter *writer, uint32_t process, uint32_t tid, uint32_t reuse);

/* A later process of the same program takes over this one's threads and counters. Adds nothing to the file's size. */
void writer_reuse_process(ProfileWriter *writer, uint32_t process);

/* These give the file offset of the new chunk's header. */
uint64_t writer_add_counters(ProfileWriter *writer, uint32_t module, uint32_t thread, uint32_t tid, uint64_t count);
/* `size` is that of the whole chunk, in whole pages. */
uint64_t writer_add_events(ProfileWriter *writer, uint64_t size);

bool writer_add_results(ProfileWriter *writer, Slice encoded);

bool writer_add_fragment(ProfileWriter *writer, const Fragment *fragment);

/* Adds `times` to how often `program` ran natively for this reason; a negative number takes that back. The file grows
 * only for the first of each pair. */
void writer_add_native(ProfileWriter *writer, const char *program, NativeReason reason, int64_t times);

/* For a merged profile. `frame` holds the rows of solved.h. */
void writer_add_solved(ProfileWriter *writer, CodeNumber code, uint32_t thread, Slice frame);
void writer_add_miss(ProfileWriter *writer, CodeNumber code, uint64_t address, uint64_t times);
void writer_amend_run(ProfileWriter *writer, const char *processor, bool is_repeatable);

#endif
