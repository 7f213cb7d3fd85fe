/* signal_info.h: Linux's siginfo_t on a 64-bit machine. The kernel leaves its end unused, so the note is kept there. */
#ifndef INLAY_RUNTIME_RISC_SIGNAL_INFO_H
#define INLAY_RUNTIME_RISC_SIGNAL_INFO_H

#include "runtime/runtime.h"

typedef struct {
    int32_t number, error, code;
    uintptr_t address, more[3];
    SignalNote note;
    uintptr_t unused[4];
} SignalInfo;

#endif
