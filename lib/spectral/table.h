/* Whether a dense matrix of affinities can be a complete graph, and whether as it lies. */
#ifndef SPECTRAL_TABLE_H
#define SPECTRAL_TABLE_H

#include "graph/graph.h"
#include "points/view.h"

enum fitness {
    UNFIT, /* it is sparse, scattered, spread over ranks or wrong */
    FIT_TO_COPY,
    FIT_AS_IT_LIES
};

/* Unless the matrix is unfit, this sets `volumes` to the sums of its rows. */
clustr_status clu_examine_table(clustr_context *context, const struct view *view, double *volumes,
                                enum fitness *fitness);

static inline struct reals reals_of(const struct view *view)
{
    return view->type == CLUSTR_FLOAT32 ? (struct reals){.floats = view->data}
                                        : (struct reals){.doubles = view->data};
}

#endif
