/* For filter.c: estimates of squared distances, a tile at a time. Each lane is a row, so that any
 * rows can meet any number of centres, and nothing is ever reduced across lanes.
 *
 * Short rows are transposed into the lanes. Long ones stay where they are and meet a vector of
 * centres, and it is their dot products that are transposed. */
#ifndef KERNELS_ASSIGN_TILES_H
#define KERNELS_ASSIGN_TILES_H

#include "base/numbers.h"
#include "kernels/assign/filter.h"
#include "kernels/simd.h"

/* The sums of so many vectors by so many single words fill half of the registers. */
enum {
    TILE_VECTORS = 2,
    TILE_ROWS = TILE_VECTORS * LANES,
    TILE_SINGLES = VECTOR_REGISTERS / 2 / TILE_VECTORS,
    LONG_SINGLES = MIN((int)TILE_SINGLES, (int)LANES),
    LINE_WORDS = 16 /* in a cache line */
};
_Static_assert(TILE_ROWS <= (int)MAX_TILE_ROWS, "lists must have room for their padding");

/* One word of the sketches of a tile's rows, side by side. */
typedef vint tile_word[TILE_VECTORS];

struct tile {
    tile_word words[LONG_WIDTH + SPARE_WORDS]; /* of long rows, only those before the pairs */
    /* Where long rows are, and those to fetch meanwhile. The offsets in a block fit 31 bits. */
    const int32_t *base;
    int32_t offsets[TILE_ROWS], later_offsets[TILE_ROWS];
};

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

/* Transposes the first `count` words of a vector of rows. */
static void pack_words(struct tile *tile, int vector, const int32_t *base, vint row_offsets,
                       int64_t count)
{
    int32_t offsets[LANES];
    store_ints(offsets, row_offsets);
    for (int64_t word = 0; word < count; word += 4) {
        vint words[4];
        KEEP_IN_MEMORY(offsets);
        load_four_transposed(base + word, offsets, words);
        UNROLL
        for (int i = 0; i < 4; i++)
            tile->words[word + i][vector] = words[i];
    }
}

INLINE void pack(struct tile *tile, int vector, const struct sketches *sketches, vint rows,
                 vint later_rows)
{
    const int32_t width = (int32_t)sketches->width;
    if (is_long(width)) {
        tile->base = &sketches->words->bits;
        store_ints(tile->offsets + vector * LANES, rows * width);
        store_ints(tile->later_offsets + vector * LANES, later_rows * width);
    }
    pack_words(tile, vector, &sketches->words->bits, rows * width,
               is_long(width) ? FIRST_PAIR_WORD : width);
}

INLINE void pack_listed(struct tile *tile, int vectors, const struct block *block,
                        const int32_t *list)
{
    for (int v = 0; v < vectors; v++, list += LANES)
        pack(tile, v, &block->rows, load_ints(list), load_ints(list + vectors * LANES));
}

/* Lanes past the end of the block repeat its last row. */
INLINE void pack_run(struct tile *tile, int vector, const struct block *block, int32_t first)
{
    const vint rows = lane_numbers() + first;
    const vint past = rows - (int32_t)(block->count - 1);
    pack(tile, vector, &block->rows, rows - (past & (past > 0)), rows + TILE_ROWS);
}

/* Short sketches are fetched a whole vector of rows at a time. */
INLINE void prefetch_run(const struct block *block, int64_t first)
{
    const int64_t width = block->rows.width;
    for (int64_t word = 0; !is_long(width) && word < LANES * width; word += LINE_WORDS)
        __builtin_prefetch(block->rows.words + first * width + word, 0, 2);
}

/* Takes the estimates from vector v of a tile to one centre. */
typedef void (*visitor)(void *state, int32_t slot, int v, vreal estimates);

INLINE vreal estimate(const tile_word *rows, int v, const union word *center, vint dots)
{
    const vreal products = __builtin_convertvector(dots, vreal) * center[STEP_WORD].real *
                           (2 * (vreal)rows[STEP_WORD][v]);
    return (vreal)rows[SQUARE_WORD][v] + center[SQUARE_WORD].real - products;
}

/* Meets `count` adjacent centres with `vectors` of short rows. */
INLINE void visit_tile(int vectors, int count, int64_t width, const tile_word *rows,
                       const union word *words, int64_t slot, visitor visit, void *state)
{
    const union word *centers = words + slot * width;
    vint dots[TILE_SINGLES][TILE_VECTORS] = {0};
    int64_t word = FIRST_PAIR_WORD;
    do {
        UNROLL
        for (int c = 0; c < count; c++) {
            const vint pair = splat_int(centers[c * width + word].bits);
            UNROLL
            for (int v = 0; v < vectors; v++)
                dots[c][v] = add_pair_products(dots[c][v], rows[word][v], pair);
        }
    } while (++word < width);
    UNROLL
    for (int c = 0; c < count; c++) {
        UNROLL
        for (int v = 0; v < vectors; v++)
            visit(state, (int32_t)slot + c, v, estimate(rows, v, centers + c * width, dots[c][v]));
    }
}

/* Sketches this short stay in registers, and meet one centre at a time. */
INLINE void visit_tiny(int vectors, int width, const tile_word *rows, const union word *words,
                       int64_t begin, int64_t end, visitor visit, void *state)
{
    tile_word held[4];
    for (int word = 0; word < width; word++)
        for (int v = 0; v < vectors; v++)
            held[word][v] = rows[word][v];
    for (int64_t slot = begin; slot < end; slot++)
        visit_tile(vectors, 1, width, held, words, slot, visit, state);
}

INLINE void visit_short(int vectors, int64_t width, const tile_word *rows, const union word *words,
                        int64_t slot, int64_t end, visitor visit, void *state)
{
    for (; slot + TILE_SINGLES <= end; slot += TILE_SINGLES)
        visit_tile(vectors, TILE_SINGLES, width, rows, words, slot, visit, state);
    const int64_t left = end - slot;
    if (TILE_SINGLES > 4 && left & 4)
        visit_tile(vectors, 4, width, rows, words, slot, visit, state);
    if (left & 2)
        visit_tile(vectors, 2, width, rows, words, end - (left & 3), visit, state);
    if (left & 1)
        visit_tile(vectors, 1, width, rows, words, end - 1, visit, state);
}

/* The dot products of a tile's long rows from `first` on with `count` vectors of centres. */
INLINE void multiply_long(int count, const struct tile *tile, int first, const struct panel *panel,
                          int64_t slot, tile_word *dots)
{
    const int64_t width = panel->sketches.width;
    const int32_t *rows[LONG_SINGLES];
    const int32_t *centers = strip_word(panel, slot, 0);
    const int64_t apart = strip_word(panel, slot + LANES, 0) - centers;
    vint sums[LONG_SINGLES][TILE_VECTORS] = {0};
    /* pack() has set the offsets, since the rows are as long as the centres. */
    for (int i = 0; i < LONG_SINGLES; i++)
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult) */
        rows[i] = tile->base + tile->offsets[first + i];
    int64_t word = FIRST_PAIR_WORD;
    do {
        UNROLL
        for (int i = 0; i < LONG_SINGLES; i++)
            __builtin_prefetch(tile->base + word + tile->later_offsets[first + i], 0, 2);
        const int64_t end = MIN(word + LINE_WORDS, width);
        do {
            vint lanes[TILE_VECTORS];
            for (int v = 0; v < count; v++)
                lanes[v] = load_ints(centers + v * apart + word * STRIP);
            UNROLL
            for (int i = 0; i < LONG_SINGLES; i++) {
                const vint pair = splat_int(rows[i][word]);
                UNROLL
                for (int v = 0; v < count; v++)
                    sums[i][v] = add_pair_products(sums[i][v], lanes[v], pair);
            }
        } while (++word < end);
    } while (word < width);
    UNROLL
    for (int i = 0; i < LONG_SINGLES; i++) {
        __builtin_prefetch(tile->base + width - 1 + tile->later_offsets[first + i], 0, 2);
        UNROLL
        for (int v = 0; v < count; v++)
            dots[first + i][v] = sums[i][v];
    }
}

/* The same for `vectors` of rows, and `count` centres up to TILE_ROWS. */
static __attribute__((noinline)) void long_dots(int vectors, const struct tile *tile,
                                                const struct panel *panel, int64_t slot,
                                                int64_t count, tile_word *by_row)
{
    for (int first = 0; first < vectors * LANES; first += LONG_SINGLES)
        if (count > LANES)
            multiply_long(TILE_VECTORS, tile, first, panel, slot, by_row);
        else
            multiply_long(1, tile, first, panel, slot, by_row);
}

/* The same with rows in the lanes, as dots[v][c]. */
static __attribute__((noinline)) void transposed_dots(int vectors, const struct tile *tile,
                                                      const struct panel *panel, int64_t slot,
                                                      int64_t count, vint dots[][TILE_ROWS])
{
    tile_word by_row[TILE_ROWS];
    long_dots(vectors, tile, panel, slot, count, by_row);
    for (int v = 0; v < vectors; v++)
        for (int c = 0; c < count; c += LANES)
            load_transposed((const int32_t *)by_row[v * LANES] + c, TILE_ROWS, dots[v] + c);
}

INLINE void visit_long(int vectors, const struct tile *tile, const struct panel *panel,
                       int64_t slot, int64_t end, visitor visit, void *state)
{
    const int64_t width = panel->sketches.width;
    const union word *center = panel->sketches.words + slot * width;
    while (slot < end) {
        const int64_t count = MIN(end - slot, TILE_ROWS);
        vint dots[TILE_VECTORS][TILE_ROWS];
        transposed_dots(vectors, tile, panel, slot, count, dots);
        for (int64_t c = 0; c < count; c++, slot++, center += width) {
            UNROLL
            for (int v = 0; v < vectors; v++)
                visit(state, (int32_t)slot, v, estimate(tile->words, v, center, dots[v][c]));
        }
    }
}

/* Visits the slots from `begin` to `end` in order. `vectors` and `visit` are constants. */
INLINE void visit_slots(int vectors, const struct tile *tile, const struct panel *panel,
                        int64_t begin, int64_t end, visitor visit, void *state)
{
    const int64_t width = panel->sketches.width;
    const union word *words = panel->sketches.words;
    if (width == 3)
        visit_tiny(vectors, 3, tile->words, words, begin, end, visit, state);
    else if (width == 4)
        visit_tiny(vectors, 4, tile->words, words, begin, end, visit, state);
    else if (is_long(width))
        visit_long(vectors, tile, panel, begin, end, visit, state);
    else
        visit_short(vectors, width, tile->words, words, begin, end, visit, state);
}

#endif
