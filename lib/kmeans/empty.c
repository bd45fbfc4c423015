/* The rule for empty clusters: in order of index they take the rows that are farthest from their
 * centres, the lower row first in a tie. Rows of no weight, or on their centre, are never taken. */
#include "kmeans/lloyd.h"

#include "base/sort.h"
#include "exec/collective.h"

struct measuring {
    const struct assignment *assignment;
    double *distances;
};

static void measure_block(void *argument, struct span span)
{
    const struct measuring *measuring = argument;
    clu_assignment_distances(measuring->assignment, span, measuring->distances + span.begin);
}

/* Lists this rank's `wanted` farthest rows or fewer, farthest first, by their global numbers.
 * `farthest` has room for four times as many. */
static clustr_status select_farthest(clustr_context *context, const struct dataset *data,
                                     const double *distances, int64_t wanted,
                                     struct keyed *farthest, int64_t *found)
{
    int64_t count = 0;
    double bar = 0;
    for (int64_t row = 0; row < data->n; row++) {
        TRY(heartbeat_at(context, row));
        if (distances[row] <= bar || weight_of(&data->reader.source, row) == 0)
            continue;
        farthest[count++] =
            (struct keyed){double_to_ordered(-distances[row]), data->reader.view.first + row};
        if (count == 2 * wanted) {
            clu_sort(farthest, farthest + 2 * wanted, count);
            count = wanted;
            bar = -ordered_to_double(farthest[count - 1].key);
        }
    }
    clu_sort(farthest, farthest + 2 * wanted, count);
    *found = MIN(count, wanted);
    return CLUSTR_OK;
}

static clustr_status find_farthest(clustr_context *context, const struct lloyd *lloyd,
                                   struct keyed **farthest, int64_t *count)
{
    const struct dataset *data = lloyd->data;
    struct measuring measuring = {&lloyd->assignment, NULL};
    ALLOCATE(context, measuring.distances, data->n);
    TRY(clu_for_each_block(context, data, read_time(data), measure_block, &measuring));
    struct keyed *own;
    ALLOCATE(context, own, 4 * lloyd->sums.empty);
    int64_t own_count;
    TRY(select_farthest(context, data, measuring.distances, lloyd->sums.empty, own, &own_count));

    struct parcels all;
    struct keyed *spare;
    TRY(clu_all_gather(context, own, own_count, sizeof *own, &all));
    *farthest = all.items;
    *count = all.starts[clu_ranks(context)];
    ALLOCATE(context, spare, *count);
    clu_sort(*farthest, spare, *count);
    return CLUSTR_OK;
}

clustr_status clu_fill_empty(clustr_context *context, struct lloyd *lloyd)
{
    const uint64_t mark = clu_mark(context);
    struct keyed *farthest;
    int64_t count;
    int32_t *slot_of;
    TRY(find_farthest(context, lloyd, &farthest, &count));
    ALLOCATE(context, slot_of, lloyd->k);
    for (int32_t slot = 0; slot < lloyd->k; slot++)
        slot_of[lloyd->assignment.center_of[slot]] = slot;
    for (int64_t cluster = 0, taken = 0; cluster < lloyd->k && taken < count; cluster++) {
        if (lloyd->sums.census[cluster].members > 0)
            continue;
        const int32_t row = own_row(&lloyd->data->reader, farthest[taken++].value);
        if (row >= 0)
            clu_assignment_force(&lloyd->assignment, &lloyd->sums, row, slot_of[cluster]);
    }
    clu_release(context, mark);
    return clu_sums_count(context, &lloyd->sums);
}
