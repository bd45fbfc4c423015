/* Boruvka's algorithm on a stored matrix, with one sweep through it for each round. Prim's would
 * read each value once, but half of them down columns, at a cache miss each. A few sweeps in the
 * order of memory take a fraction of that time. */
#include "mst/distances.h"

#include "base/union_find.h"
#include "exec/parallel.h"
#include "kernels/search/line.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Values that are not adjacent are copied so many at a time. */
enum {
    GATHERED_VALUES = 512
};

struct sweep {
    const clustr_distances *matrix;
    const struct line_kernels *kernels;
    int64_t width; /* of a value, in bytes */
    int32_t *sets;
    void *components;
    struct nearest *nearest; /* for each worker */
    struct keyed *choices;   /* for each root */
    _Atomic bool flawed;
};

/* The distances from an item to the others in [begin, end), at data[start + other * step]. */
struct line {
    int32_t begin, end;
    int64_t start, step;
};

/* A row of the upper half or, if those lie closer in memory, a column. */
static struct line line_of(const clustr_distances *matrix, int32_t item)
{
    const int32_t n = (int32_t)matrix->items;
    if (!matrix->square)
        return (struct line){item + 1, n, condensed_index(n, item, 0) * matrix->column_stride,
                             matrix->column_stride};
    if (llabs(matrix->column_stride) <= llabs(matrix->row_stride))
        return (struct line){item + 1, n, item * matrix->row_stride, matrix->column_stride};
    return (struct line){0, item, item * matrix->column_stride, matrix->row_stride};
}

static double value_at(const clustr_distances *matrix, struct line line, int64_t other)
{
    return element_at(matrix->data, matrix->type, line.start + other * line.step);
}

/* The kernel's arrays are as wide as the matrix's values. */
static void set_real(const struct sweep *sweep, void *reals, int64_t index, double value)
{
    if (sweep->matrix->type == CLUSTR_FLOAT32)
        ((float *)reals)[index] = (float)value;
    else
        ((double *)reals)[index] = value;
}

static void set_integer(const struct sweep *sweep, void *integers, int64_t index, int32_t value)
{
    if (sweep->matrix->type == CLUSTR_FLOAT32)
        ((int32_t *)integers)[index] = value;
    else
        ((int64_t *)integers)[index] = value;
}

static int32_t integer_at(const struct sweep *sweep, const void *integers, int64_t index)
{
    return sweep->matrix->type == CLUSTR_FLOAT32 ? ((const int32_t *)integers)[index]
                                                 : (int32_t)((const int64_t *)integers)[index];
}

static bool read_line(const struct sweep *sweep, const struct nearest *nearest, int32_t item)
{
    const struct line line = line_of(sweep->matrix, item);
    if (line.step == 1)
        return sweep->kernels->enter(nearest, item, line.begin, line.end - line.begin,
                                     (const char *)sweep->matrix->data +
                                         (line.start + line.begin) * sweep->width);
    bool fine = true;
    for (int32_t first = line.begin; first < line.end; first += GATHERED_VALUES) {
        union {
            float floats[GATHERED_VALUES];
            double doubles[GATHERED_VALUES];
        } values;
        const int32_t count = MIN(GATHERED_VALUES, line.end - first);
        for (int32_t i = 0; i < count; i++)
            set_real(sweep, &values, i, value_at(sweep->matrix, line, first + i));
        fine &= sweep->kernels->enter(nearest, item, first, count, &values);
    }
    return fine;
}

static void read_lines(void *argument, struct span span)
{
    struct sweep *sweep = argument;
    for (int64_t item = span.begin; item < span.end; item++)
        if (!read_line(sweep, &sweep->nearest[span.worker], (int32_t)item))
            sweep->flawed = true;
}

static clustr_status name_bad_value(clustr_context *context, const clustr_distances *matrix)
{
    for (int32_t item = 0; item < matrix->items; item++) {
        const struct line line = line_of(matrix, item);
        for (int32_t other = line.begin; other < line.end; other++)
            if (!(value_at(matrix, line, other) >= 0))
                return clu_bad_distance(context, MIN(item, other), MAX(item, other),
                                        value_at(matrix, line, other));
    }
    return INVALID(context, "distances changed during the call");
}

static void start_round(const struct sweep *sweep, int64_t workers)
{
    const int32_t n = (int32_t)sweep->matrix->items;
    for (int32_t item = 0; item < n; item++) {
        set_integer(sweep, sweep->components, item, sets_find(sweep->sets, item));
        sweep->choices[item] = edge_of(0, 0, INFINITY);
    }
    for (int64_t worker = 0; worker < workers; worker++)
        for (int32_t item = 0; item < n; item++)
            set_real(sweep, sweep->nearest[worker].weights, item, INFINITY);
}

static void join_components(const struct sweep *sweep, int64_t workers, struct forest *forest)
{
    const int32_t n = (int32_t)sweep->matrix->items;
    for (const struct nearest *nearest = sweep->nearest; nearest < sweep->nearest + workers;
         nearest++)
        for (int32_t item = 0; item < n; item++) {
            const struct keyed edge =
                edge_of(item, integer_at(sweep, nearest->outsiders, item),
                        element_at(nearest->weights, sweep->matrix->type, item));
            struct keyed *choice = &sweep->choices[integer_at(sweep, sweep->components, item)];
            if (edge_precedes(edge, *choice))
                *choice = edge;
        }
    for (const struct keyed *choice = sweep->choices; choice < sweep->choices + n; choice++)
        if (sets_unite(sweep->sets, edge_u(*choice), edge_v(*choice)))
            forest->edges[forest->count++] = *choice;
}

static clustr_status allocate(clustr_context *context, struct sweep *sweep)
{
    const int64_t n = sweep->matrix->items;
    const size_t width = (size_t)sweep->width;
    ALLOCATE(context, sweep->sets, n);
    ALLOCATE(context, sweep->choices, n);
    ALLOCATE_SIZED(context, sweep->components, n, width);
    ALLOCATE(context, sweep->nearest, context->workers);
    for (int64_t worker = 0; worker < context->workers; worker++) {
        struct nearest *nearest = &sweep->nearest[worker];
        nearest->components = sweep->components;
        ALLOCATE_SIZED(context, nearest->weights, n, width);
        ALLOCATE_SIZED(context, nearest->outsiders, n, width);
        memset(nearest->outsiders, 0, (size_t)n * width);
    }
    sets_reset(sweep->sets, n);
    return CLUSTR_OK;
}

clustr_status clu_sweep_matrix(clustr_context *context, const clustr_distances *matrix,
                               struct forest *forest)
{
    const int64_t n = matrix->items;
    struct sweep sweep = {matrix, line_kernels(context->max_isa, matrix->type),
                          .width = matrix->type == CLUSTR_FLOAT32 ? sizeof(float) : sizeof(double)};
    TRY(allocate(context, &sweep));
    /* A round that adds no edge has found a forest. */
    for (int64_t before = -1; before < forest->count && forest->count < n - 1;) {
        before = forest->count;
        start_round(&sweep, context->workers);
        const double left = log((double)(n - before)) / log((double)n);
        TRY(clu_progress(context, "reading the distances", 1 - left, 1 - left));
        TRY(clu_parallel(context, n, grain_for(n / 8), read_lines, &sweep));
        if (sweep.flawed)
            return name_bad_value(context, matrix);
        forest->distances += n * (n - 1) / 2;
        join_components(&sweep, context->workers, forest);
    }
    return CLUSTR_OK;
}
