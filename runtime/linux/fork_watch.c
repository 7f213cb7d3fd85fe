/* fork_watch.c: hear of a fork made by a C library that was not rewritten.
 *
 * The child returns straight into the copy, past every door, and would count into its parent's file. So the runtime
 * registers a fork handler. It finds the function for that as a debugger would, through the loader's list of modules,
 * and the rewritten file needs no new symbol. */
#include "runtime/linux/process.h"

#include <link.h>

typedef int RegisterHandlers(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *owner);

/* Some loaders relocate these entries in place, and some do not. */
static const void *dynamic_pointer(const ElfW(Dyn) * dynamic, uintptr_t bias, int64_t tag)
{
    for (; dynamic && dynamic->d_tag != DT_NULL; dynamic++)
        if (dynamic->d_tag == tag && dynamic->d_un.d_ptr)
            return (const void *)(dynamic->d_un.d_ptr < bias ? bias + dynamic->d_un.d_ptr : dynamic->d_un.d_ptr);
    return NULL;
}

static const struct link_map *first_module(const Launch *launch)
{
    const ElfW(Phdr) *headers = launch->program_headers;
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
    const struct r_debug *debug =
        has_bias && dynamic ? dynamic_pointer((const ElfW(Dyn) *)(bias + dynamic), 0, DT_DEBUG) : NULL;
    return debug ? debug->r_map : NULL;
}

static uintptr_t find_function(const struct link_map *module, const char *name)
{
    const uint32_t *table = dynamic_pointer(module->l_ld, module->l_addr, DT_GNU_HASH);
    const ElfW(Sym) *symbols = dynamic_pointer(module->l_ld, module->l_addr, DT_SYMTAB);
    const char *names = dynamic_pointer(module->l_ld, module->l_addr, DT_STRTAB);
    if (!table || !symbols || !names || !table[0])
        return 0;
    uint32_t hash = 5381, bucket_count = table[0], first_hashed = table[1];
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (uint8_t)*letter;
    const uint32_t *buckets = table + 4 + table[2] * (sizeof(uintptr_t) / sizeof *table),
                   *chains = buckets + bucket_count;
    for (uint32_t index = buckets[hash % bucket_count]; index >= first_hashed && index; index++) {
        const ElfW(Sym) *symbol = &symbols[index];
        if (symbol->st_shndx != SHN_UNDEF && same_bytes(names + symbol->st_name, name, text_length(name) + 1))
            return module->l_addr + symbol->st_value;
        if (chains[index - first_hashed] & 1)
            break;
    }
    return 0;
}

/* The C library is the last module to define the name; earlier ones wrap it and may not be ready yet. */
static RegisterHandlers *find_registrar(const Launch *launch, const char *name)
{
    uintptr_t found = 0;
    for (const struct link_map *module = first_module(launch); module; module = module->l_next) {
        uintptr_t address = find_function(module, name);
        found = address ? address : found;
    }
    return (RegisterHandlers *)found;
}

/* A library can be unloaded, so its handler runs in a copy of this runtime. */
static uintptr_t lasting_address(uintptr_t function)
{
    uintptr_t start = (uintptr_t)&inlay_descriptor, size = (uintptr_t)inlay_runtime_end - start;
    if (inlay_descriptor.flags & MODULE_IS_PROGRAM)
        return function;
    uintptr_t copy = map_memory(0, size, PROT_READ | PROT_WRITE);
    if (!copy)
        return 0;
    memcpy((void *)copy, (const void *)start, size);
    return SYSTEM(SYS_mprotect, copy, size, PROT_READ | PROT_EXEC) < 0 ? 0 : copy + (function - start);
}

void watch_forks(const Launch *launch, void (*handler)(void))
{
    RegisterHandlers *registrar = find_registrar(launch, "__register_atfork");
    if (!registrar)
        registrar = find_registrar(launch, "pthread_atfork");
    uintptr_t address = registrar ? lasting_address((uintptr_t)handler) : 0;
    if (address)
        registrar(NULL, NULL, (void (*)(void))address, NULL);
}
