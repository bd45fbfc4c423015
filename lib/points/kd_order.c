/* Each node is halved across the widest range of a few of its points. That keeps cells fat, parts
 * clusters cleanly and needs no selection; and being a sample, the range ignores outliers.
 *
 * The top of the tree comes from a sample of the whole. One pass deals the points to its leaves,
 * the "cells", which fit a cache and are then finished independently. */
#include "points/kd_order.h"

#include "base/random.h"
#include "exec/buckets.h"
#include "exec/collective.h"
#include "kernels/search/walk.h"

enum {
    RANGE_SAMPLES = 12,
    /* Smaller nodes are halved by count, at a multiple of LEAF_POINTS. Selecting takes longer than
     * partitioning, but a full leaf wastes no lanes. */
    MIN_VALUE_POINTS = 8 * LEAF_POINTS,
    /* From here on nodes are halved by count, which no data can stretch past the limit. */
    MAX_VALUE_DEPTH = MAX_TREE_DEPTH - 48,
    CELL_POINTS = 4096,
    SAMPLES_PER_CELL = 32,
    /* More would make dealing miss the cache at every point. */
    MAX_CELLS = 2048,
    /* Descents that advance together, to hide each one's latency. */
    DESCENTS = 8
};

struct range {
    int32_t begin, end;
    int depth;
};

struct plane {
    int64_t column;
    double split; /* values below it go left */
};

/* Returns false if the sampled rows are all equal. */
static bool choose_plane(const struct cloud *cloud, const struct kd_place *places, int64_t count,
                         struct plane *plane)
{
    const double *rows[RANGE_SAMPLES];
    for (int64_t i = 0; i < RANGE_SAMPLES; i++)
        rows[i] = cloud_row(cloud, places[i * (count - 1) / (RANGE_SAMPLES - 1)].row);
    double widest = 0;
    for (int64_t j = 0; j < cloud->d; j++) {
        double low = rows[0][j];
        double high = low;
        for (int i = 1; i < RANGE_SAMPLES; i++) {
            low = MIN(low, rows[i][j]);
            high = MAX(high, rows[i][j]);
        }
        const double middle = (low + high) / 2;
        if (high - low > widest)
            *plane = (struct plane){j, middle > low ? middle : high};
        widest = MAX(widest, high - low);
    }
    return widest > 0;
}

/* Lomuto's partition, without a branch. Returns how many go left. */
static int32_t partition(const struct cloud *cloud, struct kd_place *places, int32_t count,
                         struct plane plane)
{
    const double *column = cloud->rows + plane.column;
    const int64_t d = cloud->d;
    int32_t left = 0;
    for (int32_t i = 0; i < count; i++) {
        const int32_t row = places[i].row;
        places[i].row = places[left].row;
        places[left].row = row;
        left += column[row * d] < plane.split;
    }
    return left;
}

/* Moves the `wanted` least in a column to the front: quickselect, with pivots drawn at random. */
static void select_least(const struct cloud *cloud, struct kd_place *places, int32_t count,
                         int64_t column, int32_t wanted)
{
    for (uint64_t draw = 0; wanted > 0 && wanted < count; draw++) {
        double values[3];
        for (uint64_t i = 0; i < 3; i++)
            values[i] = cloud_row(cloud, places[random_below(draw, i, count)].row)[column];
        const double pivot =
            MAX(MIN(values[0], values[1]), MIN(MAX(values[0], values[1]), values[2]));
        int32_t left = partition(cloud, places, count, (struct plane){column, pivot});
        if (left == 0) { /* then those equal to the pivot are the least, in any order */
            left =
                partition(cloud, places, count, (struct plane){column, nextafter(pivot, INFINITY)});
            left = MIN(left, wanted);
        }
        if (left > wanted) {
            count = left;
        } else {
            places += left;
            count -= left;
            wanted -= left;
        }
    }
}

/* Cuts a range in two, and returns where. A cut by count has an infinite split. */
static int32_t halve(const struct cloud *cloud, struct kd_place *places, struct range range,
                     int32_t min_value_points, struct plane *plane)
{
    struct kd_place *first = places + range.begin;
    const int32_t count = range.end - range.begin;
    int32_t left = (int32_t)(divide_up(count, LEAF_POINTS) / 2 * LEAF_POINTS);
    *plane = (struct plane){0};
    if (choose_plane(cloud, first, count, plane) && count >= min_value_points &&
        range.depth < MAX_VALUE_DEPTH) {
        left = partition(cloud, first, count, *plane);
    } else {
        select_least(cloud, first, count, plane->column, left);
        plane->split = INFINITY;
    }
    first[left].cut = cut_of(range.depth, plane->column);
    return range.begin + left;
}

static void finish_range(const struct cloud *cloud, struct kd_place *places, struct range range)
{
    struct range stack[MAX_TREE_DEPTH];
    int pending = 0;
    for (stack[pending++] = range; pending > 0;) {
        for (range = stack[--pending]; range.end - range.begin > LEAF_POINTS;) {
            struct plane plane;
            const int32_t middle = halve(cloud, places, range, MIN_VALUE_POINTS, &plane);
            stack[pending++] = (struct range){middle, range.end, ++range.depth};
            range.end = middle;
        }
    }
}

/* A node of the sample's tree. A cell sends every point back to itself. */
struct router {
    struct plane plane;
    int32_t left; /* the right child follows it */
    int32_t cell; /* negative in an inner node */
    struct range samples;
};

struct cell {
    int depth;
    uint32_t cut; /* before it */
};

struct builder {
    const struct cloud *cloud;
    int64_t first_row, count; /* one side of the divide */
    struct kd_place *places;  /* that side's */
    struct router *routers;
    struct cell *cells;
    uint16_t *cell_of;
    struct buckets buckets;
    int64_t first_own_cell;
};

/* Grows the sample's tree depth first, so that cells are numbered from left to right. */
static int64_t grow_routers(struct builder *builder, struct kd_place *samples, int32_t count)
{
    int32_t stack[MAX_TREE_DEPTH + 1] = {0};
    int32_t routers = 1;
    int32_t cells = 0;
    builder->routers[0].samples = (struct range){0, count, 1};
    for (int pending = 1; pending > 0;) {
        const int32_t index = stack[--pending];
        struct router *router = &builder->routers[index];
        const struct range range = router->samples;
        if (range.end - range.begin <= SAMPLES_PER_CELL) {
            builder->cells[cells] = (struct cell){range.depth, samples[range.begin].cut};
            *router = (struct router){.plane = {0, INFINITY}, .left = index, .cell = cells++};
            continue;
        }
        const int32_t middle = halve(builder->cloud, samples, range, 0, &router->plane);
        router->cell = -1;
        router->left = routers;
        builder->routers[routers++].samples = (struct range){range.begin, middle, range.depth + 1};
        builder->routers[routers++].samples = (struct range){middle, range.end, range.depth + 1};
        stack[pending++] = router->left + 1;
        stack[pending++] = router->left;
    }
    return cells;
}

static clustr_status plan_cells(clustr_context *context, struct builder *builder)
{
    const int64_t count = SAMPLES_PER_CELL * MIN(MAX_CELLS, divide_up(builder->count, CELL_POINTS));
    struct kd_place *samples;
    ALLOCATE(context, samples, count);
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = builder->first_row + clu_sample_row(builder->count, count, i);
        samples[i] = (struct kd_place){(int32_t)row, NO_CUT};
    }
    ALLOCATE(context, builder->routers, 2 * count);
    ALLOCATE(context, builder->cells, count);
    const int64_t cells = grow_routers(builder, samples, (int32_t)count);
    return clu_buckets_create(context, builder->count, cells, &builder->buckets);
}

static void route(void *argument, struct span span)
{
    const struct builder *builder = argument;
    int64_t *counts = cursors_of(&builder->buckets, span);
    for (int64_t i = span.begin; i < span.end; i += DESCENTS) {
        const double *rows[DESCENTS];
        const struct router *at[DESCENTS];
        for (int s = 0; s < DESCENTS; s++) {
            rows[s] = cloud_row(builder->cloud, builder->first_row + MIN(i + s, span.end - 1));
            at[s] = builder->routers;
        }
        for (int32_t any_inner = -1; any_inner < 0;) {
            any_inner = 0;
            for (int s = 0; s < DESCENTS; s++) {
                const bool right = rows[s][at[s]->plane.column] >= at[s]->plane.split;
                at[s] = &builder->routers[at[s]->left + right];
                any_inner |= at[s]->cell;
            }
        }
        for (int s = 0; s < MIN(DESCENTS, span.end - i); s++) {
            builder->cell_of[i + s] = (uint16_t)at[s]->cell;
            counts[at[s]->cell]++;
        }
    }
}

static void deal(void *argument, struct span span)
{
    const struct builder *builder = argument;
    int64_t *cursors = cursors_of(&builder->buckets, span);
    for (int64_t i = span.begin; i < span.end; i++)
        builder->places[cursors[builder->cell_of[i]]++] =
            (struct kd_place){(int32_t)(builder->first_row + i), NO_CUT};
}

static void finish_cell(void *argument, struct span span)
{
    const struct builder *builder = argument;
    const int64_t cell = builder->first_own_cell + span.index;
    const int64_t *starts = builder->buckets.starts;
    const struct range range = {(int32_t)starts[cell], (int32_t)starts[cell + 1],
                                builder->cells[cell].depth};
    finish_range(builder->cloud, builder->places, range);
}

static clustr_status finish_cells(clustr_context *context, struct builder *builder)
{
    const int64_t *starts = builder->buckets.starts;
    const int64_t cells = builder->buckets.count;
    const int64_t ranks = clu_ranks(context);
    const int64_t first = builder->first_own_cell = part_start(cells, ranks, clu_rank(context));
    const int64_t last = part_start(cells, ranks, clu_rank(context) + 1);
    TRY(clu_parallel(context, last - first, 1, finish_cell, builder));
    if (ranks > 1) {
        struct parcels all;
        TRY(clu_all_gather(context, builder->places + starts[first], starts[last] - starts[first],
                           sizeof *builder->places, &all));
        memcpy(builder->places, all.items, (size_t)builder->count * sizeof *builder->places);
    }
    /* Where cells are empty, several cuts fall in one place, and the highest stands for them. */
    for (int64_t cell = 1; cell < cells && starts[cell] < builder->count; cell++) {
        uint32_t *cut = &builder->places[starts[cell]].cut;
        *cut = MIN(*cut, builder->cells[cell].cut);
    }
    return CLUSTR_OK;
}

static clustr_status order_side(clustr_context *context, struct builder builder)
{
    if (builder.count <= CELL_POINTS) {
        for (int64_t i = 0; i < builder.count; i++)
            builder.places[i] = (struct kd_place){(int32_t)(builder.first_row + i), NO_CUT};
        finish_range(builder.cloud, builder.places, (struct range){0, (int32_t)builder.count, 1});
        return CLUSTR_OK;
    }
    const uint64_t mark = clu_mark(context);
    TRY(plan_cells(context, &builder));
    ALLOCATE(context, builder.cell_of, builder.count);
    TRY(clu_parallel(context, builder.count, builder.buckets.grain, route, &builder));
    clu_buckets_place(&builder.buckets);
    TRY(clu_parallel(context, builder.count, builder.buckets.grain, deal, &builder));
    TRY(finish_cells(context, &builder));
    clu_release(context, mark);
    return CLUSTR_OK;
}

clustr_status clu_kd_order(clustr_context *context, const struct cloud *cloud,
                           struct kd_place *places)
{
    const int64_t bounds[] = {0, cloud->divide, cloud->n};
    for (int side = 0; side < 2; side++)
        TRY(order_side(context, (struct builder){.cloud = cloud,
                                                 .first_row = bounds[side],
                                                 .count = bounds[side + 1] - bounds[side],
                                                 .places = places + bounds[side]}));
    places[cloud->divide].cut = cut_of(0, 0);
    return CLUSTR_OK;
}
