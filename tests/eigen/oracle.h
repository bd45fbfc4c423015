/* A clustering of a sample, and checks of it against dense LAPACK. */
#ifndef TESTS_EIGEN_ORACLE_H
#define TESTS_EIGEN_ORACLE_H

#include "graph/samples.h"

struct result {
    int64_t k;
    int64_t *labels;
    double *values, *embedding;
    clustr_spectral_report report;
};

#define OPTIONS(...) CLUSTR_INIT(clustr_spectral_options, __VA_ARGS__)
#define DEFAULTS OPTIONS(.seed = 0)

struct result new_result(int64_t n, int64_t k);
void free_result(struct result result);
void assert_same_result(struct result a, struct result b, int64_t n);

clustr_status cluster_into(clustr_context *context, const clustr_graph *graph,
                           clustr_spectral_options options, struct result *result);

/* Asserts success, k clusters in order of first vertex, and the cut that is reported. */
struct result cluster(clustr_context *context, struct sample sample, int64_t k,
                      clustr_spectral_options options);

/* All eigenvalues on the vertices that have edges, with `tau` added to their degrees. */
double *dense_eigenvalues(struct sample sample, double tau);

/* To the promised accuracy. */
void assert_eigenvalues(const double *actual, const double *expected, int64_t count);

/* The vectors are orthonormal under the degrees, and solve the equation as well as is reported. */
void assert_embedding(struct sample sample, double tau, struct result result);

#endif
