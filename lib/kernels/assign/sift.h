/* For filter.c: the pass that finds the nearest centre of each row of a block, or doubts it. */
#ifndef KERNELS_ASSIGN_SIFT_H
#define KERNELS_ASSIGN_SIFT_H

#include "kernels/assign/sieve.h"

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
