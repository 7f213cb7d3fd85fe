/* linux.c: threads, the lock and the clock in a Linux process. */
#include "runtime/source/linux.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The name of the Process's mapping. It must change whenever the layout does. */
#define PROCESS_NAME "inlay-cc-1"

Process *inlay_process;
static pthread_mutex_t start_mutex = PTHREAD_MUTEX_INITIALIZER;

typedef struct {
    Thread *thread, *quick_thread;
    bool is_in_runtime; /* the program may define functions of the C library, and have them instrumented */
} Own;

#if defined __GNUC__ && !defined __TINYC__
static __thread Own own_data;

static inline Own *own(void)
{
    return &own_data;
}
#else
static pthread_key_t own_key;

static void make_key(void)
{
    pthread_key_create(&own_key, free);
}

static Own *own(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    if (!pthread_getspecific(own_key))
        pthread_setspecific(own_key, calloc(1, sizeof(Own)));
    return pthread_getspecific(own_key);
}
#endif

static uint32_t thread_id(void)
{
    return (uint32_t)syscall(SYS_gettid);
}

/* Reads /proc/self/maps a byte at a time from a small buffer, as the stack may be small. */
static Process *find_process(void)
{
    static const char name[] = "memfd:" PROCESS_NAME " ";
    char piece[512];
    int file = kernel_open("/proc/self/maps", O_RDONLY | O_CLOEXEC, 0);
    uintptr_t start = 0;
    size_t matched = 0;
    bool is_in_start = true;
    for (ssize_t size; file >= 0 && name[matched] && (size = kernel_read(file, piece, sizeof piece)) > 0;) {
        for (const char *at = piece; at < piece + size && name[matched]; at++) {
            matched = *at == name[matched] ? matched + 1 : 0;
            is_in_start &= *at != '-';
            if (is_in_start)
                start = start << 4 | (uintptr_t)(*at <= '9' ? *at - '0' : *at - 'a' + 10);
            if (*at == '\n')
                start = 0, is_in_start = true;
        }
    }
    if (file >= 0)
        kernel_close(file);
    return name[matched] ? NULL : (Process *)start;
}

/* The kernel keeps time by this counter only if it is steady and the same on all processors. */
static bool has_steady_ticks(void)
{
    char source[4];
    return inlay_read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", source, 4) == 4 &&
           (memcmp(source, "tsc\n", 4) == 0 || memcmp(source, "kvm-", 4) == 0);
}

static Process *make_process(void)
{
    int file = (int)syscall(SYS_memfd_create, PROCESS_NAME, 0);
    Process *process = MAP_FAILED;
    if (file >= 0 && inlay_may_grow_to(sizeof *process) && ftruncate(file, sizeof *process) == 0)
        process = mmap(NULL, sizeof *process, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    if (file >= 0)
        kernel_close(file);
    if (process == MAP_FAILED)
        process = mmap(NULL, sizeof *process, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (process == MAP_FAILED)
        return NULL;
    pthread_mutex_init(&process->mutex, NULL);
    process->pid = kernel_getpid();
    process->has_steady_ticks = has_steady_ticks();
    return inlay_start_profile(process) ? process : NULL;
}

/* Other copies of the runtime run this too, and the first does the work. */
static void after_fork(void)
{
    Process *process = inlay_process;
    pthread_mutex_init(&start_mutex, NULL);
    if (!process || process->pid == kernel_getpid())
        return;
    pthread_mutex_init(&process->mutex, NULL);
    Recorder *recorder = inlay_system_lock();
    if (!recorder)
        return;
    Thread *thread = recorder->threads;
    while (thread && !pthread_equal((pthread_t)thread->handle, pthread_self()))
        thread = thread->next;
    process->pid = kernel_getpid();
    recorder->threads = thread;
    recorder->thread_count = thread != NULL;
    if (thread) {
        thread->next = NULL;
        thread->id = thread_id();
        thread->reuse = 0;
    }
    inlay_restart_profile(process, thread);
    if (thread)
        inlay_forget_calls(thread);
    inlay_system_unlock();
}

static Process *start_runtime(void)
{
    pthread_mutex_lock(&start_mutex);
    if (!inlay_process) {
        Process *process = find_process();
        inlay_process = process ? process : make_process();
        pthread_atfork(NULL, NULL, after_fork);
    }
    pthread_mutex_unlock(&start_mutex);
    return inlay_process && inlay_process->recorder.header ? inlay_process : NULL;
}

Recorder *inlay_system_lock(void)
{
    if (own()->is_in_runtime)
        return NULL;
    int error_number = errno, cancel_state;
    sigset_t all, signals;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &signals);
    own()->is_in_runtime = true;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    Process *process = start_runtime();
    if (!process) { /* the thread stays out for good */
        pthread_setcancelstate(cancel_state, NULL);
        sigprocmask(SIG_SETMASK, &signals, NULL);
        errno = error_number;
        return NULL;
    }
    pthread_mutex_lock(&process->mutex);
    process->signals = signals;
    process->error_number = error_number;
    process->cancel_state = cancel_state;
    return &process->recorder;
}

void inlay_system_unlock(void)
{
    sigset_t signals = inlay_process->signals;
    int error_number = inlay_process->error_number, cancel_state = inlay_process->cancel_state;
    pthread_mutex_unlock(&inlay_process->mutex);
    pthread_setcancelstate(cancel_state, NULL);
    own()->is_in_runtime = false;
    sigprocmask(SIG_SETMASK, &signals, NULL);
    errno = error_number;
}

static OUT_OF_LINE Thread *adopt_thread(void)
{
    Thread *thread = own()->is_in_runtime ? NULL : inlay_find_thread(thread_id());
    if (!thread || !inlay_system_lock())
        return NULL;
    /* The C library gives a new thread the handle of one that has ended. */
    for (Thread *other = inlay_process->recorder.threads; other; other = other->next)
        other->handle = other->handle == (uintptr_t)pthread_self() ? 0 : other->handle;
    thread->handle = (uintptr_t)pthread_self();
    own()->thread = thread;
    own()->quick_thread = inlay_process->has_steady_ticks ? thread : NULL;
    inlay_system_unlock();
    return thread;
}

Thread *inlay_system_calling_thread(void)
{
    return SELDOM(!own()->thread) ? adopt_thread() : own()->thread;
}

Thread *inlay_system_counting_thread(void)
{
    return inlay_system_calling_thread();
}

int inlay_is_first_thread(void)
{
    return thread_id() == (uint32_t)kernel_getpid();
}

#if defined __GNUC__ && !defined __TINYC__ && defined __x86_64__ && defined __LP64__
/* Calls the function in %rax, and keeps all other registers but the flags. The vector registers up to AVX-512's take
 * 2,688 bytes, of which the 64 at 512 must start as zeros. cpuid says whether there is xsave. */
__asm__(".text\n"
        ".globl inlay_call_quietly\n"
        ".hidden inlay_call_quietly\n"
        ".type inlay_call_quietly, @function\n"
        "inlay_call_quietly:\n"
        "    push %rbp; mov %rsp, %rbp\n"
        "    push %rbx; push %rcx; push %rdx; push %rsi; push %rdi; push %r8; push %r9; push %r10; push %r11\n"
        "    sub $2688, %rsp; and $-64, %rsp\n"
        "    mov %rax, %rsi\n"
        "    mov $1, %eax; cpuid; mov %ecx, %ebx\n"
        "    lea 512(%rsp), %rdi; xor %eax, %eax; mov $8, %ecx; rep stosq\n"
        "    mov $0xe7, %eax; xor %edx, %edx; bt $27, %ebx; jnc 1f\n"
        "    xsave (%rsp); jmp 2f\n"
        "1:  fxsave (%rsp)\n"
        "2:  call *%rsi; mov %rax, %rsi\n"
        "    mov $0xe7, %eax; xor %edx, %edx; bt $27, %ebx; jnc 3f\n"
        "    xrstor (%rsp); jmp 4f\n"
        "3:  fxrstor (%rsp)\n"
        "4:  mov %rsi, %rax; lea -72(%rbp), %rsp\n"
        "    pop %r11; pop %r10; pop %r9; pop %r8; pop %rdi; pop %rsi; pop %rdx; pop %rcx; pop %rbx; pop %rbp\n"
        "    ret\n"
        ".size inlay_call_quietly, . - inlay_call_quietly\n");
#endif

bool inlay_system_has_ended(const Thread *thread)
{
    return syscall(SYS_tgkill, kernel_getpid(), thread->id, 0) < 0 && errno == ESRCH;
}

unsigned long inlay_system_hold(void)
{
    return 0;
}

void inlay_system_release(unsigned long held)
{
    (void)held;
}

unsigned long inlay_system_take_one(unsigned long *number)
{
#if defined __GNUC__ && defined __x86_64__
    unsigned long old = 1;
    __asm__ __volatile__("xadd %0, %1" : "+r"(old), "+m"(*number));
    return old;
#elif defined __ATOMIC_RELAXED
    return __atomic_fetch_add(number, 1, __ATOMIC_RELAXED);
#else
    return (*number)++;
#endif
}

void inlay_count_one(inlay_word *counters, unsigned long index)
{
    if (counters)
        counters[index]++;
}

uint64_t inlay_system_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

Thread *inlay_system_quick_thread(void)
{
    return own()->quick_thread;
}

uint64_t inlay_system_quick_ticks(void)
{
#if defined __GNUC__ && !defined __TINYC__ && defined __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return inlay_system_nanoseconds();
#endif
}

uint64_t inlay_system_ticks(void)
{
    return inlay_process && inlay_process->has_steady_ticks ? inlay_system_quick_ticks() : inlay_system_nanoseconds();
}

int inlay_finish(int status)
{
    return status;
}
