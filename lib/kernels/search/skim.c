#include "kernels/search/skim.h"

#include "kernels/search/norms.h"

/* Values that are tested with one branch. */
enum {
    STRETCH = 2 * LANES
};

static int64_t skim(const void *values, const void *bars, double common_bar, int64_t count)
{
    const real *value = values;
    const real *bar = bars;
    const real common = (real)common_bar;
    int64_t i = 0;
    for (; i + STRETCH <= count; i += STRETCH) {
        uint32_t above = 0;
        UNROLL
        for (int lane = 0; lane < STRETCH; lane += LANES) {
            const vreal higher = maximum(load(bar + i + lane), splat(common));
            above |= lanes_where((vint)(load(value + i + lane) > higher)) << lane;
        }
        if (above != low_bits(STRETCH))
            return i + __builtin_ctz(~above);
    }
    while (i < count && value[i] > bar[i] && value[i] > common)
        i++;
    return i;
}

const struct skim_kernels KERNEL_TABLE(skim) = {skim};
