/* entries.c: the C side of entry.S. */
#include "context.h"
#include "runtime/linux/process.h"

_Static_assert(offsetof(ModuleDescriptor, code) == ARM_DESCRIPTOR_CODE &&
                   offsetof(ModuleDescriptor, code_size) == ARM_DESCRIPTOR_CODE_SIZE &&
                   offsetof(ModuleDescriptor, table) == ARM_DESCRIPTOR_TABLE,
               "assembly knows these offsets");

void on_search(Saved *saved);
void on_check(Saved *saved);
void on_start(Saved *saved);
void on_system_call(Saved *saved);

void on_search(Saved *saved)
{
    uintptr_t target = saved->top;
    saved->top = look_up(target);
    if (saved->top != target && !read_table(&inlay_descriptor, target))
        set_base(saved->top, saved->registers, &saved->link);
}

void on_check(Saved *saved)
{
    attach(NULL, true);
    notice_signal(saved);
}

/* A library's entry point can be called as a function too; only the kernel and the loader leave argc there. */
void on_start(Saved *saved)
{
    attach(inlay_descriptor.flags & MODULE_IS_PROGRAM ? saved->stack : NULL, true);
}

void on_system_call(Saved *saved)
{
    uintptr_t number = saved->registers[7];
    if (number == SYS_clone || number == SYS_clone3 || number == SYS_fork || number == SYS_vfork)
        attach(NULL, false);
}
