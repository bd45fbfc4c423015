/* Numbers the distinct values among arbitrary 64-bit ids from 0, in rising order. */
#ifndef GRAPH_IDS_H
#define GRAPH_IDS_H

#include "base/random.h"
#include "base/sort.h"
#include "exec/context.h"

/* `count` records that lie `stride` words apart, each beginning with `width` ids. */
struct id_list {
    const int64_t *words;
    int64_t count, width, stride;
};

static inline struct id_list plain_ids(const int64_t *ids, int64_t count)
{
    return (struct id_list){ids, count, 1, 1};
}

struct id_map {
    int64_t *ids; /* the distinct ones, rising */
    int64_t count;
    int32_t *direct; /* by id - least, where the ids are dense */
    int64_t least;
    struct keyed *slots; /* otherwise a hash table, with a negative value where it is empty */
    uint64_t mask;
};

clustr_status clu_id_map_create(clustr_context *context, struct id_list list, struct id_map *map);

/* Frees the means of looking up, and keeps `ids`. */
void clu_id_map_close(clustr_context *context, const struct id_map *map);

/* Where an id is, or else belongs. */
static inline struct keyed *slot_of(const struct id_map *map, int64_t id)
{
    uint64_t place = scramble((uint64_t)id) & map->mask;
    while (map->slots[place].value >= 0 && map->slots[place].key != id)
        place = (place + 1) & map->mask;
    return &map->slots[place];
}

/* The id must have been in the list. */
static inline int32_t index_of(const struct id_map *map, int64_t id)
{
    return map->direct ? map->direct[id - map->least] : (int32_t)slot_of(map, id)->value;
}

#endif
