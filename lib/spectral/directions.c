/* With regularisation, the vectors fall by a factor at each step down a tendril, until the solver's
 * error is all that is left of them. */
#include "spectral/directions.h"

#include "exec/parallel.h"

#include <math.h>

/* A row is faint if its share of the vectors' mass is this far below an even one. Higher would
 * discard true directions, and lower would keep more of the block solver's error. */
static const double FAINT = 1e-6;

struct scaling {
    const struct group *group;
    double tau;
    bool *faint;
};

static double *row_of(const struct group *group, int64_t vertex)
{
    return group->pairs.vectors + vertex * group->pairs.stride;
}

static void scale_rows(void *argument, struct span span)
{
    const struct scaling *scaling = argument;
    const struct group *group = scaling->group;
    const double even = (double)group->clusters / (double)group->graph.total;
    for (int64_t i = span.begin; i < span.end; i++) {
        double *row = row_of(group, i);
        double square = 0;
        for (int64_t j = 0; j < group->clusters; j++)
            square += row[j] * row[j];
        scaling->faint[i] = square * (group->graph.volumes[i] + scaling->tau) < FAINT * even;
        const double scale = scaling->faint[i] ? 0 : 1 / sqrt(square);
        for (int64_t j = 0; j < group->clusters; j++)
            row[j] *= scale;
    }
}

static bool has_clear_neighbour(const struct graph *graph, const bool *faint, int64_t vertex,
                                int64_t *neighbour)
{
    const struct edges edges = edges_of(graph, vertex);
    for (int64_t e = 0; e < edges.count; e++) {
        *neighbour = edges.ends[e];
        if (*neighbour < graph->n && !faint[*neighbour] && weight_of(edges, e) > 0)
            return true;
    }
    return false;
}

/* A breadth-first search from the clear rows, within this rank. What it does not reach stays 0. */
static clustr_status fill_faint_rows(clustr_context *context, const struct group *group,
                                     bool *faint)
{
    const struct graph *graph = &group->graph;
    const size_t bytes = (size_t)group->clusters * sizeof(double);
    int32_t *queue;
    ALLOCATE(context, queue, graph->n);
    int64_t count = 0;
    for (int64_t vertex = 0, source = 0; vertex < graph->n; vertex++) {
        TRY(heartbeat_at(context, vertex));
        if (faint[vertex] && has_clear_neighbour(graph, faint, vertex, &source)) {
            memcpy(row_of(group, vertex), row_of(group, source), bytes);
            queue[count++] = (int32_t)vertex;
        }
    }
    for (int64_t i = 0; i < count; i++)
        faint[queue[i]] = false;
    for (int64_t i = 0; i < count; i++) {
        TRY(heartbeat_at(context, i));
        const struct edges edges = edges_of(graph, queue[i]);
        for (int64_t e = 0; e < edges.count; e++) {
            const int32_t next = edges.ends[e];
            if (next < graph->n && faint[next] && weight_of(edges, e) > 0) {
                memcpy(row_of(group, next), row_of(group, queue[i]), bytes);
                faint[next] = false;
                queue[count++] = next;
            }
        }
    }
    return CLUSTR_OK;
}

clustr_status clu_keep_directions(clustr_context *context, const struct group *group, double tau)
{
    const uint64_t mark = clu_mark(context);
    struct scaling scaling = {group, tau, NULL};
    ALLOCATE(context, scaling.faint, group->graph.n);
    TRY(clu_parallel(context, group->graph.n, grain_for(4 + group->clusters), scale_rows,
                     &scaling));
    TRY(fill_faint_rows(context, group, scaling.faint));
    clu_release(context, mark);
    return CLUSTR_OK;
}
