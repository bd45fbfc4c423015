/* Each allocation fails in turn, each progress report cancels in turn, and each collective breaks
 * in turn: in every call, on every executor. CLUSTR_TEST_ROWS asks for larger inputs, and for the
 * forced methods on ranks too, which are slow. */
#include "calls.h"

#include "exec/context.h"

struct job {
    const struct call *call;
    const struct inputs *in;
    uint64_t expected; /* in one process */
};

/* Every chance to report is taken, however soon after the last. */
static clustr_status run_on_rank(clustr_context *context, int64_t rank, void *argument)
{
    (void)rank;
    const struct job *job = argument;
    struct trial trial = {.call = job->call, .in = job->in};
    context->progress.interval = 0;
    const clustr_status status = run_trial(context, &trial);
    if (status == CLUSTR_OK && context->communicator.ranks == 1)
        assert_int_equal(trial.digest, job->expected);
    return status;
}

static clustr_status run_alone(clustr_context *context, void *argument)
{
    return run_on_rank(context, 0, argument);
}

enum {
    ON_RANKS = -1
};

static void survive_on(int64_t threads, struct scene scene)
{
    const char *rows = getenv("CLUSTR_TEST_ROWS");
    scene.n = rows ? strtoll(rows, NULL, 10) : scene.n;
    const struct inputs in = new_inputs(scene);
    EACH_CALL (call) {
        struct job job = {call, &in, digest_of_call(NULL, call, &in)};
        if (threads != ON_RANKS) {
            assert_survives_faults(run_alone, &job, threads);
        } else if (call->collective && (rows || !call->method)) {
            assert_ranks_survive_faults(2, run_on_rank, &job);
            assert_ranks_survive_a_broken_link(2, run_on_rank, &job);
        }
    }
    free_inputs(&in);
}

static void on_the_calling_thread(void **state)
{
    (void)state;
    survive_on(1, (struct scene){90, 2, 3, CLUSTR_FLOAT64, ROW_MAJOR});
}

static void on_our_threads(void **state)
{
    (void)state;
    survive_on(2, (struct scene){70, 70, 4, CLUSTR_FLOAT32, ROW_MAJOR});
}

static void on_a_hosts_executor(void **state)
{
    (void)state;
    survive_on(SHUFFLING_EXECUTOR, (struct scene){70, 9, 2, CLUSTR_FLOAT64, COLUMN_MAJOR});
}

static void on_ranks(void **state)
{
    (void)state;
    survive_on(ON_RANKS, (struct scene){30, 3, 2, CLUSTR_FLOAT64, ROW_MAJOR});
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_the_calling_thread),
        cmocka_unit_test(on_our_threads),
        cmocka_unit_test(on_a_hosts_executor),
        cmocka_unit_test(on_ranks),
    };
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
