#include "spectral/table.h"

#include "graph/handle.h"
#include "graph/matrix.h"

#include <math.h>

/* Sides that differ by less than this move no eigenvalue by its absolute tolerance. */
static const double HARMLESS_ASYMMETRY = 1e-12;
/* The weights need no scaling if the largest is within this factor of 1, and no volume is below the
 * second number. */
static const double MODERATE = 256;
static const double LEAST_VOLUME = 1e-280;

struct examination {
    const struct table_kernels *kernels;
    struct reals table;
    int64_t n;
    struct summary *rows;
    double *likenesses; /* of each band of rows */
};

static void summarise_rows(void *argument, struct span span)
{
    const struct examination *job = argument;
    for (int64_t row = span.begin; row < span.end; row++)
        job->rows[row] = job->kernels->summarise(job->table, row * job->n, (row + 1) * job->n);
}

static void compare_bands(void *argument, struct span span)
{
    const struct examination *job = argument;
    for (int64_t band = span.begin; band < span.end; band++)
        job->likenesses[band] = job->kernels->compare_sides(job->table, job->n, band * MIRROR_TILE);
}

/* A vertex that is joined to all others shows that the graph is connected. */
static enum fitness judge_rows(const struct examination *job, const struct view *view,
                               double *volumes)
{
    bool valid = true;
    bool has_hub = false;
    int64_t zeros = 0;
    double largest = 0;
    double least_volume = INFINITY;
    for (int64_t i = 0; i < job->n; i++) {
        const struct summary row = job->rows[i];
        valid &= row.sum > 0 && row.least >= 0 && row.largest <= MAX_AFFINITY;
        has_hub |= row.zeros == (view_at(view, i, i) == 0);
        zeros += row.zeros;
        volumes[i] = row.sum;
        largest = MAX(largest, row.largest);
        least_volume = MIN(least_volume, row.sum);
    }
    if (!valid || !has_hub || 2 * zeros > job->n * job->n)
        return UNFIT;
    return largest < MODERATE && largest * MODERATE > 1 && least_volume > LEAST_VOLUME
               ? FIT_AS_IT_LIES
               : FIT_TO_COPY;
}

static clustr_status find_asymmetry(clustr_context *context, struct examination *job,
                                    double *asymmetry)
{
    const int64_t bands = divide_up(job->n, MIRROR_TILE);
    ALLOCATE(context, job->likenesses, bands);
    TRY(clu_parallel(context, bands, grain_for(job->n * MIRROR_TILE / 2), compare_bands, job));
    *asymmetry = 0;
    for (int64_t band = 0; band < bands; band++)
        *asymmetry = MAX(*asymmetry, 1 - job->likenesses[band]);
    return CLUSTR_OK;
}

clustr_status clu_examine_table(clustr_context *context, const struct view *view, double *volumes,
                                enum fitness *fitness)
{
    const int64_t n = view->n;
    *fitness = UNFIT;
    if (clu_ranks(context) > 1 || MIN(view->row_stride, view->column_stride) != 1 ||
        MAX(view->row_stride, view->column_stride) != n)
        return CLUSTR_OK;
    struct examination job = {table_kernels(context->max_isa), reals_of(view), .n = n};
    ALLOCATE(context, job.rows, n);
    TRY(clu_parallel(context, n, grain_for(n / 4), summarise_rows, &job));
    *fitness = judge_rows(&job, view, volumes);
    if (*fitness == UNFIT)
        return CLUSTR_OK;
    double asymmetry;
    TRY(find_asymmetry(context, &job, &asymmetry));
    if (asymmetry > HARMLESS_ASYMMETRY)
        *fitness = 2 * asymmetry < allowed_asymmetry(view->type) ? FIT_TO_COPY : UNFIT;
    return CLUSTR_OK;
}
