/* A reader for each format. Each fills in an input that starts empty. */
#ifndef CLI_READ_FORMATS_H
#define CLI_READ_FORMATS_H

#include "read/layout.h"

/* Tells the format by the options, the source's name and its first lines. */
void read_source(struct source *source, const struct reading *reading, struct input *input);

/* The rows of a table, as points or as edges, on `reading->threads` threads. */
void read_rows(struct source *source, const struct layout *layout,
               const struct selection *selection, const struct reading *reading,
               struct input *input);

/* A square or triangular matrix of distances or affinities, with or without names. */
void read_square(struct source *source, const struct reading *reading, struct input *input);

void read_npy(struct source *source, const struct reading *reading, struct input *input);
void read_matrix_market(struct source *source, const struct reading *reading, struct input *input);
void read_metis(struct source *source, struct input *input);

/* The finite number in a cell. `name` is its column's, or "". */
double number_at(const struct records *records, int64_t column, const char *name,
                 struct notation notation);

/* The same for an integer within bounds, which may have leading zeros. */
int64_t integer_at(const struct records *records, int64_t column, int64_t least, int64_t most);

/* The same for an edge's weight, which cannot be negative. */
double weight_at(const struct records *records, int64_t column, struct notation notation);

/* The same for an entry of a matrix, which may also be infinite. */
double distance_at(const struct records *records, int64_t column, struct notation notation);

static inline bool is_infinity(struct span cell)
{
    return is_one_of(cell, "inf|infinity");
}

#endif
