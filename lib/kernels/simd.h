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
/* For an array that is faster to read again than to hold in registers or take out of a vector. */
#define KEEP_IN_MEMORY(array) __asm__ volatile("" : "+m"(array))
#define UNROLL _Pragma("GCC unroll 32")

/* Calls function(d, ...), with d a constant where loops over it would be mostly overhead. */
#define WITH_COLUMNS(d, function, ...)                                                             \
    ((d) == 1   ? function(1, __VA_ARGS__)                                                         \
     : (d) == 2 ? function(2, __VA_ARGS__)                                                         \
     : (d) == 3 ? function(3, __VA_ARGS__)                                                         \
     : (d) == 4 ? function(4, __VA_ARGS__)                                                         \
                : function(d, __VA_ARGS__))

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

/* For a vector that is used several times: GCC would otherwise load it again for each. */
INLINE vreal load_once(const real *from)
{
    vreal vector = load(from);
#if defined(KERNEL_AVX512) || defined(KERNEL_AVX2)
    __asm__("" : "+v"(vector));
#endif
    return vector;
}

INLINE void store(real *to, vreal vector)
{
    memcpy(to, &vector, sizeof vector);
}

/* The first `count` lanes: a constant that is a quarter or half of LANES, or else means all. Parts
 * are at least 16 bytes. */
INLINE vreal load_part(const real *from, int count)
{
#if defined(KERNEL_AVX512)
    if (count == LANES / 4)
        return (vreal)_mm512_zextps128_ps512(_mm_loadu_ps((const float *)from));
    if (count == LANES / 2)
        return (vreal)_mm512_zextps256_ps512(_mm256_loadu_ps((const float *)from));
#elif defined(KERNEL_AVX2)
    if (count == LANES / 2)
        return (vreal)_mm256_zextps128_ps256(_mm_loadu_ps((const float *)from));
#endif
    (void)count;
    return load(from);
}

INLINE void store_part(real *to, vreal vector, int count)
{
#if defined(KERNEL_AVX512)
    if (count == LANES / 4)
        _mm_storeu_ps((float *)to, _mm512_castps512_ps128((__m512)vector));
    else if (count == LANES / 2)
        _mm256_storeu_ps((float *)to, _mm512_castps512_ps256((__m512)vector));
    else
#elif defined(KERNEL_AVX2)
    if (count == LANES / 2)
        _mm_storeu_ps((float *)to, _mm256_castps256_ps128((__m256)vector));
    else
#endif
        store(to, vector);
    (void)count;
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

/* table[indices[0]], table[indices[1]] and so on. */
INLINE vreal look_up(const real *table, const int32_t *indices)
{
    vreal vector = {0};
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        vector[lane] = table[indices[lane]];
    return vector;
}

/* from[0], from[stride] and so on. */
INLINE vreal load_strided(const real *from, int64_t stride)
{
    vreal vector = {0};
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        vector[lane] = from[lane * stride];
    return vector;
}

/* look_up() in a table of `size` entries, of which at least LANES may be read. */
INLINE vreal look_up_among(const real *table, int64_t size, const lane_int *indices)
{
#if defined(KERNEL_AVX512) && KERNEL_BITS == 32
    if (size <= LANES)
        return _mm512_permutexvar_ps((__m512i)load_ints(indices), load(table));
#elif defined(KERNEL_AVX2) && KERNEL_BITS == 32
    if (size <= LANES)
        return _mm256_permutevar8x32_ps(load(table), (__m256i)load_ints(indices));
#endif
    (void)size;
    vreal vector = {0};
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        vector[lane] = table[indices[lane]];
    return vector;
}

/* The reverse of look_up(). */
INLINE void scatter(real *table, const int32_t *indices, vreal vector)
{
    real values[LANES];
    store(values, vector);
    KEEP_IN_MEMORY(values);
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        table[indices[lane]] = values[lane];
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

INLINE int no_bit_set(vint vector)
{
#if defined(KERNEL_AVX512)
    return _mm512_test_epi64_mask((__m512i)vector, (__m512i)vector) == 0;
#elif defined(KERNEL_AVX2)
    return _mm256_testz_si256((__m256i)vector, (__m256i)vector);
#else
    uint64_t halves[2];
    memcpy(halves, &vector, sizeof halves);
    return (halves[0] | halves[1]) == 0;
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

/* Appends first + i to `list` for each bit i of `lanes`, and returns the list's new length. It may
 * write up to LANES entries, whatever their number. */
INLINE int64_t append_lanes(int32_t *list, int64_t length, unsigned lanes, int32_t first)
{
#if defined(KERNEL_AVX512) && KERNEL_BITS == 32
    const __m512i all = (__m512i)(lane_numbers() + first);
    _mm512_storeu_si512(list + length, _mm512_maskz_compress_epi32((__mmask16)lanes, all));
    return length + __builtin_popcount(lanes);
#else
    typedef int32_t quartet __attribute__((vector_size(16)));
    static const quartet set_bits[16] = {
        {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
        {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    static const uint8_t bit_counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    UNROLL
    for (int lane = 0; lane < LANES; lane += 4) {
        const quartet numbers = set_bits[lanes >> lane & 15] + (first + lane);
        memcpy(list + length, &numbers, (LANES < 4 ? LANES : 4) * sizeof *list);
        length += bit_counts[lanes >> lane & 15];
    }
    return length;
#endif
}

#if KERNEL_BITS == 32
/* Four words from base + offsets[0], base + offsets[4] and so on, side by side. */
INLINE vint load_quartets(const int32_t *base, const int32_t *offsets)
{
#if defined(KERNEL_AVX512) || defined(KERNEL_AVX2)
#define QUARTET(i) _mm_loadu_si128((const __m128i *)(base + offsets[4 * (i)]))
#endif
#if defined(KERNEL_AVX512)
    __m512i all = _mm512_inserti32x4(_mm512_castsi128_si512(QUARTET(0)), QUARTET(1), 1);
    all = _mm512_inserti32x4(all, QUARTET(2), 2);
    return (vint)_mm512_inserti32x4(all, QUARTET(3), 3);
#elif defined(KERNEL_AVX2)
    return (vint)_mm256_inserti128_si256(_mm256_castsi128_si256(QUARTET(0)), QUARTET(1), 1);
#else
    return load_ints(base + offsets[0]);
#endif
}

/* Within each four lanes, the lower halves of `a` and `b` in turn, or else their upper halves. */
INLINE vint interleave(vint a, vint b, int upper)
{
#if defined(X86)
    return (vint)(upper ? X86(unpackhi)((vreal)a, (vreal)b) : X86(unpacklo)((vreal)a, (vreal)b));
#else
    return upper ? (vint){a[2], b[2], a[3], b[3]} : (vint){a[0], b[0], a[1], b[1]};
#endif
}

/* Transposes each four lanes of four vectors. */
INLINE void transpose_quartets(const vint quartets[4], vint words[4])
{
    UNROLL
    for (int j = 0; j < 4; j++)
        words[j] = interleave(interleave(quartets[0], quartets[2], j / 2),
                              interleave(quartets[1], quartets[3], j / 2), j % 2);
}

/* Lane i of words[j] becomes base[offsets[i] + j], for four words. */
INLINE void load_four_transposed(const int32_t *base, const int32_t offsets[LANES], vint words[4])
{
    const vint quartets[4] = {load_quartets(base, offsets), load_quartets(base, offsets + 1),
                              load_quartets(base, offsets + 2), load_quartets(base, offsets + 3)};
    transpose_quartets(quartets, words);
}

/* Lane i of words[j] becomes base[i * stride + j], for LANES words. */
INLINE void load_transposed(const int32_t *base, int32_t stride, vint words[LANES])
{
    int32_t offsets[LANES];
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        offsets[lane] = lane * stride;
#if defined(KERNEL_AVX512)
    vint quartets[4][4];
    UNROLL
    for (int i = 0; i < 4; i++) {
        __m512i whole[4];
        UNROLL
        for (int j = 0; j < 4; j++)
            whole[j] = (__m512i)load_ints(base + offsets[i + 4 * j]);
        const __m512i halves[4] = {_mm512_shuffle_i32x4(whole[0], whole[1], 0x44),
                                   _mm512_shuffle_i32x4(whole[2], whole[3], 0x44),
                                   _mm512_shuffle_i32x4(whole[0], whole[1], 0xee),
                                   _mm512_shuffle_i32x4(whole[2], whole[3], 0xee)};
        UNROLL
        for (int j = 0; j < 4; j += 2) {
            quartets[j][i] = (vint)_mm512_shuffle_i32x4(halves[j], halves[j + 1], 0x88);
            quartets[j + 1][i] = (vint)_mm512_shuffle_i32x4(halves[j], halves[j + 1], 0xdd);
        }
    }
    UNROLL
    for (int j = 0; j < 4; j++)
        transpose_quartets(quartets[j], words + 4 * j);
#else
    UNROLL
    for (int j = 0; j < LANES; j += 4)
        load_four_transposed(base + j, offsets, words + j);
#endif
}

/* minimum() and maximum() where the order among negative values is of no account. Comparing them as
 * integers leaves the floating-point units free. */
INLINE vreal lesser(vreal a, vreal b)
{
#if defined(KERNEL_AVX512)
    return (vreal)_mm512_min_epi32((__m512i)a, (__m512i)b);
#elif defined(KERNEL_AVX2)
    return (vreal)_mm256_min_epi32((__m256i)a, (__m256i)b);
#else
    return minimum(a, b);
#endif
}

INLINE vreal greater(vreal a, vreal b)
{
#if defined(KERNEL_AVX512)
    return (vreal)_mm512_max_epi32((__m512i)a, (__m512i)b);
#elif defined(KERNEL_AVX2)
    return (vreal)_mm256_max_epi32((__m256i)a, (__m256i)b);
#else
    return maximum(a, b);
#endif
}

/* A lane of `a` and of `b` holds two 16-bit integers. Adds the dot product of the two pairs. */
INLINE vint add_pair_products(vint sum, vint a, vint b)
{
#if defined(KERNEL_AVX512VNNI)
    /* GCC 12 copies the sum to another register and back around the intrinsic. */
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
#elif defined(KERNEL_AVX512)
    return sum + (vint)_mm512_madd_epi16((__m512i)a, (__m512i)b);
#elif defined(KERNEL_AVX2)
    return sum + (vint)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#elif defined(X86)
    return sum + (vint)_mm_madd_epi16((__m128i)a, (__m128i)b);
#elif defined(NEON)
    const int32x4_t low = vmull_s16(vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b));
    return sum + (vint)vpaddq_s32(low, vmull_high_s16((int16x8_t)a, (int16x8_t)b));
#else
    const vint a_low = ((a & 0xffff) ^ 0x8000) - 0x8000;
    const vint b_low = ((b & 0xffff) ^ 0x8000) - 0x8000;
    return sum + a_low * b_low + (a >> 16) * (b >> 16);
#endif
}
#endif

/* Doubles and floats whatever the precision, and half a vector of 32-bit words. */
enum {
    WIDE_LANES = VECTOR_BYTES / sizeof(double),
    FLOAT_LANES = VECTOR_BYTES / sizeof(float)
};
typedef float vfloat __attribute__((vector_size(VECTOR_BYTES)));
typedef double vdouble __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t vhalf __attribute__((vector_size(VECTOR_BYTES / 2)));

INLINE vdouble load_doubles(const double *from)
{
    vdouble vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

INLINE vdouble load_widened(const float *from)
{
#if defined(KERNEL_AVX512)
    return _mm512_cvtps_pd(_mm256_loadu_ps(from));
#elif defined(KERNEL_AVX2)
    return _mm256_cvtps_pd(_mm_loadu_ps(from));
#else
    return (vdouble){from[0], from[1]};
#endif
}

INLINE vfloat load_floats(const float *from)
{
    vfloat vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

/* The lanes of `a` and then of `b`. */
INLINE vfloat narrowed(vdouble a, vdouble b)
{
#if defined(KERNEL_AVX512)
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(a)), _mm512_cvtpd_ps(b), 1);
#elif defined(KERNEL_AVX2)
    return _mm256_set_m128(_mm256_cvtpd_ps(b), _mm256_cvtpd_ps(a));
#else
    return (vfloat){(float)a[0], (float)a[1], (float)b[0], (float)b[1]};
#endif
}

/* Adds the upper half of the lanes to the lower, again and again. */
INLINE float sum_of_floats(vfloat vector)
{
    typedef float quartet __attribute__((vector_size(16)));
    quartet parts[FLOAT_LANES / 4];
    memcpy(parts, &vector, sizeof parts);
    UNROLL
    for (int half = FLOAT_LANES / 8; half > 0; half /= 2)
        for (int i = 0; i < half; i++)
            parts[i] += parts[i + half];
    return (parts[0][0] + parts[0][2]) + (parts[0][1] + parts[0][3]);
}

/* Rounds each lane to the nearest 16-bit integer. */
INLINE vhalf round_to_pairs(vfloat vector)
{
#if defined(KERNEL_AVX512)
    return (vhalf)_mm512_cvtepi32_epi16(_mm512_cvtps_epi32(vector));
#elif defined(KERNEL_AVX2)
    const __m256i whole = _mm256_cvtps_epi32(vector);
    return (vhalf)_mm_packs_epi32(_mm256_castsi256_si128(whole),
                                  _mm256_extracti128_si256(whole, 1));
#else
    typedef int32_t vwhole __attribute__((vector_size(VECTOR_BYTES)));
    typedef int16_t vshort __attribute__((vector_size(VECTOR_BYTES / 2)));
    const vwhole whole = __builtin_convertvector(vector + 0x1.8p23F - 0x1.8p23F, vwhole);
    return (vhalf) __builtin_convertvector(whole, vshort);
#endif
}

/* For each pair of 16-bit integers, the sum of their squares. */
INLINE vhalf pair_squares(vhalf pairs)
{
#if defined(KERNEL_AVX512)
    return (vhalf)_mm256_madd_epi16((__m256i)pairs, (__m256i)pairs);
#elif defined(KERNEL_AVX2)
    return (vhalf)_mm_madd_epi16((__m128i)pairs, (__m128i)pairs);
#else
    const vhalf low = ((pairs & 0xffff) ^ 0x8000) - 0x8000;
    return low * low + (pairs >> 16) * (pairs >> 16);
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

#endif
