/* Boruvka's algorithm on a stored matrix. Prim's would read each value once, but half of them down
 * columns, at a cache miss each. A few sweeps in the order of memory take a fraction of that time.
 *
 * A sweep finds each component's lightest edge. Once components are few, a last one finds the
 * lightest edge between each two, which is enough to finish. */
#include "mst/distances.h"

#include "base/union_find.h"
#include "exec/parallel.h"
#include "exec/sort.h"
#include "kernels/search/skim.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    /* The memory that the last sweep may take. More would end the sweeps sooner. */
    SLOTS_PER_ITEM = 16,
    /* With smaller components, filling and sorting its slots takes longer than another sweep. */
    LAST_COMPONENT_ITEMS = 24
};

/* A worker's lightest edge for each component, or for each ordered pair of them. */
struct slots {
    _Alignas(CACHE_LINE) double *weights;
    int64_t *ends; /* as an edge's value */
    void *bars;    /* for each item, in the matrix's type: its component's weight when last seen */
    int64_t bad_ends;
    double bad_value;
};

struct sweep {
    const clustr_distances *matrix;
    int32_t *sets, *components;
    int64_t count; /* of components */
    bool last;
    const struct skim_kernels *kernels;
    struct slots *slots;
};

/* The distances from `item` to the others in [begin, end), at data[start + other * step]. */
struct line {
    int32_t item, begin, end;
    int64_t start, step;
};

/* A row of the upper half or, if those lie closer in memory, a column. */
static struct line line_of(const clustr_distances *matrix, int32_t item)
{
    const int32_t n = (int32_t)matrix->items;
    if (!matrix->square)
        return (struct line){item, item + 1, n, condensed_index(n, item, 0) * matrix->column_stride,
                             matrix->column_stride};
    if (llabs(matrix->column_stride) <= llabs(matrix->row_stride))
        return (struct line){item, item + 1, n, item * matrix->row_stride, matrix->column_stride};
    return (struct line){item, 0, item, item * matrix->column_stride, matrix->row_stride};
}

static void fill_slot(const struct slots *slots, int64_t slot, double weight, int64_t ends)
{
    if (weight < slots->weights[slot] ||
        (weight == slots->weights[slot] && ends < slots->ends[slot])) {
        slots->weights[slot] = weight;
        slots->ends[slot] = ends;
    }
}

static void consider(const struct sweep *sweep, struct slots *slots, int32_t a, int32_t b,
                     double weight)
{
    const int64_t ends = edge_of(a, b, 0).value;
    const int64_t home = sweep->components[a];
    const int64_t away = sweep->components[b];
    if (!(weight >= 0)) {
        if (ends < slots->bad_ends) {
            slots->bad_ends = ends;
            slots->bad_value = weight;
        }
    } else if (sweep->last) {
        fill_slot(slots, home * sweep->count + away, weight, ends);
    } else if (home != away) {
        fill_slot(slots, home, weight, ends);
        fill_slot(slots, away, weight, ends);
    }
}

/* `type` is a constant where this is inlined. A NaN fails both tests, and so is considered. */
static inline __attribute__((always_inline)) void
read_line(const struct sweep *sweep, struct slots *slots, struct line line, int64_t type)
{
    const void *data = sweep->matrix->data;
    const int32_t *components = sweep->components;
    const int64_t home = components[line.item];
    const double *bars = slots->weights + (sweep->last ? home * sweep->count : 0);
    double own_bar = bars[home];
#pragma GCC unroll 4
    for (int64_t other = line.begin; other < line.end; other++) {
        const double weight = element_at(data, type, line.start + other * line.step);
        const double bar = bars[components[other]];
        if (__builtin_expect(weight > MAX(own_bar, bar), 1))
            continue;
        consider(sweep, slots, line.item, (int32_t)other, weight);
        own_bar = bars[home];
    }
}

static void set_bar(const struct sweep *sweep, const struct slots *slots, int64_t item, double bar)
{
    if (sweep->matrix->type == CLUSTR_FLOAT32)
        ((float *)slots->bars)[item] = (float)bar;
    else
        ((double *)slots->bars)[item] = bar;
}

/* The same where values are adjacent and a bar does not depend on the line. */
static void skim_line(const struct sweep *sweep, struct slots *slots, struct line line)
{
    const clustr_distances *matrix = sweep->matrix;
    const int64_t size = matrix->type == CLUSTR_FLOAT32 ? sizeof(float) : sizeof(double);
    for (int32_t other = line.begin; other < line.end; other++) {
        other += (int32_t)sweep->kernels->skim(
            (const char *)matrix->data + (line.start + other) * size,
            (char *)slots->bars + other * size, slots->weights[sweep->components[line.item]],
            line.end - other);
        if (other == line.end)
            return;
        consider(sweep, slots, line.item, other,
                 element_at(matrix->data, matrix->type, line.start + other));
        set_bar(sweep, slots, other, slots->weights[sweep->components[other]]);
    }
}

static void read_lines(void *argument, struct span span)
{
    const struct sweep *sweep = argument;
    for (int64_t item = span.begin; item < span.end; item++) {
        const struct line line = line_of(sweep->matrix, (int32_t)item);
        if (!sweep->last && line.step == 1)
            skim_line(sweep, &sweep->slots[span.worker], line);
        else if (sweep->matrix->type == CLUSTR_FLOAT32)
            read_line(sweep, &sweep->slots[span.worker], line, CLUSTR_FLOAT32);
        else
            read_line(sweep, &sweep->slots[span.worker], line, CLUSTR_FLOAT64);
    }
}

static clustr_status clear_slots(clustr_context *context, struct sweep *sweep, int64_t count)
{
    ALLOCATE(context, sweep->slots, context->workers);
    for (struct slots *slots = sweep->slots; slots < sweep->slots + context->workers; slots++) {
        ALLOCATE(context, slots->weights, count);
        ALLOCATE_ZEROS(context, slots->ends, count);
        ALLOCATE_SIZED(context, slots->bars, sweep->matrix->items, sizeof(double));
        for (int64_t item = 0; item < sweep->matrix->items; item++)
            set_bar(sweep, slots, item, INFINITY);
        slots->bad_ends = INT64_MAX;
        for (int64_t slot = 0; slot < count; slot++)
            slots->weights[slot] = INFINITY;
        /* Pairs within a component are then passed over at once. */
        for (int64_t slot = 0; sweep->last && slot < count; slot += sweep->count + 1)
            slots->weights[slot] = -DBL_MIN;
    }
    return CLUSTR_OK;
}

/* Leaves the workers' best in the first one's slots. */
static clustr_status combine_slots(clustr_context *context, const struct sweep *sweep,
                                   int64_t count)
{
    const struct slots *flawed = sweep->slots;
    for (const struct slots *slots = flawed + 1; slots < sweep->slots + context->workers; slots++) {
        for (int64_t slot = 0; slot < count; slot++)
            fill_slot(sweep->slots, slot, slots->weights[slot], slots->ends[slot]);
        if (slots->bad_ends < flawed->bad_ends)
            flawed = slots;
    }
    if (flawed->bad_ends == INT64_MAX)
        return CLUSTR_OK;
    const struct keyed pair = {0, flawed->bad_ends};
    return clu_bad_distance(context, edge_u(pair), edge_v(pair), flawed->bad_value);
}

static clustr_status join_components(clustr_context *context, struct sweep *sweep, int64_t slots,
                                     struct forest *forest)
{
    struct keyed *edges;
    int64_t count = 0;
    ALLOCATE(context, edges, slots);
    for (int64_t slot = 0; slot < slots; slot++) {
        const double weight = sweep->slots->weights[slot];
        edges[count] = (struct keyed){double_to_ordered(weight + 0.0), sweep->slots->ends[slot]};
        count += weight >= 0 && weight < INFINITY;
    }
    if (sweep->last)
        TRY(clu_parallel_sort(context, edges, count));
    for (int64_t i = 0; i < count && forest->count < sweep->matrix->items - 1; i++)
        if (sets_unite(sweep->sets, edge_u(edges[i]), edge_v(edges[i])))
            forest->edges[forest->count++] = edges[i];
    return CLUSTR_OK;
}

static void number_components(struct sweep *sweep)
{
    sweep->count = 0;
    for (int32_t item = 0; item < sweep->matrix->items; item++)
        if (sweep->sets[item] < 0)
            sweep->components[item] = (int32_t)sweep->count++;
    for (int32_t item = 0; item < sweep->matrix->items; item++)
        sweep->components[item] = sweep->components[sets_find(sweep->sets, item)];
}

clustr_status clu_sweep_matrix(clustr_context *context, const clustr_distances *matrix,
                               struct forest *forest)
{
    const int64_t n = matrix->items;
    struct sweep sweep = {.matrix = matrix,
                          .kernels = skim_kernels(context->max_isa, matrix->type)};
    ALLOCATE(context, sweep.sets, n);
    ALLOCATE(context, sweep.components, n);
    sets_reset(sweep.sets, n);
    for (int64_t before = -1; forest->count > before && forest->count < n - 1 && !sweep.last;) {
        before = forest->count;
        number_components(&sweep);
        sweep.last = sweep.count * sweep.count <= SLOTS_PER_ITEM * n &&
                     sweep.count * LAST_COMPONENT_ITEMS <= n;
        const int64_t slots = sweep.last ? sweep.count * sweep.count : sweep.count;
        const uint64_t mark = clu_mark(context);
        TRY(clear_slots(context, &sweep, slots));
        const double done = (double)before / (double)n;
        TRY(clu_progress(context, "reading the distances", done, done + (1 - done) / 2));
        TRY(clu_parallel(context, n, grain_for(n / 4), read_lines, &sweep));
        forest->distances += n * (n - 1) / 2;
        TRY(combine_slots(context, &sweep, slots));
        TRY(join_components(context, &sweep, slots, forest));
        clu_release(context, mark);
    }
    return CLUSTR_OK;
}
