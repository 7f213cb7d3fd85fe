/* wiping_plugin.c: pass on a program's MADV_WIPEONFORK, which a kernel honours and QEMU 7.2 drops.
 *
 *     qemu-MACHINE -plugin wiping_plugin.so,madvise=NUMBER PROGRAM ARG... */
#include "qemu_plugins.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

const int qemu_plugin_version = 1;

static int64_t madvise_number;
static uintptr_t guest_base;

static void on_translation(uint64_t id, QemuBlock *block)
{
    (void)id;
    const QemuInstruction *first = qemu_plugin_tb_get_insn(block, 0);
    guest_base = (uintptr_t)qemu_plugin_insn_haddr(first) - qemu_plugin_insn_vaddr(first);
}

static void on_system_call(uint64_t id, unsigned cpu, int64_t number, uint64_t address, uint64_t size, uint64_t advice)
{
    (void)id, (void)cpu;
    address = guest_base ? (uint32_t)address : address; /* only a 32-bit guest is moved, and its words come signed */
    if (number == madvise_number && advice == MADV_WIPEONFORK &&
        madvise((void *)(guest_base + address), size, MADV_WIPEONFORK) != 0)
        abort();
}

int qemu_plugin_install(uint64_t id, const QemuInfo *info, int argc, char **argv)
{
    (void)info;
    if (argc != 1 || !strchr(argv[0], '='))
        return 1;
    madvise_number = strtol(strchr(argv[0], '=') + 1, NULL, 10);
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    qemu_plugin_register_vcpu_syscall_cb(id, on_system_call);
    return 0;
}
