#include "input.h"

#include <float.h>

enum {
    FIRST_WILD_BYTE = 0xe0,
    ANY_BITS = 0xff
};

static uint8_t take_byte(struct input *input)
{
    if (input->at < input->end)
        return *input->at++;
    return (uint8_t)random_below(input->filler++, 0, FIRST_WILD_BYTE);
}

static uint64_t take_bits(struct input *input)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < sizeof bits; i++)
        bits = bits << 8 | take_byte(input);
    return bits;
}

int64_t take(struct input *input, int64_t bound)
{
    const int64_t low = take_byte(input);
    return (bound > 256 ? low + 256 * take_byte(input) : low) % MAX(bound, 1);
}

bool turns_wild(struct input *input)
{
    const bool wild = take_byte(input) >= 0xfc;
    input->wild |= wild;
    return wild;
}

int64_t or_wild(struct input *input, int64_t ordinary)
{
    static const int64_t wild[] = {-1, -2, INT32_MIN, INT64_MIN, INT64_C(1) << 61, INT64_MAX};
    return turns_wild(input) ? wild[take(input, COUNT_OF(wild))] : ordinary;
}

size_t or_wild_size(struct input *input, size_t ordinary)
{
    static const size_t wild[] = {0, 1, 12, 1 << 20, SIZE_MAX};
    return turns_wild(input) ? wild[take(input, COUNT_OF(wild))] : ordinary;
}

int64_t take_id(struct input *input, int64_t bound)
{
    const int64_t wild[] = {-1, bound, INT32_MAX, INT64_C(1) << 32, INT64_MIN, INT64_MAX};
    const uint8_t byte = take_byte(input);
    if (byte < 0xf8)
        return byte % MAX(bound, 1);
    input->wild = true;
    return byte == ANY_BITS ? (int64_t)take_bits(input) : wild[byte % COUNT_OF(wild)];
}

double take_value(struct input *input)
{
    static const double wild[] = {NAN,     INFINITY, -INFINITY, -0.0,   -1,    DBL_MAX,
                                  1e300,   -1e300,   1e150,     1e30,   1e-30, 1e-160,
                                  DBL_MIN, 5e-324,   1e9,       0x1p24, 1e-45, 1 + DBL_EPSILON};
    const uint8_t byte = take_byte(input);
    if (byte < FIRST_WILD_BYTE)
        return byte / 4.0;
    input->wild = true;
    if (byte == ANY_BITS)
        return ordered_to_double((int64_t)take_bits(input));
    return wild[(byte - FIRST_WILD_BYTE) % COUNT_OF(wild)];
}

void *room_for(struct input *input, int64_t count, size_t size)
{
    assert_true(input->block_count < COUNT_OF(input->blocks));
    /* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): ASan guards an empty block too. */
    return input->blocks[input->block_count++] = calloc((size_t)MAX(count, 0), size);
}

/* Returns the value as it is stored. */
static double put_value(void *values, int64_t type, int64_t place, double value)
{
    if (type == CLUSTR_FLOAT32)
        return ((float *)values)[place] = (float)value;
    return ((double *)values)[place] = value;
}

static int64_t put_index(void *indices, int64_t type, int64_t place, int64_t index)
{
    if (type == CLUSTR_INT32)
        return ((int32_t *)indices)[place] = (int32_t)index;
    return ((int64_t *)indices)[place] = index;
}

struct table take_table(struct input *input, int64_t n, int64_t d)
{
    const int64_t type = take(input, 2);
    const int64_t column_strides[] = {1, 1, 1, n, 2, -1};
    const int64_t across = column_strides[take(input, COUNT_OF(column_strides))];
    const int64_t row_strides[] = {d * across, d * across, d * across, 1, 2 * d + 1, -d};
    const int64_t down = row_strides[take(input, COUNT_OF(row_strides))];
    struct table table = {ROOM(input, double, n *d), n, d, .matrix.type = or_wild(input, type)};
    table.matrix.size = or_wild_size(input, sizeof table.matrix);
    table.matrix.rows = or_wild(input, n);
    table.matrix.columns = or_wild(input, d);
    table.matrix.row_stride = turns_wild(input) ? INT64_MIN : down;
    table.matrix.column_stride = turns_wild(input) ? INT64_MAX : across;
    const int64_t misalignment = turns_wild(input);

    const size_t size = type == CLUSTR_FLOAT32 ? sizeof(float) : sizeof(double);
    const int64_t first = -MIN(0, (n - 1) * down) - MIN(0, (d - 1) * across);
    const int64_t length = (n - 1) * llabs(down) + (d - 1) * llabs(across) + 1;
    char *storage = room_for(input, length, size);
    const bool symmetric = n == d && take(input, 2);
    for (int64_t i = 0; i < n * d; i++) {
        const double value = take_value(input);
        put_value(storage, type, first + i / d * down + i % d * across, value);
        if (symmetric)
            put_value(storage, type, first + i % d * down + i / d * across, value);
    }
    for (int64_t i = 0; i < n * d; i++) {
        const void *value = storage + size * (size_t)(first + i / d * down + i % d * across);
        table.rows[i] = type == CLUSTR_FLOAT32 ? *(const float *)value : *(const double *)value;
    }
    table.matrix.data = storage + size * (size_t)first + misalignment;
    return table;
}

struct table take_points(struct input *input)
{
    static const int64_t widths[] = {1, 1, 2, 2, 3, 4, 5, 8, 9, 17, 33, 70};
    const int64_t d = widths[take(input, COUNT_OF(widths))];
    return take_table(input, 1 + take(input, take(input, 4) ? 24 : 100), d);
}

clustr_edge *take_edges(struct input *input, int64_t n, int64_t count)
{
    clustr_edge *edges = ROOM(input, clustr_edge, count);
    for (int64_t i = 0; i < count; i++) {
        edges[i].u = take_id(input, n);
        edges[i].v = take_id(input, n);
        edges[i].weight = take_value(input);
    }
    return edges;
}

/* Entries on one side are mirrored. Two sides that differ may be refused. */
static void mirror(struct input *input, int64_t n, double *sums)
{
    for (int64_t u = 0; u < n; u++)
        for (int64_t v = 0; v < u; v++) {
            double *lower = &sums[u * n + v];
            double *upper = &sums[v * n + u];
            input->wild |= islessgreater(*lower, *upper);
            *lower = *upper = fmax(*lower, *upper);
        }
}

clustr_csr take_csr(struct input *input, int64_t n, double *sums)
{
    const int64_t index_type = take(input, 2) ? CLUSTR_INT32 : CLUSTR_INT64;
    const int64_t value_type = take(input, 2);
    const size_t index_size = index_type == CLUSTR_INT32 ? 4 : 8;
    const bool weighted = take(input, 4);
    const int64_t longest = take(input, 6);
    int64_t *starts = ROOM(input, int64_t, n + 1);
    void *offsets = room_for(input, n + 1, index_size);
    for (int64_t row = 0; row <= n; row++) {
        starts[row] = (row ? starts[row - 1] : 0) + take(input, longest + 1);
        put_index(offsets, index_type, row, starts[row]);
    }
    if (turns_wild(input)) /* an offset that is negative, or above the next */
        put_index(offsets, index_type, take(input, n), take(input, 2) ? -1 : INT32_MAX);

    void *columns = room_for(input, starts[n], index_size);
    void *values = room_for(input, starts[n], value_type == CLUSTR_FLOAT32 ? 4 : 8);
    for (int64_t i = 0; i < n * n; i++)
        sums[i] = NAN;
    for (int64_t row = 0; row < n; row++)
        for (int64_t entry = starts[row]; entry < starts[row + 1]; entry++) {
            const int64_t column = put_index(columns, index_type, entry, take_id(input, n));
            const double value =
                put_value(values, value_type, entry, weighted ? take_value(input) : 1);
            if (column >= 0 && column < n)
                sums[row * n + column] = fmax(sums[row * n + column], 0) + value;
        }
    mirror(input, n, sums);
    return (clustr_csr){.size = or_wild_size(input, sizeof(clustr_csr)),
                        .rows = or_wild(input, n),
                        .offsets = turns_wild(input) ? NULL : offsets,
                        .columns = turns_wild(input) ? NULL : columns,
                        .values = weighted ? values : NULL,
                        .index_type = or_wild(input, index_type),
                        .value_type = or_wild(input, value_type)};
}

bool succeeded(struct input *input, clustr_status status)
{
    const char *message = clustr_context_message(input->context);
    const bool refused = status == CLUSTR_INVALID || status == CLUSTR_TOO_LARGE;
    if (!refused || !input->wild)
        assert_string_equal(message, "");
    assert_int_equal(status == CLUSTR_OK, !*message);
    assert_string_not_equal(message, clustr_status_name(status)); /* it names the cause */
    return status == CLUSTR_OK;
}

int64_t count_clusters(const int64_t *labels, int64_t n)
{
    int64_t seen = 0;
    for (int64_t i = 0; i < n; i++) {
        assert_true(labels[i] >= -1 && labels[i] <= seen);
        seen += labels[i] == seen;
    }
    return seen;
}

static void run_backwards(void *user, int64_t count, clustr_task task, void *argument)
{
    (void)user;
    while (count-- > 0)
        task(argument, count, count % 3);
}

int fuzz_one_of(const fuzzed_call *calls, int64_t count, const uint8_t *data, size_t size)
{
    static const int64_t isas[] = {CLUSTR_ISA_BEST, CLUSTR_ISA_BASELINE, CLUSTR_ISA_AVX2,
                                   CLUSTR_ISA_AVX512};
    struct input input = {data, data + size, .filler = digest_of(0, data, MIN(size, 8))};
    struct ledger ledger = {0};
    const fuzzed_call call = calls[take(&input, count)];
    const int64_t variant = take(&input, 2 * COUNT_OF(isas));
    const clustr_allocator allocator = ledger_allocator(&ledger);
    const clustr_executor executor =
        CLUSTR_INIT(clustr_executor, .workers = 3, .run = run_backwards);
    const clustr_context_options options =
        CLUSTR_INIT(clustr_context_options, .max_isa = isas[variant / 2],
                    .executor = variant % 2 ? &executor : NULL, .allocator = &allocator);
    assert_int_equal(clustr_context_create(&options, &input.context), CLUSTR_OK);
    call(&input);
    clustr_context_destroy(input.context);
    assert_int_equal(ledger.live_bytes, 0);
    assert_in_range(ledger.peak_bytes, 1, 32 << 20); /* no input is as large as 100 kB */
    while (input.block_count > 0)
        free(input.blocks[--input.block_count]);
    return 0;
}
