/* processes.c: give each process and thread its place in the profile.
 *
 * While the profile is small, each has counters of its own. After that, a new process takes over those of an ended
 * one that ran the same program, so the file grows with the code and the processes alive at once, and no further. */
#include "profile/job.h"
#include "run/server.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <unistd.h>

enum { SEATS_ALWAYS_APART = 16, MOST_SEATS_APART = 256, BYTES_APART = 48 << 20, PROBES = 16 };

bool is_alive(pid_t pid)
{
    return kill(pid, 0) == 0 || errno != ESRCH;
}

static uint32_t find_program(Server *server, pid_t pid)
{
    char link[64], path[PATH_MAX];
    (void)snprintf(link, sizeof link, "/proc/%d/exe", pid);
    ssize_t length = readlink(link, path, sizeof path - 1);
    path[length < 0 ? 0 : length] = 0;
    uint32_t rank = rank_number(rank_of_process(pid));
    for (uint32_t id = 0; id < server->programs.count; id++)
        if (server->programs.items[id].rank == rank && strcmp(server->programs.items[id].path, path) == 0)
            return id;
    VEC_PUSH(&server->arena, server->programs,
             (Program){.path = arena_printf(&server->arena, "%s", path), .rank = rank});
    return (uint32_t)server->programs.count - 1;
}

static Slice read_command(Arena *arena, pid_t pid)
{
    char path[64], text[PROFILE_COMMAND_SIZE];
    (void)snprintf(path, sizeof path, "/proc/%d/cmdline", pid);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? 0 : read(file, text, sizeof text);
    if (file >= 0)
        close(file);
    return size > 0 ? (Slice){arena_copy(arena, text, (size_t)size), (size_t)size} : (Slice){0};
}

static uint32_t find_ended_process(Server *server, Program *program)
{
    for (size_t probes = 0; server->processes.items && probes < PROBES && probes < program->processes.count; probes++) {
        uint32_t id = program->processes.items[program->next_to_probe++ % program->processes.count];
        const Process *process = &server->processes.items[id];
        if (process->has_ended || (process->pid && !is_alive(process->pid)))
            return id;
    }
    return NO_ID;
}

static void stop_waiting_for(Server *server, pid_t pid)
{
    for (size_t i = 0; i < server->starting.count; i++)
        if (server->starting.items[i] == pid || !is_alive(server->starting.items[i]))
            server->starting.items[i--] = server->starting.items[--server->starting.count];
}

static bool place_process(Server *server, Mailbox *box)
{
    const Process *parent =
        box->flags && box->process < server->processes.count ? &server->processes.items[box->process] : NULL;
    uint32_t program_id = parent ? parent->program : find_program(server, box->pid);
    Program *program = &server->programs.items[program_id];
    box->process = server->session.shared->prefers_reuse ? find_ended_process(server, program) : NO_ID;
    if (box->process != NO_ID) {
        Process *process = &server->processes.items[box->process];
        writer_reuse_process(server->writer, process->number);
        process->pid = box->pid;
        process->has_ended = false;
        process->seats_taken = 0;
        return true;
    }
    Slice command = parent ? parent->command : read_command(&server->arena, box->pid);
    ProfileProcess added = {0, (uint32_t)box->pid, (uint32_t)box->parent_pid, 1, program->path, command, program->rank};
    uint32_t number = writer_add_process(server->writer, &added);
    if (number == NO_NUMBER)
        return false;
    box->process = (uint32_t)server->processes.count;
    VEC_PUSH(&server->arena, server->processes, (Process){number, program_id, box->pid, .command = command});
    VEC_PUSH(&server->arena, program->processes, box->process);
    return true;
}

bool answer_process(Server *server, Mailbox *box)
{
    stop_waiting_for(server, box->pid);
    uint32_t parent = box->flags ? box->process : NO_ID;
    if (!place_process(server, box))
        return false;
    tell_consumer(server, NOTICE_PROCESS, (Notice){box->process, .parent = parent}, (Slice){0});
    return true;
}

static void review_size(const Server *server)
{
    size_t seats = server->seats.count;
    server->session.shared->prefers_reuse =
        seats >= MOST_SEATS_APART || (seats >= SEATS_ALWAYS_APART && server->writer->header->end >= BYTES_APART);
}

/* Events name a thread by its number in the profile, so that is what the runtime is told. */
bool answer_thread(Server *server, Mailbox *box)
{
    if (box->process >= server->processes.count)
        return false;
    Process *process = &server->processes.items[box->process];
    if (process->seats_taken == process->seats.count) {
        uint32_t number = writer_add_thread(server->writer, process->number, (uint32_t)box->tid, 0);
        if (number != server->seats.count)
            return false;
        VEC_PUSH(&server->arena, server->seats, (Seat){.tid = (uint32_t)box->tid});
        VEC_PUSH(&server->arena, process->seats, number);
    }
    box->thread = process->seats.items[process->seats_taken++];
    review_size(server);
    return true;
}

void note_counter_count(Server *server, uint32_t module, uint64_t count)
{
    if (module == server->counter_counts.count)
        VEC_PUSH(&server->arena, server->counter_counts, count);
}

/* Within a process, the runtime counts this itself. */
static void note_reuse(const Server *server, uint64_t chunk)
{
    off_t field = (off_t)(chunk + offsetof(ChunkHeader, thread_reuse));
    uint32_t reuse;
    if (pread(server->writer->descriptor, &reuse, sizeof reuse, field) == sizeof reuse)
        (void)!pwrite(server->writer->descriptor, &(uint32_t){reuse + 1}, sizeof reuse, field);
}

static bool place_counters_of_thread(Server *server, Mailbox *box)
{
    if (box->thread >= server->seats.count || box->module >= server->counter_counts.count)
        return false;
    Seat *seat = &server->seats.items[box->thread];
    VEC_EACH (chunk, seat->chunks) {
        box->offset = chunk->offset;
        if (chunk->module == box->module) {
            note_reuse(server, chunk->offset);
            return true;
        }
    }
    box->offset = writer_add_counters(server->writer, box->module, box->thread, seat->tid,
                                      server->counter_counts.items[box->module]);
    if (box->offset)
        VEC_PUSH(&server->arena, seat->chunks, (CounterChunk){box->module, box->offset});
    review_size(server);
    return box->offset != 0;
}

bool answer_counters(Server *server, Mailbox *box)
{
    if (!place_counters_of_thread(server, box))
        return false;
    Notice notice = {box->process, .thread = box->thread, box->module, .address = box->address, box->offset};
    tell_consumer(server, NOTICE_COUNTERS, notice, (Slice){0});
    return true;
}

bool answer_event_table(Server *server, Mailbox *box)
{
    uint64_t index = box->size;
    if (index == server->event_tables.count && index < MOST_EVENT_TABLES) {
        uint64_t offset = writer_add_events(server->writer, event_table_size(index));
        if (offset)
            VEC_PUSH(&server->arena, server->event_tables, offset);
    }
    box->offset = index < server->event_tables.count ? server->event_tables.items[index] : 0;
    return box->offset != 0;
}

bool answer_native(Server *server, Mailbox *box)
{
    if (box->process >= server->processes.count)
        return false;
    const Program *program = &server->programs.items[server->processes.items[box->process].program];
    NativeReason reason = NATIVE_CODE;
    VEC_EACH (module, server->modules)
        if ((module->flags & AREA_FOREIGN) && strcmp(module->path, program->path) == 0)
            reason = NATIVE_REWRITTEN;
    writer_add_native(server->writer, program->path, reason, box->flags ? 1 : -1);
    return true;
}
