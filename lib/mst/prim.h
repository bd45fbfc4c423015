#ifndef MST_PRIM_H
#define MST_PRIM_H

#include "mst/edges.h"
#include "points/cloud.h"

/* Whether there are so few pairs that weighing them all beats preparing any search. */
bool clu_prim_wins(const struct cloud *cloud);

/* Appends the cloud's tree to the forest, in any order. */
clustr_status clu_prim(clustr_context *context, const struct cloud *cloud, struct forest *forest);

#endif
