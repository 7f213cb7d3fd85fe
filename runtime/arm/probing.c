#include "runtime/probes.h"

void step_out_of_probes(SignalFrame *frame, int number, uintptr_t handler, const ModuleDescriptor *(*find)(uintptr_t))
{
    (void)frame, (void)number, (void)handler, (void)find;
}
