#include "image/limits.h"

enum { MOST_CODE = 512 << 20, MOST_SECTIONS = SHN_LORESERVE - 16 };

#define LARGEST_IMAGE (UINT64_C(1) << 31)

bool check_translatable(const Image *image, Error *err)
{
    uint64_t code_start = UINT64_MAX, code_end = 0;
    VEC_EACH (segment, image->segments) {
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) && segment->p_filesz) {
            code_start = segment->p_vaddr < code_start ? segment->p_vaddr : code_start;
            code_end = segment->p_vaddr + segment->p_filesz;
        }
    }
    const Section *text = image_section(image, ".text");
    if (text && text->header.sh_type == SHT_NOBITS)
        return fail(err, "%s: holds only debug information; name the program that it belongs to", image->path);
    if (code_end && code_end - code_start > MOST_CODE)
        return fail(err, "%s: its code spans more than %d MiB, which is Inlay's limit; split it into libraries",
                    image->path, MOST_CODE >> 20);
    if (image->end - image->base >= LARGEST_IMAGE)
        return fail_too_large(image, err);
    if (image->sections.count > MOST_SECTIONS)
        return fail(err, "%s: has more than %d sections, which is Inlay's limit; strip it first", image->path,
                    MOST_SECTIONS);
    return true;
}

void image_drop_far_zeros(Image *image)
{
    uint64_t end = image->base + LARGEST_IMAGE / 2;
    VEC_EACH (segment, image->segments)
        if (segment->p_type == PT_LOAD && segment->p_filesz && segment->p_vaddr + segment->p_filesz > end)
            return;
    if (image->end - image->base >= LARGEST_IMAGE)
        image->end = end;
}

bool fail_too_large(const Image *image, Error *err)
{
    return fail(err,
                "%s: its code and static data reach past 2 GiB, so a copy of the code could not address them; "
                "allocate large arrays at run time",
                image->path);
}

bool image_is_rewritten(const Image *image)
{
    VEC_EACH (segment, image->segments)
        if (segment->p_type == PT_LOAD && segment->p_filesz >= sizeof REWRITTEN_MARK &&
            memcmp(image->file.data + segment->p_offset, REWRITTEN_MARK, sizeof REWRITTEN_MARK - 1) == 0)
            return true;
    return false;
}
