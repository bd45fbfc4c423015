/* What follows from the order of the leaves: coordinates, and cophenetic distances. */
#include <clustr/linkage.h>

#include "dendrogram/merges.h"
#include "exec/parallel.h"
#include "mst/distances.h"

static clustr_status lay_out(clustr_context *context, struct merges merges, int64_t *order,
                             double *positions)
{
    int32_t *places;
    TRY(clu_check_merges(context, merges));
    TRY(clu_first_places(context, merges, &places));
    for (int64_t item = 0; order && item < merges.n; item++)
        order[places[item]] = item;
    for (int64_t cluster = 0; positions && cluster <= root_of(merges); cluster++)
        positions[cluster] = cluster < merges.n ? places[cluster]
                                                : (positions[child_of(merges, cluster, LEFT)] +
                                                   positions[child_of(merges, cluster, RIGHT)]) /
                                                      2;
    return CLUSTR_OK;
}

clustr_status clustr_leaf_order(clustr_context *context, const double *linkage, int64_t n,
                                int64_t *order, double *positions)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    return clu_end(context, lay_out(context, (struct merges){linkage, n}, order, positions));
}

/* Each merge lies in one gap between adjacent leaves, and two leaves first share a cluster at the
 * last merge among the gaps between them. */
struct cophenetic {
    struct merges merges;
    int32_t *places;
    int32_t *gaps;    /* the row of the merge before each place */
    int32_t *scratch; /* n rows for each worker */
    double *distances;
};

static void fill_rows(void *argument, struct span span)
{
    const struct cophenetic self = *(const struct cophenetic *)argument;
    const int64_t n = self.merges.n;
    int32_t *joins = self.scratch + span.worker * n;
    for (int64_t item = span.begin; item < span.end; item++) {
        for (int32_t place = self.places[item] + 1, last = 0; place < n; place++)
            joins[place] = last = MAX(last, self.gaps[place]);
        for (int32_t place = self.places[item], last = 0; place > 0; place--)
            joins[place - 1] = last = MAX(last, self.gaps[place]);
        double *row = self.distances + condensed_index(n, item, item + 1);
        for (int64_t other = item + 1; other < n; other++)
            *row++ = self.merges.linkage[(int64_t)joins[self.places[other]] * ROW_LENGTH + HEIGHT];
    }
}

static clustr_status find_cophenetic(clustr_context *context, struct cophenetic self)
{
    const struct merges merges = self.merges;
    TRY(clu_check_merges(context, merges));
    if (!self.distances)
        return CLUSTR_OK;
    TRY(clu_first_places(context, merges, &self.places));
    ALLOCATE(context, self.gaps, merges.n);
    ALLOCATE(context, self.scratch, context->workers * merges.n);
    for (int32_t row = 0; row < merges.n - 1; row++)
        self.gaps[self.places[child_of(merges, merges.n + row, RIGHT)]] = row;
    TRY(clu_progress(context, "finding cophenetic distances", 0, 1));
    return clu_parallel(context, merges.n - 1, grain_for(merges.n), fill_rows, &self);
}

clustr_status clustr_cophenetic(clustr_context *context, const double *linkage, int64_t n,
                                double *distances)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    const struct cophenetic job = {.merges = {linkage, n}, .distances = distances};
    return clu_end(context, find_cophenetic(context, job));
}
