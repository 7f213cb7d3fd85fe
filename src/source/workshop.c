#include "source/workshop.h"

#define HAVE_DECL_BASENAME 1
#include <errno.h>
#include <fcntl.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static bool cannot_write(const Workshop *shop, const char *path)
{
    return fail(shop->err, "%s: cannot write: %s; set TMPDIR to a writable folder with free space", path,
                strerror(errno));
}

bool open_workshop(Workshop *shop)
{
    const char *parent = choose_tmpdir();
    return scratch_folder_open(shop->arena, parent, &shop->folder) || cannot_write(shop, parent);
}

void close_workshop(Workshop *shop)
{
    scratch_folder_close(&shop->folder);
}

const char *new_path(Workshop *shop, const char *name)
{
    return arena_printf(shop->arena, "%s/%u-%s", shop->folder.path, shop->file_count++, name);
}

const char *write_new_file(Workshop *shop, const char *name, Slice content)
{
    const char *path = new_path(shop, name);
    return write_scratch_file(path, content) || cannot_write(shop, path) ? path : NULL;
}

Buffer read_whole_file(Arena *arena, const char *path)
{
    enum { PIECE = 1 << 16 };
    Buffer content = {.arena = arena};
    int file = path ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
    for (ssize_t got = 1; got > 0;) {
        got = read(file, put_space(&content, PIECE), PIECE);
        content.size -= PIECE - (size_t)(got > 0 ? got : 0);
    }
    content.data[content.size] = 0;
    if (file >= 0)
        close(file);
    return content;
}

/* A command that came in a response file may be too long to pass in any other way. */
static bool move_to_response_file(Workshop *shop, Words *words)
{
    size_t first = shop->command->compiler.count;
    const char *path = new_path(shop, "arguments");
    FILE *file = fopen(path, "we");
    bool is_written = file && writeargv((char *const *)words->items + first, file) == 0;
    words->count = first;
    ADD_WORDS(shop->arena, words, arena_printf(shop->arena, "@%s", path), NULL);
    return (file && fclose(file) == 0 && is_written) || cannot_write(shop, path);
}

CompilerRun start_compiler(Workshop *shop, Words words, Messages messages)
{
    Words argv = {0};
    add_words(shop->arena, &argv, words.items, words.count);
    VEC_PUSH(shop->arena, argv, NULL);
    CompilerRun run = {.log = messages == KEEP_MESSAGES ? new_path(shop, "log") : NULL};
    if (shop->command->has_response_file && !move_to_response_file(shop, &argv))
        return run;
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    if (shop->input)
        posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, shop->input, O_RDONLY, 0);
    if (run.log)
        posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, run.log, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
    shop->spawn_error = scratch_folder_spawn(&shop->folder, &run.pid, &streams, (char *const *)argv.items, environ);
    if (shop->spawn_error) {
        run.pid = 0;
        error_set(shop->err, "%s: cannot run the compiler: %s; check the word after --", *argv.items,
                  strerror(shop->spawn_error));
    }
    return run;
}

int wait_for_compiler(CompilerRun run)
{
    int status;
    return run.pid && TEMP_FAILURE_RETRY(waitpid(run.pid, &status, 0)) > 0 ? status : OWN_FAILURE;
}

int run_compiler(Workshop *shop, Words words, Messages messages)
{
    return wait_for_compiler(start_compiler(shop, words, messages));
}

const char *messages_of(Workshop *shop, CompilerRun run)
{
    return run.log ? (const char *)read_whole_file(shop->arena, run.log).data : "";
}
