/* Threads, children, signals, coroutines and endings. The first argument chooses; `work` is what the tests count. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static _Thread_local volatile long odd;

static void work(long n)
{
    if (n % 2)
        odd++;
}

static void *repeat(void *times)
{
    errno = 77;
    for (long i = 0; i < (long)times; i++)
        work(i);
    if (errno != 77)
        abort();
    return NULL;
}

static void run_threads(int rounds, int at_once, long times)
{
    pthread_t threads[at_once];
    while (rounds--) {
        for (int i = 0; i < at_once; i++)
            pthread_create(&threads[i], NULL, repeat, (void *)times);
        for (int i = 0; i < at_once; i++)
            pthread_join(threads[i], NULL);
    }
}

static volatile sig_atomic_t signals;

static void on_alarm(int number)
{
    work(number);
    signals++;
}

static void take_signals(void)
{
    long rounds = 0;
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (; signals < 300; rounds++)
        work(rounds);
    signal(SIGALRM, SIG_IGN);
    printf("%ld\n", rounds + signals);
}

static jmp_buf escape;

static void dive(int depth)
{
    if (!depth)
        longjmp(escape, 1);
    dive(depth - 1);
}

static void jump(void)
{
    if (!setjmp(escape))
        dive(5);
    repeat((void *)10);
}

static ucontext_t scheduler, coroutine;

static void give_way(void)
{
    swapcontext(&coroutine, &scheduler);
}

static void produce(void)
{
    for (;;) {
        give_way();
        work(1);
    }
}

static void switch_stacks(void)
{
    static char stack[1 << 16];
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&coroutine, produce, 0);
    for (int i = 0; i < 11; i++) {
        swapcontext(&scheduler, &coroutine);
        repeat((void *)2);
    }
}

static void use_plugin(const char *path)
{
    for (int i = 0; i < 3; i++) {
        void *plugin = dlopen(path, RTLD_NOW);
        ((int (*)(int))dlsym(plugin, "triple"))(i);
        dlclose(plugin);
    }
}

int main(int argc, char **argv)
{
    const char *what = argv[1];
    repeat((void *)1000);
    if (!strcmp(what, "threads"))
        run_threads(1, 4, 500000);
    if (!strcmp(what, "churn"))
        run_threads(100, 4, 10);
    if (!strcmp(what, "signals"))
        take_signals();
    if (!strcmp(what, "jump"))
        jump();
    if (!strcmp(what, "coroutine"))
        switch_stacks();
    if (!strcmp(what, "plugin") && argc > 2)
        use_plugin(argv[2]);
    if (!strcmp(what, "fork")) {
        pid_t child = fork();
        repeat(child ? (void *)10 : (void *)200);
        wait(NULL);
    }
    if (!strcmp(what, "exec"))
        execl(argv[0], argv[0], "again", NULL);
    if (!strcmp(what, "_exit"))
        _exit(3);
    if (!strcmp(what, "abort"))
        abort();
    if (!strcmp(what, "kill"))
        raise(SIGKILL);
    if (!strcmp(what, "crash"))
        *(volatile char *)argv[argc] = 0;
    return 0;
}
