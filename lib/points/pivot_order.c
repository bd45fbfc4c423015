/* An order in which near points are adjacent, for any dimension and metric. Each large group picks
 * a panel of its own points as pivots, and splits by nearest pivot; then the same again.
 *
 * No result depends on it. It makes lists fill with good neighbours early, and it gives the least
 * value between two panels a meaning, so that later rounds can skip nearly all of them. */
#include "points/panels.h"

#include "exec/parallel.h"
#include "exec/sort.h"

enum {
    /* Each level costs PANEL distances a point. */
    MAX_LEVELS = 4,
    MIN_GROUP = 3 * PANEL,
    /* Below this, ordering costs more than it saves. */
    MIN_POINTS = 6 * PANEL,
    /* Enough points that packing their pivots again costs little. */
    SPAN_POINTS = 16 * PANEL,
    /* A sort key holds a group's first place, then a pivot's turn, then the distance to it. */
    DISTANCE_BITS = 26,
    GROUP_SHIFT = DISTANCE_BITS + 5
};

struct group {
    int32_t begin, end;
};

struct level {
    const struct panels *panels;
    struct group *groups; /* for each place */
    struct keyed *sorted;
    struct block *blocks; /* for each worker */
    char *pivots;         /* a panel for each worker */
};

static bool is_large(struct group group)
{
    return group.end - group.begin >= MIN_GROUP;
}

/* Packs a group's pivots, and gives each its turn in a tour that always goes on to the nearest, so
 * that pivots of one cluster follow one another. */
static void choose_pivots(const struct panels *panels, struct group group, struct block *block,
                          void *pivots, int turns[PANEL])
{
    set_block_rows(panels, group.begin, PANEL, block);
    for (int i = 0; i < PANEL; i++)
        block->rows[i] =
            rounded_row(panels, group.begin + clu_sample_row(group.end - group.begin, PANEL, i));
    panels->kernels->pack(block->rows, PANEL, block->d, pivots);
    block->panel = pivots;
    block->column_count = PANEL;
    panels->kernels->measure(block);
    uint32_t left = low_bits(PANEL);
    for (int turn = 0, pivot = 0; turn < PANEL; turn++) {
        turns[pivot] = turn;
        left &= ~(UINT32_C(1) << pivot);
        pivot = key_point(panels->kernels->nearest(block, pivot, left));
    }
}

static void assign_pivots(const struct level *level, int64_t begin, int64_t end, int64_t worker)
{
    const struct panels *panels = level->panels;
    const struct group group = level->groups[begin];
    struct block *block = &level->blocks[worker];
    int turns[PANEL] = {0};
    choose_pivots(panels, group, block, level->pivots + (size_t)worker * PANEL * panels->row_bytes,
                  turns);
    for (int64_t first = begin; first < end; first += PANEL) {
        set_block_rows(panels, first, (int)MIN(PANEL, end - first), block);
        panels->kernels->measure(block);
        for (int row = 0; row < block->row_count; row++) {
            const double key = panels->kernels->nearest(block, row, low_bits(PANEL));
            level->sorted[first + row].key = (int64_t)group.begin << GROUP_SHIFT |
                                             (int64_t)turns[key_point(key)] << DISTANCE_BITS |
                                             double_to_ordered(key) >> (63 - DISTANCE_BITS);
        }
    }
}

static void split_groups(void *argument, struct span span)
{
    const struct level *level = argument;
    for (int64_t begin = span.begin, end; begin < span.end; begin = end) {
        const struct group group = level->groups[begin];
        end = MIN(group.end, span.end);
        for (int64_t place = begin; place < end; place++)
            level->sorted[place] =
                (struct keyed){((int64_t)group.begin << GROUP_SHIFT) + (place - group.begin),
                               level->panels->order[place]};
        if (is_large(group))
            assign_pivots(level, begin, end, span.worker);
    }
}

/* Returns how many points the group leaves for the next level. */
static int64_t set_group(const struct level *level, int64_t begin, int64_t end)
{
    const struct group group = {(int32_t)begin, (int32_t)end};
    for (int64_t place = begin; place < end; place++)
        level->groups[place] = group;
    return is_large(group) ? end - begin : 0;
}

static int64_t regroup(const struct level *level, int64_t n)
{
    int64_t unfinished = 0;
    for (int64_t begin = 0, place = 1; place <= n; place++) {
        level->panels->order[place - 1] = (int32_t)level->sorted[place - 1].value;
        if (place == n || (level->sorted[place].key ^ level->sorted[begin].key) >> DISTANCE_BITS) {
            unfinished += set_group(level, begin, place);
            begin = place;
        }
    }
    return unfinished;
}

clustr_status clu_pivot_order(clustr_context *context, struct panels *panels, int64_t *evaluated)
{
    const int64_t n = panels->cloud->n;
    ALLOCATE(context, panels->order, n);
    for (int32_t place = 0; place < n; place++)
        panels->order[place] = place;
    if (n < MIN_POINTS)
        return CLUSTR_OK;

    const uint64_t mark = clu_mark(context);
    struct level level = {.panels = panels};
    ALLOCATE(context, level.groups, n);
    ALLOCATE(context, level.sorted, n);
    ALLOCATE(context, level.blocks, context->workers);
    ALLOCATE_SIZED(context, level.pivots, context->workers * PANEL, panels->row_bytes);
    const int64_t divide = panels->cloud->divide;
    int64_t unfinished = set_group(&level, 0, divide) + set_group(&level, divide, n);
    for (int depth = 0; depth < MAX_LEVELS && unfinished > n / 8; depth++) {
        *evaluated += unfinished * PANEL;
        TRY(clu_parallel(context, n, SPAN_POINTS, split_groups, &level));
        TRY(clu_parallel_sort(context, level.sorted, n));
        unfinished = regroup(&level, n);
    }
    clu_release(context, mark);
    return CLUSTR_OK;
}
