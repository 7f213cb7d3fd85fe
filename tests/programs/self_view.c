// what: prints what a process can find out about itself, on the topic that its first argument names
// build: gcc -O2 {src} -o {out}
#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../cases/case.h"

extern char **environ;
static char **arguments;

static void print_file(const char *path)
{
    FILE *file = fopen(path, "r");
    CHECK(file);
    for (int byte; (byte = getc(file)) != EOF;)
        putchar(byte);
    CHECK(fclose(file) == 0);
}

static char **print_strings(char **strings)
{
    while (*strings)
        puts(*strings++);
    return strings + 1;
}

static void print_exe(void)
{
    char path[4096] = "";
    CHECK(readlink("/proc/self/exe", path, sizeof path - 1) > 0);
    puts(path);
    print_file("/proc/self/comm");
}

static void print_argv(void)
{
    print_strings(arguments);
    print_file("/proc/self/cmdline");
}

static void print_environment(void)
{
    print_strings(environ);
    print_file("/proc/self/environ");
}

static void print_auxv(void)
{
    for (const Elf64_auxv_t *item = (void *)print_strings(environ); item->a_type != AT_NULL; item++)
        printf("%lu %#lx\n", item->a_type, item->a_un.a_val);
    puts((const char *)getauxval(AT_EXECFN));
    print_file("/proc/self/auxv");
}

static void print_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            printf("%s %d\n", entry->d_name, fcntl((int)strtol(entry->d_name, NULL, 10), F_GETFD));
    CHECK(closedir(folder) == 0);
}

static void print_brk(void)
{
    enum { GROWTH = 256 << 20 };
    char *start = sbrk(GROWTH);
    CHECK(start != (void *)-1);
    start[GROWTH - 1] = 1;
    printf("%p %p\n", (void *)start, sbrk(0));
}

static void print_signals(void)
{
    sigset_t blocked;
    stack_t stack;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && sigaltstack(NULL, &stack) == 0);
    printf("stack %p %d\n", stack.ss_sp, stack.ss_flags);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0)
            printf("%d %p %#x %d\n", number, (void *)action.sa_handler, action.sa_flags, sigismember(&blocked, number));
    }
}

static void print_children(void)
{
    puts(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD ? "none" : "some");
}

static void print_limits(void)
{
    print_file("/proc/self/limits");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*print)(void);
    } topics[] = {
        {"exe", print_exe},         {"argv", print_argv},         {"environment", print_environment},
        {"auxv", print_auxv},       {"brk", print_brk},           {"descriptors", print_descriptors},
        {"signals", print_signals}, {"children", print_children}, {"limits", print_limits},
    };
    arguments = argv;
    for (size_t i = 0; argc > 1 && i < sizeof topics / sizeof *topics; i++) {
        if (strcmp(argv[1], topics[i].name) == 0) {
            topics[i].print();
            return 0;
        }
    }
    return 2;
}
