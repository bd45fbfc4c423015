/* Under a real cap on the address space, a call succeeds or is out of memory. It does not hang,
 * print or exit, as OpenBLAS would. Each cap is tried in a child, where OpenBLAS has no buffer yet.
 */
#include "calls.h"
#include "capture.h"

#include <malloc.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RESULT_BYTES = 4 << 20
};

static rlim_t address_space(void)
{
    char text[64] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    assert_true(file && fgets(text, sizeof text, file) && fclose(file) == 0);
    return strtoull(text, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
}

/* Returns how many calls ran out of memory, or 255 after any other failure. */
static int run_all_under(rlim_t cap, const struct inputs *in)
{
    clustr_context *context = new_context(3, CLUSTR_ISA_BEST);
    int refused = 0;
    /* The heap keeps room for the results' buffers. */
    mallopt(M_MMAP_THRESHOLD, 2 * RESULT_BYTES);
    mallopt(M_TRIM_THRESHOLD, 4 * RESULT_BYTES);
    free(new_zeros(RESULT_BYTES, 1));
    if (setrlimit(RLIMIT_AS, &(struct rlimit){cap, cap}) ||
        setrlimit(RLIMIT_CPU, &(struct rlimit){10, 10}))
        return 255;
    EACH_CALL (call) {
        const clustr_status status = run_trial(context, &(struct trial){.call = call, .in = in});
        if (status != CLUSTR_OK && status != CLUSTR_OUT_OF_MEMORY)
            return 255;
        refused += status == CLUSTR_OUT_OF_MEMORY;
    }
    return refused;
}

static int refusals_with(rlim_t megabytes, const struct inputs *in)
{
    const rlim_t cap = address_space() + (megabytes << 20);
    const struct capture capture = start_capture();
    const pid_t child = fork();
    if (child == 0)
        _exit(run_all_under(cap, in));
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_silence(capture);
    if (!WIFEXITED(status) || WEXITSTATUS(status) == 255)
        fail_msg("with %d MiB to spare, the child ended with status %#x", (int)megabytes, status);
    return WEXITSTATUS(status);
}

static void a_cap_is_never_fatal(void **state)
{
    (void)state;
    const struct inputs in = new_inputs((struct scene){.n = 260, .d = 20, .k = 5});
    for (rlim_t megabytes = 4; megabytes < 300; megabytes += 1 + megabytes / 2)
        refusals_with(megabytes, &in);
    assert_int_equal(refusals_with(1024, &in), 0);
    free_inputs(&in);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_cap_is_never_fatal)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
