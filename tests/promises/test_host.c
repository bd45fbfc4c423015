/* Whatever state the host is in, every call gives its usual result, in silence. */
#include "calls.h"
#include "capture.h"

#include <errno.h>
#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_CALLS = 64,
    HOST_THREADS = 8
};

/* Large enough to start threads, and for LAPACK's blocked code. */
static struct inputs inputs;
static uint64_t expected[MAX_CALLS];

static int record_results(void **state)
{
    (void)state;
    inputs = new_inputs((struct scene){320, 70, 12, CLUSTR_FLOAT32, ROW_MAJOR});
    make_read_only(&inputs);
    EACH_CALL (call)
        expected[call - CALLS] = digest_of_call(NULL, call, &inputs);
    return 0;
}

/* Runs every `step`-th call from `first`, on any thread. Returns one that went wrong, or "". */
static const char *first_deviant(int64_t first, int64_t step)
{
    clustr_context *context;
    if (clustr_context_create(&CLUSTR_INIT(clustr_context_options, .threads = 3), &context))
        return "clustr_context_create";
    const char *deviant = "";
    EACH_CALL (call) {
        struct trial trial = {.call = call, .in = &inputs};
        if ((call - CALLS) % step == first &&
            (run_trial(context, &trial) != CLUSTR_OK || trial.digest != expected[call - CALLS]))
            deviant = call->name;
    }
    clustr_context_destroy(context);
    return deviant;
}

static void assert_usual_results(void)
{
    const struct capture capture = start_capture();
    const char *deviant = first_deviant(0, 1);
    assert_silence(capture);
    assert_string_equal(deviant, "");
}

static void *run_all(void *unused)
{
    (void)unused;
    return (void *)first_deviant(0, 1);
}

static void assert_usual_from(pthread_t thread)
{
    void *deviant;
    assert_int_equal(pthread_join(thread, &deviant), 0);
    assert_string_equal(deviant, "");
}

static void assert_success_of(pid_t child)
{
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void in_a_child_after_threaded_calls(void **state)
{
    (void)state;
    assert_usual_results();
    const pid_t child = fork();
    if (child == 0)
        _exit(*first_deviant(0, 1) != '\0');
    assert_success_of(child);
}

static void on_a_small_stack(void **state)
{
    (void)state;
    pthread_attr_t attributes;
    pthread_t thread;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstacksize(&attributes, 256 << 10), 0);
    assert_int_equal(pthread_create(&thread, &attributes, run_all, NULL), 0);
    assert_usual_from(thread);
    pthread_attr_destroy(&attributes);
}

static void *run_a_quarter(void *quarter)
{
    return (void *)first_deviant(*(const int64_t *)quarter, HOST_THREADS / 2);
}

/* Two threads make each call, while the others make different ones. */
static void from_eight_threads_at_once(void **state)
{
    (void)state;
    pthread_t threads[HOST_THREADS];
    int64_t quarters[HOST_THREADS];
    for (int i = 0; i < HOST_THREADS; i++) {
        quarters[i] = i / 2;
        assert_int_equal(pthread_create(&threads[i], NULL, run_a_quarter, &quarters[i]), 0);
    }
    for (int i = 0; i < HOST_THREADS; i++)
        assert_usual_from(threads[i]);
}

/* The linker sends this program's calls of pthread_create here. */
static _Atomic int64_t refusal_period, attempts;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
__typeof__(pthread_create) __real_pthread_create, __wrap_pthread_create;

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*start)(void *), void *argument)
{
    if (refusal_period > 0 && ++attempts % refusal_period == 0)
        return EAGAIN;
    return __real_pthread_create(thread, attributes, start, argument);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void where_threads_cannot_start(void **state)
{
    (void)state;
    for (refusal_period = 2; refusal_period > 0; refusal_period--) {
        attempts = 0;
        assert_usual_results();
        assert_true(attempts > refusal_period);
    }
}

static void *run_all_when_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    return run_all(unused);
}

/* A thread that ended inside a call would leave the workers running on its stack's data. */
static void on_a_thread_that_is_being_cancelled(void **state)
{
    (void)state;
    pthread_t thread;
    void *deviant;
    assert_int_equal(pthread_create(&thread, NULL, run_all_when_cancelled, NULL), 0);
    assert_int_equal(pthread_join(thread, &deviant), 0);
    assert_true(deviant != PTHREAD_CANCELED && *(const char *)deviant == '\0');
}

static void flush_subnormals(void)
{
    fenv_t environment;
    fegetenv(&environment);
#if defined(__x86_64__)
    environment.__mxcsr |= 0x8040;
#elif defined(__aarch64__)
    environment.__fpcr |= 1 << 24;
#endif
    fesetenv(&environment);
}

/* The host's settings and flags are as it left them afterwards. */
static void with_traps_and_other_arithmetic(void **state)
{
    (void)state;
    const double rows[] = {0, 5e-324};
    const clustr_matrix points = matrix_of(rows, 2, 1);
    clustr_context *context = new_context(1, CLUSTR_ISA_BEST);
    clustr_edge edge;
    fenv_t before;
    fenv_t after;
    fesetround(FE_DOWNWARD);
    flush_subnormals();
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW);
    fegetenv(&before);
    const clustr_status status = clustr_mst(context, &points, NULL, &edge, NULL);
    fegetenv(&after);
    const char *deviant = first_deviant(0, 1);
    fesetenv(FE_DFL_ENV);
    assert_string_equal(deviant, "");
    assert_true(status == CLUSTR_OK && edge.weight == rows[1]);
    assert_memory_equal(&before, &after, sizeof before);
    clustr_context_destroy(context);
}

static void run_program(const char *const *arguments)
{
    pid_t child;
    assert_int_equal(posix_spawnp(&child, arguments[0], NULL, NULL, (char **)arguments, environ),
                     0);
    assert_success_of(child);
}

/* The locale is compiled here, so that no machine lacks it. */
static void under_a_decimal_comma(void **state)
{
    (void)state;
    char folder[] = "/tmp/clustr-locale-XXXXXX";
    char text[sizeof folder + 8];
    assert_non_null(mkdtemp(folder));
    (void)snprintf(text, sizeof text, "%s/comma", folder);
    run_program((const char *[]){"localedef", "-i", "de_DE", "-f", "ISO-8859-1", text, NULL});
    assert_int_equal(setenv("LOCPATH", folder, 1), 0);
    assert_non_null(setlocale(LC_ALL, "comma"));
    assert_int_equal(unsetenv("LOCPATH"), 0);
    run_program((const char *[]){"rm", "-r", folder, NULL});
    assert_usual_results();
    (void)snprintf(text, sizeof text, "%g", 1.5);
    assert_non_null(setlocale(LC_ALL, "C"));
    assert_string_equal(text, "1,5");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_a_child_after_threaded_calls),
        cmocka_unit_test(on_a_small_stack),
        cmocka_unit_test(from_eight_threads_at_once),
        cmocka_unit_test(where_threads_cannot_start),
        cmocka_unit_test(on_a_thread_that_is_being_cancelled),
        cmocka_unit_test(with_traps_and_other_arithmetic),
        cmocka_unit_test(under_a_decimal_comma),
    };
    const int failures = cmocka_run_group_tests(tests, record_results, NULL);
    free_inputs(&inputs);
    return failures;
}
