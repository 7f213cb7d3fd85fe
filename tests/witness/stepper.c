/* stepper.c: count each instruction of a program on the real processor, by single-stepping with ptrace.
 *
 *     stepper TALLY FILE ARGV0 ARG...
 *
 * Ends as the program did. Only the first thread is followed, and the program must neither use SIGTRAP nor catch
 * signals: entry to a handler looks like one more step. */
#include "repeats.h"
#include "tally.h"

#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static int wait_for(pid_t child)
{
    int status;
    if (waitpid(child, &status, 0) != child)
        witness_fail("waitpid");
    return status;
}

/* Counts the instruction at which the child has stopped, unless that is one more iteration of the previous one. */
static void count_next_instruction(pid_t child)
{
    static const uint8_t system_call[] = {0x0f, 0x05};
    static uint64_t previous;
    uint64_t address = (uint64_t)ptrace(PTRACE_PEEKUSER, child, offsetof(struct user, regs.rip), NULL);
    long word = ptrace(PTRACE_PEEKTEXT, child, address, NULL);
    uint8_t code[sizeof word];
    memcpy(code, &word, sizeof code);
    if (address != previous || !is_repeated_string_instruction(code, sizeof code))
        *tally_add_counter(child, address) = 1;
    if (memcmp(code, system_call, sizeof system_call) == 0)
        tally_forget_mappings();
    previous = address;
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        errno = EINVAL;
        witness_fail("usage: stepper TALLY FILE ARGV0 ARG...");
    }
    tally_create(argv[1]);
    pid_t child = fork();
    if (child < 0)
        witness_fail("fork");
    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
            execv(argv[2], argv + 3);
        witness_fail(argv[2]);
    }
    int status = wait_for(child);
    while (WIFSTOPPED(status)) {
        long signal_to_pass = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
        if (!signal_to_pass)
            count_next_instruction(child);
        if (ptrace(PTRACE_SINGLESTEP, child, NULL, signal_to_pass) != 0)
            witness_fail("ptrace");
        status = wait_for(child);
    }
    if (WIFSIGNALED(status))
        (void)raise(WTERMSIG(status));
    return WEXITSTATUS(status);
}
