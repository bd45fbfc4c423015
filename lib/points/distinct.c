#include "points/distinct.h"

#include "base/random.h"
#include "exec/parallel.h"

enum {
    /* How many rows ahead a slot of the table is fetched. */
    LOOKAHEAD = 16,
    /* A sample of this many times the root of n has, for each pair of equal rows per row in the
     * whole, 16 such pairs. Searches slow down from about one per row. */
    SAMPLE_FACTOR = 4,
    MANY_REPEATS = 4
};

struct hasher {
    const struct cloud *cloud;
    uint32_t *hashes;
};

static void hash_rows(void *argument, struct span span)
{
    const struct hasher *hasher = argument;
    for (int64_t i = span.begin; i < span.end; i++) {
        const double *row = cloud_row(hasher->cloud, i);
        uint64_t hash = i < hasher->cloud->divide;
        for (int64_t j = 0; j < hasher->cloud->d; j++) /* adding zero makes -0 into 0 */
            hash += scramble((uint64_t)double_to_ordered(row[j] + 0.0) + (uint64_t)j);
        hasher->hashes[i] = (uint32_t)scramble(hash);
    }
}

static bool same_kind(const struct hasher *hasher, int64_t a, int64_t b)
{
    const struct cloud *cloud = hasher->cloud;
    if (hasher->hashes[a] != hasher->hashes[b] || (a < cloud->divide) != (b < cloud->divide))
        return false;
    for (int64_t j = 0; j < cloud->d; j++)
        if (cloud_row(cloud, a)[j] != cloud_row(cloud, b)[j])
            return false;
    return true;
}

/* Numbers the kinds in order of first row, through a table of first rows with linear probing. */
static clustr_status number_kinds(clustr_context *context, const struct cloud *cloud,
                                  int32_t *kind_of, int64_t *kinds)
{
    const uint64_t mark = clu_mark(context);
    struct hasher hasher = {.cloud = cloud};
    ALLOCATE(context, hasher.hashes, cloud->n);
    TRY(clu_parallel(context, cloud->n, grain_for(cloud->d + 2), hash_rows, &hasher));
    int64_t slots = 16;
    while (slots < 2 * cloud->n)
        slots *= 2;
    int32_t *table;
    ALLOCATE(context, table, slots);
    memset(table, -1, (size_t)slots * sizeof *table);

    *kinds = 0;
    for (int64_t row = 0; row < cloud->n; row++) {
        TRY(heartbeat_at(context, row));
        __builtin_prefetch(&table[hasher.hashes[MIN(row + LOOKAHEAD, cloud->n - 1)] & (slots - 1)]);
        int64_t slot = hasher.hashes[row] & (slots - 1);
        while (table[slot] >= 0 && !same_kind(&hasher, table[slot], row))
            slot = (slot + 1) & (slots - 1);
        if (table[slot] < 0) {
            table[slot] = (int32_t)row;
            kind_of[row] = (int32_t)(*kinds)++;
        } else {
            kind_of[row] = kind_of[table[slot]];
        }
    }
    clu_release(context, mark);
    return CLUSTR_OK;
}

clustr_status clu_distinct(clustr_context *context, const struct cloud *cloud,
                           struct distinct *distinct)
{
    int64_t kinds;
    ALLOCATE(context, distinct->kind_of, cloud->n);
    TRY(number_kinds(context, cloud, distinct->kind_of, &kinds));
    double *rows;
    int32_t *ids;
    ALLOCATE(context, rows, kinds * cloud->d);
    ALLOCATE(context, ids, kinds);
    for (int64_t row = 0, kind = 0; kind < kinds; row++)
        if (distinct->kind_of[row] == kind) {
            memcpy(rows + kind * cloud->d, cloud_row(cloud, row), (size_t)cloud->d * sizeof *rows);
            ids[kind++] = cloud_id(cloud, row);
        }
    distinct->cloud = *cloud;
    distinct->cloud.rows = rows;
    distinct->cloud.ids = ids;
    distinct->cloud.n = kinds;
    distinct->cloud.divide = cloud->divide ? distinct->kind_of[cloud->divide] : 0;
    return CLUSTR_OK;
}

clustr_status clu_has_many_repeats(clustr_context *context, const struct cloud *cloud, bool *many)
{
    const uint64_t mark = clu_mark(context);
    struct cloud sample;
    TRY(clu_cloud_sample(context, cloud, SAMPLE_FACTOR * (int64_t)sqrt((double)cloud->n), &sample));
    int32_t *kind_of;
    int64_t kinds;
    ALLOCATE(context, kind_of, sample.n);
    TRY(number_kinds(context, &sample, kind_of, &kinds));
    *many = sample.n - kinds >= MANY_REPEATS;
    /* An even sample would miss runs of equal rows, so look at some pairs of adjacent ones. */
    int64_t adjacent = 0;
    for (int64_t i = 0; i + 1 < sample.n; i++) {
        const double *row = cloud_row(cloud, clu_sample_row(cloud->n, sample.n, i));
        adjacent += memcmp(row, row + cloud->d, (size_t)cloud->d * sizeof *row) == 0;
    }
    *many |= adjacent * 16 > sample.n;
    clu_release(context, mark);
    return CLUSTR_OK;
}
