#include "kernels/assign/filter.h"

#include "kernels/assign/sift.h"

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

static void shortlist(struct block block, const struct panel *panel, struct bounds bounds,
                      int64_t group, struct row_list *rows, struct referee *referee)
{
    const struct margins margins = margins_of(panel);
    const int64_t end = group_end(panel, group);
    struct shortlist list;
    list.referee = referee;
    list.count = 0;
    pad_list(rows);
    for (int64_t next = 0; next < rows->count; next += LANES) {
        const int64_t count = MIN(rows->count - next, LANES);
        list.lanes = rows->rows + next;
        list.used = (1U << count) - 1;
        const vreal lengths = look_up(block.rows.lengths, list.lanes);
        list.ceiling = ceiling_for(look_up(bounds.upper, list.lanes), lengths, margins);
        list.least_above = splat(SKETCH_FAR);
        struct tile tile;
        pack_listed(&tile, 1, &block, list.lanes);
        visit_slots(1, &tile, panel, group * panel->group_size, end, consider, &list);
        const vreal rest = at_least(list.least_above, lengths, margins);
        for (int lane = 0; lane < count; lane++)
            *lower_bound(bounds, panel->groups, list.lanes[lane], group) = rest[lane];
    }
    hand_over(&list);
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
        struct tile tile;
        vreal least[TILE_VECTORS];
        for (int v = 0; v < TILE_VECTORS; v++) {
            least[v] = splat(SKETCH_FAR);
            prefetch_run(&block, first + 4 * TILE_ROWS + v * LANES);
            pack_run(&tile, v, &block, first + v * LANES);
        }
        visit_slots(TILE_VECTORS, &tile, panel, 0, panel->slots, keep_least, least);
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
    vreal worths[TILE_VECTORS], per_square[TILE_VECTORS];
    int32_t *strips;
};

static inline void add_gain(void *state, int32_t slot, int v, vreal estimates)
{
    const struct gaining *gaining = state;
    const vreal worth = gaining->worths[v];
    const vreal gain = lesser(worth, greater(worth - estimates * gaining->per_square[v], splat(0)));
    int32_t *sums = gaining->strips + slot * LANES;
    store_ints(sums, load_ints(sums) + __builtin_convertvector(gain, vint));
}

static void gains(struct block block, const struct panel *panel, const float *squares,
                  struct row_list *list, float worths[LIST_ROOM], int32_t *strips, int64_t *gains)
{
    pad_list(list);
    memset(worths + list->count, 0, TILE_ROWS * sizeof *worths);
    memset(strips, 0, (size_t)panel->slots * sizeof(vint));
    for (int64_t next = 0; next < list->count; next += TILE_ROWS) {
        struct gaining gaining = {.strips = strips};
        for (int v = 0; v < TILE_VECTORS; v++) {
            /* Sketches cannot tell smaller squares apart, and the floor keeps this finite. */
            const vreal now = maximum(look_up(squares, list->rows + next + v * LANES),
                                      splat(SKETCH_FLOOR * SKETCH_FLOOR));
            gaining.worths[v] = load(worths + next + v * LANES);
            gaining.per_square[v] = gaining.worths[v] / now;
        }
        struct tile tile;
        pack_listed(&tile, TILE_VECTORS, &block, list->rows + next);
        visit_slots(TILE_VECTORS, &tile, panel, 0, panel->slots, add_gain, &gaining);
    }
    for (int64_t slot = 0; slot < panel->slots; slot++) {
        int32_t sum = 0;
        for (int lane = 0; lane < LANES; lane++)
            sum += strips[slot * LANES + lane];
        gains[slot] += sum;
    }
}

static void dots(struct block block, const struct panel *panel, int32_t *out)
{
    for (int32_t first = 0; first < block.count; first += LANES) {
        struct tile tile;
        pack_run(&tile, 0, &block, first);
        for (int64_t slot = 0; slot < panel->slots; slot += TILE_ROWS) {
            const int64_t count = MIN(panel->slots - slot, TILE_ROWS);
            tile_word by_row[LANES];
            long_dots(1, &tile, panel, slot, count, by_row);
            for (int64_t i = 0; i < MIN(block.count - first, LANES); i++)
                memcpy(out + (first + i) * panel->slots + slot, by_row[i],
                       (size_t)count * sizeof *out);
        }
    }
}

const struct filter_kernels KERNEL_TABLE(filter) = {sift, shortlist, approach, gains, dots};
