#include "graph/assemble.h"

#include "exec/buckets.h"

#include <math.h>

enum {
    /* Arcs are read this many at a time. */
    BATCH = 256,
    /* Longer rows are sorted one at a time, so that the workers' scratch stays small. */
    LONG_ROW = 1 << 16,
    /* Each part of the arcs has a cursor for every row, so it needs this many arcs for each. */
    ARCS_PER_CURSOR = 2,
    MIN_PART = 1 << 14, /* fewer do not pay for a thread */
    /* The parts advance by this many arcs at a time, so that the host can cancel. */
    SLICE = 1 << 17
};

void clu_read_arcs(const void *data, int64_t begin, int64_t end, struct arc *arcs)
{
    memcpy(arcs, (const struct arc *)data + begin, (size_t)(end - begin) * sizeof *arcs);
}

/* Delivery: an arc goes to the owners of its two ends. */

struct delivery {
    const clustr_context *context;
    const struct arc_source *source;
    const int64_t *starts;
    struct buckets ranks;
    struct arc *parcels; /* NULL while counting */
};

static void deal_to_ranks(void *argument, struct span span)
{
    const struct delivery *job = argument;
    int64_t *cursors = cursors_of(&job->ranks, span);
    struct arc arcs[BATCH];
    for (int64_t begin = span.begin; begin < span.end; begin += BATCH) {
        const int64_t count = MIN(BATCH, span.end - begin);
        job->source->read(job->source->data, begin, begin + count, arcs);
        for (int64_t i = 0; i < count; i++) {
            const int64_t one = clu_owner(job->context, job->starts, arcs[i].u);
            const int64_t other = clu_owner(job->context, job->starts, arcs[i].v);
            if (job->parcels)
                job->parcels[cursors[one]] = job->parcels[cursors[other]] = arcs[i];
            cursors[one]++;
            cursors[other] += other != one;
        }
    }
}

/* Replaces the source by the arcs that touch this rank. */
static clustr_status deliver(clustr_context *context, const struct graph *graph,
                             struct arc_source *source)
{
    struct delivery job = {.context = context, .source = source, .starts = graph->starts};
    const int64_t ranks = clu_ranks(context);
    TRY(clu_buckets_create(context, source->count, ranks, &job.ranks));
    TRY(clu_parallel(context, source->count, job.ranks.grain, deal_to_ranks, &job));
    clu_buckets_place(&job.ranks);
    ALLOCATE(context, job.parcels, job.ranks.starts[ranks]);
    TRY(clu_parallel(context, source->count, job.ranks.grain, deal_to_ranks, &job));
    struct parcels arrived;
    TRY(clu_all_to_all(context, (struct parcels){job.parcels, job.ranks.starts}, sizeof(struct arc),
                       &arrived));
    clu_free(context, job.parcels);
    source->read = clu_read_arcs;
    source->data = arrived.items;
    source->count = arrived.starts[ranks];
    return CLUSTR_OK;
}

/* Dealing: an arc goes into the rows of its own ends. The mirror image has a negative weight. */

struct dealing {
    const struct arc_source *source;
    struct graph *graph;
    int64_t parts, part_size;
    int64_t done;     /* arcs of each part */
    int64_t *cursors; /* for each part and row; one more row counts the ends on other ranks */
};

static inline void deal_end(const struct graph *graph, int64_t *cursors, struct arc arc)
{
    const uint64_t row = MIN((uint64_t)(arc.u - graph->first), (uint64_t)graph->n);
    const int64_t place = cursors[row]++;
    if (!graph->columns || row == (uint64_t)graph->n)
        return;
    graph->columns[place] = arc.v;
    if (graph->weights)
        graph->weights[place] = arc.weight;
}

/* A span is one part. */
static void deal_slice(void *argument, struct span span)
{
    const struct dealing *job = argument;
    const struct graph graph = *job->graph;
    int64_t *cursors = job->cursors + span.index * (graph.n + 1);
    const int64_t first = span.index * job->part_size;
    const int64_t end = MIN(job->source->count, first + MIN(job->part_size, job->done + SLICE));
    struct arc arcs[BATCH];
    for (int64_t begin = first + job->done; begin < end; begin += BATCH) {
        const int64_t count = MIN(BATCH, end - begin);
        job->source->read(job->source->data, begin, begin + count, arcs);
        for (const struct arc *arc = arcs; arc < arcs + count; arc++) {
            deal_end(&graph, cursors, *arc);
            if (arc->u != arc->v)
                deal_end(&graph, cursors, (struct arc){arc->v, arc->u, -arc->weight});
        }
    }
}

static clustr_status deal_parts(clustr_context *context, struct dealing job)
{
    for (job.done = 0; job.done < job.part_size; job.done += SLICE)
        TRY(clu_parallel(context, job.parts, 1, deal_slice, &job));
    return CLUSTR_OK;
}

/* Turns the parts' counts into their places, and adds them up for each row. */
static clustr_status place_cursors(clustr_context *context, const struct dealing *job)
{
    const int64_t n = job->graph->n;
    for (int64_t row = 0, place = 0; row < n; row++) {
        for (int64_t part = 0; part < job->parts; part++) {
            const int64_t count = job->cursors[part * (n + 1) + row];
            job->cursors[part * (n + 1) + row] = place;
            job->graph->offsets[row + 1] += count;
            place += count;
        }
        TRY(heartbeat_at(context, row));
    }
    return CLUSTR_OK;
}

/* A row lists its arcs in the source's order, however many parts there are. */
static clustr_status deal(clustr_context *context, const struct arc_source *source,
                          struct graph *graph)
{
    const int64_t even = divide_up(source->count, context->workers);
    const int64_t size = MAX(even, MAX(MIN_PART, ARCS_PER_CURSOR * graph->n));
    struct dealing job = {source, graph, divide_up(source->count, size), .part_size = size};
    ALLOCATE_ZEROS(context, job.cursors, job.parts * (graph->n + 1));
    TRY(deal_parts(context, job));
    TRY(place_cursors(context, &job));
    TRY(clu_graph_reserve(context, source->weighted, graph));
    const int64_t entries = graph->offsets[graph->n];
    TRY(clu_touch(context, graph->columns, entries * (int64_t)sizeof *graph->columns));
    TRY(clu_touch(context, graph->weights,
                  source->weighted * entries * (int64_t)sizeof *graph->weights));
    TRY(deal_parts(context, job));
    clu_free(context, job.cursors);
    return CLUSTR_OK;
}

/* Merging: each row is sorted, and keeps one entry for each neighbour. */

struct conflict {
    int64_t row, column;
    double sides[2]; /* equal if there is no conflict */
};

struct merging {
    const struct graph *graph;
    const struct arc_source *source;
    int64_t *lengths;
    struct keyed *scratch; /* twice `room` for each worker */
    int64_t room;
    struct conflict *conflicts; /* the first of each span */
};

static void sort_row(const struct graph *graph, int64_t row, struct keyed *scratch)
{
    const int64_t begin = graph->offsets[row];
    const int64_t length = row_length(graph, row);
    int32_t *columns = graph->columns + begin;
    int descents = 0;
    for (int64_t i = 1; i < length; i++)
        descents |= columns[i] < columns[i - 1];
    if (!descents)
        return;
    for (int64_t i = 0; i < length; i++)
        scratch[i] = (struct keyed){
            columns[i], double_to_ordered(graph->weights ? graph->weights[begin + i] : 1)};
    clu_sort(scratch, scratch + length, length);
    for (int64_t i = 0; i < length; i++) {
        columns[i] = (int32_t)scratch[i].key;
        if (graph->weights)
            graph->weights[begin + i] = ordered_to_double(scratch[i].value);
    }
}

/* The one weight of the entries [begin, end) of a row, which have the same column. */
static double merged_weight(const struct merging *job, int64_t row, int64_t begin, int64_t end,
                            struct conflict *conflict)
{
    const double asymmetry = job->source->asymmetry;
    double sides[2] = {0, 0};
    bool stored[2] = {false, false};
    for (int64_t entry = begin; entry < end; entry++) {
        const int side = signbit(job->graph->weights[entry]) != 0;
        const double weight = fabs(job->graph->weights[entry]);
        sides[side] = asymmetry > 0 ? sides[side] + weight : MAX(sides[side], weight);
        stored[side] = true;
    }
    const double larger = MAX(sides[0], sides[1]);
    if (asymmetry > 0 && stored[0] && stored[1] && conflict->sides[0] == conflict->sides[1] &&
        MIN(sides[0], sides[1]) < (1 - asymmetry) * larger)
        *conflict = (struct conflict){row, job->graph->columns[begin], {sides[0], sides[1]}};
    return larger;
}

static void merge_row(const struct merging *job, int64_t row, struct keyed *scratch,
                      struct conflict *conflict)
{
    const struct graph *graph = job->graph;
    sort_row(graph, row, scratch);
    const int64_t last = graph->offsets[row + 1];
    int64_t kept = graph->offsets[row];
    for (int64_t begin = kept, end = kept; begin < last; begin = end) {
        while (end < last && graph->columns[end] == graph->columns[begin])
            end++;
        if (graph->weights)
            graph->weights[kept] = merged_weight(job, row, begin, end, conflict);
        graph->columns[kept] = graph->columns[begin];
        kept += !graph->weights || graph->weights[kept] > 0 || job->source->keeps_zeros;
    }
    job->lengths[row + 1] = kept - graph->offsets[row];
}

static void merge_short_rows(void *argument, struct span span)
{
    const struct merging *job = argument;
    struct keyed *scratch = job->scratch + span.worker * 2 * job->room;
    for (int64_t row = span.begin; row < span.end; row++)
        if (row_length(job->graph, row) <= LONG_ROW)
            merge_row(job, row, scratch, &job->conflicts[span.index]);
}

static clustr_status report_conflict(clustr_context *context, const struct merging *job,
                                     int64_t spans)
{
    for (const struct conflict *it = job->conflicts; it < job->conflicts + spans; it++) {
        const int64_t row = job->graph->first + it->row;
        if (it->sides[0] != it->sides[1])
            return INVALID(context,
                           "the matrix is not symmetric: entry (%" PRId64 ", %" PRId64
                           ") is %.9g, but entry (%" PRId64 ", %" PRId64 ") is %.9g",
                           row, it->column, it->sides[0], it->column, row, it->sides[1]);
    }
    return CLUSTR_OK;
}

static clustr_status merge_rows(clustr_context *context, struct merging *job)
{
    const struct graph *graph = job->graph;
    const uint64_t mark = clu_mark(context);
    const int64_t grain = row_grain(graph, 4);
    const int64_t spans = divide_up(graph->n, grain);
    int64_t longest = 0;
    for (int64_t row = 0; row < graph->n; row++)
        longest = MAX(longest, row_length(graph, row));
    job->room = MIN(longest, LONG_ROW);
    ALLOCATE(context, job->scratch, 2 * MAX(longest, context->workers * job->room));
    ALLOCATE_ZEROS(context, job->conflicts, spans);
    TRY(clu_parallel(context, graph->n, grain, merge_short_rows, job));
    for (int64_t row = 0; row < graph->n; row++)
        if (row_length(graph, row) > LONG_ROW) {
            merge_row(job, row, job->scratch, &job->conflicts[row / grain]);
            TRY(clu_heartbeat(context));
        }
    TRY(report_conflict(context, job, spans));
    clu_release(context, mark);
    return CLUSTR_OK;
}

struct closing {
    const struct graph *loose, *tight;
};

static void close_gaps(void *argument, struct span span)
{
    const struct closing *job = argument;
    for (int64_t row = span.begin; row < span.end; row++) {
        const int64_t from = job->loose->offsets[row];
        const int64_t to = job->tight->offsets[row];
        const size_t length = (size_t)row_length(job->tight, row);
        memcpy(job->tight->columns + to, job->loose->columns + from, length * sizeof(int32_t));
        if (job->tight->weights)
            memcpy(job->tight->weights + to, job->loose->weights + from, length * sizeof(double));
    }
}

static clustr_status merge(clustr_context *context, const struct arc_source *source,
                           struct graph *graph)
{
    const struct graph loose = *graph;
    struct merging job = {.graph = &loose, .source = source};
    ALLOCATE_ZEROS(context, job.lengths, graph->n + 1);
    TRY(merge_rows(context, &job));
    int64_t kept = 0;
    for (int64_t row = 0; row < graph->n; row++)
        kept += job.lengths[row + 1];
    TRY(clu_all_reduce(context, &kept, 1, CLUSTR_REDUCE_SUM));
    if (kept == graph->total_entries) {
        clu_free(context, job.lengths);
        return CLUSTR_OK;
    }
    graph->offsets = job.lengths;
    TRY(clu_graph_reserve(context, loose.weights != NULL, graph));
    TRY(clu_parallel(context, graph->n, row_grain(graph, 1), close_gaps,
                     &(struct closing){&loose, graph}));
    clu_free(context, loose.offsets);
    clu_free(context, loose.columns);
    clu_free(context, loose.weights);
    return CLUSTR_OK;
}

clustr_status clu_assemble(clustr_context *context, struct arc_source source, struct graph *graph)
{
    const bool shared = graph->shared;
    if (shared)
        TRY(deliver(context, graph, &source));
    TRY(deal(context, &source, graph));
    if (shared)
        clu_free(context, source.data);
    TRY(merge(context, &source, graph));
    return clu_graph_link(context, graph);
}
