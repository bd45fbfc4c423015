/* The points, ready for k-means: checked, weighted and sketched. */
#ifndef KMEANS_DATASET_H
#define KMEANS_DATASET_H

#include "kernels/assign/filter.h"
#include "kmeans/reader.h"

struct dataset {
    struct reader reader;
    int64_t n, d; /* this rank's rows, and the columns */
    struct frame frame;
    /* Distances are multiplied by this before their squares are summed and compared: 1, unless the
     * data is so large or small that those might overflow or underflow. */
    double cost_scale;
    struct sketches sketches;
    const struct filter_kernels *filter;
    const struct rows_kernels *center_kernels; /* for float64 */
    int64_t block; /* how many rows to give a filter kernel at once: whole strips */
    bool weighted; /* on every rank or none */
    /* Over all ranks; the weights are those after scaling. */
    struct magnitudes values, weights;
};

/* `weights` may be NULL. */
clustr_status clu_dataset_create(clustr_context *context, const struct view *points, int64_t metric,
                                 const double *weights, struct dataset *data);

/* Sketches of `count` rows, in scratch and padded to whole strips. */
clustr_status clu_sketches_create(clustr_context *context, int64_t count, int64_t d,
                                  struct sketches *sketches);

/* Runs `task` on each block of rows. `nanoseconds` is about what a row takes. A span's `index` is
 * the number of its block. */
clustr_status clu_for_each_block(clustr_context *context, const struct dataset *data,
                                 double nanoseconds, span_task task, void *argument);

/* About how many nanoseconds it takes to compare a row's sketch with so many centres. */
static inline double scan_time(const struct dataset *data, int64_t centers)
{
    return (double)(data->sketches.pairs + 8) * (double)round_up(centers, STRIP) / 100;
}

/* The same for one exact distance, or for reading a row in any other way. */
static inline double read_time(const struct dataset *data)
{
    return 3 + (double)data->d / 4;
}

static inline void exact_squares(const struct dataset *data, int64_t worker,
                                 const struct pairing *pairings, int64_t count,
                                 const double *centers, double scale, double *squares)
{
    const struct reader *reader = &data->reader;
    reader->kernels->squares(&reader->source, pairings, count, centers, scale, squares,
                             buffer_of(reader, worker));
}

/* As in canonical_distance(): 1 if a square at scale 1 can be trusted, or else a better scale. */
static inline double scale_to_retry(double square)
{
    return square < 0x1p-900 ? 0x1p600 : square < __builtin_inf() ? 1 : 0x1p-600;
}

#endif
