/* unwind.h: the tables that exceptions and debuggers walk the stack with (.eh_frame and .gcc_except_table). */
#ifndef INLAY_IMAGE_UNWIND_H
#define INLAY_IMAGE_UNWIND_H

#include "image/exception_index.h"

/* What a group of frames has in common: a CIE. */
typedef struct {
    uint64_t address;
    uint64_t code_alignment, return_register;
    int64_t data_alignment;
    uint64_t personality; /* or 0 */
    Slice program;
    uint8_t address_encoding, handlers_encoding;
    bool has_augmentation, personality_is_indirect, is_signal_frame;
    bool uses_second_key; /* to sign return addresses */
    bool has_tagged_stack;
} FrameKind;

/* The unwinding rules for one range of code: an FDE. */
typedef struct {
    uint64_t address, size;
    uint64_t handlers; /* the address of its call-site table (LSDA), or 0 */
    Slice program;
    uint32_t kind;
    bool is_debug_only; /* from .debug_frame, which the program itself does not unwind with */
} Frame;

typedef struct {
    VEC(FrameKind) kinds;
    VEC(Frame) frames;  /* by address */
    bool is_incomplete; /* the program may unwind with entries that are not here */
    ExceptionIndex index;
} UnwindTable;

UnwindTable read_unwind_table(Arena *arena, const Image *image);
const Frame *frame_at(const UnwindTable *table, uint64_t address);

enum { MAX_SAVED_REGISTERS = 48 };

/* Where a register was saved, as the call-frame instruction that said so. */
typedef struct {
    const uint8_t *instruction;
    uint16_t size, number;
} RegisterRule;

/* The rules from an address up to the next row's. Registers that are not listed follow the FrameKind. */
typedef struct {
    uint64_t address;
    Slice cfa_expression; /* if empty, the frame address is cfa_register + cfa_offset */
    int64_t cfa_offset;
    uint64_t arguments_size;
    uint16_t cfa_register, rule_count;
    bool is_signed; /* the return address carries an authentication code */
    RegisterRule rules[MAX_SAVED_REGISTERS];
} FrameRow;

typedef struct {
    FrameRow initial;   /* what the FrameKind alone says */
    VEC(FrameRow) rows; /* at least one */
} FrameRows;

/* Runs a frame's program. False if it holds an instruction that is not understood. */
bool read_frame_rows(Arena *arena, const UnwindTable *table, const Frame *frame, FrameRows *out);

typedef struct {
    uint64_t address, size;
    uint64_t landing_pad; /* or 0 */
    uint64_t action;
} CallSite;

typedef struct {
    VEC(CallSite) sites; /* by address */
    Slice actions;       /* as far as the sites use them */
    uint64_t types;      /* the address that type numbers count back from */
    uint8_t types_encoding;
} Handlers;

/* Reads a frame's call-site table. False if it is not in the layout that C, C++, Rust and Ada share. */
bool read_handlers(Arena *arena, const Image *image, const Frame *frame, Handlers *out);

/* As much of a frame as read_handlers needs. */
static inline Frame frame_of_entry(const IndexEntry *entry)
{
    return (Frame){entry->address, entry->size, .handlers = entry->handlers};
}

/* A Reader that knows the address of what it reads. */
typedef struct {
    Reader in;
    const uint8_t *start;
    uint64_t address;
    size_t word_size;
} TableReader;

TableReader table_reader(const Image *image, uint64_t address);
uint64_t table_position(const TableReader *table);
/* Reads a DW_EH_PE_* pointer, leaving any indirection to the caller. */
uint64_t get_encoded(TableReader *table, uint8_t encoding);

#endif
