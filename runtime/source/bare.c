/* bare.c: the system on top of a port (port.h). There is one processor, and masking is its lock. */
#include "runtime/source/pool.h"
#include "runtime/source/port.h"

#ifndef INLAY_POOL_SIZE
#define INLAY_POOL_SIZE 16384
#endif

const Appetite inlay_appetite = {64, 16, 512, INLAY_POOL_SIZE / 32 + 512};

static uint64_t pool_memory[INLAY_POOL_SIZE / sizeof(uint64_t)];
static unsigned long mask_before_lock;
static bool is_locked;
static Thread *counting_thread, *latest_thread;

Recorder *inlay_system_lock(void)
{
    unsigned long previous = inlay_port_mask();
    Recorder *recorder = is_locked ? NULL : inlay_open_pool(pool_memory, sizeof pool_memory, "firmware", false);
    if (!recorder) {
        inlay_port_unmask(previous);
        return NULL;
    }
    is_locked = true;
    mask_before_lock = previous;
    return recorder;
}

void inlay_system_unlock(void)
{
    is_locked = false;
    inlay_port_unmask(mask_before_lock);
}

/* All threads share one set of counters, to save memory. */
Thread *inlay_system_counting_thread(void)
{
    return counting_thread ? counting_thread : (counting_thread = inlay_find_thread(0));
}

Thread *inlay_system_calling_thread(void)
{
    uint32_t id = (uint32_t)inlay_port_thread();
    Thread *thread = latest_thread;
    return thread && thread->id == id ? thread : (latest_thread = inlay_find_thread(id));
}

bool inlay_system_has_ended(const Thread *thread)
{
    (void)thread;
    return false;
}

unsigned long inlay_system_hold(void)
{
    return inlay_port_mask();
}

void inlay_system_release(unsigned long held)
{
    inlay_port_unmask(held);
}

unsigned long inlay_system_take_one(unsigned long *number)
{
    return (*number)++;
}

void inlay_count_one(inlay_word *counters, unsigned long index)
{
    unsigned long previous = inlay_port_mask();
    if (counters)
        counters[index]++;
    inlay_port_unmask(previous);
}

Thread *inlay_system_quick_thread(void)
{
    return NULL;
}

uint64_t inlay_system_quick_ticks(void)
{
    return inlay_system_ticks();
}

uint64_t inlay_system_ticks(void)
{
    unsigned long previous = inlay_port_mask();
    uint64_t now = inlay_port_clock();
    inlay_port_unmask(previous);
    return now;
}

uint64_t inlay_system_nanoseconds(void)
{
    return inlay_system_ticks();
}

static void write_to_port(void *offset, const void *bytes, size_t size)
{
    if (size)
        inlay_port_write(*(unsigned long *)offset, bytes, size);
    *(unsigned long *)offset += size;
}

void inlay_write_profile(void)
{
    unsigned long offset = 0;
    if (!inlay_system_lock())
        return;
    inlay_settle_calls(latest_thread);
    uint64_t size = inlay_pool_size();
    inlay_system_unlock();
    inlay_write_pool(size, write_to_port, &offset);
    inlay_port_write(offset, "", 0);
}

int inlay_finish(int status)
{
    inlay_write_profile();
    return status;
}
