/* work.h: a function whose calls the tests count. */
#ifndef INLAY_TESTS_WORK_H
#define INLAY_TESTS_WORK_H

#include "../cases/case.h"

static long steps;

static OPAQUE void step(void)
{
    __atomic_fetch_add(&steps, 1, __ATOMIC_SEQ_CST);
}

static OPAQUE void call_step(long times)
{
    for (long i = 0; i < times; i++)
        step();
}

#endif
