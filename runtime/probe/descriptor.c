/* descriptor.c: where inlay_print writes.
 *
 * That is standard error. But many programs close it as they exit, just before a tool has most to say, and the next
 * file that they open gets its number. So just then it is copied to a high number. Until then, the program has no
 * descriptor that it would not have natively. */
#include "runtime/probe/probe.h"

enum { STANDARD_ERROR = 2, HIGHEST_COPY = 1023 };

long inlay_print_descriptor = STANDARD_ERROR;
static long first_session;

void inlay_start_printing(void)
{
    if (is_error(SYSTEM(SYS_fcntl, STANDARD_ERROR, F_GETFD)))
        inlay_print_descriptor = -EBADF;
    first_session = SYSTEM(SYS_getsid, 0);
}

void inlay_write_text(const Text *text)
{
    for (size_t done = 0; done < text->length && !this_private()->is_unselected;) {
        long written = SYSTEM(SYS_write, inlay_print_descriptor, text->bytes + done, text->length - done);
        if (written < 0 && written != -EINTR)
            break;
        done += written < 0 ? 0 : (size_t)written;
    }
}

/* A daemon gets no copy, as whoever started it may be waiting for the stream's end. A child of vfork has its own
 * descriptors, but not its own variables. */
void inlay_before_close(uint64_t descriptor)
{
    if ((int)descriptor != inlay_print_descriptor || this_private()->tid != SYSTEM(SYS_gettid))
        return;
    long copy = -EBADF,
         lowest = (int)descriptor == STANDARD_ERROR && SYSTEM(SYS_getsid, 0) == first_session ? HIGHEST_COPY : 0;
    for (; lowest > STANDARD_ERROR && is_error(copy); lowest /= 2)
        copy = SYSTEM(SYS_fcntl, STANDARD_ERROR, F_DUPFD_CLOEXEC, lowest);
    inlay_print_descriptor = copy;
}

/* glibc's FILE has had its descriptor in this place since programs first compiled that into themselves. */
FOR_THE_COPY void inlay_before_fclose(uint64_t stream);
void inlay_before_fclose(uint64_t stream)
{
    enum { WORDS_BEFORE_DESCRIPTOR = 14 };
    int descriptor;
    if (inlay_read(&descriptor, stream + WORDS_BEFORE_DESCRIPTOR * sizeof(void *), sizeof descriptor) ==
        sizeof descriptor)
        inlay_before_close((uint64_t)descriptor);
}
