/* Each build of the kernels against scalar arithmetic, and the margins against true distances. */
#include "oracle.h"

#include "kernels/canonical.h"
#include "kmeans/assignment.h"
#include "kmeans/total.h"

/* A dataset inside a call that stays open, on one instruction set and in one precision. */
struct bench {
    clustr_context *context;
    double *points;
    float *floats;
    struct dataset data;
};

static void open_bench(struct bench *bench, double *points, int64_t n, int64_t d, int64_t isa,
                       bool single)
{
    *bench = (struct bench){.context = new_context(1, isa), .points = points};
    struct view view = view_of_doubles(points, n, d);
    if (single) {
        view.data = bench->floats = round_to_float(points, n * d);
        view.type = CLUSTR_FLOAT32;
    }
    assert_ok(bench->context, clu_begin(bench->context, IN_THIS_PROCESS));
    assert_ok(bench->context,
              clu_dataset_create(bench->context, &view, CLUSTR_EUCLIDEAN, NULL, 1, &bench->data));
}

static void close_bench(struct bench *bench)
{
    assert_ok(bench->context, clu_end(bench->context, CLUSTR_OK));
    clustr_context_destroy(bench->context);
    free(bench->points);
    free(bench->floats);
}

/* Checks each kind of data, at a width that varies, on every build. */
static void on_every_build(void (*check)(struct bench *bench))
{
    static const int64_t widths[] = {1, 2, 3, 4, 7, 16, 29, 61, 139};
    int64_t isas[MAX_ISAS + 1];
    const int count = available_isas(isas);
    isas[count] = CLUSTR_ISA_BEST;
    for (int build = 0; build < 2 * (count + 1); build++)
        for (int kind = 0; kind < AWKWARDNESSES; kind++) {
            const int64_t d = widths[(build + kind) % COUNT_OF(widths)];
            const int64_t n = 150 + kind;
            struct bench bench;
            open_bench(&bench, awkward_points((enum awkwardness)kind, (uint64_t)build / 2, n, d), n,
                       d, isas[build / 2], build % 2);
            check(&bench);
            close_bench(&bench);
        }
}

static void check_bounds(const struct bench *bench, const struct assignment *assignment)
{
    const struct dataset *data = &bench->data;
    const struct panel *panel = &assignment->panel;
    for (int64_t row = 0; row < data->n; row += divide_up(data->n, 200) * (data->d / 200 + 1))
        for (int64_t slot = 0; slot < panel->slots; slot++) {
            const double distance =
                data->frame.scale *
                canonical_distance(bench->points + row * data->d,
                                   assignment->centers + assignment->center_of[slot] * data->d,
                                   data->d);
            if (slot == assignment->bounds.slots[row])
                assert_true(assignment->bounds.upper[row] >= distance);
            else
                assert_true(*lower_bound(assignment->bounds, panel->groups, row,
                                         slot / panel->group_size) <= distance);
        }
}

/* The centres are rows, which then creep towards other rows. */
static bool check_moves(struct bench *bench, int64_t k)
{
    const int64_t d = bench->data.d;
    double *centers = memcpy(NEW(double, k *d), bench->points, (size_t)(k * d) * sizeof(double));
    double *targets = NEW(double, k *d);
    struct assignment assignment;
    assert_ok(bench->context,
              clu_assignment_create(bench->context, &bench->data, centers, k, true, &assignment));
    for (int step = 0; step < 3; step++) {
        struct shift shift;
        assert_ok(bench->context, clu_assignment_update(bench->context, &assignment, NULL));
        check_bounds(bench, &assignment);
        for (int64_t i = 0; i < k * d; i++)
            targets[i] = centers[i] + (bench->points[i + 7 * d] - centers[i]) / (step ? 30 : 300);
        assert_ok(bench->context,
                  clu_assignment_move(bench->context, &assignment, targets, NULL, &shift));
    }
    free(centers);
    free(targets);
    return assignment.outlines != NULL;
}

static void check_bounds_over_moves(struct bench *bench)
{
    assert_false(check_moves(bench, 111));
}

static void bounds_hold(void **state)
{
    (void)state;
    on_every_build(check_bounds_over_moves);
}

/* A few columns hold all of the variance or most of it, so the outlines' bounds are close. */
static void bounds_from_outlines_hold(void **state)
{
    (void)state;
    static const enum awkwardness kinds[] = {PLAIN, NEAR_TIES, OUTLIERS, HUGE_SCALE};
    const int64_t n = 3000;
    const int64_t d = 257;
    int64_t isas[MAX_ISAS + 1];
    const int count = available_isas(isas);
    isas[count] = CLUSTR_ISA_BEST;
    for (int run = 0; run < MAX(count + 1, COUNT_OF(kinds)); run++) {
        double *points = awkward_points(kinds[run % COUNT_OF(kinds)], (uint64_t)run, n, d);
        for (int64_t i = 0; i < n * d; i++)
            points[i] *= i % d % 40 == 0 ? 1 : run % 2 * 0.03;
        struct bench bench;
        open_bench(&bench, points, n, d, isas[run % (count + 1)], run % 2 == 0);
        assert_true(check_moves(&bench, 259));
        close_bench(&bench);
    }
}

static void check_bounds_after_forcing(struct bench *bench)
{
    const struct dataset *data = &bench->data;
    const int64_t k = 100;
    double *centers =
        memcpy(NEW(double, k * data->d), bench->points, (size_t)(k * data->d) * sizeof(double));
    struct assignment assignment;
    struct sums sums;
    assert_ok(bench->context,
              clu_assignment_create(bench->context, data, centers, k, true, &assignment));
    assert_ok(bench->context, clu_sums_create(bench->context, data, k, &sums));
    assert_ok(bench->context, clu_assignment_update(bench->context, &assignment, &sums));
    for (int32_t row = 0; row < data->n; row += 3)
        clu_assignment_force(&assignment, &sums, row, (int32_t)(row % k));
    check_bounds(bench, &assignment);
    free(centers);
}

static void bounds_hold_for_rows_that_fill_empty_clusters(void **state)
{
    (void)state;
    struct bench bench;
    open_bench(&bench, uniform_points(1, 150, 70), 150, 70, CLUSTR_ISA_BEST, false);
    check_bounds_after_forcing(&bench);
    close_bench(&bench);
}

static float plain_estimate(struct sketches row, struct sketches center)
{
    int64_t dot = 0;
    for (int64_t word = FIRST_PAIR_WORD; word < row.width; word++)
        for (int half = 0; half < 2; half++)
            dot += (int64_t)row.words[word].pair[half] * center.words[word].pair[half];
    return row.words[SQUARE_WORD].real + center.words[SQUARE_WORD].real -
           (float)dot * center.words[STEP_WORD].real * (2 * row.words[STEP_WORD].real);
}

static void check_seeding_kernels(struct bench *bench)
{
    enum {
        CENTERS = 15
    };
    const struct dataset *data = &bench->data;
    const struct block block = block_of(data, (struct span){0, data->n, 0, 0});
    struct panel panel;
    assert_ok(bench->context, clu_panel_create(bench->context, data->d, CENTERS, &panel));
    clu_panel_put(&panel, data, 0, bench->points, CENTERS, 0);
    clu_panel_seal(&panel);
    float squares[BLOCK_ROWS] = {0};
    float worths[LIST_ROOM];
    struct row_list jury = {0};
    int64_t expected[CENTERS] = {0};
    float least[BLOCK_ROWS];
    for (int64_t row = 0; row < data->n; row++) {
        squares[row] = least[row] = (float)(1 + row % 4) / 4;
        const float worth = row % 3 ? (float)(1 << row % 20) : 0;
        jury.rows[jury.count] = (int32_t)row;
        worths[jury.count] = worth;
        jury.count += worth > 0;
        for (int64_t slot = 0; slot < CENTERS; slot++) {
            const float estimate = plain_estimate(sketches_from(data->sketches, row),
                                                  sketches_from(panel.sketches, slot));
            expected[slot] +=
                (int64_t)fminf(worth, fmaxf(worth - estimate * (worth / squares[row]), 0));
            least[row] = fminf(least[row], estimate);
        }
    }
    int64_t gains[CENTERS] = {0};
    int32_t strips[CENTERS * STRIP];
    data->filter->gains(block, &panel, squares, &jury, worths, strips, gains);
    assert_memory_equal(gains, expected, sizeof gains);

    struct row_list unsure;
    data->filter->approach(block, &panel, squares, &unsure);
    for (int64_t row = 0, next = 0; row < data->n; row++)
        if (next < unsure.count && unsure.rows[next] == row)
            next++;
        else
            assert_true(row >= CENTERS && squares[row] == least[row]);
}

static void estimates_have_the_scalar_bits(void **state)
{
    (void)state;
    on_every_build(check_seeding_kernels);
}

static void check_squares(struct bench *bench)
{
    const struct dataset *data = &bench->data;
    struct pairing pairings[60];
    double squares[60];
    for (int32_t i = 0; i < 60; i++)
        pairings[i] = (struct pairing){i / 3 * 7, i};
    exact_squares(data, 0, pairings, 60, bench->points, data->frame.scale, squares);
    for (int64_t i = 0; i < 60; i++)
        assert_close(squares[i],
                     canonical_scaled_square(bench->points + pairings[i].row * data->d,
                                             bench->points + i * data->d, data->d,
                                             data->frame.scale),
                     0);
}

static void squares_are_canonical(void **state)
{
    (void)state;
    on_every_build(check_squares);
}

/* All rows go into one cluster and all but one leave again, which any rounding would show. */
static void check_sums(struct bench *bench)
{
    const struct dataset *data = &bench->data;
    struct sums sums;
    assert_ok(bench->context, clu_sums_create(bench->context, data, 2, &sums));
    for (int32_t kept = 0; kept < 10; kept++) {
        struct move moves[2 * BLOCK_ROWS];
        int64_t count = 0;
        for (int32_t row = 0; row < data->n; row++)
            if (kept == 0 || row != kept - 1)
                moves[count++] = (struct move){row, kept == 0 ? -1 : 1, 0};
        for (int32_t row = (int32_t)data->n - 1; row >= 0; row--)
            if (row != kept)
                moves[count++] = (struct move){row, 0, 1};
        clu_sums_move(&sums, 0, moves, count);
        assert_ok(bench->context, clu_sums_count(bench->context, &sums));
        assert_ok(bench->context, clu_sums_means(bench->context, &sums));
        assert_true(sums.weights[0] == 1 && sums.weights[1] == (double)(data->n - 1));
        for (int64_t j = 0; j < data->d; j++)
            assert_close(sums.means[j], bench->points[kept * data->d + j], 0);
    }
}

static void sums_are_exact(void **state)
{
    (void)state;
    on_every_build(check_sums);
}

static double total_of(const double *terms, int64_t count)
{
    clustr_context *context = new_context(1, CLUSTR_ISA_BEST);
    struct total total = {0};
    double sum;
    clu_total_add(&total, terms, count);
    assert_ok(context, clu_total_combine(context, &total, &sum));
    clustr_context_destroy(context);
    return sum;
}

static void totals_are_exact(void **state)
{
    (void)state;
    for (int exponent = -1074; exponent < 930; exponent += 7) {
        double terms[100];
        __uint128_t sum = 0;
        for (uint64_t i = 0; i < 100; i++) {
            const uint64_t whole = random_bits(1, i) >> 11 >> (i % 9 ? i % 6 : 52);
            const int shift = i == 70 ? 30 : (int)i % 4;
            terms[i] = ldexp((double)whole, exponent + shift);
            sum += (__uint128_t)whole << shift;
        }
        assert_close(total_of(terms, 100), ldexp((double)sum, exponent), 0);
    }
    assert_true(total_of((const double[]){1, INFINITY}, 2) == INFINITY);
    assert_true(total_of((const double[]){0}, 1) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_hold),
        cmocka_unit_test(estimates_have_the_scalar_bits),
        cmocka_unit_test(squares_are_canonical),
        cmocka_unit_test(sums_are_exact),
        cmocka_unit_test(totals_are_exact),
        cmocka_unit_test(bounds_from_outlines_hold),
        cmocka_unit_test(bounds_hold_for_rows_that_fill_empty_clusters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
