/* qemu_plugin.c: count each instruction of a single-threaded program under qemu-user, or of firmware.
 *
 *     qemu-MACHINE -plugin qemu_plugin.so,tally=FILE PROGRAM ARG...
 *
 * An instruction counts when it begins, so one that faults counts too. Children of fork are not counted, and
 * counting ends at exec. */
#include "qemu_plugins.h"
#include "repeats.h"
#include "tally.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

const int qemu_plugin_version = 1;

static bool is_x86, has_host_calls, is_system;

/* Where in QEMU's own memory the latest repeated instruction is, and how many others have run since. */
static const void *latest_repeated;
static uint64_t others_since;

typedef struct {
    const void *address;
    uint64_t *counter;
} Repeated;

/* A string instruction cannot jump, so if nothing ran since it last did, this is one more iteration. */
static void on_repeated(unsigned cpu, void *data)
{
    (void)cpu;
    const Repeated *repeated = data;
    if (others_since || latest_repeated != repeated->address)
        ++*repeated->counter;
    latest_repeated = repeated->address;
    others_since = 0;
}

static void watch_repeated(QemuInstruction *instruction, Repeated repeated)
{
    static Repeated all[1 << 16];
    static size_t count;
    if (count == sizeof all / sizeof *all) {
        errno = ENOBUFS;
        witness_fail("too many repeated instructions");
    }
    all[count] = repeated;
    qemu_plugin_register_vcpu_insn_exec_cb(instruction, on_repeated, QEMU_CALLBACK_USES_NO_REGISTERS, &all[count++]);
}

static void on_translation(uint64_t id, QemuBlock *block)
{
    (void)id;
    pid_t pid = getpid();
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
        QemuInstruction *instruction = qemu_plugin_tb_get_insn(block, i);
        const void *address = qemu_plugin_insn_haddr(instruction);
        uint64_t *counter = is_system ? tally_add_plain_counter(qemu_plugin_insn_vaddr(instruction))
                                      : tally_add_counter(pid, (uintptr_t)address);
        if (is_x86 &&
            is_repeated_string_instruction(qemu_plugin_insn_data(instruction), qemu_plugin_insn_size(instruction))) {
            watch_repeated(instruction, (Repeated){address, counter});
        } else {
            qemu_plugin_register_vcpu_insn_exec_inline(instruction, QEMU_INLINE_ADD_U64, counter, 1);
            if (is_x86)
                qemu_plugin_register_vcpu_insn_exec_inline(instruction, QEMU_INLINE_ADD_U64, &others_since, 1);
        }
    }
}

static void on_system_call_return(uint64_t id, unsigned cpu, int64_t number, int64_t result)
{
    (void)id, (void)cpu;
    /* Other machines number their calls otherwise, but one that maps something returns its address. */
    if (has_host_calls ? number == SYS_mmap || number == SYS_munmap || number == SYS_mremap
                       : result && result % 4096 == 0)
        tally_forget_mappings();
}

static void on_thread(uint64_t id, unsigned cpu)
{
    (void)id;
    if (cpu > 0) {
        errno = ENOTSUP;
        witness_fail("the program starts a thread, and QEMU's counters would lose counts");
    }
}

int qemu_plugin_install(uint64_t id, const QemuInfo *info, int argc, char **argv)
{
    is_system = info->is_system;
    has_host_calls = strcmp(info->machine, "x86_64") == 0;
    is_x86 = has_host_calls || strcmp(info->machine, "i386") == 0;
    static const char option[] = "tally=";
    if (argc != 1 || strncmp(argv[0], option, strlen(option)) != 0)
        return -1;
    tally_create(argv[0] + strlen(option));
    qemu_plugin_register_vcpu_init_cb(id, on_thread);
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    qemu_plugin_register_vcpu_syscall_ret_cb(id, on_system_call_return);
    return pthread_atfork(NULL, NULL, tally_detach);
}
