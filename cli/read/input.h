/* What has been read from a piece of a file, a file, or all the files. */
#ifndef CLI_READ_INPUT_H
#define CLI_READ_INPUT_H

#include "base/text.h"
#include "options.h"

#include <clustr/clustr.h>

struct shape {
    enum form form;
    int64_t rows;                 /* points that were kept, or the items of a matrix */
    int64_t columns;              /* of points, the weight that may follow them not counted */
    int64_t edges;                /* as listed, repeats included */
    int64_t comments, empty_rows; /* among the data */
    bool weighted;
    bool has_header;
    bool condensed; /* distances are SciPy's vector, not a square */
};

static inline bool is_graph(const struct shape *shape)
{
    return shape->form == EDGES || shape->form == SPARSE;
}

/* A vertex that is not a plain number has the id FIRST_NAMED plus its index in `names`. */
#define FIRST_NAMED INT64_MIN

struct input {
    struct shape shape;
    const char *name; /* of the first file */

    /* Points and dense matrices are in `values` or in a mapped file; `view` shows either. */
    struct buffer values; /* double */
    struct buffer mapping;
    clustr_matrix view;

    struct buffer edges; /* clustr_edge */

    /* SPARSE is CSR on `values`. Row 0 is empty, so that vertices keep the file's numbers. */
    struct buffer offsets, neighbors; /* int64_t */

    struct buffer dropped;  /* int64_t: the places of rows with missing values, among all rows */
    struct strings names;   /* of all rows, if they have any; or of vertices */
    struct strings classes; /* the --truth column of the rows that were kept */
    struct strings columns; /* the names of the columns in use */
    struct strings notes;   /* what the user should know about how it was read */
};

/* Reads files, several at a time, as one input. */
void read_files(char *const *paths, int64_t count, const struct reading *reading,
                struct input *input);

/* Adds `part`, which is freed, to the end of `whole`. Fails if they do not go together. */
void append_input(struct input *whole, struct input *part);

/* The same for a part that is known to match. It is left without rows, but keeps its memory. */
void move_rows(struct input *whole, struct input *part);

/* Gives named vertices the indices (int64_t) that strings_intern_all() has found for them. */
void renumber_names(struct buffer *edges, const struct buffer *indices);

/* Points `view` at `values`, as rows of `shape.columns`, unless the input is mapped. */
void view_values(struct input *input);

/* Makes `values` hold the numbers, if the input is mapped. */
void own_values(struct input *input);

/* A SPARSE input; without rows on a rank that does not hold it. */
clustr_csr csr_of(const struct input *input);

static inline double value_at(const clustr_matrix *view, int64_t row, int64_t column)
{
    const int64_t index = row * view->row_stride + column * view->column_stride;
    return view->type == CLUSTR_FLOAT32 ? ((const float *)view->data)[index]
                                        : ((const double *)view->data)[index];
}

void free_input(struct input *input);

#endif
