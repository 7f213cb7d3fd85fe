/* frames_test.c: the tools' shadow stack follows random calls, jumps, signals and switches of coroutines. */
#include "unit.h"

typedef struct {
    int unused;
} FrameState;

#include "tools/common/frames.h"

enum { COROUTINES = 4, DEEPEST = 300, FUNCTIONS = 6, STEPS = 20000, STACK_SIZE = 1 << 17, MOST_KEYS = 1024 };

/* Stand-ins for the probes' runtime. */

struct InlayMapEntry {
    uint64_t key, value;
};

void *inlay_allocate(size_t size)
{
    return calloc(1, size);
}

void inlay_free(void *memory)
{
    free(memory);
}

void inlay_lock(InlayLock *lock)
{
    assert_int_equal(lock->state++, 0);
}

void inlay_unlock(InlayLock *lock)
{
    assert_int_equal(--lock->state, 0);
}

uint64_t *inlay_map_find(const InlayMap *map, uint64_t key)
{
    for (size_t i = 0; i < map->count; i++)
        if (map->entries[i].key == key)
            return &map->entries[i].value;
    return NULL;
}

uint64_t *inlay_map_at(InlayMap *map, uint64_t key)
{
    static struct InlayMapEntry entries[MOST_KEYS];
    map->entries = entries;
    if (!inlay_map_find(map, key)) {
        assert_true(map->count < MOST_KEYS);
        entries[map->count++] = (struct InlayMapEntry){key, 0};
    }
    return inlay_map_find(map, key);
}

void inlay_map_remove(InlayMap *map, uint64_t key)
{
    for (size_t i = 0; i < map->count; i++)
        if (map->entries[i].key == key)
            map->entries[i] = map->entries[--map->count];
}

/* The hooks count the frames that a tool would take to be open. */

static size_t open_count;

static size_t count_frames(const Frame *first, const Frame *last)
{
    size_t count = 0;
    for (; first <= last; first++)
        count += !is_marker(first);
    return count;
}

static void frames_will_change(uint64_t clock)
{
    (void)clock;
}

static void frame_opened(Frame *frame, bool is_at_start)
{
    (void)frame, (void)is_at_start;
    open_count++;
}

static void frames_closed(Frame *first, Frame *last)
{
    open_count -= count_frames(first, last);
}

static void frames_resumed(Frame *bottom, Frame *top, bool is_foreign)
{
    (void)is_foreign;
    open_count += count_frames(bottom + 1, top);
}

/* What really happens. */

typedef struct {
    uint64_t sp, callee_sp;
    uint32_t function;
    bool is_handler;
} Call;

typedef struct {
    Call calls[DEEPEST + 2];
    size_t depth;
} Coroutine;

static const uint32_t SWITCHER = 8 * (FUNCTIONS + 1);

static uint32_t any_function(void)
{
    return 8 * (1 + random_below(FUNCTIONS));
}

static Call *innermost(Coroutine *coroutine)
{
    return &coroutine->calls[coroutine->depth - 1];
}

static void call(Coroutine *coroutine, uint64_t sp, uint32_t function, bool is_handler)
{
    coroutine->calls[coroutine->depth++] = (Call){sp, sp - 16 * (1 + random_below(8)), function, is_handler};
    enter_function(sp, function, function);
}

static void come_back(Coroutine *coroutine, unsigned arrivals)
{
    const Call *caller = innermost(coroutine);
    if (inlay_test_is_not_back_on_top(caller->callee_sp + 8, caller->function))
        inlay_probe_arrive(caller->callee_sp + 8, caller->function, arrivals, 0);
}

static void return_once(Coroutine *coroutine)
{
    Call ended = coroutine->calls[--coroutine->depth];
    leave_function(ended.sp);
    if (ended.is_handler)
        inlay_on_signal_return(0);
    else
        come_back(coroutine, INLAY_BY_RETURN);
}

static void start_or_resume(Coroutine *coroutine, uint64_t base)
{
    if (coroutine->depth) {
        return_once(coroutine);
    } else {
        leave_function(base - 8);
        call(coroutine, base, any_function(), false);
    }
}

static void check_frames(const Coroutine *coroutine)
{
    assert_int_equal(count_frames(bottom_of(running) + 1, top_frame), coroutine->depth);
    assert_int_equal(open_count, coroutine->depth);
    const Call *want = coroutine->calls;
    for (const Frame *frame = bottom_of(running) + 1; frame <= top_frame; frame++) {
        if (is_marker(frame))
            continue;
        assert_int_equal(frame->sp, want->sp);
        assert_int_equal(frame->function, want++->function);
    }
}

static void test_random_runs(void **state)
{
    (void)state;
    static Coroutine coroutines[COROUTINES];
    seed_random(1);
    Coroutine *now = coroutines;
    call(now, STACK_SIZE, any_function(), false);
    for (size_t step = 0; step < STEPS; step++) {
        uint64_t choice = random_below(200), sp = innermost(now)->callee_sp;
        Coroutine *other = &coroutines[random_below(COROUTINES)];
        if (choice < 100 && now->depth < DEEPEST) {
            call(now, sp, any_function(), false);
        } else if (choice < 105 && now->depth < DEEPEST) {
            inlay_on_signal(1, 0);
            call(now, sp - 128, any_function(), true);
        } else if (choice < 115 && other != now) {
            call(now, sp, SWITCHER, false);
            now = other;
            start_or_resume(now, STACK_SIZE * (uint64_t)(now - coroutines + 1));
        } else if (choice < 116 && now->depth > 1) {
            now->depth = 1 + random_below(now->depth - 1);
            come_back(now, step % 2 ? INLAY_BY_RETURN : INLAY_BY_EXCEPTION);
        } else if (now->depth > 1) {
            return_once(now);
        }
        check_frames(now);
    }
    assert_int_equal(parked.count, COROUTINES - 1);
    forget_frames();
    assert_int_equal(open_count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_random_runs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
