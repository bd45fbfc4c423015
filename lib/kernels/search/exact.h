/* The canonical order of adding up a norm, lane by lane, for float64 kernel sources. */
#ifndef KERNELS_SEARCH_EXACT_H
#define KERNELS_SEARCH_EXACT_H

#include "kernels/canonical.h"
#include "kernels/search/norms.h"

/* add_column(), with nothing fused. */
INLINE vreal add_exactly(enum norm norm, vreal total, vreal a, vreal b)
{
    return norm == SUM_OF_SQUARES ? total + (a - b) * (a - b) : add_column(norm, total, a, b);
}

/* Spoils the stripes. */
INLINE vreal total_of_stripes(enum norm norm, vreal stripes[CANONICAL_STRIPES])
{
    UNROLL
    for (int half = CANONICAL_STRIPES / 2; half > 0; half /= 2) {
        UNROLL
        for (int i = 0; i < half; i++)
            stripes[i] = norm == LARGEST_SIZE ? maximum(stripes[i], stripes[i + half])
                                              : stripes[i] + stripes[i + half];
    }
    return stripes[0];
}

#endif
