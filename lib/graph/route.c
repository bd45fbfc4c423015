#include "graph/route.h"

#include "exec/parallel.h"
#include "graph/ids.h"

clustr_status clu_route_request(clustr_context *context, const int64_t *starts,
                                const int64_t *numbers, int64_t count, struct route *route)
{
    int32_t *rows;
    ALLOCATE(context, route->received, clu_ranks(context) + 1);
    ALLOCATE(context, rows, count);
    route->received[0] = 0;
    for (int64_t rank = 0, i = 0; rank < clu_ranks(context); rank++) {
        for (; i < count && numbers[i] < starts[rank + 1]; i++)
            rows[i] = (int32_t)(numbers[i] - starts[rank]);
        route->received[rank + 1] = i;
    }
    struct parcels asked;
    TRY(clu_all_to_all(context, (struct parcels){rows, route->received}, sizeof *rows, &asked));
    route->rows = asked.items;
    route->sent = asked.starts;
    clu_free(context, rows);
    return CLUSTR_OK;
}

clustr_status clu_route_assign(clustr_context *context, const int32_t *destinations, int64_t n,
                               struct route *route)
{
    ALLOCATE(context, route->rows, n);
    ALLOCATE_ZEROS(context, route->sent, clu_ranks(context) + 2);
    for (int64_t i = 0; i < n; i++)
        route->sent[(destinations ? destinations[i] : 0) + 2]++;
    for (int64_t rank = 1; rank < clu_ranks(context); rank++)
        route->sent[rank + 1] += route->sent[rank];
    for (int64_t i = 0; i < n; i++)
        route->rows[route->sent[(destinations ? destinations[i] : 0) + 1]++] = (int32_t)i;
    struct parcels arrived;
    TRY(clu_all_to_all(context, (struct parcels){route->rows, route->sent}, sizeof *route->rows,
                       &arrived));
    route->received = arrived.starts;
    clu_free(context, arrived.items);
    return CLUSTR_OK;
}

struct packing {
    const int32_t *rows;
    const char *from;
    char *to;
    size_t size;
};

/* Short values move much faster in pieces of a constant size than by a call of memcpy. */
static inline void pack_in_pieces(struct packing job, struct span span, size_t piece)
{
    for (int64_t i = span.begin; i < span.end; i++)
        for (size_t done = 0; done < job.size; done += piece)
            memcpy(job.to + i * job.size + done, job.from + job.rows[i] * job.size + done, piece);
}

static void pack(void *argument, struct span span)
{
    const struct packing *job = argument;
    if (job->size % 16 == 0)
        pack_in_pieces(*job, span, 16);
    else if (job->size == sizeof(int32_t))
        pack_in_pieces(*job, span, sizeof(int32_t));
    else
        pack_in_pieces(*job, span, job->size);
}

static void unpack(void *argument, struct span span)
{
    const struct packing *job = argument;
    for (int64_t i = span.begin; i < span.end; i++)
        memcpy(job->to + job->rows[i] * job->size, job->from + i * job->size, job->size);
}

clustr_status clu_route_send(clustr_context *context, const struct route *route, const void *values,
                             size_t size, void *arrived)
{
    const int64_t count = route->sent[clu_ranks(context)];
    struct packing job = {route->rows, values, NULL, size};
    ALLOCATE_SIZED(context, job.to, count, size);
    TRY(clu_parallel(context, count, grain_for(4), pack, &job));
    TRY(clu_exchange(context, (struct parcels){job.to, route->sent}, size,
                     (struct parcels){arrived, route->received}));
    clu_free(context, job.to);
    return CLUSTR_OK;
}

clustr_status clu_route_return(clustr_context *context, const struct route *route,
                               const void *arrived, size_t size, void *values)
{
    const int64_t count = route->sent[clu_ranks(context)];
    char *packed;
    ALLOCATE_SIZED(context, packed, count, size);
    TRY(clu_exchange(context, (struct parcels){(void *)arrived, route->received}, size,
                     (struct parcels){packed, route->sent}));
    struct packing job = {route->rows, packed, values, size};
    TRY(clu_parallel(context, count, grain_for(4), unpack, &job));
    clu_free(context, packed);
    return CLUSTR_OK;
}

clustr_status clu_look_up(clustr_context *context, const int64_t *starts, const void *values,
                          size_t size, const int32_t *numbers, int64_t count, void *found)
{
    const uint64_t mark = clu_mark(context);
    int64_t *wide;
    ALLOCATE(context, wide, count);
    for (int64_t i = 0; i < count; i++)
        wide[i] = numbers[i];
    struct id_map map;
    struct route route;
    char *arrived;
    int32_t *indices;
    TRY(clu_id_map_create(context, plain_ids(wide, count), &map));
    TRY(clu_route_request(context, starts, map.ids, map.count, &route));
    ALLOCATE_SIZED(context, arrived, map.count, size);
    TRY(clu_route_send(context, &route, values, size, arrived));
    ALLOCATE(context, indices, count);
    for (int64_t i = 0; i < count; i++)
        indices[i] = index_of(&map, wide[i]);
    TRY(clu_parallel(context, count, grain_for(4), pack,
                     &(struct packing){indices, arrived, found, size}));
    clu_release(context, mark);
    return CLUSTR_OK;
}
