/* work.h: a function whose calls the tests count. */
#ifndef INLAY_TESTS_WORK_H
#define INLAY_TESTS_WORK_H

#include "../cases/case.h"

static _Atomic long steps;

static OPAQUE void step(void)
{
    steps++;
}

static OPAQUE void call_step(long times)
{
    for (long i = 0; i < times; i++)
        step();
}

#endif
