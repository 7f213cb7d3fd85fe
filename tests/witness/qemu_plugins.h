/* qemu_plugins.h: version 1 of QEMU's plugin interface, for which Debian ships no header. */
#ifndef INLAY_TESTS_QEMU_PLUGINS_H
#define INLAY_TESTS_QEMU_PLUGINS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct QemuBlock QemuBlock;
typedef struct QemuInstruction QemuInstruction;
typedef struct {
    const char *machine;
    int versions[2];
    bool is_system;
} QemuInfo;
enum { QEMU_INLINE_ADD_U64 = 0, QEMU_CALLBACK_USES_NO_REGISTERS = 0 };
void qemu_plugin_register_vcpu_init_cb(uint64_t id, void (*callback)(uint64_t, unsigned));
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, QemuBlock *));
/* The callback is given more of the call's arguments than these. */
void qemu_plugin_register_vcpu_syscall_cb(uint64_t id,
                                          void (*callback)(uint64_t, unsigned, int64_t, uint64_t, uint64_t, uint64_t));
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t id, void (*callback)(uint64_t, unsigned, int64_t, int64_t));
void qemu_plugin_register_vcpu_insn_exec_inline(QemuInstruction *instruction, int op, void *counter, uint64_t amount);
void qemu_plugin_register_vcpu_insn_exec_cb(QemuInstruction *instruction, void (*callback)(unsigned, void *), int flags,
                                            void *data);
size_t qemu_plugin_tb_n_insns(const QemuBlock *block);
QemuInstruction *qemu_plugin_tb_get_insn(const QemuBlock *block, size_t index);
const void *qemu_plugin_insn_data(const QemuInstruction *instruction);
size_t qemu_plugin_insn_size(const QemuInstruction *instruction);
void *qemu_plugin_insn_haddr(const QemuInstruction *instruction);
uint64_t qemu_plugin_insn_vaddr(const QemuInstruction *instruction);

/* Each plugin defines this. */
int qemu_plugin_install(uint64_t id, const QemuInfo *info, int argc, char **argv);

#endif
