/* A matrix of any real type in memory, as points or as edges. */
#ifndef CLI_READ_ARRAY_H
#define CLI_READ_ARRAY_H

#include "read/formats.h"

struct array {
    const char *data;
    size_t offset, bytes; /* of the data in the file */
    char kind;            /* NumPy's letter */
    size_t item_size;
    bool swapped, fortran;
    int64_t dimensions, rows, columns;
};

/* The options pick from its columns. Returns whether the input now points into its own mapping,
 * which holds the array; otherwise the values are copied. */
bool read_array_rows(const struct array *array, const struct reading *reading, struct input *input);

#endif
