/* /dev/checksum sums the bytes that are written to it. A timer interrupt adds some of its own. */
#include <linux/completion.h>
#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

enum { TICKS = 20, NANOSECONDS_PER_TICK = 1000000 };

static atomic_t sum, ticks;
static struct hrtimer timer;
static DECLARE_COMPLETION(last_tick);

static void add_byte(u8 byte)
{
    if (byte % 4)
        atomic_add(byte, &sum);
}

static enum hrtimer_restart on_tick(struct hrtimer *own)
{
    add_byte(1);
    if (atomic_inc_return(&ticks) == TICKS) {
        complete(&last_tick);
        return HRTIMER_NORESTART;
    }
    hrtimer_forward_now(own, NANOSECONDS_PER_TICK);
    return HRTIMER_RESTART;
}

static ssize_t take_bytes(struct file *file, const char __user *bytes, size_t size, loff_t *offset)
{
    size_t i;
    u8 byte;

    for (i = 0; i < size; i++) {
        if (get_user(byte, bytes + i))
            return -EFAULT;
        add_byte(byte);
    }
    return min_t(size_t, size, INT_MAX);
}

static int start_ticking(struct inode *inode, struct file *file)
{
    if (!atomic_read(&ticks) && !hrtimer_active(&timer))
        hrtimer_start(&timer, NANOSECONDS_PER_TICK, HRTIMER_MODE_REL);
    return 0;
}

static const struct file_operations operations = {.owner = THIS_MODULE, .open = start_ticking, .write = take_bytes};
static struct miscdevice device = {.minor = MISC_DYNAMIC_MINOR, .name = "checksum", .fops = &operations};

static int __init start(void)
{
    hrtimer_init(&timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
    timer.function = on_tick;
    return misc_register(&device);
}

static void __exit end(void)
{
    misc_deregister(&device);
    if (atomic_read(&ticks) || hrtimer_active(&timer))
        wait_for_completion(&last_tick);
    hrtimer_cancel(&timer);
}

module_init(start);
module_exit(end);
MODULE_LICENSE("Dual MIT/GPL");
