/* capstone.c: Capstone has megabytes of tables to relocate, so it is loaded only when a text is first asked for. */
#include "target/capstone.h"

#include <capstone/capstone.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#define SPELLED(number) #number
#define LIBRARY_NAME(version) "libcapstone.so." SPELLED(version)

static struct {
    pthread_mutex_t lock; /* a handle has state */
    bool was_tried;
    __typeof__(cs_open) *open;
    __typeof__(cs_disasm) *disassemble;
    __typeof__(cs_free) *free;
    csh handles[DIALECT_COUNT];
} capstone = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void load_library(void)
{
    void *library = dlopen(LIBRARY_NAME(CS_API_MAJOR), RTLD_LAZY);
    capstone.was_tried = true;
    if (!library)
        return;
    capstone.open = (__typeof__(cs_open) *)dlsym(library, "cs_open");
    capstone.disassemble = (__typeof__(cs_disasm) *)dlsym(library, "cs_disasm");
    capstone.free = (__typeof__(cs_free) *)dlsym(library, "cs_free");
}

/* Or 0. */
static csh handle_for(Dialect dialect)
{
    static const unsigned modes[DIALECT_COUNT] = {
        [DIALECT_THUMB] = CS_MODE_THUMB, [DIALECT_CORTEX_M] = CS_MODE_THUMB | CS_MODE_MCLASS};
    if (!capstone.was_tried)
        load_library();
    if (capstone.open && !capstone.handles[dialect])
        capstone.open(dialect == DIALECT_AARCH64 ? CS_ARCH_ARM64 : CS_ARCH_ARM, (cs_mode)modes[dialect],
                      &capstone.handles[dialect]);
    return capstone.handles[dialect];
}

bool capstone_text(Dialect dialect, Slice bytes, uint64_t address, InsnText *out)
{
    pthread_mutex_lock(&capstone.lock);
    csh handle = handle_for(dialect);
    cs_insn *insns = NULL;
    size_t count = handle ? capstone.disassemble(handle, bytes.data, bytes.size, address, 0, &insns) : 0, known = 0;
    pthread_mutex_unlock(&capstone.lock);
    if (!count)
        return false;
    for (size_t i = 0; i < count; i++)
        known += insns[i].size;
    (void)snprintf(out->mnemonic, sizeof out->mnemonic, "%s", insns[count - 1].mnemonic);
    (void)snprintf(out->operands, sizeof out->operands, "%s", insns[count - 1].op_str);
    capstone.free(insns, count);
    return known == bytes.size;
}
