/* board.h: the few registers and handlers that the programs for a Cortex-M use. */
#ifndef INLAY_TESTS_BOARD_H
#define INLAY_TESTS_BOARD_H

#include "../../../cases/case.h"

#include <stdint.h>
#include <string.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define TICK_CONTROL REGISTER(0xe000e010)
#define TICK_PERIOD REGISTER(0xe000e014)
#define INTERRUPT_CONTROL REGISTER(0xe000ed04)
#define VECTOR_TABLE REGISTER(0xe000ed08)
#define PRIORITIES REGISTER(0xe000ed20) /* of PendSV and SysTick, in the upper two bytes */

enum { SVC = 11, PEND_SV = 14, SYS_TICK, VECTOR_COUNT };

typedef void Handler(void);

extern Handler *const vectors[VECTOR_COUNT];
Handler reset, on_svc, on_pend_sv, on_tick;

static inline void start_ticks(uint32_t period)
{
    TICK_PERIOD = period;
    TICK_CONTROL = 7;
}

#endif
