/* Spanning trees of points, for the layers above. */
#ifndef MST_MST_H
#define MST_MST_H

#include "mst/edges.h"
#include "points/view.h"

/* clustr_mst() inside a call that is under way. The forest is sorted, and in scratch. */
clustr_status clu_mst(clustr_context *context, const struct view *points,
                      const clustr_mst_options *options, struct forest *forest);

/* The same on the caller's own arguments, filling `tree` and `report` too. */
clustr_status clu_mst_of_matrix(clustr_context *context, const clustr_matrix *points,
                                const clustr_mst_options *options, clustr_edge *tree,
                                clustr_mst_report *report, struct forest *forest);

/* Imports and checks options, which may be NULL. */
clustr_status clu_mst_options(clustr_context *context, const clustr_mst_options *given,
                              clustr_mst_options *options);

#endif
