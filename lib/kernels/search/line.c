#include "kernels/search/line.h"

#include "kernels/search/norms.h"

#include <math.h>

/* The processor's own fetching falls behind a loop with so many streams. */
enum {
    BYTES_AHEAD = 4096
};

/* What a line has shown so far, lane by lane. */
struct reading {
    struct nearest nearest;
    lane_int item, home;
    vreal least;
    vint least_at, good;
};

/* Enters the distances to the LANES items from `first` on. */
INLINE void enter_vector(struct reading *reading, int32_t first, vreal value)
{
    struct nearest *nearest = &reading->nearest;
    const vint inside = load_ints((const lane_int *)nearest->components + first) == reading->home;
    reading->good &= (vint)(value >= (real)nearest->least_allowed);
    value = maximum(value, (vreal)(inside & (vint)splat(INFINITY)));
    reading->least_at = if_less_int(value, reading->least, splat_int(first), reading->least_at);
    reading->least = minimum(reading->least, value);

    real *weights = (real *)nearest->weights + first;
    lane_int *outsiders = (lane_int *)nearest->outsiders + first;
    const vreal held = load(weights);
    const vint holder = load_ints(outsiders);
    const vint lower = holder > reading->item;
    const vint if_tied = (lower & reading->item) | (~lower & holder);
    store_ints(outsiders, if_less_int(value, held, splat_int(reading->item),
                                      if_less_int(held, value, holder, if_tied)));
    store(weights, minimum(held, value));

    for (uint32_t light = lanes_below(value, splat((real)nearest->bar)); light;)
        nearest->light[nearest->light_count++] = first + take_bit(&light);
}

/* The same for the items in [begin, end), which lie within one vector. */
INLINE void enter_part(struct reading *reading, int32_t begin, int32_t end, const real *values)
{
    if (begin == end)
        return;
    real padded[LANES];
    store(padded, splat(INFINITY));
    memcpy(padded + begin % LANES, values, (size_t)(end - begin) * sizeof *values);
    enter_vector(reading, begin - begin % LANES, load(padded));
}

INLINE void enter_least(const struct reading *reading)
{
    real *held = (real *)reading->nearest.weights + reading->item;
    lane_int *holder = (lane_int *)reading->nearest.outsiders + reading->item;
    const real weight = least_lane(reading->least);
    if (!(weight <= *held))
        return;
    for (uint32_t lanes = lanes_at_most(reading->least, splat(weight)); lanes;) {
        const int lane = take_bit(&lanes);
        if (weight < *held || reading->least_at[lane] + lane < *holder)
            *holder = reading->least_at[lane] + lane;
        *held = weight;
    }
}

/* Vectors start where they are aligned in the arrays that they write. */
static bool enter(struct nearest *nearest, int32_t item, int32_t first, int32_t count,
                  const void *values)
{
    struct reading reading = {.nearest = *nearest,
                              .item = item,
                              .home = ((const lane_int *)nearest->components)[item],
                              .least = splat(INFINITY),
                              .good = splat_int(-1)};
    const int32_t end = first + count;
    const int32_t aligned = (first + LANES - 1) / LANES * LANES;
    int32_t at = aligned < end ? aligned : end;
    enter_part(&reading, first, at, values);
    for (; at + LANES <= end; at += LANES) {
        const real *next = (const real *)values + (at - first);
        __builtin_prefetch((const char *)next + BYTES_AHEAD);
        enter_vector(&reading, at, load(next));
    }
    enter_part(&reading, at, end, (const real *)values + (at - first));
    enter_least(&reading);
    nearest->light_count = reading.nearest.light_count;
    return !lanes_where(~reading.good);
}

const struct line_kernels KERNEL_TABLE(line) = {enter};
