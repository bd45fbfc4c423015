#include "tables.h"

struct table new_table(double *rows, int64_t n, int64_t d, int64_t type, enum layout layout)
{
    const int64_t strides[LAYOUTS][2] = {{d, 1}, {1, n}, {2 * d + 3, 2}, {-d, -1}};
    const int64_t down = strides[layout][0];
    const int64_t across = strides[layout][1];
    const int64_t last = llabs((n - 1) * down + (d - 1) * across);
    const size_t size = type == CLUSTR_FLOAT32 ? sizeof(float) : sizeof(double);
    struct table table = {rows, n, d, .bytes = (size_t)(last + 1) * size};
    table.storage = memset(new_zeros(last + 1, size), 0xff, table.bytes);
    void *first = (char *)table.storage + (layout == REVERSED ? (size_t)last * size : 0);
    for (int64_t i = 0; i < n * d; i++) {
        const int64_t place = i / d * down + i % d * across;
        if (type == CLUSTR_FLOAT32)
            rows[i] = ((float *)first)[place] = (float)rows[i];
        else
            ((double *)first)[place] = rows[i];
    }
    table.matrix = CLUSTR_INIT(clustr_matrix, .data = first, .rows = n, .columns = d, .type = type,
                               .row_stride = down, .column_stride = across);
    return table;
}

void free_table(struct table table)
{
    free(table.rows);
    free(table.storage);
}

clustr_matrix rows_of_rank(clustr_matrix whole, int64_t rank, int64_t ranks)
{
    const int64_t first = part_start(whole.rows, ranks, rank);
    const int64_t size = whole.type == CLUSTR_FLOAT32 ? sizeof(float) : sizeof(double);
    whole.data = (const char *)whole.data + first * whole.row_stride * size;
    whole.rows = part_start(whole.rows, ranks, rank + 1) - first;
    return whole;
}

uint64_t digest_of(uint64_t digest, const void *bytes, size_t count)
{
    for (size_t start = 0; start < count; start += sizeof digest) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + start, MIN(sizeof word, count - start));
        digest = scramble(digest + 1) ^ word;
    }
    return scramble(digest);
}
