/* Most matrices are already symmetric and sorted, and are just copied. */
#include "graph/matrix.h"

#include "base/sized.h"
#include "graph/assemble.h"
#include "graph/handle.h"
#include "kernels/block/entries.h"

#include <math.h>

enum {
    /* Entries are converted and checked this many at a time, in the cache. */
    BATCH = 512
};

struct reading {
    struct sparse_matrix csr;
    struct graph *graph;
    const struct entries_kernels *kernels;
    bool copies;               /* the columns */
    struct findings *findings; /* of each span */
};

static inline int64_t index_at(struct indices indices, int64_t i)
{
    return indices.type == CLUSTR_INT32 ? ((const int32_t *)indices.data)[i]
                                        : ((const int64_t *)indices.data)[i];
}

static inline int64_t offset_at(const struct sparse_matrix *csr, int64_t row)
{
    return csr->rows > 0 ? index_at(csr->offsets, row) : 0;
}

static inline double value_at(const struct sparse_matrix *csr, int64_t entry)
{
    if (!csr->values)
        return 1;
    return csr->value_type == CLUSTR_FLOAT32 ? ((const float *)csr->values)[entry]
                                             : ((const double *)csr->values)[entry];
}

static clustr_status check_fields(clustr_context *context, const clustr_csr *csr)
{
    if (csr->rows < 0)
        return INVALID(context, "matrix->rows is %" PRId64 "; it cannot be negative", csr->rows);
    if (csr->rows > MAX_ROWS)
        return TOO_LARGE(context, "matrix->rows is %" PRId64 "; the limit is %" PRId64, csr->rows,
                         MAX_ROWS);
    if (csr->index_type != CLUSTR_INT64 && csr->index_type != CLUSTR_INT32)
        return INVALID(context, "matrix->index_type is %" PRId64 ", which is no type of index",
                       csr->index_type);
    if (csr->value_type != CLUSTR_FLOAT64 && csr->value_type != CLUSTR_FLOAT32)
        return INVALID(context, "matrix->value_type is %" PRId64 ", which is no type of value",
                       csr->value_type);
    if (csr->rows > 0 && !csr->offsets)
        return INVALID(context, "matrix->offsets is NULL");
    return CLUSTR_OK;
}

static clustr_status check_offsets(clustr_context *context, const struct sparse_matrix *csr)
{
    int64_t before = 0;
    for (int64_t row = 0; row <= csr->rows; row++) {
        if (offset_at(csr, row) < before)
            return INVALID(context,
                           "matrix->offsets[%" PRId64 "] is %" PRId64
                           "; offsets cannot be negative or fall",
                           row, offset_at(csr, row));
        before = offset_at(csr, row);
    }
    if (before > PTRDIFF_MAX / (int64_t)sizeof(struct arc))
        return TOO_LARGE(context, "the size of %" PRId64 " entries overflows", before);
    if (before > offset_at(csr, 0) && !csr->columns.data)
        return INVALID(context, "matrix->columns is NULL");
    return CLUSTR_OK;
}

static int64_t entries_of(const struct sparse_matrix *csr)
{
    return offset_at(csr, csr->rows) - offset_at(csr, 0);
}

static int64_t row_of(const struct sparse_matrix *csr, int64_t entry)
{
    int64_t row = 0;
    for (int64_t above = csr->rows; above - row > 1;) {
        const int64_t middle = (row + above) / 2;
        *(offset_at(csr, middle) <= entry ? &row : &above) = middle;
    }
    return row;
}

static double largest_value(const struct sparse_matrix *csr)
{
    return csr->distances ? INFINITY : MAX_AFFINITY;
}

/* A column that does not fit becomes -1. */
static void read_columns(struct indices columns, int64_t begin, int64_t count, int32_t *narrow)
{
    if (columns.type == CLUSTR_INT32) {
        memcpy(narrow, (const int32_t *)columns.data + begin, (size_t)count * sizeof *narrow);
        return;
    }
    const uint64_t *wide = (const uint64_t *)columns.data + begin;
    for (int64_t i = 0; i < count; i++)
        narrow[i] = (int32_t)wide[i] | -((uint32_t)(wide[i] >> 32) != 0);
}

/* Where they lie if they are doubles, or else in `buffer`. */
static const double *read_values(struct sparse_matrix csr, int64_t begin, int64_t count,
                                 double *buffer)
{
    if (csr.values && csr.value_type == CLUSTR_FLOAT64)
        return (const double *)csr.values + begin;
    for (int64_t i = 0; i < count; i++)
        buffer[i] = value_at(&csr, begin + i);
    return buffer;
}

/* Numbers the rows of entries from `begin`, which is in `row` or later, and returns the last. */
static int64_t read_rows(const struct reading *job, int64_t row, int64_t begin, int64_t count,
                         int32_t *numbers)
{
    for (int64_t i = 0;; row++) {
        const int32_t number = (int32_t)(job->graph->first + row);
        for (const int64_t end = MIN(count, offset_at(&job->csr, row + 1) - begin); i < end; i++)
            numbers[i] = number;
        if (i == count)
            return row;
    }
}

/* Also copies the columns, so that they are read from memory once. */
static void survey_entries(void *argument, struct span span)
{
    const struct reading *job = argument;
    const int64_t base = offset_at(&job->csr, 0);
    int32_t rows[1 + BATCH] = {-1};
    int32_t columns[1 + BATCH] = {-1};
    double values[BATCH];
    struct findings findings = {0};
    const int64_t before = base + MAX(0, span.begin - 1);
    int64_t row = row_of(&job->csr, before);
    if (span.begin > 0) {
        rows[0] = (int32_t)(job->graph->first + row);
        read_columns(job->csr.columns, before, 1, columns);
    }
    for (int64_t begin = span.begin; begin < span.end; begin += BATCH) {
        const int64_t count = MIN(BATCH, span.end - begin);
        row = read_rows(job, row, base + begin, count, rows + 1);
        read_columns(job->csr.columns, base + begin, count, columns + 1);
        job->kernels->inspect(&(struct entries){count, rows + 1, columns + 1,
                                                read_values(job->csr, base + begin, count, values),
                                                job->graph->total, largest_value(&job->csr)},
                              &findings);
        if (job->copies)
            memcpy(job->graph->columns + begin, columns + 1, (size_t)count * sizeof *columns);
        rows[0] = rows[count];
        columns[0] = columns[count];
    }
    job->findings[span.index] = findings;
}

/* Names the first bad entry from `entry` on. */
static clustr_status refuse_entry(clustr_context *context, const struct reading *job, int64_t entry)
{
    const struct sparse_matrix *csr = &job->csr;
    int64_t column;
    bool outside;
    for (;; entry++) {
        column = index_at(csr->columns, entry);
        outside = column < 0 || column >= job->graph->total;
        if (outside || !(value_at(csr, entry) >= 0 && value_at(csr, entry) <= largest_value(csr)))
            break;
    }
    const int64_t row = job->graph->first + row_of(csr, entry);
    if (outside)
        return INVALID(context,
                       "row %" PRId64 " of the matrix has column %" PRId64
                       ", but there are %" PRId64 " vertices",
                       row, column, job->graph->total);
    return INVALID(context, "entry (%" PRId64 ", %" PRId64 ") of the matrix is %g; %s", row, column,
                   value_at(csr, entry),
                   csr->distances ? "a distance must be 0 or more"
                                  : "an affinity must be from 0 to 1e+300");
}

static clustr_status survey_matrix(clustr_context *context, struct reading *job,
                                   struct findings *all)
{
    const int64_t grain = grain_for(1);
    const int64_t spans = divide_up(entries_of(&job->csr), grain);
    ALLOCATE(context, job->findings, spans);
    TRY(clu_parallel(context, entries_of(&job->csr), grain, survey_entries, job));
    *all = (struct findings){0};
    for (int64_t span = 0; span < spans; span++) {
        const struct findings findings = job->findings[span];
        if (findings.bad)
            return refuse_entry(context, job, offset_at(&job->csr, 0) + span * grain);
        all->weighted |= findings.weighted;
        all->untidy |= findings.untidy;
        all->imbalance += findings.imbalance;
    }
    /* The hash travels in halves, since a reduction must not overflow. */
    int64_t sums[] = {all->weighted, all->untidy, (int64_t)(all->imbalance >> 32),
                      (int64_t)(all->imbalance & UINT32_MAX)};
    TRY(clu_all_reduce(context, sums, COUNT_OF(sums), CLUSTR_REDUCE_SUM));
    *all = (struct findings){.weighted = sums[0] > 0,
                             .untidy = sums[1] > 0,
                             .imbalance = ((uint64_t)sums[2] << 32) + (uint64_t)sums[3]};
    return CLUSTR_OK;
}

static void copy_values(void *argument, struct span span)
{
    const struct reading *job = argument;
    const struct sparse_matrix csr = job->csr;
    const int64_t base = offset_at(&csr, 0);
    double *weights = job->graph->weights;
    for (int64_t entry = span.begin; entry < span.end; entry++)
        weights[entry] = value_at(&csr, base + entry);
}

/* Completes a graph that has the columns. */
static clustr_status keep_matrix(clustr_context *context, struct reading *job, bool weighted)
{
    const struct sparse_matrix *csr = &job->csr;
    struct graph *graph = job->graph;
    for (int64_t row = 1; row <= csr->rows; row++)
        graph->offsets[row] = offset_at(csr, row) - offset_at(csr, 0);
    graph->total_entries = entries_of(csr);
    TRY(clu_all_reduce(context, &graph->total_entries, 1, CLUSTR_REDUCE_SUM));
    if (weighted && csr->tenure == EXPENDABLE) {
        graph->weights = (double *)csr->values;
    } else if (weighted) {
        ALLOCATE(context, graph->weights, entries_of(csr));
        TRY(clu_parallel(context, entries_of(csr), grain_for(1), copy_values, job));
    }
    return clu_graph_link(context, graph);
}

static void read_entries(const void *data, int64_t begin, int64_t end, struct arc *arcs)
{
    const struct reading *job = data;
    const struct sparse_matrix csr = job->csr;
    const int64_t base = offset_at(&csr, 0);
    int64_t row = row_of(&csr, base + begin);
    for (int64_t entry = base + begin; entry < base + end; entry++) {
        while (offset_at(&csr, row + 1) <= entry)
            row++;
        *arcs++ = (struct arc){(int32_t)(job->graph->first + row),
                               (int32_t)index_at(csr.columns, entry), fabs(value_at(&csr, entry))};
    }
}

clustr_status clu_import_csr(clustr_context *context, const clustr_csr *csr,
                             struct sparse_matrix *matrix)
{
    clustr_csr ours;
    if (!csr)
        return INVALID(context, "matrix is NULL");
    TRY(clu_import(&context->error, "matrix", csr, &ours, sizeof ours));
    ours.index_type = ours.index_type ? ours.index_type : CLUSTR_INT64;
    TRY(check_fields(context, &ours));
    *matrix = (struct sparse_matrix){.rows = ours.rows,
                                     .offsets = {ours.offsets, ours.index_type},
                                     .columns = {ours.columns, ours.index_type},
                                     .values = ours.values,
                                     .value_type = ours.value_type,
                                     .precision = ours.value_type};
    return check_offsets(context, matrix);
}

/* Across ranks, a graph rewrites its columns. */
static bool uses_columns(const struct sparse_matrix *matrix, const struct graph *graph)
{
    return matrix->tenure == EXPENDABLE ||
           (matrix->tenure == LASTING && matrix->columns.type == CLUSTR_INT32 && !graph->shared &&
            offset_at(matrix, 0) == 0 && entries_of(matrix) > 0);
}

clustr_status clu_read_matrix(clustr_context *context, struct sparse_matrix matrix,
                              struct graph *graph)
{
    struct reading job = {matrix, graph, .kernels = entries_kernels(context->max_isa)};
    struct findings findings;
    TRY(clu_graph_create(context, matrix.rows, graph));
    job.copies = !uses_columns(&matrix, graph);
    if (job.copies)
        ALLOCATE(context, graph->columns, entries_of(&matrix));
    else
        graph->columns = (int32_t *)matrix.columns.data;
    TRY(survey_matrix(context, &job, &findings));
    if (!findings.untidy && findings.imbalance == 0)
        return keep_matrix(context, &job, findings.weighted);
    if (job.copies)
        clu_free(context, graph->columns);
    graph->columns = NULL;
    const struct arc_source source = {read_entries,
                                      &job,
                                      entries_of(&matrix),
                                      .weighted = true,
                                      .keeps_zeros = matrix.distances,
                                      .asymmetry = allowed_asymmetry(matrix.precision)};
    return clu_assemble(context, source, graph);
}

static clustr_status build_from_csr(clustr_context *context, const void *input, clustr_graph *made)
{
    struct sparse_matrix matrix;
    TRY(clu_import_csr(context, input, &matrix));
    matrix.tenure = made->options.lasting ? LASTING : PASSING;
    TRY(clu_read_matrix(context, matrix, &made->graph));
    made->borrowed = made->graph.columns == matrix.columns.data ? made->graph.columns : NULL;
    return CLUSTR_OK;
}

clustr_status clustr_graph_from_csr(clustr_context *context, const clustr_csr *matrix,
                                    const clustr_graph_options *options, clustr_graph **graph)
{
    return clu_publish_graph(context, build_from_csr, matrix, options, graph);
}
