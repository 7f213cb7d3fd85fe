/* limits.h: the files that are not translated. */
#ifndef INLAY_IMAGE_LIMITS_H
#define INLAY_IMAGE_LIMITS_H

#include "image/image.h"

/* The segment that `inlay rewrite` adds starts with this. */
#define REWRITTEN_MARK "Rewritten by Inlay "

bool image_is_rewritten(const Image *image);
/* Quick, and needs only the headers. */
bool check_translatable(const Image *image, Error *err);
/* Ends an image early if only its zeroed data makes it too large. That suits a copy that need not lie after it. */
void image_drop_far_zeros(Image *image);
bool fail_too_large(const Image *image, Error *err);

#endif
