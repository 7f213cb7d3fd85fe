/* alarm.c: run a probe once the thread has executed so many instructions. */
#include "runtime/probe/probe.h"

/* Loops only estimate what they use, so the look comes early. */
static void renew_patience(uint64_t executed)
{
    enum { LONGEST_PATIENCE = 1 << 18 };
    ProbeThread *thread = this_thread();
    uint64_t share = thread->alarm > executed ? (thread->alarm - executed) / PATIENCE_STRIPES : 0;
    for (size_t i = 0; i < PATIENCE_STRIPES; i++)
        thread->patience[i] = share < LONGEST_PATIENCE ? (int64_t)share : LONGEST_PATIENCE;
}

FOR_THE_COPY void inlay_ring_alarm(uint64_t executed);
void inlay_ring_alarm(uint64_t executed)
{
    renew_patience(executed);
    if (executed < this_thread()->alarm)
        return;
    inlay_set_alarm(INT64_MAX);
    if (inlay_on_alarm)
        inlay_on_alarm(executed);
}

void inlay_set_alarm(uint64_t executed)
{
    this_thread()->alarm = executed;
    renew_patience(thread_executed(this_thread()));
}
