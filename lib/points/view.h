/* The caller's matrix, checked, and the ways to read it. */
#ifndef POINTS_VIEW_H
#define POINTS_VIEW_H

#include "exec/context.h"

#include <clustr/data.h>

#define MAX_COLUMNS (INT64_C(1) << 24)
/* With MAX_COLUMNS, this keeps every distance finite. */
#define MAX_MAGNITUDE 1e300

struct view {
    const void *data;
    int64_t n, d; /* this rank's rows, and the columns */
    int64_t type;
    int64_t row_stride, column_stride;
    int64_t first; /* the number of its first row, over all ranks */
    int64_t total; /* rows on all ranks */
};

/* Checks all but the values. The ranks agree on d, and there may be no rows at all. Messages call
 * the matrix `name`. */
clustr_status clu_view_import(clustr_context *context, const char *name,
                              const clustr_matrix *matrix, struct view *view);

/* The least and greatest value of each column. */
struct extent {
    double *low, *high;
};

/* Checks the values, naming the first bad one, and finds their extent over all ranks, in scratch.
 */
clustr_status clu_view_scan(clustr_context *context, const char *name, const struct view *view,
                            struct extent *extent);

/* A view of n rows of d doubles, as a whole job. */
static inline struct view view_of_doubles(const double *rows, int64_t n, int64_t d)
{
    return (struct view){rows, n, d, CLUSTR_FLOAT64, d, 1, 0, n};
}

static inline double view_at(const struct view *view, int64_t row, int64_t column)
{
    const int64_t place = row * view->row_stride + column * view->column_stride;
    return view->type == CLUSTR_FLOAT32 ? ((const float *)view->data)[place]
                                        : ((const double *)view->data)[place];
}

/* A row as d adjacent doubles: where it lies if it is that already, or else in `buffer`. */
static inline const double *view_row(const struct view *view, int64_t row, double *buffer)
{
    if (view->type == CLUSTR_FLOAT64 && view->column_stride == 1)
        return (const double *)view->data + row * view->row_stride;
    for (int64_t j = 0; j < view->d; j++)
        buffer[j] = view_at(view, row, j);
    return buffer;
}

#endif
