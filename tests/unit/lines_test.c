/* lines_test.c: line tables and debug files that the assembler, the linker and objcopy really made. */
#include "unit.h"

#include "base/file.h"
#include "image/lines.h"

#include <spawn.h>
#include <sys/wait.h>

/* The linker discards `unused`, whose rows then lie at 0 and reach past the start of the real code. */
static const char source[] = ".file 1 \"a.c\"\n.file 2 \"sub/../inc/./b.h\"\n.file 3 \"/abs/c.h\"\n"
                             ".section .text.unused,\"ax\"\n"
                             ".loc 1 90\nnop\n.skip 0x10000\n.loc 1 91\nnop\nnop\nnop\n"
                             ".section .text.start,\"ax\"\n.globl _start\n_start:\n"
                             ".loc 1 10\nnop\n.loc 1 10 5\nnop\n.loc 2 700\nnop\n.skip 20\n"
                             ".loc 1 3\n.loc 1 4\nnop\n.skip 300\n.loc 3 1\ncall far\n"
                             ".section .text.far,\"ax\"\n.balign 512\nfar:\n.loc 1 20\nret\n";

static const char rows[] = "10000 @/a.c:10\n10002 @/inc/b.h:700\n10017 @/a.c:4\n10144 /abs/c.h:1\n10149 -\n"
                           "10200 @/a.c:20\n10201 -\n";

#define LINK "gcc -nostdlib -static -Wl,--gc-sections,-Ttext=0x10000 a.s -o program "
#define SPLIT " && objcopy --only-keep-debug program p.debug && objcopy -g --add-gnu-debuglink=p.debug program"

static void build(const char *row, const char *command)
{
    write_file("a.s", (Slice){(const uint8_t *)source, sizeof source - 1});
    char *words[] = {"sh", "-c", arena_printf(&arena, "rm -rf p.debug .debug && %s", command), NULL};
    pid_t child;
    int status;
    CHECK(row, posix_spawnp(&child, "sh", NULL, NULL, words, environ) == 0);
    CHECK(row, waitpid(child, &status, 0) == child && status == 0);
}

/* The current folder shows as "@". */
static const char *describe_lines(const char *path)
{
    LineTable table = read_lines(&arena, path);
    char folder[4096];
    CHECK(path, getcwd(folder, sizeof folder));
    const char *text = "";
    VEC_EACH (row, table.rows) {
        const char *file = row->line ? table.files.items[row->file] : "";
        if (strncmp(file, folder, strlen(folder)) == 0)
            file = arena_printf(&arena, "@%s", file + strlen(folder));
        text = arena_printf(&arena, "%s%" PRIx64 " %s\n", text, row->address,
                            row->line ? arena_printf(&arena, "%s:%u", file, row->line) : "-");
    }
    return text;
}

static void test_line_tables(void **state)
{
    (void)state;
    static const struct {
        const char *name, *command, *want;
    } cases[] = {
        {"DWARF 3", LINK "-Wa,--gdwarf-3", rows},
        {"DWARF 4", LINK "-Wa,--gdwarf-4", rows},
        {"DWARF 5", LINK "-Wa,--gdwarf-5", rows},
        {"compressed", LINK "-Wa,--gdwarf-5 -gz=zlib", rows},
        {"compressed the old way", LINK "-Wa,--gdwarf-4 -gz=zlib-gnu", rows},
        {"a debug file", LINK "-Wa,--gdwarf-5" SPLIT " && mv p.debug program", rows},
        {"stripped", LINK "-s", ""},
        {"not ELF", "cp a.s program", ""},
        {"missing", "rm -f program", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        build(cases[i].name, cases[i].command);
        check_text(cases[i].name, describe_lines("program"), cases[i].want);
    }
}

static void test_damaged_tables_stay_ordered(void **state)
{
    (void)state;
    build("whole", LINK "-Wa,--gdwarf-5 && objcopy --only-keep-debug program p.debug");
    MappedFile file;
    Error err;
    assert_true(file_map("p.debug", &file, &err));
    for (unsigned seed = 0; seed < 1000; seed++) {
        const char *name = seed_random(seed);
        uint8_t *bytes = arena_copy(&arena, file.bytes.data, file.bytes.size);
        for (int i = 0; i < 4; i++)
            bytes[random_below(file.bytes.size)] = (uint8_t)random_below(256);
        write_file("damaged", (Slice){bytes, file.bytes.size});
        LineTable table = read_lines(&arena, "damaged");
        VEC_EACH (row, table.rows) {
            CHECK(name, row == table.rows.items || row->address > row[-1].address);
            CHECK(name, !row->line || row->file < table.files.count);
        }
    }
    file_unmap(&file);
}

#define WITH_ID LINK "-Wl,--build-id=0x0102030405060708" SPLIT
#define WITHOUT_ID LINK "-Wl,--build-id=none" SPLIT

static void test_debug_files(void **state)
{
    (void)state;
    static const struct {
        const char *name, *command, *want;
    } cases[] = {
        {"beside it", WITH_ID, "p.debug"},
        {"in .debug", WITH_ID " && mkdir .debug && mv p.debug .debug", ".debug/p.debug"},
        {"changed, with the same id", WITH_ID " && echo >>p.debug", "p.debug"},
        {"of another build", WITH_ID " && " LINK "-Wl,--build-id=0x0102030405060709 -o p.debug", NULL},
        {"by checksum", WITHOUT_ID, "p.debug"},
        {"with another checksum", WITHOUT_ID " && echo >>p.debug", NULL},
        {"the program itself", WITH_ID " && ln -sf program p.debug", NULL},
        {"deleted", WITH_ID " && rm p.debug", NULL},
        {"no link", LINK, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        build(cases[i].name, cases[i].command);
        const char *found = find_debug_file(&arena, "program");
        CHECK(cases[i].name, cases[i].want ? found && file_is_same(found, cases[i].want) : !found);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_line_tables),
        cmocka_unit_test(test_damaged_tables_stay_ordered),
        cmocka_unit_test(test_debug_files),
    };
    return cmocka_run_group_tests(tests, enter_new_folder, remove_folder);
}
