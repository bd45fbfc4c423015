#include "kernels/assign/filter.h"

#include "kernels/assign/margins.h"
#include "kernels/assign/tiles.h"

INLINE int64_t group_end(const struct panel *panel, int64_t group)
{
    return MIN((group + 1) * panel->group_size, panel->slots);
}

/* The two least keys of a group for each row of a block. */
struct keys {
    float first[BLOCK_ROWS], second[BLOCK_ROWS];
};

/* The same for the rows of a tile. */
struct podium {
    int32_t begin, index_mask;
    vreal first[TILE_VECTORS], second[TILE_VECTORS];
};

INLINE void compete(struct podium *podium, int32_t slot, int v, vreal estimates)
{
    const vreal keys = (vreal)(((vint)estimates & ~podium->index_mask) | (slot - podium->begin));
    podium->second[v] = minimum(podium->second[v], maximum(podium->first[v], keys));
    podium->first[v] = minimum(podium->first[v], keys);
}

INLINE void scan_tile(int vectors, struct block block, const int32_t *list,
                      const struct panel *panel, int64_t group, struct keys *keys)
{
    struct podium podium = {.begin = (int32_t)(group * panel->group_size),
                            .index_mask = margins_of(panel).index_mask};
    const int64_t end = group_end(panel, group);
    for (int v = 0; v < vectors; v++)
        podium.first[v] = podium.second[v] = splat(SKETCH_FAR);
    pack(vectors, block.rows, list, block.room);
    VISIT_SLOTS(vectors, block.room, panel, podium.begin, end, compete, &podium);
    UNROLL
    for (int v = 0; v < vectors; v++) {
        scatter(keys->first, list + v * LANES, podium.first[v]);
        scatter(keys->second, list + v * LANES, podium.second[v]);
    }
}

static void scan(struct block block, struct row_list *list, const struct panel *panel,
                 int64_t group, struct keys *keys)
{
    pad_list(list);
    int64_t next = 0;
    for (; next + LANES < list->count; next += TILE_ROWS)
        scan_tile(TILE_VECTORS, block, list->rows + next, panel, group, keys);
    if (next < list->count)
        scan_tile(1, block, list->rows + next, panel, group, keys);
}

/* A vector of rows of which some may have a nearer centre than their own. */
struct open_rows {
    vreal reach; /* the upper bound of those that may, and minus infinity for the others */
    vreal best, runner_up; /* the least key so far, and the next in its group, */
    vint best_group;       /* which is this */
    int32_t first;         /* the number of the row in lane 0 */
    unsigned lanes;
};

struct sieve {
    struct block block;
    const struct panel *panel;
    struct bounds bounds;
    struct margins margins;
    int64_t open_count;
    struct open_rows open[BLOCK_ROWS / LANES];
};

INLINE float *lower_of(const struct sieve *sieve, int64_t row, int64_t group)
{
    return lower_bound(sieve->bounds, sieve->panel->groups, row, group);
}

/* The factors make up for the rounding of each sum. */
static void loosen(struct sieve *sieve, struct drifts drifts)
{
    const struct bounds bounds = sieve->bounds;
    const int64_t groups = sieve->panel->groups;
    int64_t open_count = 0;
    for (int32_t row = 0; row < sieve->block.count; row += LANES) {
        const vreal drift = look_up(drifts.of_slots, bounds.slots + row);
        const vreal upper = (load(bounds.upper + row) + drift) * (1 + 0x1p-22F);
        store(bounds.upper + row, upper);
        vreal least = splat(INFINITY);
        for (int64_t group = 0; group < groups; group++) {
            float *place = lower_bound(bounds, groups, row, group);
            const vreal lower = (load(place) - drifts.of_groups[group]) * (1 - 0x1p-22F);
            store(place, maximum(lower, splat(0)));
            least = minimum(least, lower);
        }
        least = maximum(least, splat(0));
        struct open_rows *open = &sieve->open[open_count];
        open->reach = if_less(upper, least, splat(-INFINITY), upper);
        open->first = row;
        open->lanes = lanes_at_most(least, upper);
        open_count += open->lanes != 0;
    }
    sieve->open_count = open_count;
}

/* A group is scanned if its bound is within reach, or if it holds the row's own centre. */
INLINE vreal group_bound(const struct sieve *sieve, const struct open_rows *open, int64_t group)
{
    const int32_t size = (int32_t)sieve->panel->group_size;
    const vint index = load_ints(sieve->bounds.slots + open->first) - (int32_t)group * size;
    const vint elsewhere = (index | (size - 1 - index)) >> 31;
    return (vreal)((vint)load(lower_of(sieve, open->first, group)) & elsewhere);
}

INLINE void take_keys(struct sieve *sieve, struct open_rows *open, int64_t group,
                      const struct keys *keys)
{
    const vreal bound = group_bound(sieve, open, group);
    const vreal first =
        if_less(open->reach, bound, splat(SKETCH_FAR), load(keys->first + open->first));
    const vreal lengths = load(sieve->block.rows.lengths + open->first);
    float *lower = lower_of(sieve, open->first, group);
    store(lower,
          if_less(open->reach, bound, load(lower), at_least(first, lengths, sieve->margins)));
    open->runner_up = if_less(first, open->best, load(keys->second + open->first), open->runner_up);
    open->best_group = if_less_int(first, open->best, splat_int((int32_t)group), open->best_group);
    open->best = minimum(first, open->best);
}

/* Returns how many rows it was scanned for. */
static int64_t search_group(struct sieve *sieve, int64_t group, struct keys *keys)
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
    list.count = listed;
    if (listed > 0)
        scan(sieve->block, &list, sieve->panel, group, keys);
    for (int64_t i = 0; i < concerned_count; i++)
        take_keys(sieve, &sieve->open[concerned[i]], group, keys);
    return listed;
}

INLINE void add_rows(struct row_list *list, unsigned lanes, int32_t first)
{
    list->count = append_lanes(list->rows, list->count, lanes, first);
}

/* The least key wins if its upper bound is below all lower bounds. If not, its group stays open. */
INLINE void conclude(const struct sieve *sieve, const struct open_rows *open,
                     struct verdicts *verdicts)
{
    const int32_t row = open->first;
    const vreal lengths = load(sieve->block.rows.lengths + row);
    const vreal upper = if_less(open->reach, splat(0), load(sieve->bounds.upper + row),
                                at_most(open->best, lengths, sieve->margins));
    const vreal runner_up = at_least(open->runner_up, lengths, sieve->margins);
    const vreal best_group = __builtin_convertvector(open->best_group, vreal);
    vreal least = splat(INFINITY);
    for (int64_t group = 0; group < sieve->panel->groups; group++) {
        const vreal apart = best_group - (float)group;
        float *place = lower_of(sieve, row, group);
        const vreal lower = if_less(splat(0), apart * apart, load(place), runner_up);
        store(place, lower);
        least = minimum(least, lower);
    }
    const vint slots = open->best_group * (int32_t)sieve->panel->group_size +
                       ((vint)open->best & sieve->margins.index_mask);
    const unsigned doubtful = open->lanes & lanes_at_most(least, upper);
    const unsigned changed =
        open->lanes & lanes_where(slots != load_ints(sieve->bounds.slots + row));
    store(sieve->bounds.upper + row, upper);
    store_ints(verdicts->slots + row, slots);
    add_rows(&verdicts->movers, changed & ~doubtful, row);
    add_rows(&verdicts->doubtful, doubtful, row);
}

static void sift(struct block block, const struct panel *panel,
                 struct drifts drifts, struct bounds bounds, struct verdicts *verdicts)
{
    struct sieve sieve;
    struct keys keys;
    sieve.block = block;
    sieve.panel = panel;
    sieve.bounds = bounds;
    sieve.margins = margins_of(panel);
    verdicts->movers.count = verdicts->doubtful.count = verdicts->scans = 0;

    loosen(&sieve, drifts);
    for (struct open_rows *open = sieve.open; open < sieve.open + sieve.open_count; open++) {
        open->best = open->runner_up = splat(SKETCH_FAR);
        open->best_group = splat_int(-1);
        store(keys.first + open->first, open->best);
        store(keys.second + open->first, open->best);
    }
    for (int64_t group = 0; group < panel->groups && sieve.open_count > 0; group++)
        verdicts->scans += search_group(&sieve, group, &keys);
    for (int64_t i = 0; i < sieve.open_count; i++)
        conclude(&sieve, &sieve.open[i], verdicts);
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

INLINE void consider(struct shortlist *list, int32_t slot, int v, vreal estimates)
{
    (void)v;
    const unsigned lanes = list->used & lanes_at_most(estimates, list->ceiling);
    list->least_above = if_less(list->ceiling, estimates, minimum(list->least_above, estimates),
                                list->least_above);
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
        pack(1, block.rows, list->lanes, block.room);
        VISIT_SLOTS(1, block.room, panel, group * panel->group_size, end, consider, list);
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

INLINE void list_all(struct block block, struct row_list *list)
{
    for (int32_t row = 0; row < block.count; row++)
        list->rows[row] = row;
    list->count = block.count;
    pad_list(list);
}

INLINE void keep_least(vreal least[TILE_VECTORS], int32_t slot, int v, vreal estimates)
{
    (void)slot;
    least[v] = minimum(least[v], estimates);
}

static void approach(struct block block, const struct panel *panel, float *squares,
                     struct row_list *unsure)
{
    /* Above this share of a row's squared length, the margins are a tenth of an estimate. */
    const float turn = margins_of(panel).turn;
    const float share = MAX(0x1p-15F, 1600 * turn * turn);
    struct row_list all;
    list_all(block, &all);
    unsure->count = 0;
    for (int32_t first = 0; first < block.count; first += TILE_ROWS) {
        vreal least[TILE_VECTORS];
        for (int v = 0; v < TILE_VECTORS; v++)
            least[v] = splat(SKETCH_FAR);
        pack(TILE_VECTORS, block.rows, all.rows + first, block.room);
        VISIT_SLOTS(TILE_VECTORS, block.room, panel, 0, panel->slots, keep_least, least);
        for (int32_t v = 0, row = first; v < TILE_VECTORS && row < block.count; v++, row += LANES) {
            const vreal lengths = load(block.rows.lengths + row);
            const vreal trusted = share * lengths * lengths + (float)(0x1p12 * SKETCH_FLOOR * SKETCH_FLOOR);
            const vreal before = load(squares + row);
            store(squares + row, if_less(trusted, least[v], minimum(before, least[v]), before));
            add_rows(unsure, lanes_at_most(least[v], trusted) & ~lanes_at_most(before, splat(0)), row);
        }
    }
}

struct gaining {
    vreal squares[TILE_VECTORS], factors[TILE_VECTORS];
    int32_t *strips;
};

INLINE void add_gain(const struct gaining *gaining, int32_t slot, int v, vreal estimates)
{
    const vreal now = gaining->squares[v];
    const vreal gain = minimum(now, maximum(now - estimates, splat(0))) * gaining->factors[v];
    int32_t *sums = gaining->strips + slot * LANES;
    store_ints(sums, load_ints(sums) + __builtin_convertvector(gain, vint));
}

static void gains(struct block block, const struct panel *panel, const float *squares,
                  const float *factors, int32_t *strips, int64_t *gains)
{
    struct row_list all;
    list_all(block, &all);
    memset(strips, 0, (size_t)panel->slots * sizeof(vint));
    for (int32_t first = 0; first < block.count; first += TILE_ROWS) {
        struct gaining gaining = {.strips = strips};
        for (int32_t v = 0, row = first; v < TILE_VECTORS && row < block.count; v++, row += LANES) {
            gaining.squares[v] = load(squares + row);
            gaining.factors[v] = load(factors + row);
        }
        pack(TILE_VECTORS, block.rows, all.rows + first, block.room);
        VISIT_SLOTS(TILE_VECTORS, block.room, panel, 0, panel->slots, add_gain, &gaining);
    }
    for (int64_t slot = 0; slot < panel->slots; slot++) {
        int32_t sum = 0;
        for (int lane = 0; lane < LANES; lane++)
            sum += strips[slot * LANES + lane];
        gains[slot] += sum;
    }
}

const struct filter_kernels KERNEL_TABLE(filter) = {sift, shortlist, approach, gains};
