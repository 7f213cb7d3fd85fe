/* apart.c: turn each way in which a tool can end its process into a message.
 *
 * The first part runs among Inlay's own work, which must go on. So its faults jump back out of it instead. */
#include "tool/apart.h"
#include "tool/output.h"

#include <inlay/tool.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { HANDLER_STACK = 1 << 16, PRINT_BUFFER = 1 << 20 };

static struct {
    int socket;
    pid_t pid; /* a tool's own children may call exit */
    const char *volatile tool, *volatile member;
    sigjmp_buf *volatile way_out; /* of apart_attempt */
    bool watches_exit;
    char fault[256];
} apart;

static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};

typedef struct {
    struct sigaction actions[COUNT_OF(crashes)];
    stack_t stack;
} Handlers;

void apart_enter(const char *tool, const char *member)
{
    apart.tool = tool;
    apart.member = member;
}

/* It uses neither the heap nor a lock, which a crash may have left in any state. */
static _Noreturn void send_failure(const char *message)
{
    tool_output_abandon();
    shutdown(apart.socket, SHUT_RD); /* the other side may be waiting to write, and not reading */
    message_send(apart.socket, OUTCOME_FAILURE, (Slice){(const uint8_t *)message, strlen(message)}, (Slice){0});
    _exit(EXIT_FAILURE);
}

static _Noreturn void blame_tool(const char *deed, const char *detail, const char *remedy)
{
    static Error err;
    (void)snprintf(apart.fault, sizeof apart.fault, "%s%s in its `%s`; %s", deed, detail,
                   apart.tool ? apart.member : "constructor", remedy);
    if (apart.way_out)
        siglongjmp(*apart.way_out, true);
    if (apart.tool)
        error_set(&err, "the tool '%s' %s", apart.tool, apart.fault);
    else
        error_set(&err, "the tool %s", apart.fault);
    (void)fflush_unlocked(stdout);
    send_failure(err.message);
}

static void on_crash(int number)
{
    blame_tool("crashed with SIG", sigabbrev_np(number), "correct the tool, or report this if it is a stock one");
}

static void on_exit_call(void)
{
    apart.watches_exit = false;
    if (getpid() == apart.pid)
        blame_tool("called exit", "", "to give up, use inlay_fail and return");
}

static void watch_for_faults(Handlers *earlier)
{
    static char stack[HANDLER_STACK];
    apart.pid = getpid();
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, &earlier->stack);
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        sigaction(crashes[i], &(struct sigaction){.sa_handler = on_crash, .sa_flags = (int)(SA_ONSTACK | SA_RESETHAND)},
                  &earlier->actions[i]);
    apart.watches_exit = apart.watches_exit || atexit(on_exit_call) == 0;
}

void apart_attempt(void (*work)(void *), void *argument)
{
    static Handlers earlier;
    pid_t earlier_pid = apart.pid;
    sigjmp_buf way_out;
    watch_for_faults(&earlier);
    if (sigsetjmp(way_out, true)) {
        inlay_fail("it %s", apart.fault);
    } else {
        apart.way_out = &way_out;
        work(argument);
    }
    apart.way_out = NULL;
    apart.pid = earlier_pid;
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        sigaction(crashes[i], &earlier.actions[i], NULL);
    sigaltstack(&earlier.stack, NULL);
}

_Noreturn void apart_give_up(void)
{
    if (apart.way_out)
        siglongjmp(*apart.way_out, true);
    abort();
}

void apart_begin(int socket)
{
    static char printed[PRINT_BUFFER];
    apart.socket = socket;
    watch_for_faults(&(Handlers){0});
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    /* The driver flushes after each batch, so the program's own output comes between the tool's lines. */
    (void)setvbuf(stdout, printed, _IOFBF, sizeof printed);
}

_Noreturn void apart_succeed(Slice results)
{
    (void)fflush(NULL);
    _exit(message_send(apart.socket, OUTCOME_RESULTS, results, (Slice){0}) ? EXIT_SUCCESS : EXIT_FAILURE);
}

_Noreturn void apart_fail(const Error *err)
{
    (void)fflush(NULL);
    send_failure(err->message);
}

bool apart_outcome(uint32_t kind, Slice payload, Error *err)
{
    if (kind == OUTCOME_FAILURE)
        return fail(err, "%.*s", (int)payload.size, payload.data);
    return kind == OUTCOME_RESULTS ||
           fail(err, "the tool was ended before it had its results; check that it has enough memory");
}
