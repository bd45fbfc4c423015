/* A standing plan for sending a value of chosen rows to other ranks. */
#ifndef GRAPH_ROUTE_H
#define GRAPH_ROUTE_H

#include "exec/collective.h"

struct route {
    int32_t *rows;     /* the own rows that are sent, by receiving rank */
    int64_t *sent;     /* where each rank's part of `rows` starts */
    int64_t *received; /* where each rank's part of what arrives starts */
};

/* Plans the delivery of the rows with these rising numbers, under the numbering `starts`. */
clustr_status clu_route_request(clustr_context *context, const int64_t *starts,
                                const int64_t *numbers, int64_t count, struct route *route);

/* Plans to send each of n rows to one rank; all to rank 0 if `destinations` is NULL. */
clustr_status clu_route_assign(clustr_context *context, const int32_t *destinations, int64_t n,
                               struct route *route);

/* Sends `size` bytes of `values` for each row. They arrive by rank, and then in the plan's order.
 */
clustr_status clu_route_send(clustr_context *context, const struct route *route, const void *values,
                             size_t size, void *arrived);

/* The way back, for a route that sends each row once. */
clustr_status clu_route_return(clustr_context *context, const struct route *route,
                               const void *arrived, size_t size, void *values);

/* Sets found[i] to the value, of `size` bytes, that its owner has for the row numbers[i]. `found`
 * may be `values` or `numbers`. */
clustr_status clu_look_up(clustr_context *context, const int64_t *starts, const void *values,
                          size_t size, const int32_t *numbers, int64_t count, void *found);

#endif
