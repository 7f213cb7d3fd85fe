/* probe.h: the runtime that is linked with a tool's probes (abi/probes.h).
 *
 * The files that include only this need no operating system. They get the thread's state, and the functions that are
 * listed last, from linux.h, or from the probe_system.h of a target that has no Linux. */
#ifndef INLAY_RUNTIME_PROBE_PROBE_H
#define INLAY_RUNTIME_PROBE_PROBE_H

#include "abi/probes.h"
#include "runtime/runtime.h"

#include <inlay/probe.h>

/* For the functions that only the copy calls, which `inlay` finds by name. */
#define FOR_THE_COPY INLAY_KEPT_

typedef struct {
    uintptr_t slot;           /* where its return address is */
    uintptr_t return_address; /* as on the stack, or 0 if that is not known yet */
    uintptr_t from;           /* the original address that was wrapped; for a call, the one after it */
    uint64_t (*leaving)(uint64_t result, uint64_t note);
    uint64_t note;
    uintptr_t limit_before; /* the thread's wrap_limit, or less */
} Wrap;

/* The tool may define these. */
__attribute__((weak)) void inlay_on_program_start(void), inlay_on_program_end(void), inlay_on_fork(void),
    inlay_on_thread_start(void), inlay_on_thread_end(void), inlay_on_module_start(uint64_t start, uint64_t end),
    inlay_on_module_end(uint64_t start, uint64_t end), inlay_on_signal(int number, uint64_t pc),
    inlay_on_signal_return(uint64_t pc), inlay_on_alarm(uint64_t executed),
    inlay_on_task_switch(uint64_t from, uint64_t to);

/* emit.c */
void inlay_note_sites(uint64_t offset, uint64_t size);

/* From the system. The first makes room for more records, and the second is inlay_print's way out. */
void inlay_empty_buffer(void);
void inlay_write_text(const Text *text);
/* What a return address on the stack stands for, as far as that is known. */
uintptr_t inlay_original_address(uintptr_t address);

#if __has_include("probe_system.h")
#include "probe_system.h"
#else
#include "runtime/probe/linux.h"
#endif

#endif
