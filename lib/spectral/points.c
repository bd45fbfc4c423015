/* Spectral clustering of points. A neighbour graph says nothing of how far apart its pieces are, so
 * where there are more than k, the points' minimum spanning tree does. */
#include "base/union_find.h"
#include "mst/mst.h"
#include "spectral/affinity.h"
#include "spectral/job.h"

struct bridges {
    struct forest tree;
    const int32_t *piece_of; /* each point's component, for the points of all ranks */
    int32_t *sets;           /* of components */
    int32_t *hosts;          /* for each crumb, the point outside crumbs whose label it takes */
};

/* Gives each own point the `size` bytes of its leader, if there are leaders. */
static clustr_status follow(clustr_context *context, const struct job *job, const int32_t *leaders,
                            void *values, size_t size)
{
    const struct graph *graph = &job->input->graph;
    return leaders ? clu_look_up(context, graph->starts, values, size, leaders, graph->n, values)
                   : CLUSTR_OK;
}

static clustr_status find_bridges(clustr_context *context, const clustr_matrix *points,
                                  const struct job *job, const int32_t *firsts,
                                  struct bridges *bridges)
{
    struct view view;
    clustr_mst_options options;
    int32_t *own;
    struct parcels all;
    TRY(clu_view_import(context, "points", points, &view));
    TRY(clu_mst_options(context, NULL, &options));
    TRY(clu_mst(context, &view, &options, &bridges->tree));
    ALLOCATE(context, own, view.n);
    TRY(clu_job_return(context, job, job->components.of, sizeof *own, own));
    TRY(follow(context, job, firsts, own, sizeof *own));
    TRY(clu_all_gather(context, own, view.n, sizeof *own, &all));
    bridges->piece_of = all.items;
    ALLOCATE(context, bridges->sets, job->components.count);
    ALLOCATE(context, bridges->hosts, job->components.count);
    return CLUSTR_OK;
}

/* The point itself outside crumbs; -1 in a crumb that has no host yet. */
static int32_t host_of(const struct job *job, const struct bridges *bridges, int32_t point)
{
    const int32_t piece = bridges->piece_of[point];
    return job->group_of[piece] >= 0 ? point : bridges->hosts[sets_find(bridges->sets, piece)];
}

/* Along the tree from its shortest edge, crumbs join one another until they reach a host. */
static void find_hosts(const struct job *job, const struct bridges *bridges)
{
    const int64_t count = job->components.count;
    sets_reset(bridges->sets, count);
    memset(bridges->hosts, -1, (size_t)count * sizeof *bridges->hosts);
    for (int64_t i = 0; i < bridges->tree.count; i++) {
        const int32_t ends[] = {edge_u(bridges->tree.edges[i]), edge_v(bridges->tree.edges[i])};
        const int32_t a = sets_find(bridges->sets, bridges->piece_of[ends[0]]);
        const int32_t b = sets_find(bridges->sets, bridges->piece_of[ends[1]]);
        const int32_t hosts[] = {host_of(job, bridges, ends[0]), host_of(job, bridges, ends[1])};
        if (a != b && hosts[0] < 0 && hosts[1] < 0)
            sets_join(bridges->sets, a, b);
        else if (hosts[0] < 0)
            bridges->hosts[a] = hosts[1];
        else if (hosts[1] < 0)
            bridges->hosts[b] = hosts[0];
    }
}

/* Single linkage of the pieces that are not crumbs, down to k groups. */
static clustr_status group_by_distance(clustr_context *context, struct job *job,
                                       const struct bridges *bridges)
{
    const int64_t count = job->components.count;
    int32_t *sets;
    ALLOCATE(context, sets, count);
    sets_reset(sets, count);
    int64_t left = 0;
    for (int64_t piece = 0; piece < count; piece++)
        left += job->group_of[piece] >= 0;
    for (const struct keyed *edge = bridges->tree.edges; left > job->request.k; edge++) {
        const int32_t a = sets_find(sets, bridges->piece_of[host_of(job, bridges, edge_u(*edge))]);
        const int32_t b = sets_find(sets, bridges->piece_of[host_of(job, bridges, edge_v(*edge))]);
        if (a != b) {
            sets_join(sets, a, b);
            left--;
        }
    }
    for (int32_t piece = 0, next = 0; piece < count; piece++)
        if (job->group_of[piece] >= 0 && sets[piece] < 0)
            job->group_of[piece] = next++;
    for (int32_t piece = 0; piece < count; piece++)
        job->group_of[piece] = job->group_of[sets_find(sets, piece)];
    return CLUSTR_OK;
}

/* Regroups the pieces, and sets *hosts for the own points if there may be crumbs. */
static clustr_status group_pieces(clustr_context *context, const clustr_matrix *points,
                                  const int32_t *firsts, struct job *job, int32_t **hosts)
{
    const struct graph *graph = &job->input->graph;
    if (job->components.count <= job->request.k) {
        for (int32_t piece = 0; piece < job->components.count; piece++)
            job->group_of[piece] = piece;
        return CLUSTR_OK;
    }
    ALLOCATE(context, *hosts, graph->n);
    const uint64_t mark = clu_mark(context);
    struct bridges bridges;
    TRY(find_bridges(context, points, job, firsts, &bridges));
    find_hosts(job, &bridges);
    TRY(group_by_distance(context, job, &bridges));
    for (int64_t i = 0; i < graph->n; i++)
        (*hosts)[i] = host_of(job, &bridges, (int32_t)(graph->first + i));
    clu_release(context, mark);
    return CLUSTR_OK;
}

static clustr_status cluster_points(clustr_context *context, const clustr_matrix *points,
                                    struct request request)
{
    struct job job;
    clustr_graph graph;
    int32_t *firsts = NULL;
    int32_t *hosts = NULL;
    TRY(clu_job_open(context, request, &job));
    const struct neighbourhood input = {points, job.options.neighbors, request.k, &firsts};
    TRY(clu_build_graph(context, clu_build_from_points, &input, NULL, &graph));
    TRY(clu_job_survey(context, &graph, &job));
    TRY(group_pieces(context, points, firsts, &job, &hosts));
    TRY(clu_job_embed(context, &job));
    if (job.wants_embedding)
        TRY(follow(context, &job, firsts, job.request.embedding,
                   (size_t)request.k * sizeof(double)));
    TRY(clu_job_round(context, &job));
    if (job.wants_labels) {
        TRY(follow(context, &job, firsts, job.partition.labels, sizeof(int32_t)));
        TRY(follow(context, &job, hosts, job.partition.labels, sizeof(int32_t)));
        if (hosts) /* the crumbs bring their volume */
            TRY(clu_tally(context, &graph.graph, job.partition));
    }
    job.report.unlabelled = 0;
    return clu_job_close(context, &job);
}

clustr_status clustr_spectral(clustr_context *context, const clustr_matrix *points, int64_t k,
                              const clustr_spectral_options *options, int64_t *labels,
                              double *eigenvalues, double *embedding,
                              clustr_spectral_report *report)
{
    TRY(clu_begin(context, ON_ALL_RANKS));
    const struct request request = {k, options, labels, eigenvalues, embedding, report};
    return clu_end(context, cluster_points(context, points, request));
}
