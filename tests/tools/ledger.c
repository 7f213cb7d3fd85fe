/* ledger.c: follows the payments of tests/programs/payments.c by every road to the results, and checks each against
 * the others. Its options make it slow, or go wrong. */
#include <inlay/tool.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : inlay_fail("line %d: %s", __LINE__, #condition))

enum { FIRST_TOTAL = 7, RECEIPTS = 1000 };

typedef struct Receipt {
    INLAY_POINTER(const struct Receipt, earlier);
    uint64_t amount, site;
    char padding[100];
} Receipt;

INLAY_PER_THREAD uint64_t total = FIRST_TOTAL;
INLAY_PER_THREAD const Receipt *last_receipt;

INLAY_PROBE(add_up, uint64_t amount) { total += amount; }

INLAY_PROBE(keep_receipt, uint64_t amount, uint64_t site)
{
    if (amount > RECEIPTS)
        return;
    Receipt *receipt = inlay_keep(sizeof *receipt);
    *receipt = (Receipt){.earlier = last_receipt, amount, site, ""};
    last_receipt = receipt;
}

static bool is_on(const char *option, const char *member)
{
    return inlay_option(option) && strcmp(inlay_option(option), member) == 0;
}

static void go_wrong(const char *member)
{
    if (is_on("fail", member))
        inlay_fail("as it was told");
    if (is_on("crash", member))
        __builtin_trap();
    if (is_on("exit", member))
        exit(0);
    if (is_on("vanish", member))
        _exit(0);
    while (is_on("hang", member) && puts("hanging") && fflush(stdout) == 0)
        pause();
}

static void watch(InlayInstruction at, InlayPoint point)
{
    InlaySite site = inlay_record(point, inlay_argument(0), inlay_argument(1), inlay_time_value());
    inlay_attach(site, &at.address, sizeof at.address);
    inlay_count(point);
    inlay_call(point, add_up, inlay_argument(0));
    inlay_call(point, keep_receipt, inlay_argument(0), inlay_site_id(site));
}

static void instrument(InlayModule *module)
{
    go_wrong("instrument");
    for (size_t i = 0; i < inlay_function_count(module); i++) {
        InlayFunction function = inlay_function(module, i);
        InlayBlock block = inlay_block(function, 0);
        InlayInstruction last = inlay_instruction(block, inlay_instruction_count(block) - 1);
        if (inlay_function_matches(function, "pay"))
            watch(inlay_instruction(block, 0), inlay_on_entry(function));
        else if (inlay_module_is_generated(module) && inlay_option_flag("generated"))
            watch(last, inlay_before(last));
    }
}

typedef struct {
    uint64_t payments;
    bool has_ended;
} Account;

static FILE *journal;
static InlayMetric paid, calls;
static uint64_t records_seen, threads_seen;
static bool has_counted, prints, is_slow;

static void start(void)
{
    paid = inlay_metric("paid", INLAY_SUM);
    calls = inlay_metric("payments", INLAY_SUM);
    journal = inlay_open_output(".journal");
    prints = inlay_option_flag("print");
    is_slow = inlay_option_flag("slow");
    go_wrong("start");
}

static Account *account_of(InlayThread *thread)
{
    return thread->state ? thread->state : (thread->state = calloc(1, sizeof(Account)));
}

static void check_places(InlayRecord payment)
{
    InlayPlace place = payment.site->place, payee = inlay_place_of(payment.thread, payment.values[1]);
    CHECK(payment.site->facts_size == sizeof place.address && *(const uint64_t *)payment.site->facts == place.address);
    if (inlay_option_flag("generated")) {
        CHECK(strcmp(inlay_place_module(place), "[generated]") == 0);
    } else if (payment.values[1]) {
        CHECK(strcmp(inlay_place_function(place), "pay") == 0 && strcmp(inlay_place_function(payee), "pay_all") == 0);
        CHECK(payee.module == place.module && strstr(inlay_place_module(payee), "/payments"));
        CHECK(inlay_address_in(payment.thread, payee) == payment.values[1]);
        CHECK(inlay_place_of(payment.thread, 1).module == INLAY_NOWHERE);
    }
}

static void record(InlayRecord payment)
{
    enum { DAWDLE_EVERY = 10000, DAWDLE_MICROSECONDS = 10000 };
    Account *account = account_of(payment.thread);
    CHECK(!account->has_ended && payment.count == 3 && payment.values[0] == ++account->payments);
    if (account->payments <= RECEIPTS) {
        check_places(payment);
        go_wrong("record");
    }
    inlay_add(paid, payment.thread, payment.site->place, payment.values[0]);
    if (prints)
        printf("at %" PRIu64 "\n", inlay_moment(payment.thread, payment.values[2]));
    if (++records_seen % DAWDLE_EVERY == 0 && is_slow)
        usleep(DAWDLE_MICROSECONDS);
}

static void thread_end(InlayThread *thread)
{
    Account *account = account_of(thread);
    uint64_t payments = account->payments, amount = payments < RECEIPTS ? payments : RECEIPTS;
    CHECK(!account->has_ended && !has_counted && thread->tid && thread->pid);
    CHECK(*INLAY_OF_THREAD(thread, total) == FIRST_TOTAL + payments * (payments + 1) / 2);
    const Receipt *receipt = *INLAY_OF_THREAD(thread, last_receipt);
    for (; (receipt = inlay_kept(thread, receipt, sizeof *receipt)); receipt = receipt->earlier)
        CHECK(receipt->amount == amount-- && inlay_find_site(thread, receipt->site)->facts);
    CHECK(amount == 0 && inlay_find_site(thread, UINT64_MAX)->place.module == INLAY_NOWHERE);
    account->has_ended = true;
    threads_seen++;
    (void)fprintf(journal, "%u %u %u %" PRIu64 "\n", thread->process, thread->number, thread->reuse, payments);
    go_wrong("thread_end");
}

static void counted(const InlayThread *thread, InlaySiteInfo *site, uint64_t word)
{
    has_counted = true;
    inlay_add(calls, thread, site->place, word);
    if (inlay_option_flag("late"))
        inlay_add(calls, thread, site->place, *INLAY_OF_THREAD(thread, total));
    go_wrong("counted");
}

static void finish(void)
{
    inlay_note("%" PRIu64 " records from %" PRIu64 " threads", records_seen, threads_seen);
    go_wrong("finish");
}

static const InlayOption options[] = {
    {"fail", NULL, "the member that calls inlay_fail"},
    {"crash", NULL, "the one that crashes"},
    {"exit", NULL, "the one that calls exit"},
    {"vanish", NULL, "the one that calls _exit"},
    {"hang", NULL, "the one that never returns"},
    {"late", "no", "read a thread's variable after its end"},
    {"slow", "no", "take long over the records"},
    {"print", "no", "print the moment of each payment"},
    {"generated", "no", "take generated code for payments"},
    {0},
};

INLAY_TOOL(ledger, .summary = "check payments", .options = options, .instrument = instrument, .start = start,
           .record = record, .thread_end = thread_end, .counted = counted, .finish = finish);
