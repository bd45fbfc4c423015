#include "support.h"

/* A block's size lies before it, in room that keeps malloc's alignment. */
enum {
    PREFIX = sizeof(max_align_t)
};

static void *ledger_allocate(void *user, size_t bytes)
{
    struct ledger *ledger = user;
    char *block = ++ledger->calls == ledger->fail_at ? NULL : malloc(PREFIX + bytes);
    if (!block)
        return NULL;
    memcpy(block, &bytes, sizeof bytes);
    memset(block + PREFIX, 0xa5, bytes); /* so that nothing can count on fresh zeros */
    ledger->live_bytes += (int64_t)bytes;
    ledger->peak_bytes = MAX(ledger->peak_bytes, ledger->live_bytes);
    return block + PREFIX;
}

static void ledger_release(void *user, void *memory)
{
    struct ledger *ledger = user;
    char *block = (char *)memory - PREFIX;
    size_t bytes;
    memcpy(&bytes, block, sizeof bytes);
    ledger->live_bytes -= (int64_t)bytes;
    free(block);
}

clustr_allocator ledger_allocator(struct ledger *ledger)
{
    return CLUSTR_INIT(clustr_allocator, .user = ledger, .allocate = ledger_allocate,
                       .release = ledger_release);
}

int32_t cancel_at_zero(void *countdown, const char *stage, double fraction)
{
    if (!stage || !(fraction >= 0 && fraction <= 1))
        abort();
    return --*(int64_t *)countdown == 0;
}

void assert_survives_faults(job_function job, void *argument, int64_t threads)
{
    struct ledger ledger = {0};
    int64_t countdown = 0;
    const clustr_allocator allocator = ledger_allocator(&ledger);
    const clustr_executor shuffling = shuffling_executor();
    const clustr_context_options options = CLUSTR_INIT(
        clustr_context_options, .threads = threads,
        .executor = threads == SHUFFLING_EXECUTOR ? &shuffling : NULL, .allocator = &allocator,
        .progress = cancel_at_zero, .progress_user = &countdown);
    clustr_context *context = NULL;
    assert_int_equal(clustr_context_create(&options, &context), CLUSTR_OK);
    const int64_t idle_bytes = ledger.live_bytes;

    for (bool struck = true; struck;) {
        ledger.calls = 0;
        ledger.fail_at++;
        const clustr_status status = job(context, argument);
        struck = ledger.calls >= ledger.fail_at;
        assert_fails(context, status, struck ? CLUSTR_OUT_OF_MEMORY : CLUSTR_OK,
                     struck ? "out of memory" : "");
        assert_int_equal(ledger.live_bytes, idle_bytes);
    }
    ledger.fail_at = 0;
    for (int64_t report = 1; countdown <= 0; report++) {
        countdown = report;
        const clustr_status status = job(context, argument);
        assert_int_equal(status, countdown <= 0 ? CLUSTR_CANCELLED : CLUSTR_OK);
        assert_int_equal(ledger.live_bytes, idle_bytes);
    }
    clustr_context_destroy(context);
    assert_int_equal(ledger.live_bytes, 0);
}
