#include "kmeans/grouping.h"

#include "base/sort.h"

enum {
    /* A group is as many centres as make this much work, counted in pairs of columns: smaller
     * groups are skipped more often, but each costs a bound to keep for every row. */
    GROUP_WORK = 320,
    CENTER_OVERHEAD = 5, /* the work of a centre beside its columns */
    MIN_GROUP = 32,      /* smaller ones do not fill the tiles of long rows */
    /* For one pass, groups serve only to keep the keys' indices and the referee's work small. */
    PASSING_GROUP = 256,
    GROUP_STEP = 8, /* whole tiles of short rows */
    /* What the rest leaves of the 64 bytes a row that we may use beyond the input's size. */
    SPARE_BYTES = 24
};

int64_t clu_group_size(const struct dataset *data, int64_t k, bool lasting)
{
    const int64_t spare =
        SPARE_BYTES + (value_bytes(&data->reader) - (int64_t)sizeof(int16_t)) * data->d;
    const int64_t most = MIN((lasting ? spare : SPARE_BYTES) / (int64_t)sizeof(float), MAX_GROUPS);
    const int64_t least =
        lasting ? MAX(GROUP_WORK / (data->d / 2 + CENTER_OVERHEAD), MIN_GROUP) : PASSING_GROUP;
    if (is_long(data->sketches.width)) /* whole tiles of centres, however few are left over */
        return MIN(round_up(MAX(least, divide_up(k, most)), MAX_TILE_ROWS), k);
    const int64_t groups = MIN(most, MAX(1, (k + least / 2) / least));
    return MIN(round_up(divide_up(k, groups), GROUP_STEP), k);
}

enum {
    /* Rounds of balanced 2-means for each cut. More make tighter groups, whose bounds
     * hold longer. */
    CUT_ROUNDS = 3
};

/* Cuts the centres in two again and again. Only speed depends on how well. */
struct ordering {
    const struct dataset *data;
    const double *centers;
    struct keyed *items, *spare; /* a centre and its place along the axis */
    double *axis;
};

static void add_to_axis(const struct ordering *ordering, int64_t center, double factor)
{
    const struct frame frame = ordering->data->frame;
    const int64_t d = ordering->data->d;
    for (int64_t j = 0; j < d; j++)
        ordering->axis[j] += (ordering->centers[center * d + j] - frame.origin[j]) * factor;
}

static int64_t place_on_axis(const struct ordering *ordering, int64_t center)
{
    enum {
        STRIPES = 8
    };
    const struct frame frame = ordering->data->frame;
    const int64_t d = ordering->data->d;
    const double *row = ordering->centers + center * d;
    double sums[STRIPES] = {0};
    for (int64_t j = 0; j < d; j += STRIPES)
        for (int64_t stripe = 0; stripe < MIN(STRIPES, d - j); stripe++)
            sums[stripe] +=
                (row[j + stripe] - frame.origin[j + stripe]) * ordering->axis[j + stripe];
    for (int stripe = 1; stripe < STRIPES; stripe++)
        sums[0] += sums[stripe];
    return double_to_ordered(sums[0]);
}

/* Sorts by the axis between the means of the two sides, so that the sides draw apart. */
static void cut(const struct ordering *ordering, int64_t begin, int64_t middle, int64_t end)
{
    const double scale = ordering->data->frame.scale;
    struct keyed *items = ordering->items;
    for (int round = 0; round < CUT_ROUNDS; round++) {
        memset(ordering->axis, 0, (size_t)ordering->data->d * sizeof *ordering->axis);
        for (int64_t i = begin; i < end; i++)
            add_to_axis(ordering, items[i].value,
                        scale / (double)(i < middle ? begin - middle : end - middle));
        for (int64_t i = begin; i < end; i++)
            items[i].key = place_on_axis(ordering, items[i].value);
        clu_sort(items + begin, ordering->spare, end - begin);
    }
}

clustr_status clu_order_centers(clustr_context *context, const struct dataset *data,
                                const double *centers, int64_t k, int64_t group_size,
                                int32_t *order)
{
    const uint64_t mark = clu_mark(context);
    struct ordering ordering = {.data = data, .centers = centers};
    ALLOCATE(context, ordering.items, k);
    ALLOCATE(context, ordering.spare, k);
    ALLOCATE(context, ordering.axis, data->d);
    for (int64_t i = 0; i < k; i++)
        ordering.items[i].value = i;
    int64_t side = group_size;
    while (2 * side < k)
        side *= 2;
    for (; side >= group_size; side /= 2)
        for (int64_t begin = 0; begin + side < k; begin += 2 * side) {
            cut(&ordering, begin, begin + side, MIN(begin + 2 * side, k));
            TRY(clu_heartbeat(context));
        }
    for (int64_t i = 0; i < k; i++)
        ordering.items[i].key = i / group_size;
    clu_sort(ordering.items, ordering.spare, k);
    for (int64_t i = 0; i < k; i++)
        order[i] = (int32_t)ordering.items[i].value;
    clu_release(context, mark);
    return CLUSTR_OK;
}
