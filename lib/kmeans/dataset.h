/* The points, ready for k-means: checked, weighted and sketched. */
#ifndef KMEANS_DATASET_H
#define KMEANS_DATASET_H

#include "kernels/assign/filter.h"
#include "kmeans/reader.h"

/* The upper half of a magnitude's bits, as in struct magnitudes. */
static inline uint32_t upper_bits(double magnitude)
{
    return (uint32_t)(double_to_ordered(magnitude) >> 32);
}

struct dataset {
    struct reader reader;
    int64_t n, d; /* this rank's rows, and the columns */
    struct frame frame;
    /* Distances are multiplied by this before their squares are summed and compared: 1, unless the
     * data is so large or small that those might overflow or underflow. */
    double cost_scale;
    struct sketches sketches;
    const struct filter_kernels *filter;
    const struct dense_kernels *dense;
    const struct rows_kernels *center_kernels; /* for float64 */
    int64_t block; /* how many rows to give a filter kernel at once: whole strips */
    bool weighted; /* on every rank or none */
    /* Over all ranks; the weights are those after scaling. */
    struct magnitudes values, weights;
};

/* `weights` may be NULL. `k` is about how many centres the rows will meet. */
clustr_status clu_dataset_create(clustr_context *context, const struct view *points, int64_t metric,
                                 const double *weights, int64_t k, struct dataset *data);

/* For a single pass, in which each worker sketches one block at a time and uses it while it is in
 * the cache. No row is checked yet, and `n` is only how many there is room for. */
clustr_status clu_dataset_stream(clustr_context *context, const struct view *points, int64_t metric,
                                 int64_t k, struct dataset *stream);

/* Where a worker's room in a stream starts. Kernels read a little past a block, hence the gap. */
static inline int64_t place_in_stream(const struct dataset *stream, int64_t worker)
{
    return worker * (round_up(MIN(stream->block, stream->reader.view.n), STRIP) + STRIP);
}

/* One block of a stream, as a dataset whose rows are numbered from 0. If its `values` are past
 * MAX_MAGNITUDE, sketches may be missing. */
struct dataset clu_dataset_window(const struct dataset *stream, struct span block);

/* Runs `task` on each block of rows. `nanoseconds` is about what a row takes. A span's `index` is
 * the number of its block. */
clustr_status clu_for_each_block(clustr_context *context, const struct dataset *data,
                                 double nanoseconds, span_task task, void *argument);

static inline struct block block_of(const struct dataset *data, struct span span)
{
    return (struct block){sketches_from(data->sketches, span.begin), span.end - span.begin};
}

/* Room for `count` rows of d columns. */
clustr_status clu_sketches_create(clustr_context *context, int64_t count, int64_t d,
                                  struct sketches *sketches);

/* The same for centres, as one group. */
clustr_status clu_panel_create(clustr_context *context, int64_t d, int64_t slots,
                               struct panel *panel);

/* Sketches rows of float64 that are no longer than the data's. */
void clu_sketch_doubles(const struct dataset *data, const struct view *rows, struct frame frame,
                        struct sketches out, int64_t worker);

/* Sketches adjacent centres into the slots from `slot` on. Workers may fill different ones
 * at once. */
void clu_panel_put(const struct panel *panel, const struct dataset *data, int64_t slot,
                   const double *centers, int64_t count, int64_t worker);

/* Its last step, for slots that were sketched in another way. */
void clu_panel_interleave(const struct panel *panel, int64_t slot, int64_t count);

/* Call when the slots have changed. */
void clu_panel_seal(struct panel *panel);

/* About how many nanoseconds it takes to compare a row's sketch with so many centres. */
static inline double scan_time(const struct dataset *data, int64_t centers)
{
    return (double)(data->sketches.width + 3) * (double)(centers + 6) / 100;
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

#endif
