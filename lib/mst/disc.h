/* DiSC (Jin, Patwary, Agrawal, Hendrix, Liao and Choudhary), without its doubled work. */
#ifndef MST_DISC_H
#define MST_DISC_H

#include "mst/edges.h"
#include "points/cloud.h"

enum {
    MAX_SPLITS = 256,
    MAX_MERGE_WAYS = 256
};

/* The sorted tree of all ranks' rows, on every rank, in scratch. The options are checked ones. */
clustr_status clu_disc(clustr_context *context, const struct cloud *own,
                       const clustr_mst_options *options, struct forest *forest);

#endif
