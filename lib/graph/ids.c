#include "graph/ids.h"

#include "exec/parallel.h"
#include "exec/sort.h"

enum {
    /* A direct table may have this many entries for each id in the list. Hashing is slower. */
    DIRECT_SPREAD = 4,
    FIRST_SLOTS = 256, /* of the hash table, which doubles when it is half full */
    ID_GRAIN = 1 << 16 /* records in a span */
};

struct range {
    int64_t least, most;
};

struct listing {
    struct id_list list;
    struct id_map *map;
    struct range *ranges; /* of each span */
};

static void find_range(void *argument, struct span span)
{
    const struct listing *job = argument;
    const struct id_list list = job->list;
    struct range range = {INT64_MAX, INT64_MIN};
    for (int64_t i = span.begin; i < span.end; i++)
        for (int64_t j = 0; j < list.width; j++) {
            range.least = MIN(range.least, list.words[i * list.stride + j]);
            range.most = MAX(range.most, list.words[i * list.stride + j]);
        }
    job->ranges[span.index] = range;
}

static void mark_present(void *argument, struct span span)
{
    const struct listing *job = argument;
    const struct id_list list = job->list;
    const struct id_map map = *job->map;
    for (int64_t i = span.begin; i < span.end; i++)
        for (int64_t j = 0; j < list.width; j++) {
            int32_t *mark = &map.direct[list.words[i * list.stride + j] - map.least];
            /* Looking first spares the threads from fighting over cache lines. */
            if (!__atomic_load_n(mark, __ATOMIC_RELAXED))
                __atomic_store_n(mark, 1, __ATOMIC_RELAXED);
        }
}

static clustr_status allocate_ids(clustr_context *context, struct id_map *map)
{
    if (map->count > MAX_ROWS)
        return TOO_LARGE(context, "there are more than %" PRId64 " vertices", MAX_ROWS);
    ALLOCATE(context, map->ids, map->count + 1);
    return CLUSTR_OK;
}

static clustr_status map_directly(clustr_context *context, struct listing *job, int64_t extent)
{
    struct id_map *map = job->map;
    ALLOCATE_ZEROS(context, map->direct, extent);
    TRY(clu_parallel(context, job->list.count, ID_GRAIN, mark_present, job));
    for (int64_t i = 0; i < extent; i++)
        map->count += map->direct[i];
    TRY(allocate_ids(context, map));
    int32_t next = 0;
    for (int64_t i = 0; i < extent; i++) {
        const int32_t present = map->direct[i];
        map->ids[next] = map->least + i;
        map->direct[i] = next;
        next += present;
    }
    return CLUSTR_OK;
}

static clustr_status grow_table(clustr_context *context, struct id_map *map)
{
    const struct keyed *old = map->slots;
    const int64_t old_size = old ? (int64_t)map->mask + 1 : 0;
    const int64_t size = MAX(FIRST_SLOTS, 2 * old_size);
    ALLOCATE(context, map->slots, size);
    for (int64_t i = 0; i < size; i++) {
        TRY(heartbeat_at(context, i));
        map->slots[i] = (struct keyed){-1, -1};
    }
    map->mask = (uint64_t)size - 1;
    for (int64_t i = 0; i < old_size; i++) {
        TRY(heartbeat_at(context, i));
        if (old[i].value >= 0)
            *slot_of(map, old[i].key) = old[i];
    }
    clu_free(context, old);
    return CLUSTR_OK;
}

static clustr_status insert_all(clustr_context *context, struct id_list list, struct id_map *map)
{
    TRY(grow_table(context, map));
    for (int64_t i = 0; i < list.count; i++) {
        for (int64_t j = 0; j < list.width; j++) {
            const int64_t id = list.words[i * list.stride + j];
            struct keyed *slot = slot_of(map, id);
            if (slot->value < 0)
                *slot = (struct keyed){id, map->count++};
        }
        if (2 * (uint64_t)map->count > map->mask)
            TRY(grow_table(context, map));
        TRY(heartbeat_at(context, i));
    }
    return CLUSTR_OK;
}

static clustr_status map_by_hashing(clustr_context *context, struct id_list list,
                                    struct id_map *map)
{
    TRY(insert_all(context, list, map));
    TRY(allocate_ids(context, map));
    struct keyed *sorted;
    ALLOCATE(context, sorted, map->count);
    TRY(clu_touch(context, sorted, map->count * (int64_t)sizeof *sorted));
    for (int64_t place = 0; place <= (int64_t)map->mask; place++) {
        TRY(heartbeat_at(context, place));
        if (map->slots[place].value >= 0)
            sorted[map->slots[place].value] = (struct keyed){map->slots[place].key, place};
    }
    TRY(clu_parallel_sort(context, sorted, map->count));
    for (int64_t i = 0; i < map->count; i++) {
        TRY(heartbeat_at(context, i));
        map->ids[i] = sorted[i].key;
        map->slots[sorted[i].value].value = i;
    }
    clu_free(context, sorted);
    return CLUSTR_OK;
}

clustr_status clu_id_map_create(clustr_context *context, struct id_list list, struct id_map *map)
{
    struct listing job = {list, map, NULL};
    const int64_t spans = divide_up(list.count, ID_GRAIN);
    ALLOCATE_ZEROS(context, job.ranges, spans + 1);
    TRY(clu_parallel(context, list.count, ID_GRAIN, find_range, &job));
    struct range range = job.ranges[0];
    for (int64_t i = 1; i < spans; i++) {
        range.least = MIN(range.least, job.ranges[i].least);
        range.most = MAX(range.most, job.ranges[i].most);
    }
    clu_free(context, job.ranges);

    *map = (struct id_map){.least = range.least};
    const uint64_t spread = (uint64_t)range.most - (uint64_t)range.least;
    if (spread <= (uint64_t)(DIRECT_SPREAD * list.width * list.count))
        return map_directly(context, &job, (int64_t)spread + 1);
    return map_by_hashing(context, list, map);
}

void clu_id_map_close(clustr_context *context, const struct id_map *map)
{
    clu_free(context, map->direct);
    clu_free(context, map->slots);
}
