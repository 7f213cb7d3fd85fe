/* store.h: the file in memory that holds the chunks of a tool's probes under `inlay run`. They follow its first page.
 */
#ifndef INLAY_ABI_STORE_H
#define INLAY_ABI_STORE_H

#include <stdint.h>

/* The consumer is the process that runs the tool's results part. It sleeps on the bell, which is a futex. */
typedef struct {
    uint32_t has_consumer;
    uint32_t bell, is_asleep;
} StoreHeader;

#endif
