#include "graph/coarsen.h"

#include <float.h>

enum {
    UNGROUPED = -1,
    /* Noise of so many bits raises the merit of a match by up to a half. */
    NOISE_BITS = 10
};

/* An edge is strong for a vertex if it has at least this share of the weight of its heaviest. Less
 * makes larger aggregates, which are cheaper and correct less. */
static const double STRONG = 0.25;

static clustr_status start_groups(clustr_context *context, const struct graph *graph,
                                  struct groups *groups)
{
    *groups = (struct groups){0};
    ALLOCATE_ZEROS(context, groups->of, graph->n + graph->ghosts);
    memset(groups->of, UNGROUPED, (size_t)graph->n * sizeof *groups->of);
    return CLUSTR_OK;
}

/* Aggregation. A vertex only ever follows an edge that is strong for itself, so no aggregate spans
 * a bottleneck, however widely the weights range. */

struct aggregation {
    const struct graph *graph;
    double *bars; /* the least weight that is strong for each vertex; none is for a ghost */
    int32_t *of;
};

static void find_bars(void *argument, struct span span)
{
    const struct aggregation *job = argument;
    const struct graph *graph = job->graph;
    for (int64_t row = span.begin; row < span.end; row++) {
        double heaviest = 0;
        const struct edges edges = edges_of(graph, row);
        for (int64_t e = 0; e < edges.count; e++)
            if (edges.ends[e] != row)
                heaviest = MAX(heaviest, weight_of(edges, e));
        job->bars[row] = STRONG * heaviest;
    }
}

static inline bool follows(const struct aggregation *job, int64_t root, struct edges edges,
                           int64_t e)
{
    const int32_t other = edges.ends[e];
    return other < job->graph->n && other != root && weight_of(edges, e) >= job->bars[other];
}

/* Makes a group of a vertex and its followers, if it has some and all are free. */
static bool try_as_root(const struct aggregation *job, int32_t root, int32_t group)
{
    const struct edges edges = edges_of(job->graph, root);
    bool followed = false;
    for (int64_t e = 0; e < edges.count; e++)
        if (follows(job, root, edges, e)) {
            if (job->of[edges.ends[e]] != UNGROUPED)
                return false;
            followed = true;
        }
    if (!followed)
        return false;
    job->of[root] = group;
    for (int64_t e = 0; e < edges.count; e++)
        if (follows(job, root, edges, e))
            job->of[edges.ends[e]] = group;
    return true;
}

/* The neighbour for a leftover vertex to follow: over its heaviest strong edge, into a root's own
 * group if it can. The vertex itself if its strong edges all lead to other ranks. */
static int32_t leader_of(const struct aggregation *job, int32_t vertex)
{
    const struct graph *graph = job->graph;
    int32_t leader = vertex;
    double best = 0;
    const struct edges edges = edges_of(graph, vertex);
    for (int64_t e = 0; e < edges.count; e++) {
        const int32_t other = edges.ends[e];
        const double weight = weight_of(edges, e);
        const double merit = job->of[other] >= 0 ? 2 * weight / STRONG : weight;
        if (other < graph->n && other != vertex && weight >= job->bars[vertex] && merit > best) {
            best = merit;
            leader = other;
        }
    }
    return leader;
}

/* Until all have joined, those who join late hold their group in this disguise. It is its own
 * inverse. */
static int32_t late(int32_t group)
{
    return UNGROUPED - 1 - group;
}

clustr_status clu_aggregate(clustr_context *context, const struct graph *graph,
                            struct groups *groups)
{
    TRY(start_groups(context, graph, groups));
    int32_t *of = groups->of;
    struct aggregation job = {graph, NULL, of};
    ALLOCATE(context, job.bars, graph->n);
    TRY(clu_parallel(context, graph->n, row_grain(graph, 1), find_bars, &job));
    int32_t count = 0;
    for (int32_t i = 0; i < graph->n; i++) {
        if (of[i] == UNGROUPED)
            count += try_as_root(&job, i, count);
        TRY(heartbeat_at_row(context, graph, i));
    }
    for (int32_t i = 0; i < graph->n; i++) {
        TRY(heartbeat_at_row(context, graph, i));
        if (of[i] == UNGROUPED) {
            const int32_t leader = leader_of(&job, i);
            if (of[leader] == UNGROUPED)
                of[leader] = late(count++);
            of[i] = of[leader] < 0 ? of[leader] : late(of[leader]);
        }
    }
    for (int32_t i = 0; i < graph->n; i++)
        of[i] = of[i] < 0 ? late(of[i]) : of[i];
    groups->count = count;
    clu_free(context, job.bars);
    return CLUSTR_OK;
}

/* Matching. */

struct matching {
    const struct graph *graph;
    const int32_t *labels;
    uint64_t seed;
    int32_t *choices;
};

/* Each vertex chooses the neighbour of its label with the most weight for its volume. A little
 * noise, the same from both ends, breaks ties. A vertex whose strong edges all lead to other ranks
 * chooses none. */
static void choose_partners(void *argument, struct span span)
{
    const struct matching *job = argument;
    const struct graph graph = *job->graph;
    for (int64_t row = span.begin; row < span.end; row++) {
        int64_t choice = -1;
        double best = 0;
        double abroad = 0;
        const struct edges edges = edges_of(&graph, row);
        for (int64_t e = 0; e < edges.count; e++) {
            const int32_t other = edges.ends[e];
            const double weight = weight_of(edges, e);
            if (other >= graph.n)
                abroad = MAX(abroad, weight);
            if (other >= graph.n || other == row || job->labels[other] != job->labels[row])
                continue;
            const uint64_t noise =
                ((uint64_t)(row * other + row + other) * job->seed) >> (64 - NOISE_BITS);
            const double merit =
                weight * (double)(int32_t)((2 << NOISE_BITS) + noise) / graph.volumes[other];
            choice = merit > best ? e : choice;
            best = MAX(best, merit);
        }
        const bool chooses = choice >= 0 && weight_of(edges, choice) >= STRONG * abroad;
        job->choices[row] = chooses ? edges.ends[choice] : (int32_t)row;
    }
}

clustr_status clu_match(clustr_context *context, const struct graph *graph, const int32_t *labels,
                        uint64_t seed, struct groups *groups)
{
    TRY(start_groups(context, graph, groups));
    int32_t *of = groups->of;
    struct matching job = {graph, labels, seed | 1, NULL};
    ALLOCATE(context, job.choices, graph->n);
    TRY(clu_parallel(context, graph->n, row_grain(graph, 2), choose_partners, &job));
    int32_t count = 0;
    for (int32_t i = 0; i < graph->n; i++)
        if (of[i] == UNGROUPED && of[job.choices[i]] == UNGROUPED)
            of[i] = of[job.choices[i]] = count++;
    for (int32_t i = 0; i < graph->n; i++)
        if (of[i] == UNGROUPED)
            of[i] = of[job.choices[i]];
    groups->count = count;
    clu_free(context, job.choices);
    return CLUSTR_OK;
}

/* Contraction. A span writes its rows back to back into a draft, which has room for the worst. */

struct contraction {
    const struct graph *graph;
    const struct groups *groups;
    struct graph *coarse;
    int64_t *draft_starts; /* of each span */
    int32_t *draft_columns;
    double *draft_weights;
    double *sums; /* for each worker and coarse vertex; zero between rows */
};

static clustr_status list_members(clustr_context *context, int64_t n, struct groups *groups)
{
    ALLOCATE_ZEROS(context, groups->starts, groups->count + 2);
    ALLOCATE(context, groups->members, n);
    for (int64_t i = 0; i < n; i++)
        groups->starts[groups->of[i] + 2]++;
    for (int64_t group = 1; group < groups->count; group++)
        groups->starts[group + 1] += groups->starts[group];
    for (int32_t i = 0; i < n; i++)
        groups->members[groups->starts[groups->of[i] + 1]++] = i;
    return CLUSTR_OK;
}

/* Adds up a group's rows in `sums`, and lists the other groups that they touch. */
static int64_t add_rows(const struct contraction *job, int32_t group, double *restrict sums,
                        int32_t *restrict touched)
{
    const struct graph graph = *job->graph;
    const struct groups groups = *job->groups;
    int64_t count = 0;
    double volume = 0;
    sums[group] = 1; /* so that it is never listed */
    for (int32_t i = groups.starts[group]; i < groups.starts[group + 1]; i++) {
        const int32_t row = groups.members[i];
        volume += graph.volumes[row];
        const struct edges edges = edges_of(&graph, row);
        for (int64_t e = 0; e < edges.count; e++) {
            const int32_t other = groups.of[edges.ends[e]];
            touched[count] = other;
            count += !(sums[other] > 0);
            sums[other] += MAX(weight_of(edges, e), DBL_MIN); /* or a 0 would be listed twice */
        }
    }
    sums[group] = 0;
    job->coarse->volumes[group] = volume;
    return count;
}

static void draft_rows(void *argument, struct span span)
{
    const struct contraction *job = argument;
    double *sums = job->sums + span.worker * (job->coarse->n + job->coarse->ghosts);
    int64_t entry = job->draft_starts[span.index];
    for (int64_t group = span.begin; group < span.end; group++) {
        const int64_t length = add_rows(job, (int32_t)group, sums, job->draft_columns + entry);
        job->coarse->offsets[group + 1] = length;
        for (const int64_t end = entry + length; entry < end; entry++) {
            job->draft_weights[entry] = sums[job->draft_columns[entry]];
            sums[job->draft_columns[entry]] = 0;
        }
    }
}

static void copy_draft(void *argument, struct span span)
{
    const struct contraction *job = argument;
    const struct graph *coarse = job->coarse;
    const int64_t from = job->draft_starts[span.index];
    const int64_t to = coarse->offsets[span.begin];
    const size_t count = (size_t)(coarse->offsets[span.end] - to);
    memcpy(coarse->columns + to, job->draft_columns + from, count * sizeof(int32_t));
    memcpy(coarse->weights + to, job->draft_weights + from, count * sizeof(double));
}

static int64_t longest_row(const struct contraction *job, int64_t group)
{
    int64_t entries = 0;
    for (int32_t i = job->groups->starts[group]; i < job->groups->starts[group + 1]; i++)
        entries += row_length(job->graph, job->groups->members[i]);
    return MIN(entries, job->coarse->n + job->coarse->ghosts);
}

static clustr_status start_draft(clustr_context *context, struct contraction *job, int64_t grain)
{
    const struct groups *groups = job->groups;
    const int64_t spans = divide_up(groups->count, grain);
    ALLOCATE_ZEROS(context, job->draft_starts, spans + 1);
    for (int64_t span = 0; span < spans; span++) {
        int64_t room = 0;
        for (int64_t group = span * grain; group < MIN(groups->count, (span + 1) * grain); group++)
            room += longest_row(job, group);
        job->draft_starts[span + 1] = job->draft_starts[span] + room;
    }
    ALLOCATE(context, job->draft_columns, job->draft_starts[spans]);
    ALLOCATE(context, job->draft_weights, job->draft_starts[spans]);
    ALLOCATE_ZEROS(context, job->sums,
                   (spans > 1 ? context->workers : 1) * (groups->count + job->coarse->ghosts));
    return CLUSTR_OK;
}

clustr_status clu_contract(clustr_context *context, const struct graph *graph,
                           struct groups *groups, struct graph *coarse)
{
    TRY(list_members(context, graph->n, groups));
    TRY(clu_graph_derive(context, graph, groups->of, groups->count, coarse));
    const int64_t grain = grain_for(4 + graph->offsets[graph->n] / MAX(1, groups->count));
    struct contraction job = {.graph = graph, .groups = groups, .coarse = coarse};
    TRY(start_draft(context, &job, grain));
    TRY(clu_parallel(context, groups->count, grain, draft_rows, &job));
    TRY(clu_graph_reserve(context, true, coarse));
    TRY(clu_parallel(context, groups->count, grain, copy_draft, &job));
    clu_free(context, job.draft_starts);
    clu_free(context, job.draft_columns);
    clu_free(context, job.draft_weights);
    clu_free(context, job.sums);
    return CLUSTR_OK;
}
