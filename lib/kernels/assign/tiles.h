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

INLINE void add_rows(struct row_list *list, unsigned lanes, int32_t first)
{
    list->count = append_lanes(list->rows, list->count, lanes, first);
}

/* Fills a list up to a whole tile, and one more to look ahead to, with copies of its last row. */
INLINE void pad_list(struct row_list *list)
{
    const vint last = splat_int(list->rows[list->count - 1]);
    for (int v = 0; v < 2 * TILE_VECTORS; v++)
        store_ints(list->rows + list->count + v * LANES, last);
}

INLINE void store_words(tile_word *tile, int vector, const vint *words, int count)
{
    UNROLL
    for (int i = 0; i < count; i++)
        tile[i][vector] = words[i];
}

/* The offsets of a block's words fit 31 bits. */
static void pack_long(const struct sketches *sketches, vint rows, vint next_rows, tile_word *tile,
                      int vector)
{
    const int64_t width = sketches->width;
    const int32_t *base = &sketches->words->bits;
    int32_t offsets[2][LANES];
    store_ints(offsets[0], rows * (int32_t)width);
    store_ints(offsets[1], next_rows * (int32_t)width);
    vint words[LANES];
    int64_t word = 0;
    for (; word + LANES <= width; word += LANES) {
        KEEP_IN_MEMORY(offsets);
        load_transposed(base + word, offsets[0], words);
        store_words(tile + word, vector, words, LANES);
        const int32_t *some = offsets[1] + word % LINE_WORDS * LANES / LINE_WORDS;
        UNROLL
        for (int lane = 0; lane < LANES * LANES / LINE_WORDS; lane++)
            __builtin_prefetch(base + word / LINE_WORDS * LINE_WORDS + some[lane], 0, 2);
    }
    for (; word < width; word += 4) {
        KEEP_IN_MEMORY(offsets);
        load_four_transposed(base + word, offsets[0], words);
        store_words(tile + word, vector, words, 4);
    }
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        __builtin_prefetch(base + width - 1 + offsets[1][lane], 0, 2);
}

static void pack_short(const struct sketches *sketches, vint rows, tile_word *tile, int vector)
{
    const int64_t width = sketches->width;
    const int32_t *base = &sketches->words->bits;
    int32_t offsets[LANES];
    store_ints(offsets, rows * (int32_t)width);
    for (int64_t word = 0; word < width; word += 4) {
        vint words[4];
        KEEP_IN_MEMORY(offsets);
        load_four_transposed(base + word, offsets, words);
        store_words(tile + word, vector, words, 4);
    }
}

/* Packs a vector of a block's rows into its room, and prefetches others if they are long. */
INLINE void pack(const struct block *block, int vector, vint rows, vint next_rows)
{
    if (block->rows.width < LINE_WORDS)
        pack_short(&block->rows, rows, block->room, vector);
    else
        pack_long(&block->rows, rows, next_rows, block->room, vector);
}

INLINE void pack_listed(const struct block *block, int vectors, const int32_t *list)
{
    for (int v = 0; v < vectors; v++, list += LANES)
        pack(block, v, load_ints(list), load_ints(list + vectors * LANES));
}

/* Lanes past the end of the block repeat its last row. */
INLINE void pack_run(const struct block *block, int vector, int32_t first)
{
    const vint rows = lane_numbers() + first;
    const vint past = rows - (int32_t)(block->count - 1);
    pack(block, vector, rows - (past & (past > 0)), rows + TILE_ROWS);
}

/* Short sketches are fetched a whole vector of rows at a time. */
INLINE void prefetch_run(const struct block *block, int64_t first)
{
    const int64_t width = block->rows.width;
    for (int64_t word = 0; width < LINE_WORDS && word < LANES * width; word += LINE_WORDS)
        __builtin_prefetch(block->rows.words + first * width + word, 0, 2);
}

/* The dot products of `vectors` of a tile's rows with `count` adjacent centres. */
INLINE void multiply(int vectors, int count, int64_t width, const tile_word *tile,
                     const union word *centers, vint dots[TILE_CENTERS][TILE_VECTORS])
{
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
}

/* Takes the estimates from vector v of a tile to one centre. */
typedef void (*visitor)(void *state, int32_t slot, int v, vreal estimates);

INLINE void visit_tile(int vectors, int count, int64_t width, const tile_word *tile,
                       const union word *words, int64_t slot, visitor visit, void *state)
{
    const union word *center = words + slot * width;
    vint dots[TILE_CENTERS][TILE_VECTORS] = {0};
    multiply(vectors, count, width, tile, center, dots);
    UNROLL
    for (int c = 0; c < count; c++, center += width) {
        UNROLL
        for (int v = 0; v < vectors; v++) {
            const vreal products = __builtin_convertvector(dots[c][v], vreal) *
                                   center[STEP_WORD].real * (2 * (vreal)tile[STEP_WORD][v]);
            visit(state, (int32_t)slot + c, v,
                  (vreal)tile[SQUARE_WORD][v] + center[SQUARE_WORD].real - products);
        }
    }
}

/* Sketches this short stay in registers, and meet one centre at a time. */
INLINE void visit_short(int vectors, int width, const tile_word *tile, const union word *words,
                        int64_t begin, int64_t end, visitor visit, void *state)
{
    tile_word held[4];
    for (int word = 0; word < width; word++)
        for (int v = 0; v < vectors; v++)
            held[word][v] = tile[word][v];
    for (int64_t slot = begin; slot < end; slot++)
        visit_tile(vectors, 1, width, held, words, slot, visit, state);
}

/* Visits the slots from `begin` to `end` in order. `vectors` and `visit` are constants. */
INLINE void visit_slots(int vectors, const tile_word *tile, const struct panel *panel,
                        int64_t begin, int64_t end, visitor visit, void *state)
{
    const int64_t width = panel->sketches.width;
    const union word *words = panel->sketches.words;
    if (width == 3) {
        visit_short(vectors, 3, tile, words, begin, end, visit, state);
    } else if (width == 4) {
        visit_short(vectors, 4, tile, words, begin, end, visit, state);
    } else {
        int64_t slot = begin;
        for (; slot + TILE_CENTERS <= end; slot += TILE_CENTERS)
            visit_tile(vectors, TILE_CENTERS, width, tile, words, slot, visit, state);
        const int64_t left = end - slot;
        if (TILE_CENTERS > 4 && left & 4)
            visit_tile(vectors, 4, width, tile, words, slot, visit, state);
        if (left & 2)
            visit_tile(vectors, 2, width, tile, words, end - (left & 3), visit, state);
        if (left & 1)
            visit_tile(vectors, 1, width, tile, words, end - 1, visit, state);
    }
}

#endif
