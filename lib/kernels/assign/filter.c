#include "kernels/assign/filter.h"

#include "kernels/assign/estimate.h"

/* Calls function(width, slot, ...) for the vectors of centres from `begin` to `end`. */
#define FOR_EACH_TILE(begin, end, function, ...)                                                   \
    do {                                                                                           \
        int64_t slot = (begin);                                                                    \
        for (; slot + (TILE_VECTORS - 1) * LANES < (end); slot += TILE_VECTORS * LANES)            \
            function(TILE_VECTORS, slot, __VA_ARGS__);                                             \
        for (; slot < (end); slot += LANES)                                                        \
            function(1, slot, __VA_ARGS__);                                                        \
    } while (0)

INLINE int64_t group_end(const struct panel *panel, int64_t group)
{
    return MIN((group + 1) * panel->group_size, panel->slots);
}

/* The least and second least key, lane by lane. */
struct podium {
    vreal first, second;
};

INLINE struct podium merge(struct podium a, struct podium b)
{
    return (struct podium){minimum(a.first, b.first),
                           minimum(maximum(a.first, b.first), minimum(a.second, b.second))};
}

/* Halves the lanes that each row of `a` and `b` takes, so that one podium holds the rows of both.
 */
INLINE struct podium fold(struct podium a, struct podium b, int distance)
{
    return merge((struct podium){join_halves(a.first, b.first, distance, 0),
                                 join_halves(a.second, b.second, distance, 0)},
                 (struct podium){join_halves(a.first, b.first, distance, 1),
                                 join_halves(a.second, b.second, distance, 1)});
}

/* From a podium for each row of a tile, one whose lane 2i is row i's over all lanes. */
INLINE struct podium across_lanes(struct podium rows[TILE_ROWS])
{
    UNROLL
    for (int half = TILE_ROWS / 2; half > 0; half /= 2) {
        UNROLL
        for (int i = 0; i < half; i++)
            rows[i] = fold(rows[i], rows[i + half], 2 * half);
    }
    return fold(rows[0], rows[0], 1);
}

INLINE void compete(int width, int64_t slot, const struct tile *tile, const struct panel *panel,
                    int64_t begin, int32_t index_mask, struct podium podiums[TILE_ROWS])
{
    vreal estimates[TILE_ROWS][TILE_VECTORS];
    estimate(TILE_ROWS, width, tile, panel, slot, estimates);
    UNROLL
    for (int i = 0; i < TILE_ROWS; i++) {
        UNROLL
        for (int v = 0; v < width; v++) {
            const vint indices = lane_numbers() + (int32_t)(slot - begin + v * LANES);
            const vreal keys = (vreal)(((vint)estimates[i][v] & ~index_mask) | indices);
            podiums[i].second = minimum(podiums[i].second, maximum(podiums[i].first, keys));
            podiums[i].first = minimum(podiums[i].first, keys);
        }
    }
}

/* The two least keys of a group for each row of a block. */
struct keys {
    float first[BLOCK_ROWS], second[BLOCK_ROWS];
};

static void scan(struct sketches rows, struct row_list *list, const struct panel *panel,
                 int64_t group, struct keys *keys)
{
    const int64_t begin = group * panel->group_size;
    const int64_t end = group_end(panel, group);
    const int32_t index_mask = margins_of(panel).index_mask;
    for (int i = 0; i < TILE_ROWS; i++)
        list->rows[list->count + i] = list->rows[list->count - 1];
    for (int64_t next = 0; next < list->count; next += TILE_ROWS) {
        struct tile tile;
        struct podium podiums[TILE_ROWS];
        UNROLL
        for (int i = 0; i < TILE_ROWS; i++) {
            set_tile_row(&tile, i, rows, list->rows[next + i]);
            podiums[i] = (struct podium){splat(SKETCH_FAR), splat(SKETCH_FAR)};
        }
        FOR_EACH_TILE(begin, end, compete, &tile, panel, begin, index_mask, podiums);
        const struct podium winners = across_lanes(podiums);
        UNROLL
        for (int i = 0; i < TILE_ROWS; i++) {
            keys->first[list->rows[next + i]] = winners.first[2 * i];
            keys->second[list->rows[next + i]] = winners.second[2 * i];
        }
    }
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
    struct sketches rows;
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
static void loosen(struct sieve *sieve, int64_t count, struct drifts drifts)
{
    const struct bounds bounds = sieve->bounds;
    const int64_t groups = sieve->panel->groups;
    int64_t open_count = 0;
    for (int32_t row = 0; row < count; row += LANES) {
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
    const vreal lengths = lengths_from(load(sieve->rows.steps + open->first));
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
        scan(sieve->rows, &list, sieve->panel, group, keys);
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
    const vreal lengths = lengths_from(load(sieve->rows.steps + row));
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

static void sift(struct sketches rows, int64_t count, const struct panel *panel,
                 struct drifts drifts, struct bounds bounds, struct verdicts *verdicts)
{
    struct sieve sieve;
    struct keys keys;
    sieve.rows = rows;
    sieve.panel = panel;
    sieve.bounds = bounds;
    sieve.margins = margins_of(panel);
    verdicts->movers.count = verdicts->doubtful.count = verdicts->scans = 0;

    loosen(&sieve, count, drifts);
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
    struct tile tile;
    struct margins margins;
    float upper;
    int64_t count;
    int32_t *slots;
    vreal least_left_out;
};

INLINE void consider(int width, int64_t slot, const struct panel *panel, struct shortlist *list)
{
    vreal estimates[TILE_ROWS][TILE_VECTORS];
    estimate(1, width, &list->tile, panel, slot, estimates);
    UNROLL
    for (int v = 0; v < width; v++, slot += LANES) {
        const vreal lower =
            at_least(estimates[0][v], lengths_from(splat(list->tile.steps[0])), list->margins);
        const unsigned used = (1U << MIN(panel->slots - slot, LANES)) - 1;
        list->count = append_lanes(list->slots, list->count,
                                   used & lanes_at_most(lower, splat(list->upper)), (int32_t)slot);
        list->least_left_out = if_less(splat(list->upper), lower,
                                       minimum(list->least_left_out, lower), list->least_left_out);
    }
}

static int64_t shortlist(struct sketches rows, int64_t row, const struct panel *panel,
                         struct bounds bounds, int32_t *slots)
{
    struct shortlist list = {
        .margins = margins_of(panel), .upper = bounds.upper[row], .slots = slots};
    set_tile_row(&list.tile, 0, rows, row);
    for (int64_t group = 0; group < panel->groups; group++) {
        float *lower = lower_bound(bounds, panel->groups, row, group);
        if (*lower > list.upper)
            continue;
        list.least_left_out = splat(SKETCH_FAR);
        FOR_EACH_TILE(group * panel->group_size, group_end(panel, group), consider, panel, &list);
        *lower = least_lane(list.least_left_out);
    }
    return list.count;
}

static void approach(struct sketches rows, int64_t count, const struct panel *panel, float *squares,
                     struct row_list *unsure)
{
    struct keys keys;
    unsure->count = round_up(count, LANES);
    for (int32_t i = 0; i < unsure->count; i++)
        unsure->rows[i] = MIN(i, (int32_t)count - 1);
    store(keys.first + unsure->count - LANES, splat(SKETCH_FAR));
    scan(rows, unsure, panel, 0, &keys);

    /* Above this share of a row's squared length, the margins are a tenth of an estimate. */
    const struct margins margins = margins_of(panel);
    const float share = MAX(0x1p-15F, 2500 * margins.rounding * margins.rounding);
    unsure->count = 0;
    for (int32_t row = 0; row < count; row += LANES) {
        const vreal lengths = lengths_from(load(rows.steps + row));
        const vreal trusted = share * lengths * lengths;
        const vreal estimates = load(keys.first + row);
        const vreal before = load(squares + row);
        store(squares + row, if_less(trusted, estimates, minimum(before, estimates), before));
        add_rows(unsure, lanes_at_most(estimates, trusted) & ~lanes_at_most(before, splat(0)), row);
    }
}

INLINE void add_gains(int width, int64_t slot, struct sketches rows, int64_t count,
                      const struct panel *panel, const float *squares, const float *factors,
                      int64_t *gains)
{
    vint sums[TILE_VECTORS] = {0};
    for (int64_t next = 0; next < count; next += TILE_ROWS) {
        struct tile tile;
        vreal estimates[TILE_ROWS][TILE_VECTORS];
        UNROLL
        for (int i = 0; i < TILE_ROWS; i++)
            set_tile_row(&tile, i, rows, MIN(next + i, count - 1));
        estimate(TILE_ROWS, width, &tile, panel, slot, estimates);
        UNROLL
        for (int i = 0; i < TILE_ROWS; i++) {
            const vreal now = splat(squares[next + i]);
            UNROLL
            for (int v = 0; v < width; v++) {
                const vreal gain = minimum(now, maximum(now - estimates[i][v], splat(0)));
                sums[v] += __builtin_convertvector(gain * factors[next + i], vint);
            }
        }
    }
    for (int lane = 0; lane < width * LANES && slot + lane < panel->slots; lane++)
        gains[slot + lane] += sums[lane / LANES][lane % LANES];
}

static void gains(struct sketches rows, int64_t count, const struct panel *panel,
                  const float *squares, const float *factors, int64_t *gains)
{
    FOR_EACH_TILE(0, panel->slots, add_gains, rows, count, panel, squares, factors, gains);
}

const struct filter_kernels KERNEL_TABLE(filter) = {sift, shortlist, approach, gains};
