/* Most matrices are already symmetric and sorted, and are just copied. */
#include "graph/matrix.h"

#include "base/sized.h"
#include "graph/assemble.h"
#include "graph/handle.h"

#include <math.h>

enum {
    /* The survey asks for entries this early, or it would wait for memory. */
    LOOK_AHEAD = 512
};

/* How far rounding may take the two sides of a matrix apart, relatively. */
static const double ASYMMETRY_FLOAT32 = 1e-5;
static const double ASYMMETRY_FLOAT64 = 1e-7;

struct reading {
    struct sparse_matrix csr;
    struct graph *graph;
    struct survey *surveys; /* of each span */
};

struct survey {
    int64_t bad_row, bad_entry; /* the first; -1 if there is none */
    bool weighted, untidy;
    uint64_t imbalance; /* hashes of the entries above the diagonal, less those below */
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

static inline void prefetch_entry(const struct sparse_matrix *csr, int64_t entry)
{
    __builtin_prefetch((const char *)csr->columns.data +
                       entry * (csr->columns.type == CLUSTR_INT32 ? 4 : 8));
    if (csr->values)
        __builtin_prefetch((const char *)csr->values +
                           entry * (csr->value_type == CLUSTR_FLOAT32 ? 4 : 8));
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

/* The same for an entry and its mirror image but for the sign, and 0 on the diagonal. */
static inline uint64_t signed_hash(int64_t row, int64_t column, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t pair = (uint64_t)MIN(row, column) << 32 | (uint64_t)MAX(row, column);
    const uint64_t hash = scramble(pair + (bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15));
    return (row < column ? hash : 0) - (row > column ? hash : 0);
}

static struct survey survey_span(struct sparse_matrix csr, const struct graph *graph,
                                 struct span span)
{
    const int64_t total = graph->total;
    const double largest = csr.distances ? INFINITY : MAX_AFFINITY;
    struct survey survey = {.bad_row = -1};
    for (int64_t row = span.begin; row < span.end; row++) {
        const int64_t number = graph->first + row;
        const int64_t end = offset_at(&csr, row + 1);
        for (int64_t entry = offset_at(&csr, row), before = -1; entry < end; entry++) {
            const int64_t column = index_at(csr.columns, entry);
            const double value = value_at(&csr, entry);
            prefetch_entry(&csr, entry + LOOK_AHEAD);
            if (column <= before || column >= total || value != 1) {
                if (column < 0 || column >= total || !(value >= 0 && value <= largest))
                    return (struct survey){.bad_row = number, .bad_entry = entry};
                survey.untidy |= column <= before || value == 0;
                survey.weighted |= value != 1;
            }
            survey.imbalance += signed_hash(number, column, value);
            before = column;
        }
    }
    return survey;
}

static void survey_rows(void *argument, struct span span)
{
    const struct reading *job = argument;
    job->surveys[span.index] = survey_span(job->csr, job->graph, span);
}

static clustr_status refuse_entry(clustr_context *context, const struct reading *job,
                                  struct survey survey)
{
    const int64_t column = index_at(job->csr.columns, survey.bad_entry);
    if (column < 0 || column >= job->graph->total)
        return INVALID(context,
                       "row %" PRId64 " of the matrix has column %" PRId64
                       ", but there are %" PRId64 " vertices",
                       survey.bad_row, column, job->graph->total);
    return INVALID(context, "entry (%" PRId64 ", %" PRId64 ") of the matrix is %g; %s",
                   survey.bad_row, column, value_at(&job->csr, survey.bad_entry),
                   job->csr.distances ? "a distance must be 0 or more"
                                      : "an affinity must be from 0 to 1e+300");
}

static int64_t entries_of(const struct sparse_matrix *csr)
{
    return offset_at(csr, csr->rows) - offset_at(csr, 0);
}

static clustr_status survey_matrix(clustr_context *context, struct reading *job, struct survey *all)
{
    const int64_t n = job->csr.rows;
    const int64_t grain = grain_for(4 + 2 * entries_of(&job->csr) / MAX(1, n));
    ALLOCATE(context, job->surveys, divide_up(n, grain));
    TRY(clu_parallel(context, n, grain, survey_rows, job));
    *all = (struct survey){0};
    for (int64_t span = 0; span < divide_up(n, grain); span++) {
        const struct survey survey = job->surveys[span];
        if (survey.bad_row >= 0)
            return refuse_entry(context, job, survey);
        all->weighted |= survey.weighted;
        all->untidy |= survey.untidy;
        all->imbalance += survey.imbalance;
    }
    /* The hash travels in halves, since a reduction must not overflow. */
    int64_t sums[] = {all->weighted, all->untidy, (int64_t)(all->imbalance >> 32),
                      (int64_t)(all->imbalance & UINT32_MAX)};
    TRY(clu_all_reduce(context, sums, COUNT_OF(sums), CLUSTR_REDUCE_SUM));
    *all = (struct survey){.weighted = sums[0] > 0,
                           .untidy = sums[1] > 0,
                           .imbalance = ((uint64_t)sums[2] << 32) + (uint64_t)sums[3]};
    return CLUSTR_OK;
}

static void copy_entries(void *argument, struct span span)
{
    const struct reading *job = argument;
    const struct sparse_matrix csr = job->csr;
    const struct graph graph = *job->graph;
    const int64_t base = offset_at(&csr, 0);
    for (int64_t entry = span.begin; entry < span.end; entry++)
        graph.columns[entry] = (int32_t)index_at(csr.columns, base + entry);
    for (int64_t entry = span.begin; graph.weights && entry < span.end; entry++)
        graph.weights[entry] = value_at(&csr, base + entry);
}

static clustr_status copy_matrix(clustr_context *context, struct reading *job, bool weighted)
{
    const struct sparse_matrix *csr = &job->csr;
    for (int64_t row = 0; row < csr->rows; row++)
        job->graph->offsets[row + 1] = offset_at(csr, row + 1) - offset_at(csr, row);
    TRY(clu_graph_reserve(context, weighted, job->graph));
    TRY(clu_parallel(context, entries_of(csr), grain_for(1), copy_entries, job));
    return clu_graph_link(context, job->graph);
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
    TRY(check_fields(context, &ours));
    *matrix = (struct sparse_matrix){.rows = ours.rows,
                                     .offsets = {ours.offsets, ours.index_type},
                                     .columns = {ours.columns, ours.index_type},
                                     .values = ours.values,
                                     .value_type = ours.value_type,
                                     .precision = ours.value_type};
    return check_offsets(context, matrix);
}

clustr_status clu_read_matrix(clustr_context *context, struct sparse_matrix matrix,
                              struct graph *graph)
{
    struct reading job = {.csr = matrix, .graph = graph};
    struct survey survey;
    TRY(clu_graph_create(context, matrix.rows, graph));
    TRY(survey_matrix(context, &job, &survey));
    if (!survey.untidy && survey.imbalance == 0)
        return copy_matrix(context, &job, survey.weighted);
    const struct arc_source source = {
        read_entries,
        &job,
        entries_of(&matrix),
        .weighted = true,
        .keeps_zeros = matrix.distances,
        .asymmetry = matrix.precision == CLUSTR_FLOAT32 ? ASYMMETRY_FLOAT32 : ASYMMETRY_FLOAT64};
    return clu_assemble(context, source, graph);
}

static clustr_status build_from_csr(clustr_context *context, const void *input, clustr_graph *made)
{
    struct sparse_matrix matrix;
    TRY(clu_import_csr(context, input, &matrix));
    return clu_read_matrix(context, matrix, &made->graph);
}

clustr_status clustr_graph_from_csr(clustr_context *context, const clustr_csr *matrix,
                                    clustr_graph **graph)
{
    return clu_publish_graph(context, build_from_csr, matrix, graph);
}
