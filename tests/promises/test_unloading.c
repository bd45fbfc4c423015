/* A plug-in's life: load the library, use threads and OpenBLAS, unload it, and again. This program
 * does not link the library, whose path is its argument. */
#include <clustr/clustr.h>

#include <dirent.h>
#include <dlfcn.h>
#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    N = 4000
};

#define LOADED(library, function) ((__typeof__(function) *)dlsym(library, #function))

static int count_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    while (tasks && readdir(tasks))
        count++;
    assert_true(tasks && closedir(tasks) == 0);
    return count;
}

/* A line of points, to be cut in the middle. */
static void use(void *library)
{
    static double rows[N];
    static int64_t labels[N];
    for (int i = 0; i < N; i++)
        rows[i] = i;
    const clustr_matrix points = CLUSTR_INIT(clustr_matrix, .data = rows, .rows = N, .columns = 1);
    const clustr_context_options options = CLUSTR_INIT(clustr_context_options, .threads = 3);
    clustr_context *context;
    assert_int_equal(LOADED(library, clustr_context_create)(&options, &context), CLUSTR_OK);
    assert_int_equal(
        LOADED(library, clustr_spectral)(context, &points, 2, NULL, labels, NULL, NULL, NULL),
        CLUSTR_OK);
    assert_true(labels[N / 2 - 50] == 0 && labels[N / 2 + 50] == 1);
    LOADED(library, clustr_context_destroy)(context);
}

static void it_leaves_no_code_and_no_thread(void **state)
{
    int threads = 0;
    for (int round = 0; round < 3; round++) {
        void *library = dlopen(*state, RTLD_NOW | RTLD_LOCAL);
        assert_non_null(library);
        use(library);
        assert_int_equal(dlclose(library), 0);
        assert_null(dlopen(*state, RTLD_NOW | RTLD_NOLOAD));
        /* A sanitizer starts a thread with the first of ours; and a joined thread is listed for a
         * moment longer. */
        for (int wait = 0; round > 0 && wait < 1000 && count_threads() > threads; wait++)
            usleep(10000);
        threads = round == 0 ? count_threads() : threads;
        assert_true(count_threads() <= threads);
    }
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(it_leaves_no_code_and_no_thread, arguments[count - 1]),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
