/* A sensor's loop: a timer interrupt takes samples, and the main program smooths and signs each block of them. */
#include <stdint.h>

enum { BLOCKS = 4, BLOCK_SIZE = 16, CYCLES_PER_TICK = 25000 };
enum { TIMER_CONTROL, TIMER_RELOAD, TIMER_RUNS_AND_INTERRUPTS = 7 };

static volatile uint32_t *const timer = (volatile uint32_t *)0xe000e010;
static volatile uint8_t samples[BLOCKS * BLOCK_SIZE];
static volatile unsigned sample_count;

void on_tick(void);

static uint8_t add_to_crc(uint8_t crc, uint8_t byte)
{
    crc ^= byte;
    for (int bit = 0; bit < 8; bit++)
        crc = (uint8_t)(crc & 0x80 ? crc << 1 ^ 7 : crc << 1);
    return crc;
}

void on_tick(void)
{
    if (sample_count == sizeof samples)
        return;
    samples[sample_count] = add_to_crc(0, (uint8_t)sample_count);
    sample_count++;
}

static uint8_t smooth(unsigned index)
{
    return index ? (uint8_t)((samples[index - 1] + samples[index]) / 2) : samples[0];
}

static uint8_t sign_block(unsigned first)
{
    uint8_t crc = 0;
    for (unsigned i = first; i < first + BLOCK_SIZE; i++)
        crc = add_to_crc(crc, smooth(i));
    return crc;
}

static void wait_for(unsigned count)
{
    while (sample_count < count)
        __asm__ volatile("wfi");
}

int main(void)
{
    static volatile uint8_t signatures[BLOCKS];
    timer[TIMER_RELOAD] = CYCLES_PER_TICK - 1;
    timer[TIMER_CONTROL] = TIMER_RUNS_AND_INTERRUPTS;
    for (unsigned block = 0; block < BLOCKS; block++) {
        wait_for((block + 1) * BLOCK_SIZE);
        signatures[block] = sign_block(block * BLOCK_SIZE);
    }
    return signatures[0] == signatures[1];
}
