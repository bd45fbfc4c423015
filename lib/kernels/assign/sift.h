/* For filter.c: the pass that finds the nearest centre of each row of a block, or doubts it. */
#ifndef KERNELS_ASSIGN_SIFT_H
#define KERNELS_ASSIGN_SIFT_H

#include "kernels/assign/margins.h"
#include "kernels/assign/tiles.h"

#include <float.h>
#include <limits.h>

/* What decides between picking rows for a group and scanning it for a whole vector. The unit is the
 * time that one word of one centre takes for one row. */
enum {
    CENTER_OVERHEAD = 3,
    PICKING_WORD = 8,
    PICKING_OVERHEAD = 200
};

/* A vector of rows of which some may have a nearer centre than their own. */
struct open_rows {
    vreal reach; /* a finite upper bound for those that may, and minus infinity for the others */
    vreal best, runner_up; /* the least key so far, and the next in its group, */
    vint best_group;       /* which is this */
    int32_t first;         /* the number of the row in lane 0 */
};

enum {
    SIEVE_VECTORS = BLOCK_ROWS / LANES + 1
};

struct sieve {
    struct block block;
    const struct panel *panel;
    struct screen screen;
    struct bounds bounds;
    struct margins margins;
    struct verdicts *verdicts;
    /* The first so many are open. Those from `crowded` on have so many open rows and groups that
     * scanning them all is faster than picking. */
    int64_t open_count, crowded;
    struct open_rows open[SIEVE_VECTORS];
};

INLINE float *lower_of(const struct sieve *sieve, int64_t row, int64_t group)
{
    return lower_bound(sieve->bounds, sieve->panel->groups, row, group);
}

/* How many of a vector's pairs of row and group make it crowded. */
INLINE int crowd_for(const struct panel *panel)
{
    const int64_t width = panel->sketches.width;
    const int64_t scanning = panel->group_size * (width + CENTER_OVERHEAD);
    const int64_t picking =
        PICKING_WORD * (is_long(width) ? FIRST_PAIR_WORD : width) + PICKING_OVERHEAD;
    return (int)MAX(1, panel->groups * LANES * scanning * 7 / 8 / (scanning + picking));
}

/* Moves a vector's bounds apart by the drifts, and returns how many lower ones the upper reaches.
 * The factors make up for the rounding of each sum. */
INLINE int loosen(struct bounds bounds, int64_t groups, struct drifts drifts, int64_t row,
                  vreal *reach)
{
    enum {
        AHEAD = 256
    };
    __builtin_prefetch(bounds.slots + row + AHEAD);
    __builtin_prefetch(bounds.upper + row + AHEAD);
    const vreal drift = look_up_among(drifts.of_slots, drifts.count, bounds.slots + row);
    const vreal upper = (load(bounds.upper + row) + drift) * (1 + 0x1p-22F);
    store(bounds.upper + row, upper);
    vreal least = splat(INFINITY);
    int reached = 0;
    float *place = lower_bound(bounds, groups, row, 0);
    for (int64_t group = 0; group < groups; group++, place += STRIP) {
        __builtin_prefetch(place + AHEAD * groups);
        const vreal lower =
            maximum((load(place) - drifts.of_groups[group]) * (1 - 0x1p-22F), splat(0));
        store(place, lower);
        least = minimum(least, lower);
        reached += __builtin_popcount(lanes_at_most(lower, upper));
    }
    *reach = if_less(upper, least, splat(-INFINITY), minimum(upper, splat(FLT_MAX)));
    return reached;
}

static void sort_out(struct sieve *sieve, struct drifts drifts)
{
    const struct block block = sieve->block;
    const struct bounds bounds = sieve->bounds;
    const int64_t groups = sieve->panel->groups;
    const int crowd = sieve->screen.panel ? INT_MAX : crowd_for(sieve->panel);
    int64_t open_count = 0;
    int64_t crowded = SIEVE_VECTORS;
    for (int32_t row = 0; row < block.count; row += LANES) {
        vreal reach;
        const int reached = loosen(bounds, groups, drifts, row, &reach);
        crowded -= reached >= crowd;
        struct open_rows *open = &sieve->open[reached >= crowd ? crowded : open_count];
        open->reach = reach;
        open->first = row;
        open_count += reached > 0 && reached < crowd;
        __builtin_prefetch(block.rows.lengths + row);
        prefetch_run(&block, reached > 0 ? row : 0);
    }
    sieve->open_count = open_count;
    sieve->crowded = crowded;
}

/* The two least keys of a group, for the rows of a tile. */
struct podium {
    vreal first[TILE_VECTORS], second[TILE_VECTORS];
    int32_t begin, index_mask;
};

static inline void compete(void *state, int32_t slot, int v, vreal estimates)
{
    struct podium *podium = state;
    const vreal keys = (vreal)(((vint)estimates & ~podium->index_mask) | (slot - podium->begin));
    podium->second[v] = lesser(podium->second[v], greater(podium->first[v], keys));
    podium->first[v] = lesser(podium->first[v], keys);
}

INLINE void scan_vectors(int vectors, const struct tile *tile, const struct panel *panel,
                         int64_t group, struct podium *result)
{
    struct podium podium = {.begin = (int32_t)(group * panel->group_size),
                            .index_mask = index_mask_of(panel)};
    const int64_t end = group_end(panel, group);
    for (int v = 0; v < vectors; v++)
        podium.first[v] = podium.second[v] = splat(SKETCH_FAR);
    visit_slots(vectors, tile, panel, podium.begin, end, compete, &podium);
    for (int v = 0; v < vectors; v++) {
        result->first[v] = podium.first[v];
        result->second[v] = podium.second[v];
    }
}

static __attribute__((noinline)) void scan(int vectors, const struct tile *tile,
                                           const struct panel *panel, int64_t group,
                                           struct podium *podium)
{
    if (vectors == TILE_VECTORS)
        scan_vectors(TILE_VECTORS, tile, panel, group, podium);
    else
        scan_vectors(1, tile, panel, group, podium);
}

INLINE void start_race(struct open_rows *open)
{
    open->best = open->runner_up = splat(SKETCH_FAR);
    open->best_group = splat_int(-1);
}

/* Returns the lower bound that the keys give. */
INLINE vreal take_keys(const struct sieve *sieve, struct open_rows *open, int64_t group,
                       vreal first, vreal second)
{
    open->runner_up = if_less(first, open->best, second, open->runner_up);
    open->best_group = if_less_int(first, open->best, splat_int((int32_t)group), open->best_group);
    open->best = minimum(first, open->best);
    return at_least(first, load(sieve->block.rows.lengths + open->first), sieve->margins);
}

/* The least key wins if the upper bound on the nearest centre is below all lower bounds. A row that
 * is not open keeps its centre, and tightens its bounds if the keys agree. */
static void conclude(const struct sieve *sieve, const struct open_rows *open)
{
    const int32_t row = open->first;
    const struct bounds bounds = sieve->bounds;
    const vreal lengths = load(sieve->block.rows.lengths + row);
    const vreal upper =
        minimum(load(bounds.upper + row), at_most(open->best, lengths, sieve->margins));
    const vreal runner_up = at_least(open->runner_up, lengths, sieve->margins);
    const vint slots = open->best_group * (int32_t)sieve->panel->group_size +
                       ((vint)open->best & sieve->margins.index_mask);
    const vint moved = slots != load_ints(bounds.slots + row);
    const vint best_group =
        if_less_int(open->reach, splat(0), open->best_group | moved, open->best_group);
    vreal least = splat(INFINITY);
    float *place = lower_of(sieve, row, 0);
    for (int32_t group = 0, groups = (int32_t)sieve->panel->groups; group < groups;
         group++, place += STRIP) {
        const vint won = best_group == group;
        const vreal lower = maximum(load(place), (vreal)(won & (vint)runner_up));
        store(place, lower);
        least = minimum(least, lower);
    }
    const unsigned scanned = lanes_at_most(splat(0), open->reach);
    const unsigned doubtful = scanned & lanes_at_most(least, upper);
    const unsigned changed = scanned & lanes_where(moved);
    store(bounds.upper + row, upper);
    store_ints(sieve->verdicts->slots + row, slots);
    add_rows(&sieve->verdicts->movers, changed & ~doubtful, row);
    if (doubtful)
        add_rows(&sieve->verdicts->doubtful, doubtful, row);
}

/* Packs a tile of crowded vectors once, and scans every group for it. A row that is not open keeps
 * its centre, and the better of its old and new lower bounds. */
static void search_crowded(const struct sieve *sieve, struct open_rows *open, int vectors)
{
    struct tile tile;
    for (int v = 0; v < vectors; v++) {
        start_race(&open[v]);
        pack_run(&tile, v, &sieve->block, open[v].first);
    }
    for (int64_t group = 0; group < sieve->panel->groups; group++) {
        struct podium podium;
        scan(vectors, &tile, sieve->panel, group, &podium);
        for (int v = 0; v < vectors; v++) {
            float *place = lower_of(sieve, open[v].first, group);
            const vreal lower =
                take_keys(sieve, &open[v], group, podium.first[v], podium.second[v]);
            store(place, if_less(open[v].reach, splat(0), maximum(load(place), lower), lower));
        }
    }
    for (int v = 0; v < vectors; v++)
        conclude(sieve, &open[v]);
}

/* The two least keys of a group, by row. */
struct keys {
    float first[BLOCK_ROWS], second[BLOCK_ROWS];
};

static void scan_list(const struct block *block, const struct panel *panel, struct row_list *list,
                      int64_t group, struct keys *keys)
{
    pad_list(list);
    for (int64_t next = 0; next < list->count; next += TILE_ROWS) {
        const int vectors = next + LANES < list->count ? TILE_VECTORS : 1;
        struct podium podium;
        struct tile tile;
        pack_listed(&tile, vectors, block, list->rows + next);
        scan(vectors, &tile, panel, group, &podium);
        for (int v = 0; v < vectors; v++) {
            scatter(keys->first, list->rows + next + v * LANES, podium.first[v]);
            scatter(keys->second, list->rows + next + v * LANES, podium.second[v]);
        }
    }
}

/* Which rows a search of a group is for: those whose centre is in it, the others, or both. Each is
 * 0 if they take part, and otherwise infinite. */
struct turn {
    float own, others;
};

/* A group is scanned for a row if this is within its reach, and so always if it holds its centre.
 */
INLINE vreal group_bound(const struct sieve *sieve, const struct open_rows *open, int64_t group,
                         struct turn turn)
{
    const int32_t size = (int32_t)sieve->panel->group_size;
    const vint index = load_ints(sieve->bounds.slots + open->first) - (int32_t)group * size;
    const vint elsewhere = (index | (size - 1 - index)) >> 31;
    const vreal lower = load(lower_of(sieve, open->first, group)) + turn.others;
    return (vreal)(((vint)lower & elsewhere) | ((vint)splat(turn.own) & ~elsewhere));
}

/* Rows that are picked out of the open vectors, and which vectors those are. */
struct picks {
    struct row_list list;
    int64_t vector_count;
    int32_t vectors[BLOCK_ROWS / LANES];
};

/* Returns whether the group is open for any row. */
INLINE bool pick(const struct sieve *sieve, int64_t group, struct turn turn, struct picks *picks)
{
    int64_t listed = 0;
    int64_t vector_count = 0;
    for (int32_t i = 0; i < sieve->open_count; i++) {
        const struct open_rows *open = &sieve->open[i];
        const unsigned lanes = lanes_at_most(group_bound(sieve, open, group, turn), open->reach);
        listed = append_lanes(picks->list.rows, listed, lanes, open->first);
        picks->vectors[vector_count] = i;
        vector_count += lanes != 0;
    }
    picks->list.count = listed;
    picks->vector_count = vector_count;
    return listed > 0;
}

/* Raises a group's lower bounds by the outlines. */
static void screen_group(const struct sieve *sieve, int64_t group, struct turn turn,
                         struct keys *keys)
{
    const struct screen screen = sieve->screen;
    const struct margins margins = margins_of_outlines(screen.panel, sieve->panel);
    struct picks picks;
    if (!pick(sieve, group, turn, &picks))
        return;
    scan_list(&(struct block){screen.rows, sieve->block.count}, screen.panel, &picks.list, group,
              keys);
    for (int64_t i = 0; i < picks.vector_count; i++) {
        const struct open_rows *open = &sieve->open[picks.vectors[i]];
        const vreal lower = at_least(load(keys->first + open->first),
                                     load(sieve->block.rows.lengths + open->first), margins);
        float *place = lower_of(sieve, open->first, group);
        store(place, if_less(open->reach, group_bound(sieve, open, group, turn), load(place),
                             maximum(load(place), lower)));
    }
}

INLINE void search_group(struct sieve *sieve, int64_t group, struct turn turn, struct keys *keys)
{
    struct picks picks;
    if (!pick(sieve, group, turn, &picks))
        return;
    sieve->verdicts->scans += picks.list.count;
    scan_list(&sieve->block, sieve->panel, &picks.list, group, keys);
    for (int64_t i = 0; i < picks.vector_count; i++) {
        struct open_rows *open = &sieve->open[picks.vectors[i]];
        const vreal bound = group_bound(sieve, open, group, turn);
        const vreal first =
            if_less(open->reach, bound, splat(SKETCH_FAR), load(keys->first + open->first));
        const vreal lower = take_keys(sieve, open, group, first, load(keys->second + open->first));
        float *place = lower_of(sieve, open->first, group);
        store(place, if_less(open->reach, bound, load(place), lower));
    }
}

static void shorten_reach(struct sieve *sieve)
{
    for (struct open_rows *open = sieve->open; open < sieve->open + sieve->open_count; open++) {
        const vreal lengths = load(sieve->block.rows.lengths + open->first);
        open->reach = minimum(open->reach, at_most(open->best, lengths, sieve->margins));
    }
}

/* Scans of long rows take long enough that it pays to spare some of them. So each row meets its own
 * group first, and reaches no farther than the best centre so far. */
static void search_sparingly(struct sieve *sieve, struct keys *keys)
{
    const struct turn own = {0, INFINITY};
    const struct turn others = {INFINITY, 0};
    for (int64_t group = 0; group < sieve->panel->groups; group++)
        search_group(sieve, group, own, keys);
    for (int64_t group = 0; group < sieve->panel->groups; group++) {
        shorten_reach(sieve);
        if (sieve->screen.panel)
            screen_group(sieve, group, others, keys);
        search_group(sieve, group, others, keys);
    }
}

static void search_open(struct sieve *sieve)
{
    struct keys keys;
    for (struct open_rows *open = sieve->open; open < sieve->open + sieve->open_count; open++) {
        start_race(open);
        store(keys.first + open->first, open->best);
        store(keys.second + open->first, open->best);
    }
    if (is_long(sieve->panel->sketches.width))
        search_sparingly(sieve, &keys);
    else
        for (int64_t group = 0; group < sieve->panel->groups; group++)
            search_group(sieve, group, (struct turn){0, 0}, &keys);
    for (int64_t i = 0; i < sieve->open_count; i++)
        conclude(sieve, &sieve->open[i]);
}

static void sift(struct block block, const struct panel *panel, struct screen screen,
                 struct drifts drifts, struct bounds bounds, struct verdicts *verdicts)
{
    struct sieve sieve;
    sieve.block = block;
    sieve.panel = panel;
    sieve.screen = screen;
    sieve.bounds = bounds;
    sieve.margins = margins_of(panel);
    sieve.verdicts = verdicts;
    verdicts->movers.count = verdicts->doubtful.count = 0;

    sort_out(&sieve, drifts);
    verdicts->scans = (SIEVE_VECTORS - sieve.crowded) * LANES * panel->groups;
    for (int64_t end = SIEVE_VECTORS; end > sieve.crowded; end -= TILE_VECTORS) {
        const int vectors = (int)MIN(end - sieve.crowded, TILE_VECTORS);
        search_crowded(&sieve, sieve.open + end - vectors, vectors);
    }
    if (sieve.open_count > 0)
        search_open(&sieve);
    /* The bound of a doubtful winner's group leaves the winner out, so it must be opened. */
    for (int64_t i = 0; i < verdicts->doubtful.count; i++) {
        const int32_t row = verdicts->doubtful.rows[i];
        *lower_of(&sieve, row, verdicts->slots[row] / (int32_t)panel->group_size) = 0;
    }
}

#endif
