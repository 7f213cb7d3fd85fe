/* libc.c: hear of what a C library that was not rewritten does out of sight.
 *
 * A child of its fork returns straight into the copy, past every door, and would count into its parent's file. So the
 * runtime registers a fork handler. It finds the function for that as a debugger would, through the loader's list of
 * modules, and the rewritten file needs no new symbol. */
#include "runtime/linux/process.h"

#include <elf.h>

#if UINTPTR_MAX == UINT32_MAX
#define NATIVE(type) Elf32_##type
#else
#define NATIVE(type) Elf64_##type
#endif

typedef NATIVE(Dyn) ElfDyn;
typedef NATIVE(Phdr) ElfPhdr;
typedef NATIVE(Sym) ElfSym;

/* The parts of the loader's r_debug and link_map that are its interface to debuggers. */
typedef struct LoadedModule {
    uintptr_t bias;
    const char *name;
    const ElfDyn *dynamic;
    const struct LoadedModule *next;
} LoadedModule;

typedef struct {
    int version;
    const LoadedModule *first;
} LoaderState;

typedef int RegisterHandlers(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *owner);

/* Some loaders relocate these entries in place, and some do not. */
static const void *dynamic_pointer(const ElfDyn *dynamic, uintptr_t bias, int64_t tag)
{
    for (; dynamic && dynamic->d_tag != DT_NULL; dynamic++)
        if (dynamic->d_tag == tag && dynamic->d_un.d_ptr)
            return (const void *)(dynamic->d_un.d_ptr < bias ? bias + dynamic->d_un.d_ptr : dynamic->d_un.d_ptr);
    return NULL;
}

static const LoadedModule *first_module(const Launch *launch)
{
    const ElfPhdr *headers = launch->program_headers;
    uintptr_t bias = 0, dynamic = 0;
    bool has_bias = false;
    for (size_t i = 0; headers && i < launch->program_header_count; i++) {
        if (headers[i].p_type == PT_PHDR) {
            bias = (uintptr_t)headers - headers[i].p_vaddr;
            has_bias = true;
        } else if (headers[i].p_type == PT_DYNAMIC) {
            dynamic = headers[i].p_vaddr;
        }
    }
    const LoaderState *debug =
        has_bias && dynamic ? dynamic_pointer((const ElfDyn *)(bias + dynamic), 0, DT_DEBUG) : NULL;
    return debug ? debug->first : NULL;
}

static uintptr_t find_function(const LoadedModule *module, const char *name)
{
    const uint32_t *table = dynamic_pointer(module->dynamic, module->bias, DT_GNU_HASH);
    const ElfSym *symbols = dynamic_pointer(module->dynamic, module->bias, DT_SYMTAB);
    const char *names = dynamic_pointer(module->dynamic, module->bias, DT_STRTAB);
    if (!table || !symbols || !names || !table[0])
        return 0;
    uint32_t hash = 5381, bucket_count = table[0], first_hashed = table[1];
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (uint8_t)*letter;
    const uint32_t *buckets = table + 4 + table[2] * (sizeof(uintptr_t) / sizeof *table),
                   *chains = buckets + bucket_count;
    for (uint32_t index = buckets[hash % bucket_count]; index >= first_hashed && index; index++) {
        const ElfSym *symbol = &symbols[index];
        if (symbol->st_shndx != SHN_UNDEF && same_bytes(names + symbol->st_name, name, text_length(name) + 1))
            return module->bias + symbol->st_value;
        if (chains[index - first_hashed] & 1)
            break;
    }
    return 0;
}

/* The C library is the last module to define the name; earlier ones wrap it and may not be ready yet. */
uintptr_t find_in_libc(const Launch *launch, const char *name)
{
    uintptr_t found = 0;
    for (const LoadedModule *module = first_module(launch); module; module = module->next) {
        uintptr_t address = find_function(module, name);
        found = address ? address : found;
    }
    return found;
}

/* Every module has the same runtime, so one copy does for all. */
uintptr_t lasting_address(Process *process, uintptr_t function)
{
    uintptr_t start = (uintptr_t)&inlay_descriptor, size = (uintptr_t)inlay_runtime_end - start;
    if (inlay_descriptor.flags & MODULE_IS_PROGRAM)
        return function;
    if (!process->lasting_copy) {
        uintptr_t copy = map_memory(0, size, PROT_READ | PROT_WRITE);
        if (!copy ||
            SYSTEM(SYS_mprotect, memcpy((void *)copy, (const void *)start, size), size, PROT_READ | PROT_EXEC) < 0)
            return 0;
        process->lasting_copy = copy;
    }
    return process->lasting_copy + (function - start);
}

void watch_forks(Process *process, void (*handler)(void))
{
    uintptr_t registrar = find_in_libc(&process->launch, "__register_atfork");
    if (!registrar)
        registrar = find_in_libc(&process->launch, "pthread_atfork");
    uintptr_t address = registrar ? lasting_address(process, (uintptr_t)handler) : 0;
    if (address)
        ((RegisterHandlers *)registrar)(NULL, NULL, (void (*)(void))address, NULL);
}
