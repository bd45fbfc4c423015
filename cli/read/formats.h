/* A reader for each format. Each fills in an input that starts empty. */
#ifndef CLI_READ_FORMATS_H
#define CLI_READ_FORMATS_H

#include "read/layout.h"

/* The rows of a table, as points or as edges, on `reading->threads` threads. */
void read_rows(struct source *source, const struct layout *layout,
               const struct selection *selection, const struct reading *reading,
               struct input *input);

/* A square or lower-triangular matrix of distances or affinities, with or without names. */
void read_square(struct source *source, const struct reading *reading, struct input *input);

void read_npy(struct source *source, const struct reading *reading, struct input *input);
void read_matrix_market(struct source *source, const struct reading *reading, struct input *input);
void read_metis(struct source *source, struct input *input);

/* Points that are already in memory, row by row; the options pick from them as from a .npy. */
void read_dense(const double *values, int64_t rows, int64_t columns, const struct reading *reading,
                struct input *input);

/* The finite number in a cell. `name` is its column's, or "". */
double number_at(const struct records *records, int64_t column, const char *name,
                 struct notation notation);

/* The same for an edge's weight, which cannot be negative. */
double weight_at(const struct records *records, int64_t column, struct notation notation);

#endif
