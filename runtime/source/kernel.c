/* kernel.c: the system in the Linux kernel. It is a module of its own, inlay.ko, so a profile outlives the modules that
 * it is about. Reading /sys/kernel/debug/inlay/profile gives the profile as it stands.
 *
 * Each processor has its own counters. A function keeps to those that it started with, so its flow balances even if it
 * is moved, and the addition is atomic for that case and for interrupts. Calls are kept by task, and apart from those
 * by processor for each kind of interrupt. All memory is taken when the module is loaded, so no probe ever sleeps. */
#include "runtime/source/pool.h"

#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/spinlock.h>
#include <linux/timekeeping.h>
#include <linux/vmalloc.h>

/* A processor's threads have ids above those of all tasks. */
enum { FIRST_PROCESSOR_ID = 1 << 30, IDS_PER_PROCESSOR = 10, RECENT_TASKS = 256 };

const Appetite inlay_appetite = {256, 64, 2048, 1 << 16};

static unsigned long megabytes = 16;
module_param(megabytes, ulong, 0444);
MODULE_PARM_DESC(megabytes, "memory for the profile");

static void *pool_memory;
static Recorder *the_recorder;
static struct dentry *folder;
static DEFINE_RAW_SPINLOCK(the_lock);
static unsigned long flags_before_lock;
static Thread *recent_tasks[RECENT_TASKS];
static DEFINE_PER_CPU(Thread *, processor_threads[4]);

Recorder *inlay_system_lock(void)
{
    unsigned long flags;
    if (!in_nmi())
        raw_spin_lock_irqsave(&the_lock, flags);
    else if (!raw_spin_trylock_irqsave(&the_lock, flags))
        return NULL;
    flags_before_lock = flags;
    return the_recorder;
}

void inlay_system_unlock(void)
{
    unsigned long flags = flags_before_lock;
    raw_spin_unlock_irqrestore(&the_lock, flags);
}

static Thread *thread_of_processor(unsigned level)
{
    unsigned processor = raw_smp_processor_id();
    Thread **thread = &per_cpu(processor_threads[level], processor);
    if (!READ_ONCE(*thread))
        smp_store_release(thread, inlay_find_thread(FIRST_PROCESSOR_ID + processor * IDS_PER_PROCESSOR + level));
    return smp_load_acquire(thread);
}

Thread *inlay_system_counting_thread(void)
{
    return thread_of_processor(0);
}

Thread *inlay_system_calling_thread(void)
{
    uint32_t id = (uint32_t)current->pid;
    if (!in_task() || !id)
        return thread_of_processor(in_nmi() ? 3 : hardirq_count() ? 2 : !in_task());
    Thread *thread = smp_load_acquire(&recent_tasks[id % RECENT_TASKS]);
    if (!thread || thread->id != id) {
        thread = inlay_find_thread(id);
        smp_store_release(&recent_tasks[id % RECENT_TASKS], thread);
    }
    return thread;
}

bool inlay_system_has_ended(const Thread *thread)
{
    return false;
}

unsigned long inlay_system_hold(void)
{
    return 0;
}

void inlay_system_release(unsigned long held)
{
}

unsigned long inlay_system_take_one(unsigned long *number)
{
    return (*number)++;
}

void inlay_count_one(inlay_word *counters, unsigned long index)
{
    if (counters)
        atomic64_inc((atomic64_t *)&counters[index]);
}

/* CLOCK_MONOTONIC, as processes have it. */
uint64_t inlay_system_nanoseconds(void)
{
    return ktime_get_mono_fast_ns();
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
    return inlay_system_nanoseconds();
}

EXPORT_SYMBOL(inlay_counters_of);
EXPORT_SYMBOL(inlay_count_one);
EXPORT_SYMBOL(inlay_enter);
EXPORT_SYMBOL(inlay_leave);
EXPORT_SYMBOL(inlay_resume);

typedef struct {
    size_t size;
    char bytes[];
} Snapshot;

static void add_to_snapshot(void *sink, const void *bytes, size_t size)
{
    Snapshot *snapshot = sink;
    memcpy(snapshot->bytes + snapshot->size, bytes, size);
    snapshot->size += size;
}

static int open_profile(struct inode *inode, struct file *file)
{
    inlay_system_lock();
    uint64_t size = inlay_pool_size();
    inlay_system_unlock();
    file->private_data = vzalloc(sizeof(Snapshot) + size);
    if (!file->private_data)
        return -ENOMEM;
    inlay_write_pool(size, add_to_snapshot, file->private_data);
    return 0;
}

static ssize_t read_profile(struct file *file, char __user *buffer, size_t size, loff_t *offset)
{
    const Snapshot *snapshot = file->private_data;
    return simple_read_from_buffer(buffer, size, offset, snapshot->bytes, snapshot->size);
}

static int close_profile(struct inode *inode, struct file *file)
{
    vfree(file->private_data);
    return 0;
}

static const struct file_operations profile_operations = {
    .owner = THIS_MODULE, .open = open_profile, .read = read_profile, .release = close_profile};

/* Modules have no constructors, so their units are found among their symbols. */
static int notice_module(struct notifier_block *block, unsigned long state, void *data)
{
#ifdef CONFIG_KALLSYMS
    const struct mod_kallsyms *symbols = state == MODULE_STATE_COMING ? ((struct module *)data)->kallsyms : NULL;
    for (unsigned i = 0; symbols && i < symbols->num_symtab; i++)
        if (strcmp(symbols->strtab + symbols->symtab[i].st_name, "__inlay_unit") == 0)
            inlay_load((const struct inlay_unit *)symbols->symtab[i].st_value);
#endif
    return NOTIFY_OK;
}

static struct notifier_block module_notifier = {.notifier_call = notice_module};

static int __init start_module(void)
{
    pool_memory = vzalloc(megabytes << 20);
    if (!pool_memory)
        return -ENOMEM;
    the_recorder = inlay_open_pool(pool_memory, megabytes << 20, "kernel", true);
    folder = debugfs_create_dir("inlay", NULL);
    debugfs_create_file("profile", 0400, folder, NULL, &profile_operations);
    register_module_notifier(&module_notifier);
    return 0;
}

static void __exit end_module(void)
{
    unregister_module_notifier(&module_notifier);
    debugfs_remove_recursive(folder);
    vfree(pool_memory);
}

module_init(start_module);
module_exit(end_module);
MODULE_DESCRIPTION("The runtime of modules that were built with inlay cc");
MODULE_LICENSE("Dual MIT/GPL");
