/* For filter.c: estimates of squared distances, a tile at a time. Each lane is a row, so that any
 * rows can meet any number of centres, and nothing is ever reduced across lanes. */
#ifndef KERNELS_ASSIGN_TILES_H
#define KERNELS_ASSIGN_TILES_H

#include "base/numbers.h"
#include "kernels/assign/filter.h"
#include "kernels/simd.h"

/* A tile is so many vectors of rows by so many centres: its sums fill half of the registers. */
enum {
    TILE_VECTORS = 2,
    TILE_ROWS = TILE_VECTORS * LANES,
    TILE_CENTERS = VECTOR_REGISTERS / 2 / TILE_VECTORS,
    LINE_WORDS = 16 /* in a cache line */
};
_Static_assert(TILE_ROWS <= (int)MAX_TILE_ROWS, "the caller's room must hold a tile");

/* Each word of the sketches of a tile's rows, side by side. */
typedef vint tile_word[TILE_VECTORS];

/* Fills a list up to a whole tile, and one more to look ahead to, with copies of its last row. */
INLINE void pad_list(struct row_list *list)
{
    const vint last = splat_int(list->rows[list->count - 1]);
    for (int v = 0; v < 2 * TILE_VECTORS; v++)
        store_ints(list->rows + list->count + v * LANES, last);
}

/* Packs one vector of the rows at the head of `list`, and prefetches those a tile further on. */
static void pack_vector(struct sketches rows, const int32_t *list, tile_word *tile, int vector)
{
    const int32_t *starts[LANES];
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        starts[lane] = &rows.words[list[lane] * rows.width].bits;
    for (int64_t word = 0; word < rows.width; word += 4) {
        vint words[4];
        load_transposed(starts, word, words);
        UNROLL
        for (int i = 0; i < 4; i++)
            tile[word + i][vector] = words[i];
        if (rows.width <= LINE_WORDS / 2)
            continue;
        UNROLL
        for (int i = 0; i < LANES / 4; i++) {
            const int32_t ahead = list[TILE_ROWS + word % LINE_WORDS / 4 * (LANES / 4) + i];
            __builtin_prefetch(rows.words + ahead * rows.width + word);
        }
    }
}

INLINE void pack(int vectors, struct sketches rows, const int32_t *list, tile_word *tile)
{
    for (int v = 0; v < vectors; v++)
        pack_vector(rows, list + v * LANES, tile, v);
}

/* From `vectors` of a tile's rows to `count` centres, from `slot` on. */
INLINE void estimate(int vectors, int count, const tile_word *tile, const struct panel *panel,
                     int64_t slot, vreal estimates[TILE_CENTERS][TILE_VECTORS])
{
    const int64_t width = panel->sketches.width;
    const union word *centers = panel->sketches.words + slot * width;
    vint dots[TILE_CENTERS][TILE_VECTORS] = {0};
    int64_t word = FIRST_PAIR_WORD;
    do {
        UNROLL
        for (int c = 0; c < count; c++) {
            const vint pair = splat_int(centers[c * width + word].bits);
            UNROLL
            for (int v = 0; v < vectors; v++)
                dots[c][v] = add_pair_products(dots[c][v], tile[word][v], pair);
        }
    } while (++word < width);
    UNROLL
    for (int v = 0; v < vectors; v++) {
        const vreal twice_steps = 2 * (vreal)tile[STEP_WORD][v];
        UNROLL
        for (int c = 0; c < count; c++) {
            const vreal products = __builtin_convertvector(dots[c][v], vreal) *
                                   centers[c * width + STEP_WORD].real * twice_steps;
            estimates[c][v] =
                (vreal)tile[SQUARE_WORD][v] + centers[c * width + SQUARE_WORD].real - products;
        }
    }
}

/* Calls visit(state, slot, v, estimates) for each vector v of a tile and each of `count` slots. */
#define VISIT(vectors, count, tile, panel, slot, visit, state)                                     \
    do {                                                                                           \
        vreal estimates[TILE_CENTERS][TILE_VECTORS];                                               \
        estimate(vectors, count, tile, panel, slot, estimates);                                    \
        UNROLL                                                                                     \
        for (int c = 0; c < (count); c++) {                                                        \
            UNROLL                                                                                 \
            for (int v = 0; v < (vectors); v++)                                                    \
                visit(state, (int32_t)(slot) + c, v, estimates[c][v]);                             \
        }                                                                                          \
        (slot) += (count);                                                                         \
    } while (0)

/* The same for the slots from `begin` to `end`, in tiles as wide as will fit. */
#define VISIT_SLOTS(vectors, tile, panel, begin, end, visit, state)                                \
    do {                                                                                           \
        int64_t slot = (begin);                                                                    \
        while (slot + TILE_CENTERS <= (end))                                                       \
            VISIT(vectors, TILE_CENTERS, tile, panel, slot, visit, state);                         \
        if (TILE_CENTERS > 4 && slot + 4 <= (end))                                                 \
            VISIT(vectors, 4, tile, panel, slot, visit, state);                                    \
        if (slot + 2 <= (end))                                                                     \
            VISIT(vectors, 2, tile, panel, slot, visit, state);                                    \
        if (slot < (end))                                                                          \
            VISIT(vectors, 1, tile, panel, slot, visit, state);                                    \
    } while (0)

#endif
