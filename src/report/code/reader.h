/* reader.h: the instructions behind a profile's counts, from the files that ran. */
#ifndef INLAY_REPORT_CODE_READER_H
#define INLAY_REPORT_CODE_READER_H

#include "report/source/finder.h"
#include "report/views.h"
#include "target/describe.h"
#include "target/target.h"

/* What stands in a row for instructions that could not be read. */
#define UNKNOWN_CODE "unknown"

typedef struct {
    const char *path;
    uint64_t executed;
} UnreadCode;

typedef struct {
    const Report *report;
    Finder finder;
    Image vdso;
    VEC(UnreadCode) unread; /* by path: the functions that read_code has failed on */
} CodeReader;

typedef struct {
    const Image *image;
    const Describer *describer;
    const Insn *insns; /* as the graph's `lengths` has them; NULL if the code could not be read */
} FunctionCode;

CodeReader code_reader_open(const Report *report);
FunctionCode read_code(Arena *arena, CodeReader *reader, const Function *function);
/* Adds a note to the report for each file that could not be read. */
void note_unread_code(const CodeReader *reader);
void code_reader_close(CodeReader *reader);

static inline Slice code_bytes(const FunctionCode *code, size_t index)
{
    return (Slice){image_bytes_at(code->image, code->insns[index].address).data, code->insns[index].length};
}

#endif
