// what: a handler and the code that it interrupts each overwrite the register that they load through (count varies)
// build: gcc -O2 {src} -o {out}
#include "board/board.h"

enum { TICKS = 500, PERIOD = 1999 };

typedef struct Link {
    const struct Link *next;
} Link;

static const Link for_main[2] = {{&for_main[1]}, {&for_main[0]}};
static const Link for_ticks[2] = {{&for_ticks[1]}, {&for_ticks[0]}};
static volatile uint32_t ticks;

OPAQUE const Link *follow(const Link *link)
{
    return link->next->next->next->next;
}

void on_tick(void)
{
    CHECK(follow(for_ticks) == for_ticks);
    if (++ticks == TICKS)
        TICK_CONTROL = 0;
}

int main(void)
{
    start_ticks(PERIOD);
    while (ticks < TICKS)
        CHECK(follow(for_main) == for_main);
    return 0;
}
