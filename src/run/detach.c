/* detach.c: set the supervisor and the consumer apart from the user's job. */
#include "run/server.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

/* A pipe that this process kept open would never reach its end for the program's reader. */
static void close_all_but(const int *kept, size_t count)
{
    unsigned next = 0;
    for (size_t done = 0; done < count; done++) {
        int least = INT32_MAX;
        for (size_t i = 0; i < count; i++)
            least = kept[i] >= (int)next && kept[i] < least ? kept[i] : least;
        if (least == INT32_MAX)
            break;
        if ((unsigned)least > next)
            close_range(next, (unsigned)least - 1, 0);
        next = (unsigned)least + 1;
    }
    close_range(next, UINT32_MAX, 0);
}

void silence_streams(int first, int last)
{
    int nothing = open("/dev/null", O_RDWR);
    for (int stream = first; stream <= last; stream++)
        dup2(nothing, stream);
    if (nothing > last)
        close(nothing);
}

void leave_terminal(const char *name, const int *kept, size_t count)
{
    setsid();
    prctl(PR_SET_NAME, name);
    close_all_but(kept, count);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            silence_streams(stream, stream);
    (void)signal(SIGPIPE, SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}
