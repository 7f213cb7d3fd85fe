// what: a program and two libraries that call each other; step runs 1, 20 and 300 times in the three
// build: gcc -O2 -fPIC -shared -DENTRY=first_entry -DTIMES=20 {src} -o libfirst.so && gcc -O2 -fPIC -shared -DENTRY=second_entry -DTIMES=300 {src} -o libsecond.so && gcc -O2 -pthread {src} -L. -lfirst -lsecond -o {out}
#include <pthread.h>

#include "work.h"

#ifdef ENTRY
long ENTRY(long (*back)(long))
{
    call_step(TIMES);
    return back(steps);
}
#else
long first_entry(long (*back)(long));
long second_entry(long (*back)(long));

static long print_steps(long count)
{
    return printf("%ld steps\n", count);
}

// A thread that is started by the program, but whose first counted code may be in a library.
static void *worker(void *unused)
{
    second_entry(print_steps);
    return unused;
}

int main(void)
{
    pthread_t thread;
    call_step(1);
    first_entry(print_steps);
    CHECK(pthread_create(&thread, NULL, worker, NULL) == 0 && pthread_join(thread, NULL) == 0);
    return 0;
}
#endif
