/* Random numbers without state. A draw depends on its key and index alone, so it is the same
 * whichever thread or rank makes it, and whenever. */
#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include <stdint.h>

/* SplitMix64's output function (Steele, Lea and Flood): a bijection with full avalanche. */
static inline uint64_t scramble(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

/* Draw `index` of the stream `key`. A draw can serve as the key of another stream. */
static inline uint64_t random_bits(uint64_t key, uint64_t index)
{
    return scramble(scramble(key) + (index + 1) * UINT64_C(0x9e3779b97f4a7c15));
}

/* Uniform in [0, 1). */
static inline double random_unit(uint64_t key, uint64_t index)
{
    return (double)(random_bits(key, index) >> 11) * 0x1p-53;
}

/* Uniform in [0, bound). */
static inline int64_t random_below(uint64_t key, uint64_t index, int64_t bound)
{
    return (int64_t)(((__uint128_t)random_bits(key, index) * (uint64_t)bound) >> 64);
}

#endif
