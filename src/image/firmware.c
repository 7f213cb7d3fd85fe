/* firmware.c: read what ARM's build attributes and the ARMv7-M vector table say. */
#include "image/firmware.h"

#include "base/sorted.h"

enum { FILE_ATTRIBUTES = 1, TAG_NAME = 5, TAG_ARCHITECTURE = 6, TAG_PROFILE = 7 };
enum { V6_M = 11, V6S_M = 12, V8_M_BASELINE = 16 };

/* The tags come in rising order, after at most two that head the list. Those below the architecture's have strings. */
FirmwareKind firmware_kind(const Image *image)
{
    const Section *section = image->header.e_machine == EM_ARM ? image_section(image, ".ARM.attributes") : NULL;
    if (!section || section->header.sh_type != SHT_ARM_ATTRIBUTES || image->header.e_type != ET_EXEC)
        return NOT_FIRMWARE;
    Reader in = reader_of((Slice){image->file.data + section->header.sh_offset, section->header.sh_size});
    get_slice(&in, 1 + 4);
    if (strcmp(get_string(&in), "aeabi") != 0 || get_uleb(&in) != FILE_ATTRIBUTES)
        return NOT_FIRMWARE;
    get_slice(&in, 4);
    uint64_t architecture = 0, tag;
    while (!in.failed && (tag = get_uleb(&in)) != TAG_PROFILE) {
        if (tag <= TAG_NAME || (tag > 32 && tag % 2))
            get_string(&in);
        else if (tag == TAG_ARCHITECTURE)
            architecture = get_uleb(&in);
        else
            get_uleb(&in);
    }
    if (get_uleb(&in) != 'M')
        return NOT_FIRMWARE;
    return architecture == V6_M || architecture == V6S_M || architecture == V8_M_BASELINE ? FIRMWARE_THUMB_1
                                                                                          : FIRMWARE_THUMB_2;
}

/* Code runs in place if it is loaded where it runs. Data far from it is left out, so that distances fit in 31 bits. */
void arrange_firmware_segments(Image *image)
{
    enum { REACH = 3 << 28, LARGEST_FLASH = 1 << 24 };
    typedef struct {
        uint64_t address;
        GElf_Phdr segment;
    } Placed;
    VEC(Placed) loads = {0};
    uint64_t entry = image->header.e_entry;
    size_t kept = 0;
    VEC_EACH (segment, image->segments) {
        uint64_t distance = segment->p_vaddr > entry ? segment->p_vaddr - entry : entry - segment->p_vaddr;
        if (segment->p_type != PT_LOAD)
            image->segments.items[kept++] = *segment;
        else if (segment->p_filesz && distance < REACH)
            VEC_PUSH(image->arena, loads, (Placed){segment->p_vaddr, *segment});
    }
    image->segments.count = kept;
    VEC_SORT(loads);
    VEC_EACH (load, loads) {
        GElf_Phdr *segment = &load->segment;
        if (segment->p_flags & PF_X)
            segment->p_flags =
                segment->p_vaddr == segment->p_paddr && segment->p_vaddr - entry + LARGEST_FLASH < 2 * LARGEST_FLASH
                    ? PF_R | PF_X
                    : PF_R | PF_W;
        VEC_PUSH(image->arena, image->segments, *segment);
    }
}

static bool is_handler(const Image *image, uint64_t pointer)
{
    const Section *section = image_section_at(image, pointer - 1);
    return (pointer & 1) && section && (section->header.sh_flags & SHF_EXECINSTR) &&
           image_bytes_at(image, pointer - 1).size;
}

bool has_function_symbols(const Image *image)
{
    VEC_EACH (symbol, image->symbols)
        if (symbol->is_function)
            return true;
    return false;
}

/* Nothing says how long the table is. It ends with its section, at the first code, or at a word that is no handler. */
static bool read_table(const Image *image, uint64_t address, Vectors *out)
{
    enum { FIRST_RESERVED = 7, LAST_RESERVED = 10, SYSTEM_VECTORS = 16, MOST_VECTORS = 512, WORD = 4 };
    const Section *section = image_section_at(image, address);
    Reader in = reader_of(image_bytes_at(image, address));
    uint64_t end = section ? section->header.sh_addr + section->header.sh_size : 0;
    bool has_symbols = has_function_symbols(image);
    *out = (Vectors){address, .stack = get_uint(&in, WORD)};
    VEC_PUSH(image->arena, out->handlers, 0);
    for (size_t number = 1; number < MOST_VECTORS && address + WORD * (number + 1) <= end; number++) {
        uint64_t pointer = get_uint(&in, WORD), table_end = address + WORD * (number + 1);
        bool is_valid = is_handler(image, pointer) && (pointer < address || pointer > table_end) &&
                        (number < SYSTEM_VECTORS || !has_symbols || image_symbol_at(image, pointer - 1));
        if (in.failed || image_symbol_at(image, table_end - WORD) ||
            (pointer && !is_valid && (number < FIRST_RESERVED || number > LAST_RESERVED)))
            break;
        VEC_PUSH(image->arena, out->handlers, is_valid && number != FIRST_RESERVED ? pointer : 0);
        end = is_valid && pointer > address && pointer < end ? pointer : end;
    }
    const GElf_Phdr *stack = image_segment_at(image, out->stack - 1);
    return out->stack && out->stack % WORD == 0 && (!stack || (stack->p_flags & PF_W)) &&
           out->handlers.count > RESET_VECTOR && out->handlers.items[RESET_VECTOR];
}

/* A boot header may come first, but the table is always aligned. */
bool read_vectors(const Image *image, uint64_t address, Vectors *out)
{
    enum { ALIGNMENT = 128 };
    if (address != ANY_ADDRESS)
        return read_table(image, address, out);
    VEC_EACH (segment, image->segments)
        for (uint64_t at = align_up(segment->p_vaddr, ALIGNMENT);
             segment->p_type == PT_LOAD && segment->p_vaddr == segment->p_paddr &&
             at < segment->p_vaddr + segment->p_filesz;
             at += ALIGNMENT)
            if (read_table(image, at, out))
                return true;
    return false;
}

static const char *usual_name(Arena *arena, size_t number)
{
    static const char *const names[] = {NULL,        "Reset",         "NMI",        "HardFault",
                                        "MemManage", "BusFault",      "UsageFault", [11] = "SVC",
                                        "DebugMon",  [14] = "PendSV", "SysTick"};
    if (number >= COUNT_OF(names))
        return arena_printf(arena, "IRQ%zu_Handler", number - COUNT_OF(names));
    return names[number] ? arena_printf(arena, "%s_Handler", names[number]) : "";
}

void export_handlers(Image *image, const Vectors *vectors)
{
    for (size_t number = RESET_VECTOR; number < vectors->handlers.count; number++) {
        uint64_t pointer = vectors->handlers.items[number];
        if (!pointer)
            continue;
        const Symbol *known = image_symbol_at(image, pointer - 1);
        if (known && known->is_exported)
            continue;
        Symbol handler = known ? *known : (Symbol){pointer - 1, .name = usual_name(image->arena, number)};
        handler.is_function = handler.is_exported = true;
        handler.mode = 1;
        VEC_PUSH(image->arena, image->symbols, handler);
        VEC_SORT(image->symbols);
    }
    image->header.e_entry = vectors->handlers.items[RESET_VECTOR];
}
