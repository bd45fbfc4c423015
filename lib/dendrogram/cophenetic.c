/* Each merge lies in one gap between adjacent leaves, and two leaves first share a cluster at the
 * last merge among the gaps between them. So the leaves of a short stretch have nearly the same
 * row: they differ only by the gaps within the stretch. */
#include <clustr/linkage.h>

#include "dendrogram/merges.h"
#include "exec/parallel.h"
#include "mst/distances.h"

/* A longer stretch shares one pass over the gaps among more rows, but has more pairs inside it. */
enum {
    STRETCH_LEAVES = 32
};

struct cophenetic {
    struct merges merges;
    int32_t *order;
    int32_t *gaps;   /* the merge before each place, counted from 1 */
    double *scratch; /* a `struct outlook` for each worker */
    double *distances;
};

/* For each item, the last merge between it and the stretch, negated for those on the left. */
struct outlook {
    double *merges, *heights;
};

/* Merge 0 is none. It is never the last between two leaves. */
static double merge_height(const struct cophenetic *self, int32_t merge)
{
    return height_of(self->merges, self->merges.n + merge - 1);
}

static void look_out(const struct cophenetic *self, struct span stretch, struct outlook outlook)
{
    for (int32_t place = (int32_t)stretch.begin - 1, last = 0; place >= 0; place--) {
        last = MAX(last, self->gaps[place + 1]);
        outlook.merges[self->order[place]] = -last;
        outlook.heights[self->order[place]] = merge_height(self, last);
    }
    for (int32_t place = (int32_t)stretch.end, last = 0; place < self->merges.n; place++) {
        last = MAX(last, self->gaps[place]);
        outlook.merges[self->order[place]] = last;
        outlook.heights[self->order[place]] = merge_height(self, last);
    }
}

static void fill_row(const struct cophenetic *self, struct span stretch, struct outlook outlook,
                     int64_t place)
{
    int32_t within[STRETCH_LEAVES] = {
        0}; /* the last merge on the way to each leaf of the stretch */
    const int32_t *gaps = self->gaps + stretch.begin;
    const int64_t count = stretch.end - stretch.begin;
    for (int64_t i = place - stretch.begin - 1; i >= 0; i--)
        within[i] = MAX(within[i + 1], gaps[i + 1]);
    for (int64_t i = place - stretch.begin + 1; i < count; i++)
        within[i] = MAX(within[i - 1], gaps[i]);

    const int64_t first = self->order[place] + 1;
    double *row = self->distances + condensed_index(self->merges.n, first - 1, first);
    const double left = -within[0], left_height = merge_height(self, within[0]);
    const double right = within[count - 1], right_height = merge_height(self, within[count - 1]);
    for (int64_t other = first; other < self->merges.n; other++) {
        const double merge = outlook.merges[other], height = outlook.heights[other];
        const double inner = merge < 0 ? left_height : right_height;
        row[other - first] = ((merge < left) | (merge > right)) ? height : inner;
    }
    for (int64_t i = 0; i < count; i++)
        if (self->order[stretch.begin + i] >= first)
            row[self->order[stretch.begin + i] - first] = merge_height(self, within[i]);
}

static void fill_rows(void *argument, struct span span)
{
    const struct cophenetic self = *(const struct cophenetic *)argument;
    double *scratch = self.scratch + 2 * span.worker * self.merges.n;
    const struct outlook outlook = {scratch, scratch + self.merges.n};
    for (struct span stretch = span; stretch.begin < span.end; stretch.begin = stretch.end) {
        stretch.end = MIN(stretch.begin + STRETCH_LEAVES, span.end);
        look_out(&self, stretch, outlook);
        for (int64_t place = stretch.begin; place < stretch.end; place++)
            fill_row(&self, stretch, outlook, place);
    }
}

static clustr_status find_cophenetic(clustr_context *context, struct cophenetic self)
{
    TRY(clu_check_merges(context, &self.merges));
    const struct merges merges = self.merges;
    if (!self.distances)
        return CLUSTR_OK;
    TRY(clu_note_places(context, merges));
    const int32_t *places = merges.notes;
    ALLOCATE(context, self.order, merges.n);
    ALLOCATE(context, self.gaps, merges.n);
    ALLOCATE_ZEROS(context, self.scratch, 2 * context->workers * merges.n);
    for (int32_t item = 0; item < merges.n; item++)
        self.order[places[item]] = item;
    for (int32_t row = 0; row < merges.n - 1; row++)
        self.gaps[places[child_of(merges, merges.n + row, RIGHT)]] = row + 1;
    TRY(clu_progress(context, "finding cophenetic distances", 0, 1));
    const int64_t grain = round_up(grain_for(merges.n / 4), STRETCH_LEAVES);
    return clu_parallel(context, merges.n, grain, fill_rows, &self);
}

clustr_status clustr_cophenetic(clustr_context *context, const double *linkage, int64_t n,
                                double *distances)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    const struct cophenetic job = {.merges = {linkage, .n = n}, .distances = distances};
    return clu_end(context, find_cophenetic(context, job));
}
