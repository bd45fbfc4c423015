#include "kernels/search/line.h"

#include "kernels/simd.h"

#include <math.h>

INLINE void enter_one(const struct nearest *nearest, int64_t item, real weight, lane_int outsider)
{
    real *held = (real *)nearest->weights + item;
    lane_int *holder = (lane_int *)nearest->outsiders + item;
    if (weight < *held || (weight == *held && outsider < *holder)) {
        *held = weight;
        *holder = outsider;
    }
}

static bool enter(const struct nearest *nearest, int32_t item, int32_t first, int32_t count,
                  const void *values)
{
    const lane_int *components = (const lane_int *)nearest->components + first;
    const lane_int home = ((const lane_int *)nearest->components)[item];
    real *weights = (real *)nearest->weights + first;
    lane_int *outsiders = (lane_int *)nearest->outsiders + first;
    vreal least = splat(INFINITY);
    vint least_at = splat_int(0);
    vint good = splat_int(-1);
    int32_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        vreal value = load((const real *)values + i);
        good &= (vint)(value >= 0);
        value =
            maximum(value, (vreal)((load_ints(components + i) == home) & (vint)splat(INFINITY)));
        least_at = if_less_int(value, least, splat_int(i), least_at);
        least = minimum(least, value);
        const vreal held = load(weights + i);
        const vint holder = load_ints(outsiders + i);
        const vint lower = holder > item;
        const vint if_tied = (lower & item) | (~lower & holder);
        store_ints(outsiders + i, if_less_int(value, held, splat_int(item),
                                              if_less_int(held, value, holder, if_tied)));
        store(weights + i, minimum(held, value));
    }
    bool fine = !lanes_where(~good);
    for (unsigned lanes = lanes_at_most(least, splat(least_lane(least))); lanes;
         lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        enter_one(nearest, item, least[lane], first + least_at[lane] + lane);
    }
    for (; i < count; i++) {
        const real value = ((const real *)values)[i];
        fine &= value >= 0;
        if (components[i] != home) {
            enter_one(nearest, item, value, first + i);
            enter_one(nearest, first + i, value, item);
        }
    }
    return fine;
}

const struct line_kernels KERNEL_TABLE(line) = {enter};
