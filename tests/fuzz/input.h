/* Arguments for public calls, made from a fuzzer's bytes.
 *
 * Most bytes give an ordinary value, and a few a wild one: negative, huge, NaN, or any bits at all.
 * A call must succeed if all is ordinary. Otherwise it may also refuse, with a message. Every
 * result is judged, and every buffer is as short as it may be. A wild value never describes memory
 * that does not exist unless it is past a limit, for no library could tell. */
#ifndef TESTS_FUZZ_INPUT_H
#define TESTS_FUZZ_INPUT_H

#include "support/tables.h"

struct input {
    const uint8_t *at, *end;
    uint64_t filler; /* ordinary values follow when the bytes run out */
    bool wild;       /* whether the call may refuse */
    clustr_context *context;
    void *blocks[32];
    int block_count;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef void (*fuzzed_call)(struct input *input);

/* Lets the first bytes pick a context and one of the calls, and checks that nothing leaks. */
int fuzz_one_of(const fuzzed_call *calls, int64_t count, const uint8_t *data, size_t size);

/* Zeros that last as long as the input. */
void *room_for(struct input *input, int64_t count, size_t size);
#define ROOM(input, type, count) ((type *)room_for(input, count, sizeof(type)))

/* Below `bound`, which is at most 65,536; never wild. */
int64_t take(struct input *input, int64_t bound);
/* Now and then, notes that the input is wild and returns true. */
bool turns_wild(struct input *input);

/* These give their ordinary value or a wild one. A wild integer is negative or past every limit. */
int64_t or_wild(struct input *input, int64_t ordinary);
size_t or_wild_size(struct input *input, size_t ordinary);
int64_t take_id(struct input *input, int64_t bound);
double take_value(struct input *input); /* ordinarily 0 to 56, in quarters */

/* Any strides, overlapping ones too. The table is not to be freed. */
struct table take_table(struct input *input, int64_t n, int64_t d);
struct table take_points(struct input *input);

clustr_edge *take_edges(struct input *input, int64_t n, int64_t count);

/* `sums` takes the n x n entries that the matrix means, NaN where it has none. */
clustr_csr take_csr(struct input *input, int64_t n, double *sums);

/* Checks a status against the input, and returns whether there is a result to judge. */
bool succeeded(struct input *input, clustr_status status);

/* Labels count from 0 in order of first item, -1 aside. Returns how many clusters there are. */
int64_t count_clusters(const int64_t *labels, int64_t n);

#endif
