/* The tree of one cloud, repeated rows and all. */
#ifndef MST_SOLVE_H
#define MST_SOLVE_H

#include "mst/edges.h"
#include "points/cloud.h"

/* As clu_boruvka(), but `method` may be CLUSTR_MST_AUTO on one rank, and is noted in the forest.
 * The cloud's ids must be below its n. */
clustr_status clu_solve(clustr_context *context, const struct cloud *cloud, int64_t method,
                        struct forest *forest);

#endif
