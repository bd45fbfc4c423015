/* A priority queue of vertices, greatest key first, in which a key can be changed. */
#ifndef SPECTRAL_HEAP_H
#define SPECTRAL_HEAP_H

#include <stdint.h>

struct heap {
    struct queued {
        double key;
        int32_t vertex;
    } * items;       /* from index 1 */
    int32_t *places; /* of each vertex; 0 if it is not queued */
    int32_t count;
};

static inline void heap_put(struct heap *heap, int64_t place, struct queued item)
{
    heap->items[place] = item;
    heap->places[item.vertex] = (int32_t)place;
}

/* Queues a vertex, or changes its key. */
static inline void heap_set(struct heap *heap, int32_t vertex, double key)
{
    int64_t place = heap->places[vertex] ? heap->places[vertex] : ++heap->count;
    for (; place > 1 && heap->items[place / 2].key < key; place /= 2)
        heap_put(heap, place, heap->items[place / 2]);
    for (int64_t child; (child = 2 * place) <= heap->count; place = child) {
        child += child < heap->count && heap->items[child + 1].key > heap->items[child].key;
        if (heap->items[child].key <= key)
            break;
        heap_put(heap, place, heap->items[child]);
    }
    heap_put(heap, place, (struct queued){key, vertex});
}

static inline void heap_pop(struct heap *heap)
{
    const struct queued last = heap->items[heap->count--];
    heap->places[heap->items[1].vertex] = 0;
    if (heap->count > 0) {
        heap->places[last.vertex] = 1;
        heap_set(heap, last.vertex, last.key);
    }
}

static inline void heap_clear(struct heap *heap)
{
    for (; heap->count > 0; heap->count--)
        heap->places[heap->items[heap->count].vertex] = 0;
}

#endif
