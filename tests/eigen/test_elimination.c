/* Elimination's solutions, put back into the equations. */
#include "eigen/elimination.h"
#include "graph/handle.h"
#include "graph/samples.h"

enum {
    WIDTH = 4
};

/* Sets *solved unless elimination is refused. The second factors must replace the first. */
static clustr_status solve(clustr_context *context, const struct graph *graph, const double *leaks,
                           double shift, const double *r, double *w, bool *solved)
{
    struct laplacian laplacian;
    struct elimination *elimination;
    TRY(clu_laplacian_create(context, graph, 0, CLUSTR_FLOAT64, WIDTH, &laplacian));
    TRY(clu_elimination_plan(context, &laplacian, &elimination));
    *solved = elimination != NULL;
    if (*solved) {
        clu_elimination_factor(elimination, leaks, 1);
        clu_elimination_factor(elimination, leaks, shift);
        clu_elimination_solve(elimination, r, w);
    }
    return CLUSTR_OK;
}

/* Each equation holds to the rounding of its own terms, however light its vertex. */
static void assert_solution(const struct graph *graph, const double *leaks, double shift,
                            const double *r, const double *w)
{
    for (int64_t place = 0; place < graph->n * WIDTH; place++) {
        const int64_t i = place / WIDTH;
        const double given = (graph->volumes[i] * (1 + shift) + leaks[i]) * w[place];
        double taken = r[place];
        const struct edges edges = edges_of(graph, i);
        for (int64_t e = 0; e < edges.count; e++)
            taken += weight_of(edges, e) * w[edges.ends[e] * WIDTH + place % WIDTH];
        assert_close(given, taken, 1e-12);
    }
}

/* Frees the sample. */
static bool is_solved(struct sample sample, double leak, double shift)
{
    clustr_context *context = new_context(1, CLUSTR_ISA_BEST);
    clustr_graph *handle = graph_of(context, sample);
    double *leaks = NEW(double, sample.n);
    double *r = NEW(double, WIDTH *sample.n);
    double *w = NEW(double, WIDTH *sample.n);
    for (int64_t i = 0; i < WIDTH * sample.n; i++) {
        r[i] = random_unit(1, (uint64_t)i);
        leaks[i / WIDTH] = leak * random_unit(2, (uint64_t)i);
    }
    bool solved = false;
    assert_ok(context, clu_begin(context, IN_THIS_PROCESS));
    assert_ok(context,
              clu_end(context, solve(context, &handle->graph, leaks, shift, r, w, &solved)));
    if (solved)
        assert_solution(&handle->graph, leaks, shift, r, w);
    free(leaks);
    free(r);
    free(w);
    free(sample.edges);
    clustr_graph_destroy(handle);
    clustr_context_destroy(context);
    return solved;
}

static void tree_like_and_tiny_graphs_are_solved(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 8; seed++) {
        struct sample samples[] = {random_tree(seed, 2000),
                                   shuffled(lattice(2, 700), seed),
                                   shuffled(torus(1, 900), seed),
                                   shuffled(lattice(12, 17), seed),
                                   planted(seed, 40, 2, 3),
                                   barbell(12, 30),
                                   path(2)};
        for (int64_t i = 0; i < COUNT_OF(samples); i++) {
            add_edge(&samples[i], 1, 1, 1);
            assert_true(is_solved(reweighted(samples[i], seed, 4 * (double)seed),
                                  seed % 2 ? 0.1 : 0, 1e-3));
        }
    }
}

/* A hypercube with a vertex in the middle of each edge. */
static struct sample subdivided_hypercube(int dimension)
{
    const struct sample cube = hypercube(dimension);
    struct sample sample = {0};
    for (int64_t i = 0; i < cube.count; i++) {
        add_edge(&sample, cube.edges[i].u, cube.n + i, 1);
        add_edge(&sample, cube.edges[i].v, cube.n + i, 1);
    }
    free(cube.edges);
    return sample;
}

static void costly_graphs_are_refused(void **state)
{
    (void)state;
    assert_false(is_solved(lattice(40, 40), 0, 1));
    assert_false(is_solved(clique(200), 0, 1));
    assert_false(is_solved(star(5000), 0, 1));
    struct sample knot = subdivided_hypercube(10);
    append(&knot, path(6000));
    assert_true(2 * knot.count <= 3 * knot.n);
    assert_false(is_solved(knot, 0, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tree_like_and_tiny_graphs_are_solved),
        cmocka_unit_test(costly_graphs_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
