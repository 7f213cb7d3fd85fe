/* firmware.c: read the options for firmware, and say what it has come to. */
#include "cli/firmware.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#define ADDRESS_SPACE (UINT64_C(1) << 32)

/* Gives the rest of the text, or NULL. */
static const char *read_number(const char *text, uint64_t *out)
{
    char *end;
    *out = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (!isdigit((unsigned char)*text) || *out > ADDRESS_SPACE)
        return NULL;
    unsigned shift = toupper((unsigned char)*end) == 'K' ? 10 : *end == 'M' ? 20 : 0;
    *out <<= shift;
    return end + (shift != 0);
}

static bool read_range(const char *option, const char *text, MemoryRange *out, Error *err)
{
    const char *rest = read_number(text, &out->address);
    rest = rest && *rest == ',' ? read_number(rest + 1, &out->size) : NULL;
    return (rest && !*rest && out->size && out->address + out->size <= ADDRESS_SPACE) ||
           fail(err, "%s takes a 32-bit address and a size, such as 0x20008000,16K, and not '%s'", option, text);
}

bool take_firmware_option(int code, const char *value, FirmwareOptions *options, Error *err)
{
    const char *rest;
    options->is_given = true;
    switch (code) {
    case OPTION_FLASH:
        return read_range("--flash", value, &options->flash, err);
    case OPTION_RAM:
        return read_range("--ram", value, &options->ram, err);
    case OPTION_VECTORS:
        rest = read_number(value, &options->vectors);
        return (rest && !*rest) || fail(err, "--vectors takes an address, such as 0x8000000, and not '%s'", value);
    case OPTION_WRITE:
        options->writer = value;
        return true;
    default:
        return selection_add(&options->selection, (PatternKind)(code - OPTION_FUNCTIONS), value) ||
               fail(err, "there can be at most %d patterns", MOST_PATTERNS);
    }
}

void print_firmware_help(void)
{
    (void)fputs("\nFor Cortex-M firmware, whose counts 'inlay collect' turns into a profile:\n"
                "      --flash ADDRESS,SIZE  free flash, for the instrumented code\n"
                "      --ram ADDRESS,SIZE    free RAM, for the counters\n"
                "      --include GLOB        count only these functions; the others take no space\n"
                "      --exclude GLOB        do not count these\n"
                "      --dump-at GLOB        send the counts out when one of these is called, as well as\n"
                "                            at an exit by semihosting\n"
                "      --write FUNCTION      send them with this void (const void *, size_t), and not\n"
                "                            by semihosting to the file " DUMP_FILE "\n"
                "      --vectors ADDRESS     the vector table, if it is not the first in the file\n",
                stdout);
}

void print_firmware_use(const char *output, const FirmwareOptions *options, const FirmwareUse *use)
{
    printf("%s: counts %zu of %zu functions\n", output, use->counted_functions, use->functions);
    printf("  flash  %" PRIu64 " of %" PRIu64 " bytes: code %" PRIu64 ", runtime %" PRIu64, firmware_flash_use(use),
           options->flash.size, use->copy, use->runtime);
    if (use->probes)
        printf(", probes %" PRIu64, use->probes);
    printf(", tables %" PRIu64 "\n", use->tables);
    printf("  RAM    %" PRIu64 " of %" PRIu64 " bytes%s\n", use->ram, options->ram.size,
           use->probes ? "; the probes allocate from the rest" : "");
    printf("  in gdb: %s binary memory " DUMP_FILE " %#" PRIx64 " %#" PRIx64 "\n",
           use->sends_records ? "append" : "dump", use->state.address, use->state.address + use->state.size);
}
