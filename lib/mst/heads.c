/* Which points need each step is a matter of chance, so each loop picks out those for the next
 * without a branch. */
#include "mst/heads.h"

/* How many points ahead their lists and rows are fetched. */
enum {
    LOOKAHEAD = 24
};

/* Makes the first outsider on its list a point's head, and returns whether there is one. */
static bool advance(struct heads heads, struct window window, int32_t point)
{
    const int32_t *list = list_of(&heads.finder->lists, point);
    const int32_t home = label_in(window, point);
    uint32_t outside = 0;
    for (int i = 0; i < KEY_GROUP - 1; i++)
        outside |= (uint32_t)(label_in(window, list[i]) != home) << i;
    const int32_t head = list[__builtin_ctz(outside | 1U << (KEY_GROUP - 1))];
    heads.points[point] = head < 0 ? point : head;
    heads.weights[point] = MAX(floor_weight(list[KEY_GROUP - 1]), heads.weights[point]);
    return head >= 0;
}

void clu_refresh_heads(struct heads heads, struct window window, const int32_t *listed,
                       int32_t count, int32_t *spare)
{
    int32_t stale = 0;
    for (int32_t i = 0; i < count; i++) {
        spare[stale] = listed[i];
        stale += label_in(window, heads.points[listed[i]]) == label_in(window, listed[i]);
    }
    int32_t advanced = 0;
    for (int32_t i = 0; i < stale; i++) {
        const int32_t ahead = spare[MIN(i + LOOKAHEAD, stale - 1)];
        __builtin_prefetch(list_of(&heads.finder->lists, ahead));
        __builtin_prefetch(finder_row(heads.finder, ahead));
        __builtin_prefetch(&heads.weights[ahead]);
        spare[advanced] = spare[i];
        advanced += advance(heads, window, spare[i]);
    }
    for (int32_t i = 0; i < advanced; i++)
        heads.weights[spare[i]] = finder_weight(heads.finder, spare[i], heads.points[spare[i]]);
}

int32_t clu_drop_exhausted(struct heads heads, int32_t *listed, int32_t count)
{
    int32_t kept = 0;
    for (int32_t i = 0; i < count; i++) {
        listed[kept] = listed[i];
        kept += heads.points[listed[i]] != listed[i];
    }
    return kept;
}
