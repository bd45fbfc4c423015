/* All that a kernel knows of the instruction set and precision that it is being built for.
 *
 * Each kernel source is compiled once for each pair of them, with KERNEL_ISA and KERNEL_BITS set.
 * It computes with GCC's vector operators on `vreal`, and with the functions below. */
#ifndef KERNELS_SIMD_H
#define KERNELS_SIMD_H

#include <stdint.h>
#include <string.h>

#define PASTE_NOW(a, b, c, d) a##b##c##d
#define PASTE(a, b, c, d) PASTE_NOW(a, b, c, d)

/* The name of this build's table of a family of kernels; see KERNEL_FAMILY. */
#define KERNEL_TABLE(family) PASTE(clu_##family##_, KERNEL_ISA, _f, KERNEL_BITS)

/* For helpers that must dissolve into their caller, so that constant arguments unroll loops. */
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 32")

#if KERNEL_BITS == 32
typedef float real;
typedef int32_t lane_int;
#define BY_PRECISION(single, double_) single
#else
typedef double real;
typedef int64_t lane_int;
#define BY_PRECISION(single, double_) double_
#endif

#if defined(KERNEL_AVX512)
#include <immintrin.h>
#define VECTOR_BYTES 64
#define VECTOR_REGISTERS 32
#define X86(operation) BY_PRECISION(_mm512_##operation##_ps, _mm512_##operation##_pd)
#elif defined(KERNEL_AVX2)
#include <immintrin.h>
#define VECTOR_BYTES 32
#define VECTOR_REGISTERS 16
#define X86(operation) BY_PRECISION(_mm256_##operation##_ps, _mm256_##operation##_pd)
#elif defined(KERNEL_NEON)
#include <arm_neon.h>
#define VECTOR_BYTES 16
#define VECTOR_REGISTERS 32
#define NEON(operation) BY_PRECISION(operation##_f32, operation##_f64)
#else
#define VECTOR_BYTES 16
#define VECTOR_REGISTERS 16
#if defined(__SSE2__)
#include <emmintrin.h>
#define X86(operation) BY_PRECISION(_mm_##operation##_ps, _mm_##operation##_pd)
#endif
#endif

enum {
    LANES = VECTOR_BYTES / sizeof(real)
};

typedef real vreal __attribute__((vector_size(VECTOR_BYTES)));
/* Integers in the same lanes. Comparing two vreals gives one: -1 where true, else 0. */
typedef lane_int vint __attribute__((vector_size(VECTOR_BYTES)));

/* Memory need not be aligned. */
INLINE vreal load(const real *from)
{
    vreal vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

INLINE void store(real *to, vreal vector)
{
    memcpy(to, &vector, sizeof vector);
}

INLINE vint load_ints(const lane_int *from)
{
    vint vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

INLINE void store_ints(lane_int *to, vint vector)
{
    memcpy(to, &vector, sizeof vector);
}

INLINE vreal splat(real value)
{
    return value - (vreal){0};
}

INLINE vint splat_int(lane_int value)
{
    return value - (vint){0};
}

/* 0, 1, 2 and so on. */
INLINE vint lane_numbers(void)
{
    vint numbers;
    for (int lane = 0; lane < LANES; lane++)
        numbers[lane] = lane;
    return numbers;
}

/* a * b + c, rounded once or twice: not for results that must match across instruction sets. */
INLINE vreal multiply_add(vreal a, vreal b, vreal c)
{
#if defined(KERNEL_AVX512) || defined(KERNEL_AVX2)
    return X86(fmadd)(a, b, c);
#elif defined(NEON)
    return NEON(vfmaq)(c, a, b);
#else
    return a * b + c;
#endif
}

/* a < b ? then : otherwise, lane by lane. */
INLINE vint if_less_int(vreal a, vreal b, vint then, vint otherwise)
{
#if defined(KERNEL_AVX512)
    const unsigned less = BY_PRECISION(_mm512_cmp_ps_mask, _mm512_cmp_pd_mask)(a, b, _CMP_LT_OQ);
    return (vint)X86(mask_blend)(less, (vreal)otherwise, (vreal)then);
#else
    const vint less = (vint)(a < b);
    return (less & then) | (~less & otherwise);
#endif
}

INLINE vreal if_less(vreal a, vreal b, vreal then, vreal otherwise)
{
    return (vreal)if_less_int(a, b, (vint)then, (vint)otherwise);
}

/* What these two make of a NaN depends on the instruction set. */
INLINE vreal minimum(vreal a, vreal b)
{
#if defined(X86)
    return X86(min)(a, b);
#elif defined(NEON)
    return NEON(vminq)(a, b);
#else
    return if_less(a, b, a, b);
#endif
}

INLINE vreal maximum(vreal a, vreal b)
{
#if defined(X86)
    return X86(max)(a, b);
#elif defined(NEON)
    return NEON(vmaxq)(a, b);
#else
    return if_less(b, a, a, b);
#endif
}

INLINE vreal square_root(vreal vector)
{
#if defined(X86)
    return X86(sqrt)(vector);
#elif defined(NEON)
    return NEON(vsqrtq)(vector);
#else
    for (int lane = 0; lane < LANES; lane++)
        vector[lane] = BY_PRECISION(__builtin_sqrtf, __builtin_sqrt)(vector[lane]);
    return vector;
#endif
}

/* Bit i is set where lane i of a comparison is true. */
INLINE unsigned lanes_where(vint comparison)
{
#if defined(KERNEL_AVX512)
    return BY_PRECISION(_mm512_movepi32_mask, _mm512_movepi64_mask)((__m512i)comparison);
#elif defined(X86)
    return (unsigned)X86(movemask)((vreal)comparison);
#else
    const vint bits = comparison & (splat_int(1) << lane_numbers());
    unsigned mask = 0;
    for (int lane = 0; lane < LANES; lane++)
        mask |= (unsigned)bits[lane];
    return mask;
#endif
}

/* lanes_where(a <= b), in one step where there are mask registers. */
INLINE unsigned lanes_at_most(vreal a, vreal b)
{
#if defined(KERNEL_AVX512)
    return BY_PRECISION(_mm512_cmp_ps_mask, _mm512_cmp_pd_mask)(a, b, _CMP_LE_OQ);
#else
    return lanes_where((vint)(a <= b));
#endif
}

/* Lane i takes lane i ^ distance. */
INLINE vreal swap_lanes(vreal vector, int distance)
{
#if defined(__clang__)
    vreal swapped;
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        swapped[lane] = vector[lane ^ distance];
    return swapped;
#else
    return __builtin_shuffle(vector, lane_numbers() ^ distance);
#endif
}

INLINE real least_lane(vreal vector)
{
    UNROLL
    for (int distance = LANES / 2; distance > 0; distance /= 2)
        vector = minimum(vector, swap_lanes(vector, distance));
    return vector[0];
}

INLINE real greatest_lane(vreal vector)
{
    return -least_lane(-vector);
}

INLINE real sum_of_lanes(vreal vector)
{
    UNROLL
    for (int distance = LANES / 2; distance > 0; distance /= 2)
        vector += swap_lanes(vector, distance);
    return vector[0];
}

#endif
