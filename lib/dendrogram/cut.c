/* Flat clusters from a dendrogram. Each kind of cut only decides which merges are undone. */
#include <clustr/linkage.h>

#include "dendrogram/merges.h"

#include <math.h>

enum {
    NOISE = -1,
    UNNAMED = -2
};

struct cut {
    struct merges merges;
    bool *undone; /* for each row; an undone merge's parent is undone too */
    int64_t min_size;
};

static clustr_status start_cut(clustr_context *context, struct cut *cut)
{
    TRY(clu_check_merges(context, cut->merges));
    ALLOCATE_ZEROS(context, cut->undone, cut->merges.n);
    return CLUSTR_OK;
}

static bool is_undone(const struct cut *cut, int64_t cluster)
{
    return cluster >= cut->merges.n && cut->undone[cluster - cut->merges.n];
}

static clustr_status label_items(clustr_context *context, const struct cut *cut, int64_t *labels)
{
    if (!labels)
        return CLUSTR_OK;
    const struct merges merges = cut->merges;
    int32_t *groups; /* of each cluster that is whole */
    int32_t *names;  /* of each group */
    ALLOCATE(context, groups, root_of(merges) + 1);
    ALLOCATE(context, names, merges.n + 1);
    int32_t count = 0;
    groups[root_of(merges)] = count;
    names[count++] = UNNAMED;
    for (int64_t cluster = root_of(merges); cluster >= merges.n; cluster--)
        for (enum column side = LEFT; side <= RIGHT; side++) {
            const int64_t child = child_of(merges, cluster, side);
            groups[child] = groups[cluster];
            if (is_undone(cut, cluster) && !is_undone(cut, child)) {
                groups[child] = count;
                names[count++] = size_of(merges, child) < cut->min_size ? NOISE : UNNAMED;
            }
        }
    int32_t named = 0;
    for (int64_t item = 0; item < merges.n; item++) {
        if (names[groups[item]] == UNNAMED)
            names[groups[item]] = named++;
        labels[item] = names[groups[item]];
    }
    return CLUSTR_OK;
}

static clustr_status cut_count(clustr_context *context, struct cut cut, int64_t k, int64_t *labels)
{
    TRY(start_cut(context, &cut));
    const struct merges merges = cut.merges;
    if (k < 1 || k > merges.n)
        return INVALID(context, "k is %" PRId64 "; it must be 1 to the %" PRId64 " items", k,
                       merges.n);
    if (cut.min_size < 1 || cut.min_size > merges.n)
        return INVALID(context, "min_size is %" PRId64 "; it must be 1 to the %" PRId64 " items",
                       cut.min_size, merges.n);
    int64_t large = 1;
    int64_t most = 1;
    for (int64_t cluster = root_of(merges); large < k; cluster--) {
        if (cluster < merges.n)
            return INVALID(context,
                           "k is %" PRId64 ", but no cut has more than %" PRId64
                           " clusters of at least %" PRId64 " items",
                           k, most, cut.min_size);
        cut.undone[cluster - merges.n] = true;
        large += (size_of(merges, child_of(merges, cluster, LEFT)) >= cut.min_size) +
                 (size_of(merges, child_of(merges, cluster, RIGHT)) >= cut.min_size) -
                 (size_of(merges, cluster) >= cut.min_size);
        most = MAX(most, large);
    }
    return label_items(context, &cut, labels);
}

clustr_status clustr_cut_min_size(clustr_context *context, const double *linkage, int64_t n,
                                  int64_t k, int64_t min_size, int64_t *labels)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    return clu_end(context,
                   cut_count(context, (struct cut){{linkage, n}, NULL, min_size}, k, labels));
}

clustr_status clustr_cut_count(clustr_context *context, const double *linkage, int64_t n, int64_t k,
                               int64_t *labels)
{
    return clustr_cut_min_size(context, linkage, n, k, 1, labels);
}

/* Under centroid or median linkage a merge can lie below its child; it then goes with the child. */
static clustr_status cut_height(clustr_context *context, struct cut cut, double height,
                                int64_t *labels, int64_t *clusters)
{
    TRY(start_cut(context, &cut));
    if (isnan(height))
        return INVALID(context, "height is NaN");
    const struct merges merges = cut.merges;
    int64_t count = 1;
    for (int64_t cluster = merges.n; cluster <= root_of(merges); cluster++) {
        cut.undone[cluster - merges.n] = height_of(merges, cluster) > height ||
                                         is_undone(&cut, child_of(merges, cluster, LEFT)) ||
                                         is_undone(&cut, child_of(merges, cluster, RIGHT));
        count += cut.undone[cluster - merges.n];
    }
    if (clusters)
        *clusters = count;
    return label_items(context, &cut, labels);
}

clustr_status clustr_cut_height(clustr_context *context, const double *linkage, int64_t n,
                                double height, int64_t *labels, int64_t *clusters)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    return clu_end(context, cut_height(context, (struct cut){{linkage, n}, NULL, 1}, height, labels,
                                       clusters));
}
