#include "mst/distances.h"

#include "base/sized.h"
#include "exec/parallel.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* The halves are compared in squares of this side, so that columns are read from the cache. */
    SQUARE = 64
};

/* How far a square matrix may be from symmetric, or its diagonal from zero, as a share of its
 * largest finite value. Distances computed through dot products lose half their digits. */
static double tolerance_for(int64_t type)
{
    return type == CLUSTR_FLOAT32 ? 1e-3 : 1e-6;
}

static inline double element(const void *data, int64_t type, int64_t index)
{
    return type == CLUSTR_FLOAT32 ? ((const float *)data)[index] : ((const double *)data)[index];
}

static double square_at(const clustr_distances *matrix, int64_t row, int64_t column)
{
    return element(matrix->data, matrix->type,
                   row * matrix->row_stride + column * matrix->column_stride);
}

/* `type` is a constant where this is inlined. Others below `turn` are read down the
 * item's column, and the rest along its row. */
static inline __attribute__((always_inline)) void
read_matrix(const clustr_distances *given, int64_t type, bool square, int64_t item, int64_t turn,
            const int32_t *others, int64_t count, double *values)
{
    const clustr_distances matrix = *given;
    int64_t i = 0;
    for (; i < count && others[i] < turn; i++)
        values[i] =
            element(matrix.data, type,
                    square ? others[i] * matrix.row_stride + item * matrix.column_stride
                           : condensed_index(matrix.items, others[i], item) * matrix.column_stride);
    const int64_t row = square ? item * matrix.row_stride
                               : condensed_index(matrix.items, item, 0) * matrix.column_stride;
    for (; i < count; i++)
        values[i] = element(matrix.data, type, row + others[i] * matrix.column_stride);
}

void clu_distances_from(const struct distances *distances, int32_t item, const int32_t *others,
                        int64_t count, double *values)
{
    const clustr_distances *given = &distances->given;
    const int64_t turn = distances->mirrored ? 0 : item;
    if (given->measure)
        for (int64_t i = 0; i < count; i++)
            values[i] = given->measure(given->user, MIN(item, others[i]), MAX(item, others[i]));
    else if (given->type == CLUSTR_FLOAT32)
        read_matrix(given, CLUSTR_FLOAT32, given->square, item, turn, others, count, values);
    else
        read_matrix(given, CLUSTR_FLOAT64, given->square, item, turn, others, count, values);
}

clustr_status clu_bad_distance(clustr_context *context, int64_t u, int64_t v, double value)
{
    if (isnan(value))
        return INVALID(context, "the distance between %" PRId64 " and %" PRId64 " is NaN", u, v);
    return INVALID(context, "the distance between %" PRId64 " and %" PRId64 " is negative: %g", u,
                   v, value);
}

/* The worst that a band of rows shows. A bad value counts as an infinite gap. */
struct flaws {
    double largest, gap;
    int64_t row, column;
};

struct inspection {
    const clustr_distances *matrix;
    struct flaws *bands;
};

static void inspect_pair(const clustr_distances *matrix, int64_t row, int64_t column,
                         struct flaws *flaws)
{
    const double upper = square_at(matrix, row, column);
    const double lower = row == column ? 0 : square_at(matrix, column, row);
    if (upper > flaws->largest && upper < INFINITY)
        flaws->largest = upper;
    if (upper == lower)
        return;
    const double gap = isnan(upper - lower) ? INFINITY : fabs(upper - lower);
    if (gap > flaws->gap)
        *flaws = (struct flaws){flaws->largest, gap, row, column};
}

static void inspect_band(void *argument, struct span span)
{
    const struct inspection *inspection = argument;
    const clustr_distances matrix = *inspection->matrix;
    struct flaws flaws = {0};
    for (int64_t first = span.begin; first < matrix.items; first += SQUARE)
        for (int64_t row = span.begin; row < span.end; row++)
            for (int64_t column = MAX(first, row); column < MIN(first + SQUARE, matrix.items);
                 column++)
                inspect_pair(&matrix, row, column, &flaws);
    inspection->bands[span.index] = flaws;
}

static clustr_status name_flaw(clustr_context *context, const clustr_distances *matrix,
                               struct flaws flaws)
{
    const double upper = square_at(matrix, flaws.row, flaws.column);
    const double lower = square_at(matrix, flaws.column, flaws.row);
    if (isnan(upper) || isnan(lower))
        return clu_bad_distance(context, flaws.row, flaws.column, NAN);
    if (flaws.row == flaws.column)
        return INVALID(context, "the distance from %" PRId64 " to itself is %g, not 0", flaws.row,
                       upper);
    return INVALID(context,
                   "the distances are not symmetric: (%" PRId64 ", %" PRId64
                   ") is %.9g but (%" PRId64 ", %" PRId64 ") is %.9g",
                   flaws.row, flaws.column, upper, flaws.column, flaws.row, lower);
}

static clustr_status check_square(clustr_context *context, struct distances *distances)
{
    clustr_distances *matrix = &distances->given;
    struct inspection inspection = {.matrix = matrix};
    const int64_t bands = divide_up(matrix->items, SQUARE);
    ALLOCATE(context, inspection.bands, bands);
    TRY(clu_parallel(context, matrix->items, SQUARE, inspect_band, &inspection));
    struct flaws worst = {0};
    double largest = 0;
    for (int64_t band = 0; band < bands; band++) {
        largest = MAX(largest, inspection.bands[band].largest);
        if (inspection.bands[band].gap > worst.gap)
            worst = inspection.bands[band];
    }
    if (worst.gap > tolerance_for(matrix->type) * largest)
        return name_flaw(context, matrix, worst);
    distances->mirrored = worst.gap == 0;
    /* Its transpose is then the same matrix, and may be the faster one to read by rows. */
    if (distances->mirrored && llabs(matrix->row_stride) < llabs(matrix->column_stride)) {
        const int64_t row_stride = matrix->row_stride;
        matrix->row_stride = matrix->column_stride;
        matrix->column_stride = row_stride;
    }
    return CLUSTR_OK;
}

static clustr_status check_layout(clustr_context *context, clustr_distances *matrix)
{
    if (matrix->type != CLUSTR_FLOAT64 && matrix->type != CLUSTR_FLOAT32)
        return INVALID(context,
                       "distances->type is %" PRId64 ", not CLUSTR_FLOAT64 or CLUSTR_FLOAT32",
                       matrix->type);
    const size_t size = matrix->type == CLUSTR_FLOAT32 ? sizeof(float) : sizeof(double);
    if ((uintptr_t)matrix->data % size != 0)
        return INVALID(context, "distances->data is not aligned to its %zu-byte elements", size);
    if (matrix->column_stride == 0)
        matrix->column_stride = 1;
    const double n = (double)matrix->items;
    const double reach =
        (fabs((double)matrix->column_stride) * n + fabs((double)matrix->row_stride)) * n;
    if (reach * (double)size >= 0x1p62)
        return TOO_LARGE(context,
                         "a matrix of %" PRId64 " items overflows an address at its strides",
                         matrix->items);
    if (matrix->row_stride == 0)
        matrix->row_stride = matrix->items * matrix->column_stride;
    return CLUSTR_OK;
}

clustr_status clu_distances_import(clustr_context *context, const clustr_distances *given,
                                   struct distances *distances)
{
    if (!given)
        return INVALID(context, "distances is NULL");
    clustr_distances *ours = &distances->given;
    TRY(clu_import(&context->error, "distances", given, ours, sizeof *ours));
    distances->mirrored = false;
    if (ours->items < 1)
        return INVALID(context, "distances->items is %" PRId64 "; it must be at least 1",
                       ours->items);
    if (ours->items > MAX_ROWS)
        return TOO_LARGE(context, "distances->items is %" PRId64 "; the limit is %" PRId64,
                         ours->items, MAX_ROWS);
    if (ours->data && ours->measure)
        return INVALID(context, "distances has both data and measure; choose one");
    if (!ours->data)
        return ours->measure || ours->items == 1
                   ? CLUSTR_OK
                   : INVALID(context, "distances->data and distances->measure are both NULL");
    TRY(check_layout(context, ours));
    return ours->square ? check_square(context, distances) : CLUSTR_OK;
}
