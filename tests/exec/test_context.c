#include "exec/cpus.h"
#include "exec/parallel.h"
#include "support/support.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static void assert_refused(clustr_context_options options, const char *words)
{
    clustr_context *context = NULL;
    char message[200];
    assert_int_equal(clustr_context_create(&options, &context), CLUSTR_INVALID);
    assert_null(context);
    assert_int_equal(clustr_context_options_check(&options, message, sizeof message),
                     CLUSTR_INVALID);
    assert_non_null(strstr(message, words));
}

static void run_in_order(void *user, int64_t count, clustr_task task, void *argument)
{
    (void)user;
    for (int64_t index = 0; index < count; index++)
        task(argument, index, 0);
}

static void bad_options_are_named(void **state)
{
    (void)state;
    assert_refused((clustr_context_options){0}, "options->size");
    assert_refused(CLUSTR_INIT(clustr_context_options, .threads = -2), "threads is -2");
    assert_refused(CLUSTR_INIT(clustr_context_options, .threads = 4097), "threads is 4097");
    assert_refused(CLUSTR_INIT(clustr_context_options, .max_isa = 3), "max_isa");
    clustr_executor executor = CLUSTR_INIT(clustr_executor, .workers = 0);
    assert_refused(CLUSTR_INIT(clustr_context_options, .executor = &executor), "run is NULL");
    executor.run = run_in_order;
    assert_refused(CLUSTR_INIT(clustr_context_options, .executor = &executor), "workers is 0");
    assert_refused(CLUSTR_INIT(clustr_context_options, .executor = &executor, .threads = 2),
                   "both");
    const clustr_allocator allocator = CLUSTR_INIT(clustr_allocator, .user = NULL);
    assert_refused(CLUSTR_INIT(clustr_context_options, .allocator = &allocator), "allocate");
    clustr_communicator communicator = CLUSTR_INIT(clustr_communicator, .rank = 2, .ranks = 2);
    assert_refused(CLUSTR_INIT(clustr_context_options, .communicator = &communicator),
                   "rank 2 of 2");
    communicator.rank = 0;
    assert_refused(CLUSTR_INIT(clustr_context_options, .communicator = &communicator),
                   "all_reduce");
    assert_int_equal(clustr_context_create(NULL, NULL), CLUSTR_INVALID);
    assert_string_equal(clustr_context_message(NULL), "context is NULL");
    clustr_context_destroy(NULL);
}

static void creating_can_run_out_of_memory(void **state)
{
    (void)state;
    struct ledger ledger = {.fail_at = 1};
    const clustr_allocator allocator = ledger_allocator(&ledger);
    const clustr_context_options options =
        CLUSTR_INIT(clustr_context_options, .allocator = &allocator);
    clustr_context *context = NULL;
    assert_int_equal(clustr_context_create(&options, &context), CLUSTR_OUT_OF_MEMORY);
}

struct census {
    int64_t grain, workers;
    int visits[1000];
    _Atomic int occupied[8];
    _Atomic int faults;
};

static void count_visits(void *argument, struct span span)
{
    struct census *census = argument;
    census->faults += span.worker >= census->workers || census->occupied[span.worker]++ != 0 ||
                      span.begin != span.index * census->grain || fegetround() != FE_TONEAREST;
    for (int64_t i = span.begin; i < span.end; i++)
        census->visits[i]++;
    census->occupied[span.worker]--;
}

static void regions_visit_each_item_once(void **state)
{
    (void)state;
    for (int variant = 0; variant < FIRST_ISA_VARIANT; variant++) {
        clustr_context *context = new_context_variant(variant);
        fesetround(FE_UPWARD);
        clu_begin(context, IN_THIS_PROCESS);
        for (int64_t count = 0; count <= 1000; count += 7) {
            struct census census = {.grain = 1 + count % 13, .workers = context->workers};
            assert_ok(context, clu_parallel(context, count, census.grain, count_visits, &census));
            assert_int_equal(census.faults, 0);
            for (int64_t i = 0; i < 1000; i++)
                assert_int_equal(census.visits[i], i < count);
        }
        assert_ok(context, clu_end(context, CLUSTR_OK));
        assert_int_equal(fegetround(), FE_UPWARD);
        fesetround(FE_TONEAREST);
        clustr_context_destroy(context);
    }
}

struct watch {
    pthread_t caller;
    bool strayed;
    double last;
    int reports;
    _Atomic int64_t done;
};

static int32_t cancel_third_report(void *user, const char *stage, double fraction)
{
    struct watch *watch = user;
    watch->strayed |= !pthread_equal(pthread_self(), watch->caller) || fraction < watch->last ||
                      strcmp(stage, "dozing") != 0;
    watch->last = fraction;
    return ++watch->reports == 3;
}

static void doze(void *argument, struct span span)
{
    ((struct watch *)argument)->done += span.end - span.begin;
    usleep(1000);
}

static void a_long_region_reports_and_can_be_cancelled(void **state)
{
    (void)state;
    struct watch watch = {.caller = pthread_self()};
    const clustr_context_options options =
        CLUSTR_INIT(clustr_context_options, .threads = 3, .progress = cancel_third_report,
                    .progress_user = &watch);
    clustr_context *context = NULL;
    assert_int_equal(clustr_context_create(&options, &context), CLUSTR_OK);
    clu_begin(context, IN_THIS_PROCESS);
    assert_ok(context, clu_progress(context, "dozing", 0, 1));
    assert_fails(context, clu_end(context, clu_parallel(context, 100000, 1, doze, &watch)),
                 CLUSTR_CANCELLED, "cancelled while dozing");
    assert_false(watch.strayed);
    assert_in_range(watch.done, 1, 10000);
    clustr_context_destroy(context);
}

static void doze_at_the_end(void *argument, struct span span)
{
    if (span.begin >= 1000000)
        doze(argument, span);
}

static int32_t cancel_once_dozing(void *user, const char *stage, double fraction)
{
    (void)stage, (void)fraction;
    return ((struct watch *)user)->done > 0;
}

/* However many quick spans came first, the slow ones do not hold up a cancel. */
static void reports_do_not_depend_on_the_earlier_pace(void **state)
{
    (void)state;
    struct watch watch = {.caller = pthread_self()};
    clustr_context *context = NULL;
    assert_int_equal(
        clustr_context_create(&CLUSTR_INIT(clustr_context_options, .progress = cancel_once_dozing,
                                           .progress_user = &watch),
                              &context),
        CLUSTR_OK);
    clu_begin(context, IN_THIS_PROCESS);
    assert_fails(context,
                 clu_end(context, clu_parallel(context, 1001000, 1, doze_at_the_end, &watch)),
                 CLUSTR_CANCELLED, "cancelled");
    assert_in_range(watch.done, 1, 21); /* each takes at least 1 ms */
    clustr_context_destroy(context);
}

static clustr_status use_large_blocks(clustr_context *context)
{
    const int64_t count = 4 * HUGE_PAGE + 3;
    char *block;
    TRY(clu_progress(context, "zeroing", 0.25, 0.5));
    ALLOCATE_ZEROS(context, block, count);
    assert_true(block[0] == 0 && memcmp(block, block + 1, (size_t)count - 1) == 0);
    block[count - 3] = 1;
    TRY(clu_touch(context, block, count));
    assert_true(block[count - 3] == 0 && context->progress.to == 0.5);
    return CLUSTR_OK;
}

static clustr_status in_a_call(clustr_context *context, void *argument)
{
    (void)argument;
    context->progress.interval = 0;
    clu_begin(context, IN_THIS_PROCESS);
    return clu_end(context, use_large_blocks(context));
}

static void large_blocks_are_zeroed_and_touched_to_their_end(void **state)
{
    (void)state;
    assert_survives_faults(in_a_call, NULL, 2);
}

static pthread_barrier_t both_workers;

static void note_signal_mask(void *argument, struct span span)
{
    sigset_t *masks = argument;
    pthread_sigmask(SIG_SETMASK, NULL, &masks[span.worker]);
    pthread_barrier_wait(&both_workers);
}

static void workers_block_every_signal_but_faults(void **state)
{
    (void)state;
    sigset_t masks[2];
    clustr_context *context = new_context(2, CLUSTR_ISA_BEST);
    pthread_barrier_init(&both_workers, NULL, 2);
    clu_begin(context, IN_THIS_PROCESS);
    assert_ok(context, clu_end(context, clu_parallel(context, 2, 1, note_signal_mask, masks)));
    assert_true(sigismember(&masks[1], SIGINT) && sigismember(&masks[1], SIGRTMIN));
    assert_false(sigismember(&masks[1], SIGSEGV) || sigismember(&masks[1], SIGBUS));
    assert_false(sigismember(&masks[0], SIGINT));
    pthread_barrier_destroy(&both_workers);
    clustr_context_destroy(context);
}

static void affinity_limits_the_threads(void **state)
{
    (void)state;
    cpu_set_t before;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    clustr_context *confined = new_context(CLUSTR_THREADS_AUTO, 0);
    assert_int_equal(sched_setaffinity(0, sizeof before, &before), 0);
    clustr_context *free_to_roam = new_context(CLUSTR_THREADS_AUTO, 0);
    assert_int_equal(clustr_context_threads(confined), 1);
    assert_int_equal(
        clustr_context_threads(free_to_roam),
        MIN(CPU_COUNT(&before), clu_cgroup_cpus("/proc/self/cgroup", "/sys/fs/cgroup")));
    clustr_context_destroy(confined);
    clustr_context_destroy(free_to_roam);
}

static void put_file(const char *name, const char *text)
{
    FILE *file = fopen(name, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static void cgroup_quotas_limit_the_threads(void **state)
{
    (void)state;
    char root[] = "/tmp/clustr-cgroup-XXXXXX";
    assert_non_null(mkdtemp(root));
    assert_int_equal(chdir(root), 0);
    const char *folders[] = {"a", "a/b", "cpu,cpuacct"};
    const char *files[][2] = {{"cpu.max", "max 100000\n"},
                              {"a/cpu.max", "250000 100000\n"},
                              {"a/b/cpu.max", "800000 100000\n"},
                              {"cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
                              {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                              {"free", "0::/\n"},
                              {"v2", "0::/a/b\n"},
                              {"v1", "3:memory:/a\n2:cpu,cpuacct:/docker/1\n"}};
    for (int i = 0; i < COUNT_OF(folders); i++)
        assert_int_equal(mkdir(folders[i], 0700), 0);
    for (int i = 0; i < COUNT_OF(files); i++)
        put_file(files[i][0], files[i][1]);
    assert_int_equal(clu_cgroup_cpus("free", root), INT64_MAX);
    assert_int_equal(clu_cgroup_cpus("absent", root), INT64_MAX);
    assert_int_equal(clu_cgroup_cpus("v2", root), 3);
    assert_int_equal(clu_cgroup_cpus("v1", root), 1);
    for (int i = 0; i < COUNT_OF(files); i++)
        unlink(files[i][0]);
    for (int64_t i = COUNT_OF(folders); i > 0; i--)
        rmdir(folders[i - 1]);
    assert_int_equal(chdir("/"), 0);
    assert_int_equal(rmdir(root), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_options_are_named),
        cmocka_unit_test(creating_can_run_out_of_memory),
        cmocka_unit_test(regions_visit_each_item_once),
        cmocka_unit_test(a_long_region_reports_and_can_be_cancelled),
        cmocka_unit_test(reports_do_not_depend_on_the_earlier_pace),
        cmocka_unit_test(large_blocks_are_zeroed_and_touched_to_their_end),
        cmocka_unit_test(workers_block_every_signal_but_faults),
        cmocka_unit_test(affinity_limits_the_threads),
        cmocka_unit_test(cgroup_quotas_limit_the_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
