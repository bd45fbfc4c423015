/* The first rows of a text file, and the separator and decimal mark that they show. */
#ifndef CLI_READ_SAMPLE_H
#define CLI_READ_SAMPLE_H

#include "options.h"
#include "read/number.h"
#include "read/records.h"

struct sample_row {
    int64_t first_cell;
    int64_t width, count, line; /* as in struct records */
    int64_t numbers;            /* how many of its cells are numeric */
    size_t offset;              /* of the first row, or else of the end of the row before */
    bool marked;
    bool quoted; /* its first cell is */
};

/* Has no empty rows. */
struct sample {
    char separator;
    struct notation notation;
    int64_t count;
    struct buffer rows;  /* struct sample_row */
    struct buffer types; /* a byte for each cell: its enum cell_type */
    struct strings cells;
};

/* Consumes nothing. */
struct sample take_sample(struct source *source, const struct reading *reading);
void free_sample(struct sample *sample);

static inline const struct sample_row *row_at(const struct sample *sample, int64_t index)
{
    return &ITEMS(sample->rows, struct sample_row)[index];
}

/* Past the end of a row, cells are empty. */
static inline struct span cell_at(const struct sample *sample, int64_t row, int64_t column)
{
    const struct sample_row *at = row_at(sample, row);
    return span_of(column < at->count ? strings_at(&sample->cells, at->first_cell + column) : "");
}

static inline enum cell_type type_at(const struct sample *sample, int64_t row, int64_t column)
{
    const struct sample_row *at = row_at(sample, row);
    return column < at->count ? (enum cell_type)sample->types.data[at->first_cell + column]
                              : CELL_MISSING;
}

#endif
