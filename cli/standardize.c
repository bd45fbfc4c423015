#include "job.h"

#include <math.h>

enum statistic {
    MEAN,
    RANGE, /* the largest distance from the mean, which keeps the squares in range */
    VARIANCE
};

/* The ranks take turns, so that the terms are added in the order of the rows. */
static double *over_all_rows(const struct job *job, enum statistic statistic)
{
    const clustr_matrix *points = &job->input.view;
    const int64_t d = job->input.shape.columns;
    const double share = 1 / (double)job->input.shape.rows;
    double *results = NEW(double, d);
    for (int64_t rank = 0; rank < rank_count(); rank++) {
        for (int64_t i = 0; rank == own_rank() && i < points->rows; i++)
            for (int64_t j = 0; j < d; j++) {
                const double offset = value_at(points, i, j) - job->means[j];
                if (!isfinite(offset))
                    fail("--standardize: a value in column %" PRId64 " is %g", j + 1, offset);
                if (statistic == MEAN)
                    results[j] += offset * share;
                else if (statistic == RANGE)
                    results[j] = MAX(results[j], fabs(offset));
                else if (job->deviations[j] > 0)
                    results[j] +=
                        offset / job->deviations[j] * (offset / job->deviations[j]) * share;
            }
        ranks_broadcast(rank, results, (size_t)d * sizeof *results);
    }
    return results;
}

/* The second pass for the mean removes the rounding of the first, so that a constant column comes
 * out as zeros. */
void standardize(struct job *job)
{
    const int64_t d = job->input.shape.columns;
    own_values(&job->input);
    job->means = NEW(double, d);
    for (int pass = 0; pass < 2; pass++) {
        double *offsets = over_all_rows(job, MEAN);
        for (int64_t j = 0; j < d; j++)
            job->means[j] += offsets[j];
        free(offsets);
    }
    job->deviations = over_all_rows(job, RANGE);
    double *variances = over_all_rows(job, VARIANCE);
    for (int64_t j = 0; j < d; j++)
        job->deviations[j] = variances[j] > 0 ? job->deviations[j] * sqrt(variances[j]) : 1;
    free(variances);
    for (int64_t i = 0; i < job->input.view.rows; i++) {
        double *row = ITEMS(job->input.values, double) + i * job->input.view.row_stride;
        for (int64_t j = 0; j < d; j++)
            row[j] = (row[j] - job->means[j]) / job->deviations[j];
    }
}
