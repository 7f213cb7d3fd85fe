/* probe_image.h: a tool's probes, linked with their runtime, as they are to be in the program (abi/probes.h). */
#ifndef INLAY_TOOL_PROBE_IMAGE_H
#define INLAY_TOOL_PROBE_IMAGE_H

#include "abi/probes.h"
#include "base/error.h"
#include "target/probing.h"

#include <libelf.h>

typedef struct {
    const char *name;
    uint64_t address; /* of a per-thread variable: how far it lies below the ProbeThread */
    uint64_t size;
    bool is_function, is_per_thread;
} ProbeSymbol;

/* A word of the image that holds the address of some of its code or constants, or else of a variable. */
typedef struct {
    uint32_t offset;
    bool is_variable;
} AddressWord;

typedef struct {
    Buffer bytes; /* with the variables; a ProbeHeader comes first */
    uint64_t start;
    size_t constant_size; /* of all before the variables */
    VEC(ProbeSymbol) symbols;
    VEC(AddressWord) address_words; /* if it can move */
    uint64_t alignment;             /* which a move must keep */
    const Target *target;
    int16_t summed[MOST_SUMS]; /* as in a ProbeThread */
} ProbeImage;

/* `name` is for messages. The linked ELF `file` need not outlive the image. */
bool probe_image_read(Arena *arena, const Target *target, const char *name, Slice file, bool uses_vectors,
                      ProbeImage *out, Error *err);
/* Or NULL. */
const ProbeSymbol *probe_image_find(const ProbeImage *image, const char *name);
/* The same for a variable, whose name one of the runtime's own functions may have too. */
const ProbeSymbol *probe_image_find_variable(const ProbeImage *image, const char *name, bool is_per_thread,
                                             size_t size);
/* Appends the image as a runtime loads it: with its identity, and without its last zeros. */
void probe_image_put(const ProbeImage *image, Buffer *out);

/* probe_move.c. The first notes what the second needs. That gives a copy whose code and variables run at those
 * addresses, and whose bytes keep their offsets. */
void probe_image_find_addresses(Elf *elf, ProbeImage *image);
ProbeImage *probe_image_moved(Arena *arena, const ProbeImage *image, uint64_t code, uint64_t data);

/* probe_sums.c. Chooses the words of per-thread variables that probes only ever add to. */
void probe_image_find_sums(Elf *elf, ProbeImage *image);
/* Where an add to that word of the window can go instead; different numbers mostly give different places. */
int32_t probe_image_stripe(const ProbeImage *image, int32_t word, uint32_t number);

static inline uint8_t *probe_image_at(const ProbeImage *image, uint64_t address)
{
    return image->bytes.data + (address - image->start);
}

static inline ProbeHeader *probe_header(const ProbeImage *image)
{
    return (ProbeHeader *)image->bytes.data;
}

#endif
