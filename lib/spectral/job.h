/* One call of spectral clustering, and its steps. */
#ifndef SPECTRAL_JOB_H
#define SPECTRAL_JOB_H

#include "eigen/eigen.h"
#include "graph/components.h"
#include "graph/handle.h"
#include "spectral/ncut.h"

/* What the caller passed. */
struct request {
    int64_t k;
    const clustr_spectral_options *options;
    int64_t *labels;
    double *eigenvalues, *embedding;
    clustr_spectral_report *report;
};

/* The components that are not set aside form at most k groups. Where there are k, each group is a
 * cluster. Otherwise each is one component, and the eigenvalues say how it is split. */
struct group {
    int64_t component; /* the largest in it */
    double volume;
    int64_t clusters;
    /* These are set if the component has been solved. */
    struct graph graph;
    int32_t *vertices; /* for each own vertex of that graph, the same in the job's */
    struct eigenpairs pairs;
};

struct job {
    struct request request;
    clustr_spectral_options options;    /* with the defaults filled in */
    bool wants_labels, wants_embedding; /* on any rank */
    const clustr_graph *input;
    struct graph graph; /* the input, as it is placed on the ranks */
    struct route route; /* from the input to there */
    double tau;         /* the regularisation, on the scale of the graph's weights */
    struct components components;
    int32_t *group_of; /* each component's group, or -1 */
    struct group *groups;
    int64_t group_count;
    struct partition partition; /* of the input's own vertices */
    clustr_spectral_report report;
};

/* Checks all that can be checked without a graph. */
clustr_status clu_job_open(clustr_context *context, struct request request, struct job *job);

/* Finds the graph's components, and groups them by their volumes alone. */
clustr_status clu_job_survey(clustr_context *context, const clustr_graph *graph, struct job *job);

/* Finds the eigenpairs, shares the clusters out among the groups, and fills the caller's
 * eigenvalues and embedding. */
clustr_status clu_job_embed(clustr_context *context, struct job *job);

/* Sets job->partition, if labels are wanted. */
clustr_status clu_job_round(clustr_context *context, struct job *job);

/* Fills the caller's labels and report. */
clustr_status clu_job_close(clustr_context *context, struct job *job);

/* Copies `size` bytes for each vertex from where it was placed to where it is in the input. */
clustr_status clu_job_return(clustr_context *context, const struct job *job, const void *placed,
                             size_t size, void *values);

static inline int32_t group_of_vertex(const struct job *job, int64_t vertex)
{
    const int32_t component = job->components.of[vertex];
    return component < 0 ? -1 : job->group_of[component];
}

#endif
