/* calls.c: make the watched system calls on the program's behalf. */
#include "runtime/hosted/hosted.h"

/* Unless the lock is held across the call, another thread could map code at addresses that still look like the old. */
static long change_memory(const Control *control)
{
    const uintptr_t *r = control->registers;
    long number = (long)r[RAX];
    if (number == SYS_mmap && !(r[R10] & MAP_FIXED))
        return pass_system_call(control);
    lock();
    long result = pass_system_call(control);
    if (result >= 0 && (number == SYS_mprotect || number == SYS_pkey_mprotect))
        on_protected(r[RDI], r[RSI], (int)r[RDX]);
    else if (result >= 0 && number == SYS_shmdt)
        on_unmapped(r[RDI], PAGE);
    else if (result >= 0)
        on_unmapped(r[RDI], r[RSI]);
    if (result >= 0 && number == SYS_mremap)
        on_unmapped((uintptr_t)result, r[RDX]);
    unlock();
    return result;
}

/* A thread whose call has retired its own code goes on in a new translation. */
static long follow_change(Control *control, long result)
{
    const Unit *unit = unit_of_copy(control->next);
    if (unit->is_dormant) {
        control->registers[RCX] = spot_in_copy(&unit->descriptor, control->next).original;
        control->next = enter(control, control->registers[RCX]);
    }
    return result;
}

/* The real call has checked the buffer and settled the length. */
static long get_random(const Control *control)
{
    Process *process = the_process();
    long size = pass_system_call(control);
    for (long i = 0; i < size && process->session->is_repeatable; i++) {
        uint64_t state = __atomic_add_fetch(&process->random, UINT64_C(0x9e3779b97f4a7c15), __ATOMIC_RELAXED);
        ((uint8_t *)control->registers[RDI])[i] = (uint8_t)((state ^ state >> 29) * UINT64_C(0xbf58476d1ce4e5b9) >> 56);
    }
    return size;
}

/* A thread that wants %gs for itself makes this call again natively, and stays there. */
static long control_thread(Control *control)
{
    enum { SYSCALL_SIZE = 2 };
    if (control->registers[RDI] != ARCH_SET_GS) {
        long result = pass_system_call(control);
        if (result == 0 && control->registers[RDI] == ARCH_GET_GS)
            *(uintptr_t *)control->registers[RSI] = 0;
        return result;
    }
    control->next = spot_in_copy(&unit_of_copy(control->next)->descriptor, control->next).original - SYSCALL_SIZE;
    set_native(control, true, 0);
    return SYS_arch_prctl;
}

long make_system_call(Control *control)
{
    switch (control->registers[RAX]) {
    case SYS_mmap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
    case SYS_munmap:
    case SYS_mremap:
    case SYS_shmdt:
        return follow_change(control, change_memory(control));
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_pwritev2:
        return follow_change(control, write_code(control));
    case SYS_rt_sigaction:
        return set_signal_action(control);
    case SYS_rt_sigreturn:
        return_from_signal(control);
    case SYS_clone:
    case SYS_clone3:
    case SYS_fork:
    case SYS_vfork:
        return make_task(control);
    case SYS_execve:
    case SYS_execveat:
        return make_exec(control);
    case SYS_exit:
        if (control->is_guest)
            return pass_system_call(control);
        end_thread_probes(control->thread);
        inlay_exit(&control->thread->is_free, (long)control->registers[RDI]);
    case SYS_getrandom:
        return get_random(control);
    case SYS_arch_prctl:
        return control_thread(control);
    default:
        return pass_system_call(control);
    }
}
