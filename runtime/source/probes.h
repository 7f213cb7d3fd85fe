/* probes.h: what instrumented C knows of the runtime. It is copied, without its directives, into each file. */
#ifndef INLAY_RUNTIME_SOURCE_PROBES_H
#define INLAY_RUNTIME_SOURCE_PROBES_H

typedef unsigned long long inlay_word;

/* One source file. */
struct inlay_unit {
    void **module; /* the runtime's; it starts as a null pointer */
    const unsigned char *map;
    unsigned long map_size, counter_count;
    inlay_word *spares; /* for a thread that has no counters; the runtime never adds to them */
    unsigned long spare_count;
    struct inlay_settings {
        inlay_word most_depth; /* 0 to keep no spans */
        inlay_word least_nanoseconds, limit;
    } settings;
};

/* One call in progress, on its function's own stack. */
struct inlay_frame {
    void *thread, *caller, *context;
    inlay_word start;
    unsigned long depth;
};

/* Optional. They put a unit into the profile though none of it runs, and finish with it. */
void inlay_load(const struct inlay_unit *unit);
void inlay_unload(const struct inlay_unit *unit);

/* The calling thread's counters, or a null pointer. */
inlay_word *inlay_counters_of(const struct inlay_unit *unit);
void inlay_count_one(inlay_word *counters, unsigned long index);
/* Only in a Linux process. */
int inlay_is_first_thread(void);

void inlay_enter(struct inlay_frame *frame, const struct inlay_unit *unit, unsigned long address);
void inlay_leave(struct inlay_frame *frame);
/* After setjmp and its like: the frame is the innermost again. Gives `result`. */
int inlay_resume(struct inlay_frame *frame, int result);

/* Has a profile that is kept in memory written out, and gives `status`. */
int inlay_finish(int status);

#endif
