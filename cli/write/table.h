/* Results as .npy or CSV. */
#ifndef CLI_WRITE_TABLE_H
#define CLI_WRITE_TABLE_H

#include "read/input.h"
#include "write/number.h"

/* An item is what gets clustered: a row that was kept, or a vertex. Its place counts the rows that
 * were dropped too, and is its row in the labels. */
struct items {
    const struct input *input;
    int64_t count;
    struct buffer places; /* int64_t for each item; empty if they are 0, 1, 2, ... */
    struct buffer ids;    /* int64_t for each vertex, rising; empty unless it is an edge list */
};

int64_t place_of(const struct items *items, int64_t item);

/* Whether the input names its items, as a graph always does. */
bool has_names(const struct items *items);

/* Its name in the input, or else a number, which is written into `room`. */
const char *name_at(const struct items *items, int64_t place, char room[NUMBER_BYTES]);

struct table {
    const double *values;
    int64_t rows, columns;
    const struct strings *headings; /* or, if NULL, `header` has them with commas between */
    const char *header;
    bool vector;   /* in .npy, one dimension */
    bool integers; /* in .npy, int64 */
    bool by_item;  /* a row for each item, which gets its name; dropped rows are filled in */
    int64_t place_columns; /* the first columns hold places, which become names in CSV */
};

void write_table(const char *path, const struct table *table, const struct items *items);

bool has_ending(const char *path, const char *ending);

#endif
