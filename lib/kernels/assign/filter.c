#include "kernels/assign/filter.h"

#include "kernels/assign/margins.h"
#include "kernels/assign/tiles.h"

INLINE int64_t group_end(const struct panel *panel, int64_t group)
{
    return MIN((group + 1) * panel->group_size, panel->slots);
}

INLINE void add_rows(struct row_list *list, unsigned lanes, int32_t first)
{
    list->count = append_lanes(list->rows, list->count, lanes, first);
}

/* What decides between picking rows for a group and scanning it for a whole vector. The unit is the
 * time that one word of one centre takes for one row. */
enum {
    CENTER_OVERHEAD = 3,
    PICKING_WORD = 8,
    PICKING_OVERHEAD = 200
};

/* A vector of rows of which some may have a nearer centre than their own. */
struct open_rows {
    vreal reach; /* the upper bound of those that may, and minus infinity for the others */
    vreal best, runner_up; /* the least key so far, and the next in its group, */
    vint best_group;       /* which is this */
    int32_t first;         /* the number of the row in lane 0 */
};

struct sieve {
    struct block block;
    const struct panel *panel;
    struct bounds bounds;
    struct margins margins;
    struct verdicts *verdicts;
    /* Vectors with so many open rows and groups that scanning them all is faster than picking. */
    int64_t crowded_count;
    int32_t crowded[BLOCK_ROWS / LANES];
    /* The other open ones. */
    int64_t open_count;
    struct open_rows open[BLOCK_ROWS / LANES];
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
    const int64_t picking = PICKING_WORD * width + PICKING_OVERHEAD;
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
    const vreal drift = look_up(drifts.of_slots, bounds.slots + row);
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
    *reach = if_less(upper, least, splat(-INFINITY), upper);
    return reached;
}

static void sort_out(struct sieve *sieve, struct drifts drifts)
{
    const struct block block = sieve->block;
    const struct bounds bounds = sieve->bounds;
    const int64_t groups = sieve->panel->groups;
    const int crowd = crowd_for(sieve->panel);
    int64_t open_count = 0;
    int64_t crowded_count = 0;
    for (int32_t row = 0; row < block.count; row += LANES) {
        const int reached = loosen(bounds, groups, drifts, row, &sieve->open[open_count].reach);
        sieve->open[open_count].first = sieve->crowded[crowded_count] = row;
        open_count += reached > 0 && reached < crowd;
        crowded_count += reached >= crowd;
        __builtin_prefetch(block.rows.lengths + row);
        prefetch_run(&block, reached > 0 ? row : 0);
    }
    sieve->open_count = open_count;
    sieve->crowded_count = crowded_count;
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

INLINE void scan_vectors(int vectors, const struct sieve *sieve, int64_t group,
                         struct podium *result)
{
    const struct panel *panel = sieve->panel;
    struct podium podium = {.begin = (int32_t)(group * panel->group_size),
                            .index_mask = sieve->margins.index_mask};
    const int64_t end = group_end(panel, group);
    for (int v = 0; v < vectors; v++)
        podium.first[v] = podium.second[v] = splat(SKETCH_FAR);
    visit_slots(vectors, sieve->block.room, panel, podium.begin, end, compete, &podium);
    for (int v = 0; v < vectors; v++) {
        result->first[v] = podium.first[v];
        result->second[v] = podium.second[v];
    }
}

/* Scans a group for the tile that is packed. */
static __attribute__((noinline)) void scan(int vectors, const struct sieve *sieve, int64_t group,
                                           struct podium *podium)
{
    if (vectors == TILE_VECTORS)
        scan_vectors(TILE_VECTORS, sieve, group, podium);
    else
        scan_vectors(1, sieve, group, podium);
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

/* The least key wins if its upper bound is below all lower bounds. */
static void conclude(const struct sieve *sieve, const struct open_rows *open)
{
    const int32_t row = open->first;
    const struct bounds bounds = sieve->bounds;
    const vreal lengths = load(sieve->block.rows.lengths + row);
    const vreal upper = if_less(open->reach, splat(0), load(bounds.upper + row),
                                at_most(open->best, lengths, sieve->margins));
    const vreal runner_up = at_least(open->runner_up, lengths, sieve->margins);
    vreal least = splat(INFINITY);
    float *place = lower_of(sieve, row, 0);
    for (int32_t group = 0, groups = (int32_t)sieve->panel->groups; group < groups;
         group++, place += STRIP) {
        const vint won = open->best_group == group;
        const vreal lower = (vreal)((won & (vint)runner_up) | (~won & (vint)load(place)));
        store(place, lower);
        least = minimum(least, lower);
    }
    const vint slots = open->best_group * (int32_t)sieve->panel->group_size +
                       ((vint)open->best & sieve->margins.index_mask);
    const unsigned scanned = lanes_at_most(splat(0), open->reach);
    const unsigned doubtful = scanned & lanes_at_most(least, upper);
    const unsigned changed = scanned & lanes_where(slots != load_ints(bounds.slots + row));
    store(bounds.upper + row, upper);
    store_ints(sieve->verdicts->slots + row, slots);
    add_rows(&sieve->verdicts->movers, changed & ~doubtful, row);
    add_rows(&sieve->verdicts->doubtful, doubtful, row);
}

/* Packs a tile of crowded vectors once, and scans every group for it. */
static void search_crowded(const struct sieve *sieve, const int32_t *firsts, int vectors)
{
    struct open_rows open[TILE_VECTORS];
    for (int v = 0; v < vectors; v++) {
        open[v].first = firsts[v];
        open[v].reach = load(sieve->bounds.upper + firsts[v]);
        start_race(&open[v]);
        pack_run(&sieve->block, v, firsts[v]);
    }
    for (int64_t group = 0; group < sieve->panel->groups; group++) {
        struct podium podium;
        scan(vectors, sieve, group, &podium);
        for (int v = 0; v < vectors; v++)
            store(lower_of(sieve, firsts[v], group),
                  take_keys(sieve, &open[v], group, podium.first[v], podium.second[v]));
    }
    for (int v = 0; v < vectors; v++)
        conclude(sieve, &open[v]);
}

/* The two least keys of a group, by row. */
struct keys {
    float first[BLOCK_ROWS], second[BLOCK_ROWS];
};

static void scan_list(const struct sieve *sieve, struct row_list *list, int64_t group,
                      struct keys *keys)
{
    pad_list(list);
    for (int64_t next = 0; next < list->count; next += TILE_ROWS) {
        const int vectors = next + LANES < list->count ? TILE_VECTORS : 1;
        struct podium podium;
        pack_listed(&sieve->block, vectors, list->rows + next);
        scan(vectors, sieve, group, &podium);
        for (int v = 0; v < vectors; v++) {
            scatter(keys->first, list->rows + next + v * LANES, podium.first[v]);
            scatter(keys->second, list->rows + next + v * LANES, podium.second[v]);
        }
    }
}

/* A group is scanned if its bound is within reach, or if it holds the row's own centre. */
INLINE vreal group_bound(const struct sieve *sieve, const struct open_rows *open, int64_t group)
{
    const int32_t size = (int32_t)sieve->panel->group_size;
    const vint index = load_ints(sieve->bounds.slots + open->first) - (int32_t)group * size;
    const vint elsewhere = (index | (size - 1 - index)) >> 31;
    return (vreal)((vint)load(lower_of(sieve, open->first, group)) & elsewhere);
}

/* Picks the rows for which a group is open out of the open vectors, and scans it for them. */
static void search_group(struct sieve *sieve, int64_t group, struct keys *keys)
{
    struct row_list list;
    int32_t concerned[BLOCK_ROWS / LANES];
    int64_t concerned_count = 0;
    int64_t listed = 0;
    for (int32_t i = 0; i < sieve->open_count; i++) {
        const struct open_rows *open = &sieve->open[i];
        const unsigned lanes = lanes_at_most(group_bound(sieve, open, group), open->reach);
        listed = append_lanes(list.rows, listed, lanes, open->first);
        concerned[concerned_count] = i;
        concerned_count += lanes != 0;
    }
    if (listed == 0)
        return;
    list.count = listed;
    sieve->verdicts->scans += listed;
    scan_list(sieve, &list, group, keys);
    for (int64_t i = 0; i < concerned_count; i++) {
        struct open_rows *open = &sieve->open[concerned[i]];
        const vreal bound = group_bound(sieve, open, group);
        const vreal first =
            if_less(open->reach, bound, splat(SKETCH_FAR), load(keys->first + open->first));
        const vreal lower = take_keys(sieve, open, group, first, load(keys->second + open->first));
        store(lower_of(sieve, open->first, group), if_less(open->reach, bound, bound, lower));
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
    for (int64_t group = 0; group < sieve->panel->groups; group++)
        search_group(sieve, group, &keys);
    for (int64_t i = 0; i < sieve->open_count; i++)
        conclude(sieve, &sieve->open[i]);
}

static void sift(struct block block, const struct panel *panel, struct drifts drifts,
                 struct bounds bounds, struct verdicts *verdicts)
{
    struct sieve sieve;
    sieve.block = block;
    sieve.panel = panel;
    sieve.bounds = bounds;
    sieve.margins = margins_of(panel);
    sieve.verdicts = verdicts;
    verdicts->movers.count = verdicts->doubtful.count = 0;

    sort_out(&sieve, drifts);
    verdicts->scans = sieve.crowded_count * LANES * panel->groups;
    for (int64_t i = 0; i < sieve.crowded_count; i += TILE_VECTORS)
        search_crowded(&sieve, sieve.crowded + i, (int)MIN(sieve.crowded_count - i, TILE_VECTORS));
    if (sieve.open_count > 0)
        search_open(&sieve);
    /* The bound of a doubtful winner's group leaves the winner out, so it must be opened. */
    for (int64_t i = 0; i < verdicts->doubtful.count; i++) {
        const int32_t row = verdicts->doubtful.rows[i];
        *lower_of(&sieve, row, verdicts->slots[row] / (int32_t)panel->group_size) = 0;
    }
}

struct shortlist {
    struct referee *referee;
    int64_t count;
    int32_t rows[SHORTLIST_CAPACITY], slots[SHORTLIST_CAPACITY];
    /* Of the vector of rows at hand: */
    const int32_t *lanes;
    unsigned used;
    vreal ceiling, least_above;
};

static void hand_over(struct shortlist *list)
{
    list->referee->judge(list->referee, list->rows, list->slots, list->count);
    list->count = 0;
}

static __attribute__((noinline)) void enlist(struct shortlist *list, int32_t slot, unsigned lanes)
{
    if (list->count + LANES > SHORTLIST_CAPACITY)
        hand_over(list);
    for (; lanes; lanes &= lanes - 1, list->count++) {
        list->rows[list->count] = list->lanes[__builtin_ctz(lanes)];
        list->slots[list->count] = slot;
    }
}

static inline void consider(void *state, int32_t slot, int v, vreal estimates)
{
    struct shortlist *list = state;
    (void)v;
    const unsigned lanes = list->used & lanes_at_most(estimates, list->ceiling);
    list->least_above =
        if_less(list->ceiling, estimates, minimum(list->least_above, estimates), list->least_above);
    if (lanes)
        enlist(list, slot, lanes);
}

static void shortlist_group(struct block block, const struct panel *panel, struct bounds bounds,
                            int64_t group, const struct row_list *open, struct shortlist *list)
{
    const struct margins margins = margins_of(panel);
    const int64_t end = group_end(panel, group);
    for (int64_t next = 0; next < open->count; next += LANES) {
        const int64_t count = MIN(open->count - next, LANES);
        list->lanes = open->rows + next;
        list->used = (1U << count) - 1;
        const vreal lengths = look_up(block.rows.lengths, list->lanes);
        list->ceiling = ceiling_for(look_up(bounds.upper, list->lanes), lengths, margins);
        list->least_above = splat(SKETCH_FAR);
        pack_listed(&block, 1, list->lanes);
        visit_slots(1, block.room, panel, group * panel->group_size, end, consider, list);
        const vreal rest = at_least(list->least_above, lengths, margins);
        for (int lane = 0; lane < count; lane++) {
            float *lower = lower_bound(bounds, panel->groups, list->lanes[lane], group);
            *lower = MIN(*lower, rest[lane]);
        }
    }
}

static void shortlist(struct block block, const struct panel *panel, struct bounds bounds,
                      const struct row_list *doubtful, struct referee *referee)
{
    struct shortlist list;
    list.referee = referee;
    list.count = 0;
    for (int64_t group = 0; group < panel->groups; group++) {
        struct row_list open;
        open.count = 0;
        for (int64_t i = 0; i < doubtful->count; i++) {
            const int32_t row = doubtful->rows[i];
            float *lower = lower_bound(bounds, panel->groups, row, group);
            if (*lower <= bounds.upper[row]) {
                open.rows[open.count++] = row;
                *lower = SKETCH_FAR;
            }
        }
        if (open.count == 0)
            continue;
        pad_list(&open);
        shortlist_group(block, panel, bounds, group, &open, &list);
    }
    hand_over(&list);
}

INLINE void pack_tile(const struct block *block, int32_t first)
{
    for (int v = 0; v < TILE_VECTORS; v++) {
        prefetch_run(block, first + (4 * TILE_VECTORS + v) * LANES);
        pack_run(block, v, first + v * LANES);
    }
}

static inline void keep_least(void *state, int32_t slot, int v, vreal estimates)
{
    vreal *least = state;
    (void)slot;
    least[v] = minimum(least[v], estimates);
}

static void approach(struct block block, const struct panel *panel, float *squares,
                     struct row_list *unsure)
{
    /* Above this share of a row's squared length, the margins are a tenth of an estimate. */
    const float turn = margins_of(panel).turn;
    const float share = MAX(0x1p-15F, 1600 * turn * turn);
    unsure->count = 0;
    for (int32_t first = 0; first < block.count; first += TILE_ROWS) {
        vreal least[TILE_VECTORS];
        for (int v = 0; v < TILE_VECTORS; v++)
            least[v] = splat(SKETCH_FAR);
        pack_tile(&block, first);
        visit_slots(TILE_VECTORS, block.room, panel, 0, panel->slots, keep_least, least);
        for (int32_t v = 0, row = first; v < TILE_VECTORS && row < block.count; v++, row += LANES) {
            const vreal lengths = load(block.rows.lengths + row);
            const vreal trusted =
                share * lengths * lengths + (float)(0x1p12 * SKETCH_FLOOR * SKETCH_FLOOR);
            const vreal before = load(squares + row);
            store(squares + row, if_less(trusted, least[v], minimum(before, least[v]), before));
            add_rows(unsure, lanes_at_most(least[v], trusted) & ~lanes_at_most(before, splat(0)),
                     row);
        }
    }
}

struct gaining {
    vreal squares[TILE_VECTORS], factors[TILE_VECTORS];
    int32_t *strips;
};

static inline void add_gain(void *state, int32_t slot, int v, vreal estimates)
{
    const struct gaining *gaining = state;
    const vreal now = gaining->squares[v];
    const vreal gain = lesser(now, greater(now - estimates, splat(0))) * gaining->factors[v];
    int32_t *sums = gaining->strips + slot * LANES;
    store_ints(sums, load_ints(sums) + __builtin_convertvector(gain, vint));
}

static void gains(struct block block, const struct panel *panel, const float *squares,
                  const float *factors, int32_t *strips, int64_t *gains)
{
    memset(strips, 0, (size_t)panel->slots * sizeof(vint));
    for (int32_t first = 0; first < block.count; first += TILE_ROWS) {
        struct gaining gaining = {.strips = strips};
        for (int32_t v = 0, row = first; v < TILE_VECTORS && row < block.count; v++, row += LANES) {
            gaining.squares[v] = load(squares + row);
            gaining.factors[v] = load(factors + row);
        }
        pack_tile(&block, first);
        visit_slots(TILE_VECTORS, block.room, panel, 0, panel->slots, add_gain, &gaining);
    }
    for (int64_t slot = 0; slot < panel->slots; slot++) {
        int32_t sum = 0;
        for (int lane = 0; lane < LANES; lane++)
            sum += strips[slot * LANES + lane];
        gains[slot] += sum;
    }
}

const struct filter_kernels KERNEL_TABLE(filter) = {sift, shortlist, approach, gains};
