/* steps.h: what script.c does for the systems that it serves. */
#ifndef INLAY_RUNTIME_SCRIPT_STEPS_H
#define INLAY_RUNTIME_SCRIPT_STEPS_H

#include "abi/script.h"

/* Nothing else may run probes in this thread meanwhile. It can leave the buffer of records past its limit. */
void inlay_run_script(const Script *script);
/* For where no probe can run. It adds to the counters of flow, and needs no registers. */
void inlay_run_counts(const Script *script);

#endif
