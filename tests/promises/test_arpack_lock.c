/* The one thing that contexts share: the lock around ARPACK. */
#include "calls.h"

#include "exec/context.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static struct inputs inputs;
static sem_t holding, released;
static pthread_t holder;
static _Atomic bool holds_next;
static _Atomic int entries;

/* The linker sends the library's calls of ARPACK here, which are made under the lock. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
#include <arpack.h>
__typeof__(dsaupd_c) __real_dsaupd_c, __wrap_dsaupd_c;

void __wrap_dsaupd_c(a_int *request, const char *kind, a_int n, const char *which, a_int wanted,
                     double tolerance, double *start, a_int basis, double *vectors, a_int stride,
                     a_int *parameters, a_int *places, double *work, double *small_work,
                     a_int small_size, a_int *info)
{
    entries++;
    if (atomic_exchange(&holds_next, false)) {
        sem_post(&holding);
        sem_wait(&released);
    }
    __real_dsaupd_c(request, kind, n, which, wanted, tolerance, start, basis, vectors, stride,
                    parameters, places, work, small_work, small_size, info);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static clustr_status solve(clustr_progress progress, void *user)
{
    const clustr_context_options options =
        CLUSTR_INIT(clustr_context_options, .progress = progress, .progress_user = user);
    struct trial trial = {.call = find_call("clustr_spectral_of_graph", CLUSTR_SOLVER_ARPACK),
                          .in = &inputs};
    clustr_context *context;
    TRY(clustr_context_create(&options, &context));
    context->progress.interval = 0;
    const clustr_status status = run_trial(context, &trial);
    clustr_context_destroy(context);
    return status;
}

static void *hold(void *unused)
{
    return solve(NULL, unused) == CLUSTR_OK ? NULL : &inputs;
}

static int start_holder(void **state)
{
    (void)state;
    holds_next = true;
    return pthread_create(&holder, NULL, hold, NULL) || sem_wait(&holding);
}

static int release_holder(void **state)
{
    (void)state;
    void *failure = NULL;
    return sem_post(&released) || pthread_join(holder, &failure) || failure;
}

static int32_t count_until_arpack(void *reports, const char *stage, double fraction)
{
    (void)stage, (void)fraction;
    *(int64_t *)reports += entries == 0;
    return 0;
}

/* The report that cancels is three past those that come before ARPACK when the lock is free. */
static void a_call_that_waits_can_be_cancelled(void **state)
{
    int64_t countdown = 3;
    entries = 0;
    assert_int_equal(solve(count_until_arpack, &countdown), CLUSTR_OK);
    assert_int_equal(start_holder(state), 0);
    entries = 0;
    const clustr_status status = solve(cancel_at_zero, &countdown);
    assert_int_equal(entries, 0);
    assert_int_equal(release_holder(state), 0);
    assert_int_equal(status, CLUSTR_CANCELLED);
    assert_int_equal(solve(NULL, NULL), CLUSTR_OK);
}

/* The thread that holds the lock does not exist in the child. */
static void a_child_does_not_inherit_the_lock(void **state)
{
    (void)state;
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(solve(NULL, NULL));
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_that_waits_can_be_cancelled),
        cmocka_unit_test_setup_teardown(a_child_does_not_inherit_the_lock, start_holder,
                                        release_holder),
    };
    inputs = new_inputs((struct scene){.n = 60, .d = 2, .k = 3});
    sem_init(&holding, 0, 0);
    sem_init(&released, 0, 0);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
