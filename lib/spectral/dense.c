/* A graph from a dense matrix of affinities: a complete one, or else that of its nonzero entries.
 */
#include "graph/handle.h"
#include "graph/matrix.h"
#include "spectral/table.h"

enum {
    /* A matrix is read in tiles, which suit the cache by rows and by columns alike. */
    TILE_ROWS = 16,
    TILE_COLUMNS = 128
};

struct thinning {
    struct view view;
    int64_t *offsets;
    int32_t *columns; /* NULL to keep the zeros */
    double *values;   /* NULL while counting */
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
            if (local.columns && value == 0)
                continue;
            if (local.columns)
                local.columns[entry] = (int32_t)column;
            local.values[entry++] = settled(&local.view, tile.row + i, column, value);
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
        if (job->values)
            memcpy(cursors, job->offsets + row, (size_t)tile.rows * sizeof *cursors);
        for (; tile.column < job->view.d; tile.column += TILE_COLUMNS) {
            tile.columns = MIN(TILE_COLUMNS, job->view.d - tile.column);
            if (job->values)
                copy_tile(job, tile, cursors);
            else
                count_tile(job, tile, job->offsets + row + 1);
        }
    }
}

static clustr_status thin(clustr_context *context, struct thinning *job)
{
    const int64_t grain = round_up(grain_for(job->view.d), TILE_ROWS);
    return clu_parallel(context, job->view.n, grain, thin_rows, job);
}

static clustr_status keep_nonzeros(clustr_context *context, struct view view, struct graph *graph)
{
    const int64_t n = view.n;
    struct thinning job = {.view = view};
    ALLOCATE_ZEROS(context, job.offsets, n + 1);
    TRY(thin(context, &job));
    for (int64_t row = 0; row < n; row++)
        job.offsets[row + 1] += job.offsets[row];
    ALLOCATE(context, job.columns, job.offsets[n]);
    ALLOCATE(context, job.values, job.offsets[n]);
    TRY(thin(context, &job));
    const struct sparse_matrix matrix = {.rows = n,
                                         .offsets = {job.offsets, CLUSTR_INT64},
                                         .columns = {job.columns, CLUSTR_INT32},
                                         .values = job.values,
                                         .precision = job.view.type,
                                         .tenure = EXPENDABLE};
    return clu_read_matrix(context, matrix, graph);
}

/* For a graph that has its volumes. */
static clustr_status keep_all(clustr_context *context, struct view view, bool in_place,
                              clustr_graph *made)
{
    struct graph *graph = &made->graph;
    graph->complete = true;
    graph->total_entries = view.n * view.n;
    ALLOCATE(context, graph->columns, view.n);
    for (int32_t i = 0; i < view.n; i++) {
        graph->columns[i] = i;
        graph->offsets[i + 1] = (i + 1) * view.n;
    }
    if (!in_place) {
        ALLOCATE(context, graph->weights, graph->total_entries);
        return thin(context, &(struct thinning){view, graph->offsets, NULL, graph->weights});
    }
    graph->weights = (double *)reals_of(&view).doubles;
    graph->floats = reals_of(&view).floats;
    made->borrowed = view.data;
    made->scale = 1;
    return CLUSTR_OK;
}

static clustr_status build_from_dense(clustr_context *context, const void *input,
                                      clustr_graph *made)
{
    struct view view;
    TRY(clu_view_import(context, "matrix", input, &view));
    if (view.total != view.d && view.total > 0)
        return INVALID(context,
                       "matrix has %" PRId64 " rows and %" PRId64
                       " columns, but a matrix of affinities is square",
                       view.total, view.d);
    enum fitness fitness;
    TRY(clu_graph_create(context, view.n, &made->graph));
    TRY(clu_examine_table(context, &view, made->graph.volumes, &fitness));
    if (fitness == UNFIT)
        return keep_nonzeros(context, view, &made->graph);
    return keep_all(context, view, fitness == FIT_AS_IT_LIES && made->options.lasting, made);
}

clustr_status clustr_graph_from_dense(clustr_context *context, const clustr_matrix *matrix,
                                      const clustr_graph_options *options, clustr_graph **graph)
{
    return clu_publish_graph(context, build_from_dense, matrix, options, graph);
}
