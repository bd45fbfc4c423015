/* Points ready to be measured: rows of doubles, with their metric. */
#ifndef POINTS_CLOUD_H
#define POINTS_CLOUD_H

#include "kernels/canonical.h"
#include "kernels/search/search.h"
#include "points/view.h"

#include <clustr/mst.h>

struct cloud {
    const double *rows;
    int64_t n, d;
    int64_t metric;
    /* If nonzero, only pairs of one row below this and one from it on count. */
    int64_t divide;
    /* What breaks ties, rising on each side of the divide. NULL means the row numbers. */
    const int32_t *ids;
    double magnitude; /* no value is larger */
    double spread;    /* no column has a wider range */
};

/* Checks the metric and the values. The rows are borrowed if they can be, and otherwise copied to
 * scratch: under cosine and correlation as unit vectors, between which those are half a square. */
clustr_status clu_cloud_prepare(clustr_context *context, const char *name, const struct view *view,
                                int64_t metric, struct cloud *cloud);

/* About `count` rows, drawn evenly from the whole, copied to scratch, and without a divide. */
clustr_status clu_cloud_sample(clustr_context *context, const struct cloud *cloud, int64_t count,
                               struct cloud *sample);

/* Draw i of `count` from n rows: one from each of `count` equal stretches, so all are distinct. */
int64_t clu_sample_row(int64_t n, int64_t count, int64_t i);

static inline const double *cloud_row(const struct cloud *cloud, int64_t row)
{
    return cloud->rows + row * cloud->d;
}

static inline int32_t cloud_id(const struct cloud *cloud, int64_t row)
{
    return cloud->ids ? cloud->ids[row] : (int32_t)row;
}

static inline enum norm norm_of(int64_t metric)
{
    switch (metric) {
    case CLUSTR_CITYBLOCK:
        return SUM_OF_SIZES;
    case CLUSTR_CHEBYSHEV:
        return LARGEST_SIZE;
    case CLUSTR_HAMMING:
        return COUNT_OF_NONZERO;
    default:
        return SUM_OF_SQUARES;
    }
}

static inline bool needs_unit_rows(int64_t metric)
{
    return metric == CLUSTR_COSINE || metric == CLUSTR_CORRELATION;
}

/* Under every metric but the Euclidean, a weight is the norm's total divided by this. */
static inline double divisor_of(int64_t metric, int64_t d)
{
    return metric == CLUSTR_HAMMING ? (double)d : needs_unit_rows(metric) ? 2 : 1;
}

double clu_other_weight(int64_t metric, const double *a, const double *b, int64_t d);

/* The canonical distance under a metric: the weight that is reported. */
static inline double weight_between(int64_t metric, const double *a, const double *b, int64_t d)
{
    return metric == CLUSTR_EUCLIDEAN ? canonical_distance(a, b, d)
                                      : clu_other_weight(metric, a, b, d);
}

#endif
