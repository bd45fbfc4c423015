/* The adjusted Rand index, from exact counts of pairs. */
#include "exec/parallel.h"
#include "exec/sort.h"

#include <clustr/score.h>

enum {
    MAX_CELLS = 1 << 22 /* of a table; a larger one misses the cache and is slow to clear */
};

/* How many pairs of items share a label in the first labelling, in the second, and in both. */
struct agreement {
    int64_t first, second, both;
};

/* A run of labels, from `low` on, that holds all of a labelling. Wider ones count as n + 1. */
struct label_range {
    int64_t low, width;
};

static int64_t pairs_among(int64_t count)
{
    return count * (count - 1) / 2;
}

static clustr_status find_range(clustr_context *context, const int64_t *labels, int64_t n,
                                struct label_range *range)
{
    int64_t low = labels[0];
    int64_t high = low;
    for (int64_t i = 1; i < n; i++) {
        low = MIN(low, labels[i]);
        high = MAX(high, labels[i]);
        TRY(heartbeat_at(context, i));
    }
    *range =
        (struct label_range){low, (int64_t)MIN((uint64_t)high - (uint64_t)low, (uint64_t)n) + 1};
    return CLUSTR_OK;
}

static clustr_status count_in_table(clustr_context *context, const int64_t *first,
                                    const int64_t *second, int64_t n, struct label_range rows,
                                    struct label_range columns, struct agreement *pairs)
{
    int32_t *table;
    int32_t *column_sums;
    ALLOCATE_ZEROS(context, table, rows.width * columns.width);
    ALLOCATE_ZEROS(context, column_sums, columns.width);
    for (int64_t i = 0; i < n; i++) {
        table[(first[i] - rows.low) * columns.width + (second[i] - columns.low)]++;
        TRY(heartbeat_at(context, i));
    }
    for (int64_t row = 0; row < rows.width; row++) {
        int64_t row_sum = 0;
        for (int64_t column = 0; column < columns.width; column++, table++) {
            pairs->both += pairs_among(*table);
            row_sum += *table;
            column_sums[column] += *table;
            TRY(heartbeat_at(context, row * columns.width + column));
        }
        pairs->first += pairs_among(row_sum);
    }
    for (int64_t column = 0; column < columns.width; column++)
        pairs->second += pairs_among(column_sums[column]);
    return CLUSTR_OK;
}

/* Counts the pairs that share a key, and those that share the value too. */
static clustr_status count_by_sorting(clustr_context *context, const int64_t *keys,
                                      const int64_t *values, int64_t n, int64_t *same_key,
                                      int64_t *same_both)
{
    struct keyed *items;
    ALLOCATE(context, items, n);
    for (int64_t i = 0; i < n; i++) {
        items[i] = (struct keyed){keys[i], values[i]};
        TRY(heartbeat_at(context, i));
    }
    TRY(clu_parallel_sort(context, items, n));
    *same_key = *same_both = 0;
    for (int64_t i = 1, key_run = 0, both_run = 0; i < n; i++) {
        key_run = items[i].key == items[i - 1].key ? key_run + 1 : 0;
        both_run = key_run > 0 && items[i].value == items[i - 1].value ? both_run + 1 : 0;
        *same_key += key_run;
        *same_both += both_run;
        TRY(heartbeat_at(context, i));
    }
    clu_free(context, items);
    return CLUSTR_OK;
}

/* A contingency table is far faster than sorting, where it is not much larger than the input. */
static clustr_status count_pairs(clustr_context *context, const int64_t *first,
                                 const int64_t *second, int64_t n, struct agreement *pairs)
{
    struct label_range rows;
    struct label_range columns;
    TRY(find_range(context, first, n, &rows));
    TRY(find_range(context, second, n, &columns));
    if (rows.width <= n && columns.width <= n &&
        rows.width * columns.width <= MIN(4 * n, MAX_CELLS))
        return count_in_table(context, first, second, n, rows, columns, pairs);
    TRY(count_by_sorting(context, first, second, n, &pairs->first, &pairs->both));
    return count_by_sorting(context, second, first, n, &pairs->second, &pairs->both);
}

static clustr_status score(clustr_context *context, const int64_t *first, const int64_t *second,
                           int64_t n, double *index)
{
    if (n < 0)
        return INVALID(context, "n is %" PRId64 "; it cannot be negative", n);
    if (n > MAX_ROWS)
        return TOO_LARGE(context, "n is %" PRId64 "; the limit is %" PRId64, n, MAX_ROWS);
    if (n > 0 && (!first || !second))
        return INVALID(context, "%s is NULL", first ? "second" : "first");
    struct agreement pairs = {0};
    TRY(clu_progress(context, "comparing the labels", 0, 1));
    if (n > 0)
        TRY(count_pairs(context, first, second, n, &pairs));
    /* (both - expected) / (mean of first and second - expected), times twice the number
     * of pairs. */
    const __int128_t all = pairs_among(n);
    const __int128_t chance = 2 * (__int128_t)pairs.first * pairs.second;
    const __int128_t room = all * (pairs.first + pairs.second) - chance;
    if (index)
        *index = room == 0 ? 1 : (double)(2 * all * pairs.both - chance) / (double)room;
    return CLUSTR_OK;
}

clustr_status clustr_adjusted_rand(clustr_context *context, const int64_t *first,
                                   const int64_t *second, int64_t n, double *index)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    return clu_end(context, score(context, first, second, n, index));
}
