/* Sorting by integer keys, in linear time. */
#ifndef BASE_SORT_H
#define BASE_SORT_H

#include <stdint.h>

struct keyed {
    int64_t key; /* see double_to_ordered() for doubles */
    int64_t value;
};

/* Sorts by (key, value). `spare` has room for `count` items. */
void clu_sort(struct keyed *items, struct keyed *spare, int64_t count);

#endif
