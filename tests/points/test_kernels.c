/* Each build of the search kernels against scalar arithmetic. */
#include "kernels/search/line.h"
#include "kernels/search/tile.h"
#include "mst/oracle.h"
#include "points/kd_tree.h"

static double scalar_value(enum norm norm, const double *a, const double *b, int64_t d)
{
    double total = 0;
    for (int64_t j = 0; j < d; j++) {
        const double size = fabs(a[j] - b[j]);
        const double next[] = {total + size * size, total + size, fmax(total, size),
                               total + (size > 0)};
        total = next[norm];
    }
    return total;
}

/* Small integers, so that every precision and order of summation gives one exact value. */
static double *integer_rows(uint64_t seed, int64_t n, int64_t d)
{
    double *rows = uniform_points(seed, n, d);
    for (int64_t i = 0; i < n * d; i++)
        rows[i] = floor(rows[i] * 41) - 20;
    return rows;
}

/* The sorted keys from one row to those in [begin, end) but itself, and then empty places. */
static double *scalar_keys(enum norm norm, const double *rows, int64_t d, int32_t point,
                           int32_t begin, int32_t end)
{
    double *keys = NEW(double, end + 2 * KEY_GROUP);
    for (int32_t i = 0; i < end + 2 * KEY_GROUP; i++)
        keys[i] = i < begin || i >= end || i == point
                      ? INFINITY
                      : key_of(scalar_value(norm, rows + point * d, rows + i * d, d), i);
    qsort(keys, (size_t)end + 2 * KEY_GROUP, sizeof *keys, compare_doubles);
    return keys;
}

static void check_block_rows(const struct tile_kernels *kernels, struct block *block,
                             const double *rows)
{
    const double least = kernels->measure(block);
    double expected_least = INFINITY;
    for (int row = 0; row < block->row_count; row++) {
        double nearest = INFINITY;
        for (int column = 0; column < block->column_count; column++) {
            const double value = scalar_value(block->norm, rows + row * block->d,
                                              rows + (PANEL + column) * block->d, block->d);
            assert_true(kernels->within(block, row, value) >> column & 1);
            assert_false(kernels->within(block, row, value - 0.5) >> column & 1);
            nearest = fmin(nearest, key_of(value, column));
            expected_least = fmin(expected_least, value);
        }
        assert_true(kernels->nearest(block, row, UINT32_MAX) == nearest);
    }
    assert_true(least == expected_least);
}

static void check_block_lists(const struct tile_kernels *kernels, struct block *block,
                              const double *rows)
{
    double keys[2 * PANEL][KEY_GROUP];
    double bars[2][PANEL];
    for (int i = 0; i < 2 * PANEL * KEY_GROUP; i++)
        keys[i / KEY_GROUP][i % KEY_GROUP] = INFINITY;
    kernels->open(bars[0], PANEL);
    kernels->open(bars[1], PANEL);
    kernels->enter(block, kernels->measure(block), &(struct side){0, KEY_GROUP, keys[0], bars[0]},
                   &(struct side){PANEL, KEY_GROUP, keys[PANEL], bars[1]});
    for (int32_t point = 0; point < PANEL + block->column_count; point++) {
        if (point >= block->row_count && point < PANEL)
            continue;
        double *expected =
            point < PANEL ? scalar_keys(block->norm, rows, block->d, point, PANEL,
                                        PANEL + block->column_count)
                          : scalar_keys(block->norm, rows, block->d, point, 0, block->row_count);
        assert_memory_equal(keys[point], expected, sizeof keys[point]);
        free(expected);
    }
}

static void check_tile(const struct tile_kernels *kernels, uint64_t seed)
{
    const int64_t d = 1 + random_below(seed, 0, 70);
    double *rows = integer_rows(seed, 2 * PANEL, d);
    double *origin = NEW(double, d);
    double *reals = new_zeros(3 * PANEL * d, sizeof *reals);
    struct block block = {.norm = (enum norm)(seed % 4), .d = d, .panel = reals + 2 * PANEL * d};
    block.row_count = 1 + (int)random_below(seed, 1, PANEL);
    block.column_count = 1 + (int)random_below(seed, 2, PANEL);
    const void *columns[PANEL];
    for (int i = 0; i < 2 * PANEL; i++) {
        const double largest = kernels->convert(rows + i * d, origin, 1, d, reals + i * d);
        assert_true(largest == scalar_value(LARGEST_SIZE, rows + i * d, origin, d));
        (i < PANEL ? block.rows : columns)[i % PANEL] = reals + i * d;
    }
    kernels->pack(columns, block.column_count, d, reals + 2 * PANEL * d);
    check_block_rows(kernels, &block, rows);
    check_block_lists(kernels, &block, rows);
    free(reals);
    free(origin);
    free(rows);
}

static void tiles_match_scalar_arithmetic(void **state)
{
    (void)state;
    int64_t isas[MAX_ISAS];
    for (int i = 0, count = available_isas(isas); i < count; i++)
        for (uint64_t seed = 0; seed < 40; seed++) {
            check_tile(tile_kernels(isas[i], CLUSTR_FLOAT32), seed);
            check_tile(tile_kernels(isas[i], CLUSTR_FLOAT64), seed);
        }
}

enum {
    LINE_ITEMS = 45
};

union reals {
    float floats[LINE_ITEMS + LINE_PADDING];
    double doubles[LINE_ITEMS + LINE_PADDING];
};

union integers {
    int32_t narrow[LINE_ITEMS + LINE_PADDING];
    int64_t wide[LINE_ITEMS + LINE_PADDING];
};

static void put_real(union reals *reals, bool single, int index, double value)
{
    if (single)
        reals->floats[index] = (float)value;
    else
        reals->doubles[index] = value;
}

static double pair_value(int u, int v)
{
    return (double)random_below((uint64_t)MIN(u, v), (uint64_t)MAX(u, v), 12);
}

static void check_lines(const struct line_kernels *kernels, bool single)
{
    union reals weights = {0}, values;
    union integers components = {0}, outsiders = {0};
    int32_t light[LINE_ITEMS];
    struct nearest nearest = {&components, &weights, &outsiders, .bar = 3, .light = light};
    for (int item = 0; item < LINE_ITEMS; item++) {
        put_real(&weights, single, item, INFINITY);
        if (single)
            components.narrow[item] = item % 3;
        else
            components.wide[item] = item % 3;
    }
    for (int step = 0; step < LINE_ITEMS; step++) {
        const int item = step * 7 % LINE_ITEMS;
        for (int other = item + 1; other < LINE_ITEMS; other++)
            put_real(&values, single, other - item - 1, pair_value(item, other));
        assert_true(kernels->enter(&nearest, item, item + 1, LINE_ITEMS - item - 1, &values));
        for (int other = LINE_ITEMS - 1; other > item; other--)
            if (other % 3 != item % 3 && pair_value(item, other) < nearest.bar) {
                assert_true(nearest.light_count-- > 0);
                assert_int_equal(light[nearest.light_count], other);
            }
        assert_int_equal(nearest.light_count, 0);
    }
    for (int item = 0; item < LINE_ITEMS; item++) {
        int best = item % 3 == 0;
        for (int other = 0; other < LINE_ITEMS; other++)
            if (other % 3 != item % 3 && pair_value(item, other) < pair_value(item, best))
                best = other;
        assert_int_equal(single ? outsiders.narrow[item] : outsiders.wide[item], best);
        assert_true((single ? weights.floats[item] : weights.doubles[item]) ==
                    pair_value(item, best));
    }
    for (int bad = 0; bad < LINE_ITEMS - 1; bad++) {
        put_real(&values, single, bad, bad % 2 ? NAN : -1);
        assert_false(kernels->enter(&nearest, 0, 1, LINE_ITEMS - 1, &values));
        put_real(&values, single, bad, 1);
        nearest.light_count = 0;
    }
}

static void lines_match_scalar_arithmetic(void **state)
{
    (void)state;
    int64_t isas[MAX_ISAS];
    for (int i = 0, count = available_isas(isas); i < count; i++) {
        check_lines(line_kernels(isas[i], CLUSTR_FLOAT32), true);
        check_lines(line_kernels(isas[i], CLUSTR_FLOAT64), false);
    }
}

struct tally {
    struct quest quest;
    int64_t visits;
};

static void count_visit(struct quest *quest, int seeker, int32_t outsider)
{
    ((struct tally *)quest)->visits += (seeker + 1) * (outsider + 1);
}

static void check_leaf(const struct walk_kernels *kernels, const struct walk *walk,
                       const struct kd_node *leaf, int32_t n, const int32_t *components)
{
    const int length = leaf->begin % 2 ? KEY_GROUP : 2 * KEY_GROUP;
    double keys[2 * KEY_GROUP * LEAF_POINTS];
    kernels->list(walk, leaf, length, keys);
    struct tally tally = {
        {leaf->end - leaf->begin, .home = MIXED, .components = components, .visit = count_visit},
        0};
    int64_t visits = 0;
    for (int lane = 0; lane < tally.quest.count; lane++) {
        const int32_t point = tally.quest.seekers[lane] = leaf->begin + lane;
        double *expected = scalar_keys(walk->norm, walk->rows, walk->d, point, 0, n);
        for (int i = 0; i < length; i++)
            assert_true(keys[i * LEAF_POINTS + lane] == expected[i]);
        tally.quest.homes[lane] = components[point];
        tally.quest.ceilings[lane] = key_of(expected[5], 0);
        for (int i = 0; i < n - 1 && key_of(expected[i], 0) <= tally.quest.ceilings[lane]; i++)
            if (components[key_point(expected[i])] != components[point])
                visits += (lane + 1) * (key_point(expected[i]) + 1);
        free(expected);
    }
    kernels->seek(walk, &tally.quest);
    assert_int_equal(tally.visits, visits);
}

static void walks_match_scalar_arithmetic(void **state)
{
    (void)state;
    const int64_t metrics[] = {CLUSTR_EUCLIDEAN, CLUSTR_CITYBLOCK, CLUSTR_CHEBYSHEV};
    clustr_context *context = new_context(1, 0);
    int32_t components[400];
    for (int32_t point = 0; point < 400; point++)
        components[point] = point % 3;
    for (uint64_t seed = 0; seed < 15; seed++) {
        const int32_t n = 1 + (int32_t)random_below(seed, 0, 400);
        const int64_t d = 1 + (int64_t)seed / 3;
        double *rows = integer_rows(seed, n, d);
        const struct cloud cloud = {.rows = rows, .n = n, .d = d, .metric = metrics[seed % 3]};
        struct kd_tree tree;
        double scratch[5 * LEAF_POINTS];
        clu_begin(context, IN_THIS_PROCESS);
        assert_ok(context, clu_kd_tree(context, &cloud, 1, &tree));
        tree.walk.scratch = scratch;
        int64_t isas[MAX_ISAS];
        for (int i = 0, count = available_isas(isas); i < count; i++)
            for (int64_t leaf = 0; leaf < tree.leaves; leaf++)
                check_leaf(walk_kernels(isas[i]), &tree.walk, &tree.nodes[2 * leaf], n, components);
        clu_end(context, CLUSTR_OK);
        free(rows);
    }
    clustr_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiles_match_scalar_arithmetic),
        cmocka_unit_test(lines_match_scalar_arithmetic),
        cmocka_unit_test(walks_match_scalar_arithmetic),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
