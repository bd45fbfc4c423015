/* Bringing rows to the ranks that work on them. */
#ifndef MST_FETCH_H
#define MST_FETCH_H

#include "points/cloud.h"

/* Rows by their numbers over all ranks. */
struct stretch {
    int64_t begin, end;
};

/* The first stretch ends before the second begins. */
struct request {
    struct stretch stretches[2];
};

/* Gives each rank the rows of its request, back to back, in scratch. All ranks pass the requests of
 * all, and the `starts` of the rows that they own. */
clustr_status clu_fetch_rows(clustr_context *context, const struct cloud *own,
                             const int64_t *starts, const struct request *requests, double **rows);

#endif
