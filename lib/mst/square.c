/* Whether a square matrix is one of distances. */
#include "mst/distances.h"

#include "exec/parallel.h"
#include "mst/lines.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* The halves are compared in squares of this side, so that columns are read from the cache. */
    SQUARE = 32
};

struct pair {
    int64_t row, column; /* the row is negative for none */
};

struct inspection {
    clustr_distances matrix;
    double typical;
    struct pair *flaws; /* one for each band of rows */
};

static double square_at(const clustr_distances *matrix, int64_t row, int64_t column)
{
    return element_at(matrix->data, matrix->type,
                      row * matrix->row_stride + column * matrix->column_stride);
}

/* Distances that come from dot products are wrong in their squares, by an amount that depends on
 * the data's size rather than on the pair. So squares are compared, and to at least a typical one.
 */
static bool within_rounding(const struct inspection *inspection, double a, double b)
{
    const double size = fmax(inspection->typical, fmax(fabs(a), fabs(b)));
    return fabs(a - b) / size * (fabs(a) / size + fabs(b) / size) <=
           rounding_allowed(inspection->matrix.type);
}

static bool halves_agree(const struct inspection *inspection, int64_t row, int64_t begin,
                         int64_t end, struct pair *flaw)
{
    const clustr_distances matrix = inspection->matrix;
    for (int64_t column = begin; column < end; column++) {
        const double upper = square_at(&matrix, row, column);
        const double lower = row == column ? 0 : square_at(&matrix, column, row);
        if (upper != lower && !within_rounding(inspection, upper, lower)) {
            *flaw = (struct pair){row, column};
            return false;
        }
    }
    return true;
}

/* The rows of a square lie too far apart for the processor to foresee. */
static inline __attribute__((always_inline)) void ask_for_row(const clustr_distances *matrix,
                                                              int64_t row, int64_t begin)
{
    const int64_t size = matrix->type == CLUSTR_FLOAT32 ? sizeof(float) : sizeof(double);
    const int64_t end = MIN(begin + SQUARE + 1, matrix->items);
    for (int64_t column = begin; row < matrix->items && column < end; column += CACHE_LINE / size)
        __builtin_prefetch((const char *)matrix->data +
                           (row * matrix->row_stride + column * matrix->column_stride) * size);
}

static void inspect_band(void *argument, struct span span)
{
    const struct inspection *inspection = argument;
    const int64_t n = inspection->matrix.items;
    struct pair *flaw = &inspection->flaws[span.index];
    flaw->row = -1;
    for (int64_t first = span.begin; first < n; first += SQUARE)
        for (int64_t row = span.begin; row < span.end; row++) {
            ask_for_row(&inspection->matrix, row, first + SQUARE);
            ask_for_row(&inspection->matrix, first + SQUARE + row - span.begin, span.begin);
            if (!halves_agree(inspection, row, MAX(first, row), MIN(first + SQUARE, n), flaw))
                return;
        }
}

static clustr_status name_flaw(clustr_context *context, const clustr_distances *matrix,
                               struct pair flaw)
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
    struct inspection inspection = {*matrix, clu_typical_distance(matrix), NULL};
    if (llabs(matrix->row_stride) < llabs(matrix->column_stride)) { /* the mirror image will do */
        inspection.matrix.row_stride = matrix->column_stride;
        inspection.matrix.column_stride = matrix->row_stride;
    }
    const int64_t bands = divide_up(matrix->items, SQUARE);
    ALLOCATE(context, inspection.flaws, bands);
    TRY(clu_parallel(context, matrix->items, SQUARE, inspect_band, &inspection));
    for (int64_t band = 0; band < bands; band++)
        if (inspection.flaws[band].row >= 0)
            return name_flaw(context, matrix, inspection.flaws[band]);
    return CLUSTR_OK;
}
