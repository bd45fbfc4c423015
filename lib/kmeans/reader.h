/* The caller's rows as float64, scaled to length 1 under the cosine metric. */
#ifndef KMEANS_READER_H
#define KMEANS_READER_H

#include "exec/parallel.h"
#include "kernels/assign/dense.h"
#include "kernels/assign/rows.h"
#include "points/view.h"

struct reader {
    const char *name; /* for messages */
    struct view view;
    struct source source;
    bool spherical;
    const struct rows_kernels *kernels;
    const double *zeros; /* a row of them */
    double *buffers;     /* see buffer_of() */
};

static inline struct source source_of(const struct view *view)
{
    return (struct source){view->data, view->d, view->row_stride, view->column_stride,
                           .weight_scale = 1};
}

/* How many items of `size` bytes to set aside for a worker, so that no two share a cache line. */
static inline int64_t worker_stride(int64_t count, size_t size)
{
    return round_up(count, CACHE_LINE / (int64_t)size);
}

/* Room for a row, and enough for any kernel. */
static inline double *buffer_of(const struct reader *reader, int64_t worker)
{
    return reader->buffers + worker * buffer_size(reader->view.d);
}

static inline int64_t value_bytes(const struct reader *reader)
{
    return reader->view.type == CLUSTR_FLOAT32 ? sizeof(float) : sizeof(double);
}

/* Checks the metric, and under CLUSTR_COSINE the rows. Other values are not read yet. */
clustr_status clu_reader_open(clustr_context *context, const char *name, const struct view *view,
                              int64_t metric, struct reader *reader);

/* Whether all are finite, and within MAX_MAGNITUDE of zero. */
bool clu_are_good(const double *values, int64_t count);

/* Fails, naming the first value that is not finite or is too large. */
clustr_status clu_reader_check(clustr_context *context, const struct reader *reader);

/* The same, if any worker on any rank has set its flag. */
clustr_status clu_reader_check_if(clustr_context *context, const struct reader *reader,
                                  const bool *suspect);

/* Gives every rank `count` rows. Each row must be named in `rows` by just one rank, under its own
 * numbering, and be -1 on the others. */
clustr_status clu_reader_share(clustr_context *context, const struct reader *reader,
                               const int32_t *rows, int64_t count, double *out);

/* A row's number on this rank, or -1 if it is on another. */
static inline int32_t own_row(const struct reader *reader, int64_t row)
{
    row -= reader->view.first;
    return row >= 0 && row < reader->view.n ? (int32_t)row : -1;
}

/* Turns Euclidean distances between rows into those of the metric. Between rows of length 1, the
 * squared distance is 2 (1 - cos). */
static inline void to_metric(const struct reader *reader, double *distances, int64_t count)
{
    for (int64_t i = 0; reader->spherical && i < count; i++)
        distances[i] *= distances[i] / 2;
}

/* Checks centres that a caller gives, and copies them to scratch. Under the cosine metric they are
 * scaled as by clu_normalize(). */
clustr_status clu_read_centers(clustr_context *context, const char *name, const struct view *view,
                               const struct reader *points, double **centers);

/* A reader that gives those same values without a copy, and checks no more than any reader. */
clustr_status clu_reader_open_centers(clustr_context *context, const struct view *view,
                                      const struct reader *points, struct reader *reader);

/* Scales a centre to length 1, unless rounding alone keeps it from that: a centre that we returned
 * must stay as it is when it comes back. False for a centre of zeros. */
bool clu_normalize(const struct reader *reader, double *center);

/* Copies adjacent rows into slabs. */
void clu_slabs_fill(struct slabs slabs, const double *rows);

/* The same into new slabs, in scratch. */
clustr_status clu_slabs_create(clustr_context *context, const double *rows, int64_t count,
                               int64_t d, struct slabs *slabs);

#endif
