/* Sixteen characters at a time: which are digits, and what they spell. All that depends on the
 * processor is here. */
#ifndef CLI_READ_DIGITS_H
#define CLI_READ_DIGITS_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t sixteen __attribute__((vector_size(16)));

static inline sixteen sixteen_at(const void *place)
{
    sixteen bytes;
    memcpy(&bytes, place, sizeof bytes);
    return bytes;
}

/* The first byte is the lowest. */
static inline uint64_t eight_at(const void *place)
{
    uint64_t bytes;
    memcpy(&bytes, place, sizeof bytes);
    return le64toh(bytes);
}

/* The number that eight digit values spell: pairs, then fours, then all. */
static inline uint64_t join_eight(uint64_t digits)
{
    digits = (digits * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ff;
    digits = (digits * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffff;
    return digits * (10000ULL << 32 | 1) >> 32;
}

#ifdef __SSE2__
#include <emmintrin.h>

/* A bit for each byte of a comparison's result. */
static inline uint64_t bits_of(sixteen truths)
{
    return (uint32_t)_mm_movemask_epi8((__m128i)truths);
}

static inline uint64_t join_sixteen(sixteen digits)
{
    const __m128i pairs =
        _mm_srli_epi16(_mm_mullo_epi16((__m128i)digits, _mm_set1_epi16(10 << 8 | 1)), 8);
    const __m128i fours = _mm_madd_epi16(pairs, _mm_set1_epi32(1 << 16 | 100));
    const uint64_t eights = (uint64_t)_mm_cvtsi128_si64(
        _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000)));
    return (eights & UINT32_MAX) * 100000000 + (eights >> 32);
}

#else

static inline uint64_t bits_of(sixteen truths)
{
    const uint64_t gather = 0x0102040810204080; /* moves each byte's low bit to the top byte */
    const sixteen ones = truths & 1;
    return eight_at(&ones) * gather >> 56 | eight_at((const char *)&ones + 8) * gather >> 56 << 8;
}

static inline uint64_t join_sixteen(sixteen digits)
{
    return join_eight(eight_at(&digits)) * 100000000 +
           join_eight(eight_at((const char *)&digits + 8));
}

#endif

/* A bit for each of 16 characters that is not a digit. */
static inline uint64_t non_digits(const char *text)
{
    typedef int8_t signed_bytes __attribute__((vector_size(16))); /* which SSE2 can compare */
    return bits_of((sixteen)((signed_bytes)(sixteen_at(text) + (128 - '0')) > INT8_MIN + 9));
}

#endif
