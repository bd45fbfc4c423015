/* Sketches: rows rounded to 16-bit integers, whose dot products are exact and twice as fast as
 * float32's. They only ever rule centres out; margins.h proves by how much they can be off.
 *
 * A row is moved and scaled into a frame that suits the bulk of the data. If it is then longer than
 * SKETCH_REACH it is pulled in to that length, and if shorter than SKETCH_FLOOR it counts as zero.
 * Its direction is rounded to a vector of integers about SKETCH_STEPS long. Its sketch is that
 * vector times a step, which gives it the row's own length, to six digits. */
#ifndef KERNELS_ASSIGN_SKETCH_H
#define KERNELS_ASSIGN_SKETCH_H

#include <stdbool.h>
#include <stdint.h>

/* Between these, no float32 product of sketches overflows or is subnormal. */
#define SKETCH_FLOOR 0x1p-40
#define SKETCH_REACH 0x1p40
/* A square above that of any distance between sketches. */
#define SKETCH_FAR 0x1p120F

enum {
    /* Rounding adds at most sqrt(d) / 2 <= 2048 to the length, so dot products fit 32 bits. */
    SKETCH_STEPS = INT16_MAX,
    /* Arrays with a value for each row are padded to whole strips, which any vector
     * width divides. */
    STRIP = 16
};

/* A row x is at (x - origin) * scale. The scale is a power of two. */
struct frame {
    const double *origin;
    double scale;
    const float *narrow_origin; /* the same values, for rows of float32; otherwise NULL */
};

union word {
    float real;
    int32_t bits;
    int16_t pair[2];
};

static inline int32_t pair_of(int32_t first, int32_t second)
{
    const int little = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    return (int32_t)((uint32_t)(little ? second : first) << 16 |
                     ((uint32_t)(little ? first : second) & 0xffff));
}

/* The words of a sketch. The last pair of columns is filled up with a zero. */
enum {
    STEP_WORD,
    SQUARE_WORD, /* of the length */
    FIRST_PAIR_WORD,
    SPARE_WORDS = 3 /* that may be read after the last sketch */
};

static inline int64_t sketch_width(int64_t d)
{
    return FIRST_PAIR_WORD + (d + 1) / 2;
}

enum {
    /* From this many words on, it takes longer to transpose a row than its dot products. */
    LONG_WIDTH = 34
};

static inline bool is_long(int64_t width)
{
    return width >= LONG_WIDTH;
}

struct sketches {
    int64_t width; /* in words */
    union word *words;
    float *lengths;
};

static inline struct sketches sketches_from(struct sketches all, int64_t row)
{
    return (struct sketches){all.width, all.words + all.width * row, all.lengths + row};
}

/* The sketches of centres, in slots that are cut into groups. */
struct panel {
    struct sketches sketches;
    int32_t *strips; /* long ones once more; see strip_word(). Their groups are whole strips. */
    int64_t slots;
    int64_t group_size, groups;
    float longest; /* of their lengths */
};

/* The same word of a strip of slots lies side by side. */
static inline int32_t *strip_word(const struct panel *panel, int64_t slot, int64_t word)
{
    return panel->strips + ((uint64_t)slot / STRIP * panel->sketches.width + word) * STRIP +
           (uint64_t)slot % STRIP;
}

static inline int64_t group_end(const struct panel *panel, int64_t group)
{
    const int64_t end = (group + 1) * panel->group_size;
    return end < panel->slots ? end : panel->slots;
}

#endif
