/* A graph from a dense matrix of affinities: its nonzero entries, as a sparse matrix. */
#include "graph/handle.h"
#include "graph/matrix.h"
#include "points/view.h"

enum {
    /* A matrix is read in tiles, which suit the cache by rows and by columns alike. */
    TILE_ROWS = 16,
    TILE_COLUMNS = 128
};

struct thinning {
    struct view view;
    int64_t *offsets;
    int32_t *columns; /* NULL while counting */
    double *values;
};

struct tile {
    int64_t row, rows, column, columns;
};

static void count_tile(const struct thinning *job, struct tile tile, int64_t *counts)
{
    const struct view view = job->view;
    for (int64_t i = 0; i < tile.rows; i++) {
        int64_t count = 0;
        for (int64_t column = tile.column; column < tile.column + tile.columns; column++)
            count += view_at(&view, tile.row + i, column) != 0;
        counts[i] += count;
    }
}

/* Kernels that are computed by a matrix product are symmetric only to rounding. Where this rank has
 * both sides, they are settled here, which is far cheaper than in a sparse matrix. Any other
 * difference is left for that to mirror or refuse. */
static inline double settled(const struct view *view, int64_t row, int64_t column, double value)
{
    if (view->n < view->d)
        return value;
    const double mirror = view_at(view, column, row);
    const double larger = MAX(mirror, value);
    return mirror <= MAX_AFFINITY &&
                   MIN(mirror, value) >= (1 - allowed_asymmetry(view->type)) * larger
               ? larger
               : value;
}

static void copy_tile(const struct thinning *job, struct tile tile, int64_t *cursors)
{
    const struct thinning local = *job;
    for (int64_t i = 0; i < tile.rows; i++) {
        int64_t entry = cursors[i];
        for (int64_t column = tile.column; column < tile.column + tile.columns; column++) {
            const double value = view_at(&local.view, tile.row + i, column);
            if (value != 0) {
                local.columns[entry] = (int32_t)column;
                local.values[entry++] = settled(&local.view, tile.row + i, column, value);
            }
        }
        cursors[i] = entry;
    }
}

static void thin_rows(void *argument, struct span span)
{
    const struct thinning *job = argument;
    for (int64_t row = span.begin; row < span.end; row += TILE_ROWS) {
        struct tile tile = {.row = row, .rows = MIN(TILE_ROWS, span.end - row)};
        int64_t cursors[TILE_ROWS];
        if (job->columns)
            memcpy(cursors, job->offsets + row, (size_t)tile.rows * sizeof *cursors);
        for (; tile.column < job->view.d; tile.column += TILE_COLUMNS) {
            tile.columns = MIN(TILE_COLUMNS, job->view.d - tile.column);
            if (job->columns)
                copy_tile(job, tile, cursors);
            else
                count_tile(job, tile, job->offsets + row + 1);
        }
    }
}

static clustr_status build_from_dense(clustr_context *context, const void *input,
                                      clustr_graph *made)
{
    struct thinning job = {0};
    TRY(clu_view_import(context, "matrix", input, &job.view));
    const int64_t n = job.view.n;
    if (job.view.total != job.view.d && job.view.total > 0)
        return INVALID(context,
                       "matrix has %" PRId64 " rows and %" PRId64
                       " columns, but a matrix of affinities is square",
                       job.view.total, job.view.d);
    const int64_t grain = round_up(grain_for(job.view.d), TILE_ROWS);
    ALLOCATE_ZEROS(context, job.offsets, n + 1);
    TRY(clu_parallel(context, n, grain, thin_rows, &job));
    for (int64_t row = 0; row < n; row++)
        job.offsets[row + 1] += job.offsets[row];
    ALLOCATE(context, job.columns, job.offsets[n]);
    ALLOCATE(context, job.values, job.offsets[n]);
    TRY(clu_parallel(context, n, grain, thin_rows, &job));
    const struct sparse_matrix matrix = {.rows = n,
                                         .offsets = {job.offsets, CLUSTR_INT64},
                                         .columns = {job.columns, CLUSTR_INT32},
                                         .values = job.values,
                                         .precision = job.view.type,
                                         .tenure = EXPENDABLE};
    return clu_read_matrix(context, matrix, &made->graph);
}

clustr_status clustr_graph_from_dense(clustr_context *context, const clustr_matrix *matrix,
                                      clustr_graph **graph)
{
    return clu_publish_graph(context, build_from_dense, matrix, graph);
}
