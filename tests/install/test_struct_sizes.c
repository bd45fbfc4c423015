/* Callers that were built against older headers pass shorter structs, and those built against newer
 * ones longer. Every struct here is a heap block of just its stated size, so the address sanitizer
 * sees any access beyond it. */
#include "support/support.h"

#include <string.h>

enum {
    N = 40,
    D = 2,
    K = 3,
    WORD = 8,
    MARK = 0x5A
};

/* What a call is given. The algorithm knows the types. */
struct structs {
    const void *points;
    const void *options;
    void *report;
};

struct algorithm {
    clustr_status (*call)(clustr_context *context, struct structs structs, int64_t *labels);
    size_t options_size;
    size_t report_size;
};

static clustr_status call_linkage(clustr_context *context, struct structs structs, int64_t *labels)
{
    double linkage[4 * (N - 1)];
    const clustr_status status =
        clustr_linkage(context, structs.points, structs.options, linkage, structs.report);
    return status == CLUSTR_OK ? clustr_cut_count(context, linkage, N, K, labels) : status;
}

static clustr_status call_kmeans(clustr_context *context, struct structs structs, int64_t *labels)
{
    return clustr_kmeans(context, structs.points, K, structs.options, labels, NULL, structs.report);
}

static clustr_status call_spectral(clustr_context *context, struct structs structs, int64_t *labels)
{
    return clustr_spectral(context, structs.points, K, structs.options, labels, NULL, NULL,
                           structs.report);
}

static const struct algorithm ALGORITHMS[] = {
    {call_linkage, sizeof(clustr_mst_options), sizeof(clustr_mst_report)},
    {call_kmeans, sizeof(clustr_kmeans_options), sizeof(clustr_kmeans_report)},
    {call_spectral, sizeof(clustr_spectral_options), sizeof(clustr_spectral_report)},
};

static unsigned char *new_sized(size_t size, int fill)
{
    unsigned char *block = new_zeros((int64_t)size, 1);
    memset(block, fill, size);
    memcpy(block, &size, sizeof size);
    return block;
}

/* The points of a test, and what an algorithm makes of them with structs of today's sizes. */
struct trial {
    const struct algorithm *algorithm;
    clustr_context *context;
    clustr_matrix points;
    int64_t labels[N];
    unsigned char *report;
};

static void assert_same_labels(const struct trial *trial, struct structs structs)
{
    int64_t labels[N];
    assert_ok(trial->context, trial->algorithm->call(trial->context, structs, labels));
    assert_memory_equal(labels, trial->labels, sizeof labels);
}

static void assert_refused(const struct trial *trial, struct structs structs, const char *words)
{
    int64_t labels[N];
    assert_fails(trial->context, trial->algorithm->call(trial->context, structs, labels),
                 CLUSTR_INVALID, words);
}

static void for_each_algorithm(void (*check)(const struct trial *trial))
{
    double *rows = uniform_points(1, N, D);
    for (size_t i = 0; i < sizeof ALGORITHMS / sizeof *ALGORITHMS; i++) {
        struct trial trial = {.algorithm = &ALGORITHMS[i],
                              .context = new_context(1, CLUSTR_ISA_BEST),
                              .points = matrix_of(rows, N, D),
                              .report = new_sized(ALGORITHMS[i].report_size, 0)};
        const struct structs today = {&trial.points, NULL, trial.report};
        assert_ok(trial.context, trial.algorithm->call(trial.context, today, trial.labels));
        check(&trial);
        free(trial.report);
        clustr_context_destroy(trial.context);
    }
    free(rows);
}

static void check_options(const struct trial *trial)
{
    const size_t today = trial->algorithm->options_size;
    for (size_t size = WORD; size <= today + 2 * (size_t)WORD; size += WORD) {
        unsigned char *options = new_sized(size, 0);
        const struct structs structs = {&trial->points, options, NULL};
        assert_same_labels(trial, structs);
        if (size > today) {
            options[size - 1] = 1;
            assert_refused(trial, structs, "does not know");
        }
        free(options);
    }
}

static void check_points(const struct trial *trial)
{
    const size_t today = sizeof trial->points;
    for (size_t size = offsetof(clustr_matrix, type); size <= today + WORD; size += WORD) {
        unsigned char *points = new_sized(size, 0);
        memcpy(points + WORD, (const char *)&trial->points + WORD, MIN(size, today) - WORD);
        const struct structs structs = {points, NULL, NULL};
        assert_same_labels(trial, structs);
        if (size > today) {
            points[today] = 1;
            assert_refused(trial, structs, "does not know");
        }
        free(points);
    }
}

static void check_reports(const struct trial *trial)
{
    const size_t today = trial->algorithm->report_size;
    for (size_t size = WORD; size <= today + WORD; size += WORD) {
        unsigned char *report = new_sized(size, MARK);
        assert_same_labels(trial, (struct structs){&trial->points, NULL, report});
        assert_memory_equal(report, &size, sizeof size);
        for (size_t byte = WORD; byte < size; byte++)
            assert_int_equal(report[byte], byte < today ? trial->report[byte] : 0);
        free(report);
    }
}

static void check_unset_sizes(const struct trial *trial)
{
    size_t unset[32] = {0};
    assert_refused(trial, (struct structs){unset, NULL, NULL}, "size is 0");
    assert_refused(trial, (struct structs){&trial->points, unset, NULL}, "size is 0");
    assert_refused(trial, (struct structs){&trial->points, NULL, unset}, "size is 0");
}

static void options_of_any_age_give_the_defaults_unless_a_field_is_unknown(void **state)
{
    (void)state;
    for_each_algorithm(check_options);
}

static void the_fields_that_short_options_have_count(void **state)
{
    (void)state;
    clustr_context *context = new_context(1, CLUSTR_ISA_BEST);
    const clustr_matrix points = matrix_of((double[]){0, 0, 3, 4}, 2, 2);
    unsigned char *options = new_sized(offsetof(clustr_mst_options, method), 0);
    memcpy(options + WORD, &(int64_t){CLUSTR_CITYBLOCK}, WORD);
    clustr_edge edge;
    assert_ok(context, clustr_mst(context, &points, (const void *)options, &edge, NULL));
    assert_true(edge.weight == 7);
    free(options);
    clustr_context_destroy(context);
}

static void views_of_any_age_give_the_same_points(void **state)
{
    (void)state;
    for_each_algorithm(check_points);
}

static void reports_are_cut_short_or_filled_up_with_zeros(void **state)
{
    (void)state;
    for_each_algorithm(check_reports);
}

static void a_size_that_was_never_set_is_refused(void **state)
{
    (void)state;
    for_each_algorithm(check_unset_sizes);
}

static void context_options_of_any_age_are_taken(void **state)
{
    (void)state;
    for (size_t size = WORD; size <= sizeof(clustr_context_options) + WORD; size += WORD) {
        unsigned char *bytes = new_sized(size, 0);
        const void *options = bytes;
        clustr_context *context = NULL;
        assert_int_equal(clustr_context_create(options, &context), CLUSTR_OK);
        clustr_context_destroy(context);
        if (size > sizeof(clustr_context_options)) {
            bytes[size - 1] = 1;
            assert_int_equal(clustr_context_create(options, &context), CLUSTR_INVALID);
        }
        free(bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_of_any_age_give_the_defaults_unless_a_field_is_unknown),
        cmocka_unit_test(the_fields_that_short_options_have_count),
        cmocka_unit_test(views_of_any_age_give_the_same_points),
        cmocka_unit_test(reports_are_cut_short_or_filled_up_with_zeros),
        cmocka_unit_test(a_size_that_was_never_set_is_refused),
        cmocka_unit_test(context_options_of_any_age_are_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
