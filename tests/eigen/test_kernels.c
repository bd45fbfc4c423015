/* Every build of the block kernels against plain loops. */
#include "kernels/block/block.h"
#include "support/support.h"

enum {
    ROWS = 45,
    MAX_WIDTH = 56,
    ROOM = ROWS * MAX_WIDTH + MAX_WIDTH * MAX_WIDTH,
    ARRAYS = 7,
    LOOK_AHEAD = 3
};

/* Random arrays in the table's precision, with their exact values. */
struct bench {
    const struct block_kernels *kernels;
    struct slab slab;
    double values[ARRAYS][ROOM];
    double reals[ARRAYS][ROOM];
    double out[ROOM], expected[ROOM];
};

static void fill(struct bench *bench)
{
    for (int array = 0; array < ARRAYS; array++) {
        for (int i = 0; i < ROOM; i++)
            bench->values[array][i] = (float)(2 * random_unit((uint64_t)array, (uint64_t)i) - 1);
        bench->kernels->from_doubles(bench->values[array], ROOM, bench->reals[array]);
    }
}

/* Makes array 0 the output, which must stay as it is outside the slab. */
static void *start_output(struct bench *bench)
{
    memcpy(bench->expected, bench->values[0], sizeof bench->expected);
    return memcpy(bench->out, bench->reals[0], sizeof bench->out);
}

static void assert_expected(const struct bench *bench, const double *actual)
{
    const double tolerance = bench->kernels->real_size == sizeof(float) ? 2e-5 : 1e-13;
    for (int i = 0; i < ROOM; i++)
        if (!(fabs(actual[i] - bench->expected[i]) <= tolerance))
            fail_msg("width %d, item %d: %g, not %g", (int)bench->slab.width, i, actual[i],
                     bench->expected[i]);
}

static void check_output(const struct bench *bench)
{
    double actual[ROOM];
    bench->kernels->to_doubles(bench->out, ROOM, actual);
    assert_expected(bench, actual);
}

static double swept(const struct bench *bench, const struct sweep *sweep, int64_t i, int64_t j)
{
    const int64_t width = bench->slab.width;
    const double *x = bench->values[1] + j;
    const double *factors = bench->values[2] + j;
    const double own = sweep->x ? x[i * width] : 0;
    double t = (sweep->leak + factors[SWEEP_SHIFT * width] * bench->values[3][i]) * own;
    for (int64_t other = 0; other < sweep->order; other++)
        t += real_at(sweep->table, i * ROWS + other) * (own - x[other * width]);
    const bool sparse = sweep->x && sweep->offsets;
    for (int64_t entry = sparse ? sweep->offsets[i] : 0; sparse && entry < sweep->offsets[i + 1];
         entry++)
        t += (sweep->weights ? bench->values[4][entry] : 1) *
             (own - x[sweep->columns[entry] * width]);
    t -= sweep->r ? bench->values[5][i * width + j] : 0;
    const double previous = sweep->previous ? bench->values[0][i * width + j] : 0;
    return factors[SWEEP_GAIN * width] * (sweep->scales ? bench->values[6][i] : 1) * t +
           factors[SWEEP_KEEP * width] * own + factors[SWEEP_CARRY * width] * previous;
}

static void check_swept(struct bench *bench, const struct sweep *sweep)
{
    bench->kernels->sweep(sweep, bench->slab);
    for (int64_t i = bench->slab.begin; i < bench->slab.end; i++)
        for (int64_t j = 0; j < bench->slab.width; j++)
            bench->expected[i * bench->slab.width + j] = swept(bench, sweep, i, j);
    check_output(bench);
}

static void check_table_sweep(struct bench *bench)
{
    double doubles[ROWS * ROWS];
    float floats[ROWS * ROWS];
    for (int i = 0; i < ROWS * ROWS; i++)
        doubles[i] = floats[i] = (float)fabs(bench->values[4][i]) / 4;
    for (int narrow = 0; narrow < 2; narrow++) {
        void *y = start_output(bench);
        check_swept(bench,
                    &(struct sweep){.table = {narrow ? NULL : doubles, narrow ? floats : NULL},
                                    .order = ROWS,
                                    .masses = bench->reals[3],
                                    .scales = bench->reals[6],
                                    .leak = 0.25,
                                    .coefficients = bench->reals[2],
                                    .x = bench->reals[1],
                                    .r = bench->reals[5],
                                    .previous = y,
                                    .y = y});
    }
}

static void check_sweep(struct bench *bench)
{
    int64_t offsets[ROWS + 1] = {0};
    int32_t columns[ROWS * 11 + LOOK_AHEAD];
    for (int i = 0; i < ROWS; i++)
        offsets[i + 1] = offsets[i] + i % 11;
    for (int i = 0; i < COUNT_OF(columns); i++)
        columns[i] = (int32_t)random_below(9, (uint64_t)i, ROWS);
    for (int with = 0; with <= 32; with++) {
        const bool from_zero = with == 32;
        void *y = start_output(bench);
        const struct sweep sweep = {.offsets = offsets,
                                    .columns = columns,
                                    .weights = with & 1 ? bench->reals[4] : NULL,
                                    .masses = bench->reals[3],
                                    .scales = with & 2 || from_zero ? bench->reals[6] : NULL,
                                    .leak = 0.25,
                                    .look_ahead = with & 4 ? LOOK_AHEAD : 0,
                                    .coefficients = bench->reals[2],
                                    .x = from_zero ? NULL : bench->reals[1],
                                    .r = with & 8 || from_zero ? bench->reals[5] : NULL,
                                    .previous = with & 16 ? y : NULL,
                                    .y = y};
        check_swept(bench, &sweep);
    }
}

static void check_products(struct bench *bench)
{
    const int64_t width = bench->slab.width;
    for (int with = 0; with < 6; with++) {
        const bool scaled = with & 1;
        const bool diagonal = with & 2;
        const struct product product = {bench->reals[1], scaled ? bench->reals[2] : NULL,
                                        bench->reals[3], .lower = with & 4};
        memcpy(bench->out, bench->values[0], sizeof bench->out);
        memcpy(bench->expected, bench->values[0], sizeof bench->out);
        (diagonal ? bench->kernels->dots : bench->kernels->gram)(&product, bench->slab, bench->out);
        for (int64_t row = bench->slab.begin; row < bench->slab.end; row++)
            for (int64_t j = 0; j < width; j++) {
                const double *left = bench->values[1] + row * width;
                const double right =
                    (scaled ? bench->values[2][row] : 1) * bench->values[3][row * width + j];
                if (diagonal)
                    bench->expected[j] += left[j] * right;
                for (int64_t i = 0; !diagonal && i <= width; i++)
                    bench->expected[i * width + j] += (i < width ? left[i] : 1) * right;
            }
        for (int64_t i = 0; product.lower && i < width; i++)
            for (int64_t j = i + 1; j < width; j++)
                bench->expected[i * width + j] = bench->out[i * width + j];
        assert_expected(bench, bench->out);
    }
}

/* The base is none, one row, or the output itself; the left factor is by rows or by columns. */
static void check_multiply(struct bench *bench)
{
    const struct shape shape = {bench->slab.end, 13, bench->slab.width};
    for (int with = 0; with < 6; with++) {
        const struct matrix out = by_rows(start_output(bench), MAX_WIDTH);
        const struct matrix bases[] = {{0}, by_rows(bench->reals[0], 0), out};
        const struct multiplication job = {
            shape, with < 3 ? by_rows(bench->reals[1], 17) : by_columns(bench->reals[1], ROWS),
            by_rows(bench->reals[2], MAX_WIDTH + 1), bases[with % 3], out};
        bench->kernels->multiply(&job);
        for (int64_t i = 0; i < shape.rows; i++)
            for (int64_t j = 0; j < shape.columns; j++) {
                double sum = job.base.data ? bench->values[0][i * job.base.row_stride + j] : 0;
                for (int64_t l = 0; l < shape.depth; l++)
                    sum += bench->values[1][i * job.left.row_stride + l * job.left.column_stride] *
                           bench->values[2][l * job.right.row_stride + j];
                bench->expected[i * MAX_WIDTH + j] = sum;
            }
        check_output(bench);
    }
}

static void check_transfers(struct bench *bench)
{
    const int64_t width = bench->slab.width;
    int32_t starts[ROWS + 1] = {0};
    int32_t rows[ROWS * 4];
    for (int i = 0; i < ROWS; i++)
        starts[i + 1] = starts[i] + i % 4;
    for (int i = 0; i < COUNT_OF(rows); i++)
        rows[i] = (int32_t)random_below(8, (uint64_t)i, ROWS);
    bench->kernels->add_members(bench->reals[1], starts, rows, bench->slab, start_output(bench));
    for (int64_t i = bench->slab.begin * width; i < bench->slab.end * width; i++) {
        bench->expected[i] = 0;
        for (int32_t member = starts[i / width]; member < starts[i / width + 1]; member++)
            bench->expected[i] += bench->values[1][rows[member] * width + i % width];
    }
    check_output(bench);
    bench->kernels->add_groups(bench->reals[1], rows, 1.5, bench->slab, start_output(bench));
    for (int64_t i = bench->slab.begin * width; i < bench->slab.end * width; i++)
        bench->expected[i] += 1.5 * bench->values[1][rows[i / width] * width + i % width];
    check_output(bench);
}

/* The rows go in falling order, and each is shared among up to three of the next. */
static void check_substitution(struct bench *bench)
{
    const int64_t width = bench->slab.width;
    int32_t order[ROWS];
    int32_t starts[ROWS + 1] = {0};
    int32_t columns[ROWS * 3];
    for (int step = 0; step < ROWS; step++) {
        order[step] = ROWS - 1 - step;
        starts[step + 1] = starts[step] + order[step] % 4;
        for (int i = starts[step]; i < starts[step + 1]; i++)
            columns[i] = order[step] - 1 - (i - starts[step]);
    }
    bench->kernels->substitute(
        &(struct substitution){ROWS, order, starts, columns, bench->reals[1], bench->reals[2]},
        width, start_output(bench));
    for (double *x = bench->expected; x < bench->expected + width; x++) {
        for (int step = 0; step < ROWS; step++)
            for (int i = starts[step]; i < starts[step + 1]; i++)
                x[columns[i] * width] += bench->values[1][i] * x[order[step] * width];
        for (int step = ROWS - 1; step >= 0; step--) {
            x[order[step] * width] *= bench->values[2][step];
            for (int i = starts[step]; i < starts[step + 1]; i++)
                x[order[step] * width] += bench->values[1][i] * x[columns[i] * width];
        }
    }
    check_output(bench);
}

static void on_every_table(void (*check)(struct bench *))
{
    int64_t isas[MAX_ISAS];
    const int count = available_isas(isas);
    struct bench *bench = NEW(struct bench, 1);
    for (int table = 0; table < 2 * count; table++) {
        bench->kernels =
            block_kernels(isas[table / 2], table % 2 ? CLUSTR_FLOAT32 : CLUSTR_FLOAT64);
        fill(bench);
        for (int64_t width = 4; width <= MAX_WIDTH; width = round_up(width + 1, 8)) {
            bench->slab = (struct slab){3, ROWS - 1, width};
            check(bench);
        }
    }
    free(bench);
}

static void sweeps_match(void **state)
{
    (void)state;
    on_every_table(check_sweep);
    on_every_table(check_table_sweep);
}

static void inner_products_match(void **state)
{
    (void)state;
    on_every_table(check_products);
}

static void multiplications_match(void **state)
{
    (void)state;
    on_every_table(check_multiply);
}

static void transfers_match(void **state)
{
    (void)state;
    on_every_table(check_transfers);
}

static void substitutions_match(void **state)
{
    (void)state;
    on_every_table(check_substitution);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sweeps_match),          cmocka_unit_test(inner_products_match),
        cmocka_unit_test(multiplications_match), cmocka_unit_test(transfers_match),
        cmocka_unit_test(substitutions_match),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
