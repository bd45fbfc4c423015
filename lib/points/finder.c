/* What both finders share: the error margin, and the step from filter values to exact lists. */
#include "points/finder.h"

#include <float.h>

/* A key keeps 20 bits of its value. */
static const double KEY_ERROR = 0x1p-19;

static double length_of_weight(const struct margin *margin, double weight)
{
    return (margin->squared ? sqrt(weight / margin->factor) : weight / margin->factor) *
           margin->scale;
}

static double weight_of_length(const struct margin *margin, double length)
{
    length /= margin->scale;
    return (margin->squared ? length * length : length) * margin->factor;
}

static double length_of_value(const struct finder *finder, double value)
{
    return norm_of(finder->cloud.metric) == SUM_OF_SQUARES ? sqrt(value) : value;
}

static double value_of_length(const struct finder *finder, double length)
{
    return norm_of(finder->cloud.metric) == SUM_OF_SQUARES ? length * length : length;
}

static double absolute_margin(const struct margin *margin, int32_t point)
{
    return margin->absolute + (margin->rounding ? margin->rounding[point] : 0);
}

/* Relative: a sum of d terms, each from a rounded difference, is off by under (d + 3) half-units in
 * the last place, in the filter and in the canonical weight alike.
 * Absolute: what underflows in the filter, in a key, or in the weight itself. */
struct margin clu_margin(const struct cloud *cloud, int64_t type, double scale)
{
    const int64_t metric = cloud->metric;
    const double d = (double)cloud->d;
    const bool single = type == CLUSTR_FLOAT32;
    struct margin margin = {.scale = scale, .factor = 1 / divisor_of(metric, cloud->d)};
    margin.squared = norm_of(metric) == SUM_OF_SQUARES && metric != CLUSTR_EUCLIDEAN;
    margin.relative = (d + 8) * (single ? FLT_EPSILON : 2 * DBL_EPSILON);
    margin.absolute = (single ? 0x1p-64 : 0x1p-520) + length_of_weight(&margin, DBL_MIN);
    return margin;
}

double clu_float64_scale(const struct cloud *cloud)
{
    /* With values below 2^(this + 1), a sum of d squared differences is still finite. */
    const int largest_exponent = (DBL_MAX_EXP - 8 - ilogb((double)cloud->d)) / 2;
    const int exponent = cloud->magnitude > 0 ? ilogb(cloud->magnitude) : 0;
    /* Most rows may lie far closer together than an outlier makes it seem. */
    const double typical = canonical_distance(cloud_row(cloud, cloud->n / 3),
                                              cloud_row(cloud, cloud->n * 2 / 3), cloud->d);
    const bool tiny = exponent < -100 || (typical > 0 && typical < 0x1p-100);
    if (cloud->metric == CLUSTR_HAMMING || (!tiny && exponent < largest_exponent))
        return 1;
    return ldexp(1, MIN(largest_exponent - exponent, DBL_MAX_EXP - 1));
}

double clu_filter_ceiling(const struct finder *finder, int32_t point, double weight)
{
    const struct margin *margin = &finder->margin;
    const double length = length_of_weight(margin, weight) + absolute_margin(margin, point);
    return value_of_length(finder, length * (1 + margin->relative));
}

double clu_exact_weight(const struct finder *finder, double value)
{
    const struct margin *margin = &finder->margin;
    if (finder->cloud.metric == CLUSTR_HAMMING)
        return value / (double)finder->cloud.d;
    return margin->squared ? value / margin->scale / margin->scale * margin->factor
                           : length_of_value(finder, value) / margin->scale;
}

/* Where no two keys are within the margin of each other, their order is the exact one. */
static bool clearly_ordered(const double *keys, int64_t stride, int length, double slack)
{
    bool clear = true;
    for (int i = 1; i < length; i++)
        clear &= keys[i * stride] - keys[(i - 1) * stride] > slack;
    return clear;
}

/* Orders as candidate_precedes() does, in one comparison. Weights are not negative. */
static __uint128_t order_of(struct candidate candidate)
{
    uint64_t bits;
    memcpy(&bits, &candidate.weight, sizeof bits);
    return (__uint128_t)bits << 64 | (uint32_t)candidate.id;
}

/* Lists the keys' points by their weights, and returns how many are below the floor. Each one's
 * place is counted, since among ties every branch of a sort would be a coin toss. `room` is a
 * constant for the usual length. */
static inline __attribute__((always_inline)) int sort_exactly(const struct finder *finder,
                                                              int32_t point, const double *keys,
                                                              int64_t stride, int room,
                                                              double floor, int64_t worker)
{
    struct candidate *restrict found = finder->workers[worker].candidates;
    int32_t *list = list_of(&finder->lists, point);
    for (int i = 0; i < room; i++) {
        const int32_t other = key_point(keys[i * stride]);
        found[i] = (struct candidate){
            keys[i * stride] < INFINITY ? finder_weight(finder, point, other) : INFINITY,
            finder->ids[other], other};
    }
    int certain = 0;
    for (int i = 0; i < room; i++) {
        int place = 0;
        for (int j = 0; j < room; j++)
            place += order_of(found[j]) < order_of(found[i]);
        list[place] = found[i].point;
        certain += found[i].weight < floor;
    }
    return certain;
}

void clu_settle_list(const struct finder *finder, int32_t point, const double *keys, int64_t stride,
                     int64_t worker)
{
    const struct margin *margin = &finder->margin;
    const int length = finder->lists.length;
    const double last = keys[(length - 1) * stride];
    const double reach = length_of_value(finder, last);
    const double absolute = absolute_margin(margin, point);
    const double relative = margin->relative + KEY_ERROR;
    const double least = reach * (1 - relative) - absolute;
    const double floor = weight_of_length(margin, MAX(least, 0));
    const double most = reach * (1 + 3 * relative) + 3 * absolute;

    int32_t *list = list_of(&finder->lists, point);
    int count = length - 1;
    if (clearly_ordered(keys, stride, length, value_of_length(finder, most) - last)) {
        for (int i = 0; i < count; i++)
            list[i] = key_point(keys[i * stride]);
    } else if (length == KEY_GROUP) {
        count = sort_exactly(finder, point, keys, stride, KEY_GROUP - 1, floor, worker);
    } else {
        count = sort_exactly(finder, point, keys, stride, length - 1, floor, worker);
    }
    for (int i = 0; i < length - 1; i++)
        list[i] = i < count ? list[i] : point;
    list[length - 1] = floor_entry(floor);
}

clustr_status clu_finder_start(clustr_context *context, struct finder *finder, int64_t keys,
                               size_t scratch_bytes)
{
    finder->ids = finder->order;
    if (finder->cloud.ids) {
        int32_t *ids;
        ALLOCATE(context, ids, finder->cloud.n);
        for (int64_t point = 0; point < finder->cloud.n; point++)
            ids[point] = finder->cloud.ids[finder->order[point]];
        finder->ids = ids;
    }
    struct lists *lists = &finder->lists;
    ALLOCATE(context, lists->entries, (lists->end - lists->begin) * lists->length);
    ALLOCATE_ZEROS(context, finder->workers, context->workers);
    for (int64_t i = 0; i < context->workers; i++) {
        struct finder_worker *worker = &finder->workers[i];
        ALLOCATE(context, worker->keys, keys);
        ALLOCATE(context, worker->candidates, finder->lists.length + 1);
        ALLOCATE_SIZED(context, worker->scratch, 1, scratch_bytes);
    }
    return CLUSTR_OK;
}

clustr_status clu_finder_create(clustr_context *context, const struct cloud *cloud, int64_t method,
                                int length, struct finder **finder)
{
    return method == CLUSTR_MST_TREE ? clu_tree_finder(context, cloud, length, finder)
                                     : clu_tile_finder(context, cloud, length, finder);
}

int64_t clu_finder_evaluated(const clustr_context *context, const struct finder *finder)
{
    int64_t evaluated = 0;
    for (int64_t worker = 0; worker < context->workers; worker++)
        evaluated += finder->workers[worker].evaluated;
    return evaluated;
}
