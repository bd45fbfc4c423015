/* Filter values between all pairs of two small sets of rows, from direct differences. That serves
 * every norm, and unlike a Gram matrix it loses no digits to clusters far from the centre.
 *
 * Every `void *` here points at reals of the table's precision. */
#ifndef KERNELS_SEARCH_TILE_H
#define KERNELS_SEARCH_TILE_H

#include "kernels/dispatch.h"
#include "kernels/search/search.h"

/* A panel is up to this many rows, stored by columns. */
enum {
    PANEL = 32
};

/* The values from some rows to a panel. */
struct block {
    enum norm norm;
    int64_t d;
    const void *rows[PANEL];
    int row_count;
    const void *panel;
    int column_count;
    _Alignas(64) double values[PANEL * PANEL]; /* as reals, PANEL for each row */
    double column_least[PANEL];                /* as reals */
};

/* The neighbour lists of the points on one side of a block. */
struct side {
    int32_t first; /* the number of its first point */
    int length;    /* of a list */
    double *keys;
    void *bars; /* PANEL values: what a newcomer to each list must be below */
};

struct tile_kernels {
    size_t real_size;
    /* Rounds (row - centre) * scale to reals, and returns the largest magnitude among them. */
    double (*convert)(const double *row, const double *centre, double scale, int64_t d, void *to);
    /* Spare columns of the panel repeat the last row. */
    void (*pack)(const void *const *rows, int count, int64_t d, void *panel);
    /* Sets the bars of empty lists. */
    void (*open)(void *bars, int64_t count);
    /* Fills in the block's values, and returns the least. */
    double (*measure)(struct block *block);
    /* Enters a block whose least value is `least` into the lists of both its sides. A block of a
     * panel with itself has NULL for `columns`. */
    void (*enter)(const struct block *block, double least, const struct side *rows,
                  const struct side *columns);
    /* A bit for each column whose value in this row is at most `ceiling`. */
    uint32_t (*within)(const struct block *block, int row, double ceiling);
    /* The key of the least value in a row, with its column as the point. */
    double (*nearest)(const struct block *block, int row, uint32_t columns);
};

KERNEL_FAMILY(tile)

#endif
