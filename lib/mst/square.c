/* Whether a square matrix is one of distances. */
#include "mst/distances.h"

#include "exec/parallel.h"

#include <math.h>

/* The halves are compared in squares of this side, so that columns are read from the cache. */
enum {
    SQUARE = 32
};

/* How far apart two halves may be, or the diagonal from zero, as a share of the largest finite
 * value. Distances that were computed through dot products have lost half their digits. */
static double tolerance_for(int64_t type)
{
    return type == CLUSTR_FLOAT32 ? 1e-3 : 1e-6;
}

static double square_at(const clustr_distances *matrix, int64_t row, int64_t column)
{
    return element_at(matrix->data, matrix->type,
                      row * matrix->row_stride + column * matrix->column_stride);
}

/* The worst that some rows show. A NaN counts as an infinite gap. */
struct flaw {
    double gap;
    int64_t row, column;
};

struct inspection {
    const clustr_distances *matrix;
    struct flaw *flaws; /* for each band of rows */
};

static void note_gap(struct flaw *flaw, int64_t row, int64_t column, double difference)
{
    const double gap = isnan(difference) ? INFINITY : fabs(difference);
    if (gap > flaw->gap)
        *flaw = (struct flaw){gap, row, column};
}

static void compare_halves(const clustr_distances *matrix, int64_t row, int64_t begin, int64_t end,
                           struct flaw *flaw)
{
    const clustr_distances copy = *matrix;
    for (int64_t column = begin; column < end; column++) {
        const double upper = square_at(&copy, row, column);
        const double lower = square_at(&copy, column, row);
        if (upper != lower)
            note_gap(flaw, row, column, upper - lower);
    }
}

/* Stops early, since nearly any value will do to excuse an error of rounding. */
static bool has_value_above(const clustr_distances *matrix, double bar)
{
    for (int64_t row = 0; row < matrix->items; row++)
        for (int64_t column = row + 1; column < matrix->items; column++)
            if (square_at(matrix, row, column) >= bar && square_at(matrix, row, column) < INFINITY)
                return true;
    return false;
}

static void inspect_band(void *argument, struct span span)
{
    const struct inspection *inspection = argument;
    const clustr_distances matrix = *inspection->matrix;
    struct flaw flaw = {0};
    for (int64_t row = span.begin; row < span.end; row++)
        note_gap(&flaw, row, row, square_at(&matrix, row, row));
    for (int64_t first = span.begin; first < matrix.items; first += SQUARE)
        for (int64_t row = span.begin; row < span.end; row++)
            compare_halves(&matrix, row, MAX(first, row + 1), MIN(first + SQUARE, matrix.items),
                           &flaw);
    inspection->flaws[span.index] = flaw;
}

static clustr_status name_flaw(clustr_context *context, const clustr_distances *matrix,
                               struct flaw flaw)
{
    const double upper = square_at(matrix, flaw.row, flaw.column);
    const double lower = square_at(matrix, flaw.column, flaw.row);
    if (isnan(upper) || isnan(lower))
        return clu_bad_distance(context, flaw.row, flaw.column, NAN);
    if (flaw.row == flaw.column)
        return INVALID(context, "the distance from %" PRId64 " to itself is %g, not 0", flaw.row,
                       upper);
    return INVALID(context,
                   "the distances are not symmetric: (%" PRId64 ", %" PRId64
                   ") is %.9g but (%" PRId64 ", %" PRId64 ") is %.9g",
                   flaw.row, flaw.column, upper, flaw.column, flaw.row, lower);
}

clustr_status clu_check_square(clustr_context *context, const clustr_distances *matrix)
{
    struct inspection inspection = {.matrix = matrix};
    const int64_t bands = divide_up(matrix->items, SQUARE);
    ALLOCATE(context, inspection.flaws, bands);
    TRY(clu_parallel(context, matrix->items, SQUARE, inspect_band, &inspection));
    struct flaw worst = {0};
    for (int64_t band = 0; band < bands; band++)
        if (inspection.flaws[band].gap > worst.gap)
            worst = inspection.flaws[band];
    if (worst.gap == 0 ||
        (worst.gap < INFINITY && has_value_above(matrix, worst.gap / tolerance_for(matrix->type))))
        return CLUSTR_OK;
    return name_flaw(context, matrix, worst);
}
