#include "job.h"

#include "plot/plot.h"

#include <math.h>

/* All pairs of this many items take 10 GB. */
enum {
    MAX_COPHENETIC_ITEMS = 50000
};

struct tree {
    int64_t n;
    clustr_edge *edges;
    double *linkage;
    clustr_mst_report report;
};

static void check_size(const struct job *job, const struct tree *tree)
{
    if (job->options->cophenetic && tree->n > MAX_COPHENETIC_ITEMS)
        fail("--cophenetic lists all pairs, so it takes at most %d items", MAX_COPHENETIC_ITEMS);
}

/* Leaves the forest of the edges, and after it their loops, so that no vertex is lost. */
static void reduce_edges(struct job *job, struct tree *tree)
{
    struct buffer *edges = &job->input.edges;
    struct buffer loops = {0};
    clustr_edge *edge = ITEMS(*edges, clustr_edge);
    for (int64_t i = 0; i < LENGTH(*edges, clustr_edge); i++)
        if (edge[i].u == edge[i].v)
            PUSH(&loops, clustr_edge) = edge[i];
    check(job, clustr_mst_of_edges(job->context, edge, LENGTH(*edges, clustr_edge), edge,
                                   &tree->report));
    edges->size = (size_t)tree->report.edges * sizeof *edge;
    buffer_append(edges, loops.data, loops.size);
    buffer_free(&loops);
}

static void list_vertices(const struct buffer *edges, struct buffer *ids)
{
    const int64_t count = 2 * LENGTH(*edges, clustr_edge);
    int64_t *id = ROOM_FOR(ids, int64_t, count);
    for (int64_t i = 0; i < count; i += 2) {
        id[i] = ITEMS(*edges, clustr_edge)[i / 2].u;
        id[i + 1] = ITEMS(*edges, clustr_edge)[i / 2].v;
    }
    qsort(id, (size_t)count, sizeof *id, compare_integers);
    int64_t distinct = 0;
    for (int64_t i = 0; i < count; i++)
        if (i == 0 || id[i] != id[distinct - 1])
            id[distinct++] = id[i];
    ids->size = (size_t)distinct * sizeof *id;
}

static int64_t item_of(const struct buffer *ids, int64_t id)
{
    const int64_t *found =
        bsearch(&id, ids->data, ids->size / sizeof id, sizeof id, compare_integers);
    return found - ITEMS(*ids, int64_t);
}

/* Each rank reduces its own edges, so the root gets at most a forest from each. */
static void span_edges(struct job *job, struct tree *tree)
{
    if (own_rank() != ROOT)
        reduce_edges(job, tree);
    gather(&job->input.edges);
    if (own_rank() != ROOT)
        return;
    reduce_edges(job, tree);
    list_vertices(&job->input.edges, &job->items.ids);
    tree->n = LENGTH(job->items.ids, int64_t);
    check_size(job, tree);
    tree->edges = NEW(clustr_edge, tree->n);
    for (int64_t i = 0; i < tree->report.edges; i++) {
        const clustr_edge edge = ITEMS(job->input.edges, clustr_edge)[i];
        tree->edges[i] = (clustr_edge){item_of(&job->items.ids, edge.u),
                                       item_of(&job->items.ids, edge.v), edge.weight};
    }
}

static void span_sparse(struct job *job, struct tree *tree)
{
    const clustr_csr matrix = csr_of(&job->input);
    check(job, clustr_mst_of_csr(job->context, &matrix, tree->edges, &tree->report));
    for (int64_t i = 0; i < tree->report.edges; i++) {
        tree->edges[i].u--;
        tree->edges[i].v--;
    }
}

static void span_distances(struct job *job, struct tree *tree)
{
    const clustr_matrix *view = &job->input.view;
    const bool square = !job->input.shape.condensed;
    const clustr_distances distances =
        CLUSTR_INIT(clustr_distances, .items = tree->n, .data = view->data, .type = view->type,
                    .square = square, .row_stride = square ? view->row_stride : 0,
                    .column_stride = square ? view->column_stride : 0);
    check(job, clustr_mst_of_distances(job->context, &distances, tree->edges, &tree->report));
}

static void span_points(struct job *job, struct tree *tree)
{
    const struct options *given = job->options;
    const clustr_mst_options options =
        CLUSTR_INIT(clustr_mst_options, .metric = given->metric, .method = given->method,
                    .splits = given->splits, .merge_ways = given->merge_ways);
    ranks_agree();
    check(job, clustr_mst(job->context, &job->input.view, &options, tree->edges, &tree->report));
}

static void span(struct job *job, struct tree *tree)
{
    const enum form form = job->input.shape.form;
    if (form != EDGES && own_rank() == ROOT)
        tree->edges = NEW(clustr_edge, tree->n);
    if (form == POINTS)
        span_points(job, tree);
    else if (form == EDGES)
        span_edges(job, tree);
    else if (own_rank() == ROOT)
        (form == SPARSE ? span_sparse : span_distances)(job, tree);
}

static void link_and_cut(struct job *job, struct tree *tree)
{
    const struct options *options = job->options;
    clustr_context *context = job->context;
    const int64_t n = tree->n;
    tree->linkage = NEW(double, 4 * n);
    check(job, clustr_linkage_of_mst(context, tree->edges, tree->report.edges, n, tree->linkage));
    if (!options->k && isnan(options->height))
        return;
    int64_t *labels = ROOM_FOR(&job->labels, int64_t, n);
    if (options->min_size)
        check(job, clustr_cut_min_size(context, tree->linkage, n, options->k, options->min_size,
                                       labels));
    else if (options->k)
        check(job, clustr_cut_count(context, tree->linkage, n, options->k, labels));
    else
        check(job, clustr_cut_height(context, tree->linkage, n, options->height, labels, NULL));
}

static void write_mst(const struct job *job, const struct tree *tree)
{
    double *rows = NEW(double, 3 * tree->report.edges);
    for (int64_t i = 0; i < tree->report.edges; i++) {
        rows[3 * i] = (double)place_of(&job->items, tree->edges[i].u);
        rows[3 * i + 1] = (double)place_of(&job->items, tree->edges[i].v);
        rows[3 * i + 2] = tree->edges[i].weight;
    }
    const struct table table = {rows, tree->report.edges, 3, .header = "source,target,distance",
                                .place_columns = 2};
    write_table(job->options->mst, &table, &job->items);
    free(rows);
}

static void write_newick(const struct job *job, const struct tree *tree)
{
    struct strings names = {0};
    char room[NUMBER_BYTES];
    for (int64_t i = 0; i < tree->n; i++)
        strings_add(&names, span_of(name_at(&job->items, place_of(&job->items, i), room)));
    const char **pointers = NEW(const char *, tree->n);
    for (int64_t i = 0; i < tree->n; i++)
        pointers[i] = strings_at(&names, i);
    int64_t length = 0;
    check(job, clustr_newick(job->context, tree->linkage, tree->n, pointers, NULL, 0, &length));
    char *text = NEW(char, length + 1);
    check(job,
          clustr_newick(job->context, tree->linkage, tree->n, pointers, text, length + 1, &length));
    FILE *file = begin_file(job->options->newick);
    (void)fputs(text, file);
    end_file(file);
    free(text);
    free((void *)pointers);
    strings_free(&names);
}

static void write_order(const struct job *job, const struct tree *tree)
{
    int64_t *order = NEW(int64_t, tree->n);
    double *places = NEW(double, tree->n);
    check(job, clustr_leaf_order(job->context, tree->linkage, tree->n, order, NULL));
    for (int64_t i = 0; i < tree->n; i++)
        places[i] = (double)place_of(&job->items, order[i]);
    const struct table table = {
        places, tree->n, 1, .header = "leaf", .vector = true, .integers = true, .place_columns = 1};
    write_table(job->options->order, &table, &job->items);
    free(order);
    free(places);
}

static void write_cophenetic(const struct job *job, const struct tree *tree)
{
    const int64_t pairs = tree->n * (tree->n - 1) / 2;
    double *distances = NEW(double, pairs);
    check(job, clustr_cophenetic(job->context, tree->linkage, tree->n, distances));
    const struct table table = {distances, pairs, 1, .header = "distance", .vector = true};
    write_table(job->options->cophenetic, &table, &job->items);
    free(distances);
}

static void write_plot(struct job *job, const struct tree *tree)
{
    double *positions = NEW(double, 2 * tree->n);
    check(job, clustr_leaf_order(job->context, tree->linkage, tree->n, NULL, positions));
    const struct dendrogram dendrogram = {&job->items, tree->linkage, positions,
                                          ITEMS(job->labels, int64_t)};
    plot_dendrogram(job->options->plot, title_for(job, "Single linkage"), &dendrogram);
    free(positions);
}

static void report_tree(struct job *job, const struct tree *tree)
{
    const struct options *options = job->options;
    const struct table linkage = {tree->linkage, tree->n - 1, 4,
                                  .header = "left,right,height,size"};
    if (options->linkage)
        write_table(options->linkage, &linkage, &job->items);
    if (options->mst)
        write_mst(job, tree);
    if (options->newick)
        write_newick(job, tree);
    if (options->order)
        write_order(job, tree);
    if (options->plot)
        write_plot(job, tree);
    if (options->cophenetic)
        write_cophenetic(job, tree);
    summary_real(&job->summary, "mst_weight", tree->report.weight);
    if (job->input.shape.form == POINTS) {
        summary_text(&job->summary, "metric", option_word("metric", options->metric));
        summary_text(&job->summary, "method", option_word("method", tree->report.method));
    } else {
        summary_count(&job->summary, "components", tree->n - tree->report.edges);
    }
}

void run_linkage(struct job *job)
{
    struct tree tree = {.n = job->input.shape.rows, .report.size = sizeof tree.report};
    check_size(job, &tree);
    start_clock(job);
    span(job, &tree);
    if (own_rank() == ROOT)
        link_and_cut(job, &tree);
    stop_clock(job);
    report_labels(job, 0);
    if (own_rank() == ROOT)
        report_tree(job, &tree);
    free(tree.edges);
    free(tree.linkage);
}
