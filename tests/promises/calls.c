#include "calls.h"

#include "exec/context.h"

/* Methods of calls that have no such option. */
enum {
    BY_CALLBACK = 1,
    SPHERICAL = 1
};

/* Sizes may have been spoilt, and the call must then refuse before it writes. */
static void *room_for(struct trial *trial, int64_t rows, int64_t columns, size_t size)
{
    if (trial->skips_results)
        return NULL;
    const bool sane = rows >= 0 && rows < 1 << 20 && columns >= 0 && columns < 1 << 12;
    const size_t bytes = sane ? (size_t)(rows * columns) * size : 0;
    trial->results[trial->result_count] = (struct pages){new_zeros((int64_t)bytes, 1), bytes};
    return trial->results[trial->result_count++].start;
}

#define ROOM(trial, type, rows, columns) ((type *)room_for(trial, rows, columns, sizeof(type)))

static void *report_for(struct trial *trial, size_t size)
{
    size_t *report = room_for(trial, 1, 1, size);
    if (report)
        *report = size + trial->in->report_excess;
    return report;
}

#define REPORT_FOR(trial, type) ((type *)report_for(trial, sizeof(type)))

static int64_t share_start(const struct trial *trial, int64_t count, int64_t later)
{
    const clustr_communicator *link = &trial->context->communicator;
    return part_start(count, link->ranks, link->rank + later);
}

static bool is_shared(const struct trial *trial)
{
    return trial->context && trial->context->communicator.ranks > 1;
}

static const clustr_matrix *own_rows(const struct trial *trial, const clustr_matrix *whole,
                                     clustr_matrix *own)
{
    if (!is_shared(trial))
        return whole;
    const clustr_communicator *link = &trial->context->communicator;
    *own = rows_of_rank(*whole, link->rank, link->ranks);
    return own;
}

#define OWN(trial, whole) own_rows(trial, whole, &(clustr_matrix){0})

/* Trees and dendrograms. */

/* The count of distances can vary between runs. */
static clustr_status settle(clustr_status status, clustr_mst_report *report)
{
    if (report)
        report->distances = 0;
    return status;
}

static clustr_status mst(struct trial *t)
{
    clustr_mst_options options = *t->in->mst;
    options.method += t->call->method;
    clustr_mst_report *report = REPORT_FOR(t, clustr_mst_report);
    return settle(clustr_mst(t->context, OWN(t, t->in->points), &options,
                             ROOM(t, clustr_edge, t->in->n - 1, 1), report),
                  report);
}

static clustr_status linkage(struct trial *t)
{
    clustr_mst_report *report = REPORT_FOR(t, clustr_mst_report);
    return settle(clustr_linkage(t->context, OWN(t, t->in->points), t->in->mst,
                                 ROOM(t, double, t->in->n - 1, 4), report),
                  report);
}

/* The centres are the other side, under the ids that count the clusters. */
static clustr_status mst_of_part(struct trial *t)
{
    const struct inputs *in = t->in;
    clustr_mst_report *report = REPORT_FOR(t, clustr_mst_report);
    return settle(clustr_mst_of_part(t->context, in->points, in->ids, in->centers, in->labels,
                                     in->mst, ROOM(t, clustr_edge, in->n + in->k - 1, 1), report),
                  report);
}

static double measure(void *user, int64_t u, int64_t v)
{
    (void)user;
    return random_unit((uint64_t)u, (uint64_t)v);
}

static clustr_status mst_of_distances(struct trial *t)
{
    const clustr_distances called =
        CLUSTR_INIT(clustr_distances, .items = t->in->items, .measure = measure);
    clustr_mst_report *report = REPORT_FOR(t, clustr_mst_report);
    return settle(clustr_mst_of_distances(
                      t->context, t->call->method == BY_CALLBACK ? &called : t->in->distances,
                      ROOM(t, clustr_edge, t->in->items - 1, 1), report),
                  report);
}

static clustr_status mst_of_csr(struct trial *t)
{
    return clustr_mst_of_csr(t->context, t->in->csr, ROOM(t, clustr_edge, t->in->n - 1, 1),
                             REPORT_FOR(t, clustr_mst_report));
}

static clustr_status mst_of_edges(struct trial *t)
{
    return clustr_mst_of_edges(t->context, t->in->edges, t->in->edge_count,
                               ROOM(t, clustr_edge, t->in->n - 1, 1),
                               REPORT_FOR(t, clustr_mst_report));
}

static clustr_status linkage_of_mst(struct trial *t)
{
    return clustr_linkage_of_mst(t->context, t->in->tree, t->in->tree_count, t->in->items,
                                 ROOM(t, double, t->in->items - 1, 4));
}

static clustr_status linkage_check(struct trial *t)
{
    return clustr_linkage_check(t->context, t->in->linkage, t->in->items);
}

static clustr_status cut_count(struct trial *t)
{
    return clustr_cut_count(t->context, t->in->linkage, t->in->items, t->in->k,
                            ROOM(t, int64_t, t->in->items, 1));
}

static clustr_status cut_min_size(struct trial *t)
{
    return clustr_cut_min_size(t->context, t->in->linkage, t->in->items, t->in->k, t->in->min_size,
                               ROOM(t, int64_t, t->in->items, 1));
}

static clustr_status cut_height(struct trial *t)
{
    int64_t *labels = ROOM(t, int64_t, t->in->items, 1);
    return clustr_cut_height(t->context, t->in->linkage, t->in->items, t->in->height, labels,
                             ROOM(t, int64_t, 1, 1));
}

static clustr_status leaf_order(struct trial *t)
{
    const int64_t n = MIN(t->in->items, t->in->n);
    return clustr_leaf_order(t->context, t->in->linkage, t->in->items, ROOM(t, int64_t, n, 1),
                             ROOM(t, double, 2 * n - 1, 1));
}

static clustr_status cophenetic(struct trial *t)
{
    const int64_t n = MIN(t->in->items, t->in->n);
    return clustr_cophenetic(t->context, t->in->linkage, t->in->items,
                             ROOM(t, double, n *(n - 1) / 2, 1));
}

static clustr_status newick(struct trial *t)
{
    char *text = ROOM(t, char, t->in->capacity, 1);
    return clustr_newick(t->context, t->in->linkage, t->in->items, t->in->names, text,
                         text ? t->in->capacity : 0, ROOM(t, int64_t, 1, 1));
}

/* k-means and scores. */

static clustr_status kmeans(struct trial *t)
{
    const struct inputs *in = t->in;
    const clustr_kmeans_options spherical =
        CLUSTR_INIT(clustr_kmeans_options, .metric = CLUSTR_COSINE,
                    .seeding = CLUSTR_SEEDING_RANDOM, .starts = 2);
    return clustr_kmeans(t->context, OWN(t, in->points), in->k,
                         t->call->method == SPHERICAL ? &spherical : in->kmeans,
                         ROOM(t, int64_t, in->n, 1), ROOM(t, double, in->k, in->centers->columns),
                         REPORT_FOR(t, clustr_kmeans_report));
}

static clustr_status kmeans_assign(struct trial *t)
{
    const struct inputs *in = t->in;
    return clustr_kmeans_assign(t->context, in->points, in->centers, in->metric,
                                ROOM(t, int64_t, in->n, 1), ROOM(t, double, in->n, 1));
}

static clustr_status kmeans_distances(struct trial *t)
{
    const struct inputs *in = t->in;
    return clustr_kmeans_distances(t->context, in->points, in->centers, in->metric,
                                   ROOM(t, double, in->n, in->k));
}

static clustr_status silhouette(struct trial *t)
{
    const struct inputs *in = t->in;
    return clustr_silhouette(t->context, in->points, in->labels, in->metric,
                             ROOM(t, double, in->n, 1), ROOM(t, double, 1, 1));
}

static clustr_status adjusted_rand(struct trial *t)
{
    return clustr_adjusted_rand(t->context, t->in->labels, t->in->ids, t->in->n,
                                ROOM(t, double, 1, 1));
}

/* Graphs and spectral clustering. */

static clustr_graph **handle(const struct trial *trial, clustr_graph **graph)
{
    *graph = NULL;
    return trial->in->omits_graph ? NULL : graph;
}

static clustr_status read_out(struct trial *trial, clustr_status status, clustr_graph **graph)
{
    const int64_t n = clustr_graph_size(*graph);
    int64_t *ids = ROOM(trial, int64_t, n, 1);
    if (ids && n > 0)
        memcpy(ids, clustr_graph_ids(*graph), (size_t)n * sizeof *ids);
    clustr_graph_edges(*graph, ROOM(trial, clustr_edge, clustr_graph_edges(*graph, NULL), 1));
    clustr_graph_destroy(*graph);
    return status;
}

static clustr_status graph_from_csr(struct trial *t)
{
    clustr_csr own;
    if (is_shared(t)) {
        own = *t->in->csr;
        own.offsets = (const int64_t *)own.offsets + share_start(t, t->in->n, 0);
        own.rows = share_start(t, t->in->n, 1) - share_start(t, t->in->n, 0);
    }
    clustr_graph *graph;
    return read_out(t,
                    clustr_graph_from_csr(t->context, is_shared(t) ? &own : t->in->csr, NULL,
                                          handle(t, &graph)),
                    &graph);
}

static clustr_status graph_from_dense(struct trial *t)
{
    clustr_graph *graph;
    return read_out(
        t, clustr_graph_from_dense(t->context, OWN(t, t->in->affinities), NULL, handle(t, &graph)),
        &graph);
}

static clustr_status graph_from_points(struct trial *t)
{
    const clustr_graph_options options =
        CLUSTR_INIT(clustr_graph_options, .neighbors = t->in->neighbors);
    clustr_graph *graph;
    return read_out(
        t, clustr_graph_from_points(t->context, OWN(t, t->in->points), &options, handle(t, &graph)),
        &graph);
}

static clustr_status build_graph(struct trial *t, clustr_graph **graph)
{
    const int64_t count = t->in->edge_count;
    if (!is_shared(t))
        return clustr_graph_from_edges(t->context, t->in->edges, count, NULL, graph);
    const int64_t first = share_start(t, count, 0);
    return clustr_graph_from_edges(t->context, t->in->edges + first,
                                   share_start(t, count, 1) - first, NULL, graph);
}

static clustr_status graph_from_edges(struct trial *t)
{
    clustr_graph *graph;
    return read_out(t, build_graph(t, handle(t, &graph)), &graph);
}

static clustr_status spectral_of_graph(struct trial *t)
{
    const struct inputs *in = t->in;
    clustr_spectral_options options = *in->spectral;
    options.solver += t->call->method;
    clustr_graph *graph;
    TRY(build_graph(t, &graph));
    const clustr_status status = clustr_spectral_of_graph(
        t->context, in->omits_graph ? NULL : graph, in->k, &options, ROOM(t, int64_t, in->n, 1),
        ROOM(t, double, in->k, 1), ROOM(t, double, in->n, in->k),
        REPORT_FOR(t, clustr_spectral_report));
    clustr_graph_destroy(graph);
    return status;
}

static clustr_status spectral(struct trial *t)
{
    const struct inputs *in = t->in;
    return clustr_spectral(t->context, OWN(t, in->points), in->k, in->spectral,
                           ROOM(t, int64_t, in->n, 1), ROOM(t, double, in->k, 1),
                           ROOM(t, double, in->n, in->k), REPORT_FOR(t, clustr_spectral_report));
}

static clustr_status ncut(struct trial *t)
{
    clustr_graph *graph;
    TRY(build_graph(t, &graph));
    const clustr_status status = clustr_ncut(t->context, t->in->omits_graph ? NULL : graph,
                                             t->in->labels, ROOM(t, double, 1, 1));
    clustr_graph_destroy(graph);
    return status;
}

#define COLLECTIVE(function, ...)                                                                  \
    {                                                                                              \
        "clustr_" #function, function, true, __VA_ARGS__                                           \
    }
#define LOCAL(function, ...)                                                                       \
    {                                                                                              \
        "clustr_" #function, function, false, __VA_ARGS__                                          \
    }

const struct call CALLS[] = {
    COLLECTIVE(mst, .arguments = POINTS | MST_OPTIONS | REPORT),
    COLLECTIVE(mst, .method = CLUSTR_MST_TREE),
    COLLECTIVE(mst, .method = CLUSTR_MST_TILES),
    COLLECTIVE(mst, .method = CLUSTR_MST_DISC),
    COLLECTIVE(mst, .method = CLUSTR_MST_PRIM),
    COLLECTIVE(linkage, .arguments = POINTS | MST_OPTIONS | REPORT),
    LOCAL(mst_of_part, .arguments = POINTS | IDS | MST_OPTIONS | REPORT),
    LOCAL(mst_of_distances, .arguments = DISTANCES | REPORT),
    LOCAL(mst_of_distances, .method = BY_CALLBACK),
    LOCAL(mst_of_csr, .arguments = CSR | REPORT),
    LOCAL(mst_of_edges, .arguments = EDGES | REPORT),
    LOCAL(linkage_of_mst, .arguments = TREE | ITEMS),
    LOCAL(linkage_check, .arguments = LINKAGE | ITEMS),
    LOCAL(cut_count, .arguments = LINKAGE | ITEMS | K),
    LOCAL(cut_min_size, .arguments = LINKAGE | ITEMS | K | MIN_SIZE),
    LOCAL(cut_height, .arguments = LINKAGE | ITEMS | HEIGHT),
    LOCAL(leaf_order, .arguments = LINKAGE | ITEMS),
    LOCAL(cophenetic, .arguments = LINKAGE | ITEMS),
    LOCAL(newick, .arguments = LINKAGE | ITEMS | TEXT),
    COLLECTIVE(kmeans, .arguments = POINTS | K | KMEANS_OPTIONS | REPORT),
    COLLECTIVE(kmeans, .method = SPHERICAL),
    LOCAL(kmeans_assign, .arguments = POINTS | CENTERS | METRIC),
    LOCAL(kmeans_distances, .arguments = POINTS | CENTERS | METRIC),
    LOCAL(silhouette, .arguments = POINTS | LABELS | METRIC),
    LOCAL(adjusted_rand, .arguments = LABELS | N),
    COLLECTIVE(graph_from_csr, .arguments = CSR | GRAPH),
    COLLECTIVE(graph_from_dense, .arguments = AFFINITIES | GRAPH),
    COLLECTIVE(graph_from_points, .arguments = POINTS | NEIGHBORS | GRAPH),
    COLLECTIVE(graph_from_edges, .arguments = EDGES | GRAPH),
    COLLECTIVE(spectral_of_graph, .arguments = GRAPH | K | SPECTRAL_OPTIONS | REPORT),
    COLLECTIVE(spectral_of_graph, .method = CLUSTR_SOLVER_LAPACK),
    COLLECTIVE(spectral_of_graph, .method = CLUSTR_SOLVER_ARPACK),
    COLLECTIVE(spectral_of_graph, .method = CLUSTR_SOLVER_BLOCK),
    COLLECTIVE(spectral, .arguments = POINTS | K | SPECTRAL_OPTIONS | REPORT),
    COLLECTIVE(ncut, .arguments = GRAPH | LABELS),
    {0},
};

clustr_status run_trial(clustr_context *context, struct trial *trial)
{
    trial->context = context;
    const clustr_status status = trial->call->run(trial);
    for (trial->digest = 0; trial->result_count > 0;) {
        const struct pages result = trial->results[--trial->result_count];
        trial->digest =
            digest_of(trial->digest, result.start, status == CLUSTR_OK ? result.bytes : 0);
        free(result.start);
    }
    return status;
}

uint64_t digest_of_call(clustr_context *context, const struct call *call, const struct inputs *in)
{
    clustr_context *own = context ? NULL : new_context(1, CLUSTR_ISA_BEST);
    struct trial trial = {.call = call, .in = in};
    if (run_trial(context ? context : own, &trial) != CLUSTR_OK)
        fail_msg("%s failed: %s", call->name, clustr_context_message(trial.context));
    clustr_context_destroy(own);
    return trial.digest;
}

const struct call *find_call(const char *name, int64_t method)
{
    const struct call *call = CALLS;
    while (strcmp(call->name, name) != 0 || call->method != method)
        call++;
    return call;
}
