/* What the cmocka programs share: contexts of every kind, data, faults, and ranks made of threads.
 */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include "base/numbers.h"
#include "base/random.h"

#include <clustr/clustr.h>

#include <jansson.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>

#include <cmocka.h>

/* Assertions. cmocka allows them on the main thread only. */

#define assert_ok(context, call) check_status(context, call, CLUSTR_OK, "", __FILE__, __LINE__)
/* The call fails with `status`, and its message contains `words`. */
#define assert_fails(context, call, status, words)                                                 \
    check_status(context, call, status, words, __FILE__, __LINE__)
/* Within `tolerance` of `expected`, relative to it. */
#define assert_close(actual, expected, tolerance)                                                  \
    check_close(actual, expected, tolerance, __FILE__, __LINE__)

void check_status(const clustr_context *context, clustr_status actual, clustr_status expected,
                  const char *words, const char *file, int line);
void check_close(double actual, double expected, double tolerance, const char *file, int line);

/* Contexts. */

clustr_context *new_context(int64_t threads, int64_t max_isa);

/* For cmocka_run_group_tests(): each test's *state is then a context with two threads. */
int open_context(void **state);
int close_context(void **state);

/* Contexts that must all give one answer: serial; 2 and 7 threads; a host's executor that shuffles
 * its tasks; and then, from FIRST_ISA_VARIANT on, each lesser instruction set. */
enum {
    FIRST_ISA_VARIANT = 4,
    CONTEXT_VARIANTS = 6
};
clustr_context *new_context_variant(int variant);
clustr_executor shuffling_executor(void);

/* Fills `isas` with the instruction sets that this processor has, and returns their count. */
enum {
    MAX_ISAS = 8
};
int available_isas(int64_t isas[MAX_ISAS]);

/* Data. The caller frees it. */

void *new_zeros(int64_t count, size_t size);
#define NEW(type, count) ((type *)new_zeros(count, sizeof(type)))

double random_normal(uint64_t key, uint64_t index);
double *uniform_points(uint64_t seed, int64_t n, int64_t d);
/* Gaussian clusters of deviation 2, with centres uniform in [0, 100]. */
double *clustered_points(uint64_t seed, int64_t n, int64_t d, int64_t clusters);

static inline clustr_matrix matrix_of(const double *rows, int64_t n, int64_t d)
{
    return CLUSTR_INIT(clustr_matrix, .data = rows, .rows = n, .columns = d);
}

/* Files under $CLUSTR_TEST_DATA. These skip the test if the file is absent. */
json_t *load_json(const char *name);
double *load_npy(const char *name, int64_t *n, int64_t *d);
clustr_edge *load_edges(const char *name, int64_t *count);

/* An array of numbers, or of rows of them. `n` and `d` may be NULL. */
double *json_doubles(const json_t *array, int64_t *n, int64_t *d);

/* Faults. */

/* An allocator that counts, and fails its call number `fail_at` (from 1; 0 for never). */
struct ledger {
    int64_t fail_at;
    int64_t calls, live_bytes, peak_bytes;
};
clustr_allocator ledger_allocator(struct ledger *ledger);

/* A progress callback that counts an int64_t down, and cancels when it reaches zero. */
int32_t cancel_at_zero(void *countdown, const char *stage, double fraction);

typedef clustr_status (*job_function)(clustr_context *context, void *argument);

/* Runs a job with each allocation failing in turn, and cancelled at each progress report in turn.
 * Asserts the right status, no leak, and a context that works afterwards. */
void assert_survives_faults(job_function job, void *argument, int64_t threads);
enum {
    SHUFFLING_EXECUTOR = 0 /* in place of a count of threads */
};

/* Ranks. */

struct rank_outcome {
    clustr_status status;
    char message[512];
    int64_t collectives;
    int64_t bytes_sent; /* to other ranks; a reduction counts its buffer once */
    struct ledger memory;
};

typedef clustr_status (*rank_function)(clustr_context *context, int64_t rank, void *argument);

struct team {
    int64_t ranks;
    int64_t threads;     /* on each rank */
    int64_t faulty_rank; /* the one that the next two apply to */
    int64_t fail_at;     /* its allocation to fail, from 1, the context's own not counted */
    int64_t cancel_at;   /* its progress report to cancel at, from 1 */
    int64_t break_at;    /* the collective that fails on all ranks, from 1 */
};

/* Runs `job` on ranks made of threads, and aborts if their collectives do not match. Asserts that
 * all end with one status and message, and leak nothing. The caller frees the outcomes. */
struct rank_outcome *run_on_ranks(struct team team, rank_function job, void *argument);

/* The same, asserting success. */
void assert_ok_on_ranks(int64_t ranks, rank_function job, void *argument);

/* assert_survives_faults() with the faults on the last rank only. */
void assert_ranks_survive_faults(int64_t ranks, rank_function job, void *argument);

/* Runs a job with each collective failing in turn. Asserts that it is the last one tried. */
void assert_ranks_survive_a_broken_link(int64_t ranks, rank_function job, void *argument);

#endif
