/* The first rounds of Boruvka's algorithm, which touch every point, run within blocks of adjacent
 * points. A block fits a cache, and needs no word from other threads or ranks. A component joins
 * another here only if the lists alone prove its lightest edge, and that edge stays in the block.
 */
#include "mst/round.h"

#include "base/union_find.h"
#include "exec/collective.h"

enum {
    /* A block is left to the shared rounds once a round joins under one in so many of its points.
     */
    MIN_JOINS_SHARE = 10,
    /* Fewer points fit a cache all together, and then on one rank the shared rounds are faster. */
    MIN_POINTS = 1 << 18
};

/* Components are labelled by a point of theirs, counted from the block's first. */
struct block_scratch {
    int32_t *labels, *sets;
    int32_t *alive; /* the labels in use */
    int32_t *chosen;
    double *least;  /* weight of a head */
    double *floors; /* the least of the points whose lists have run out */
};

struct blocks {
    const struct round *round;
    struct block_scratch *scratch; /* for each worker */
    bool joining;
    struct keyed *edges; /* a block's lie at its start */
    int64_t *starts;     /* of each block's components */
};

struct block_run {
    struct heads heads;
    struct window window;
    struct block_scratch *scratch;
    int32_t *listed, *spare;
    int32_t listed_count, alive_count;
    struct keyed *edges;
};

static void weigh_components(struct block_run *run)
{
    struct block_scratch *scratch = run->scratch;
    for (int32_t i = 0; i < run->alive_count; i++) {
        scratch->least[scratch->alive[i]] = INFINITY;
        scratch->chosen[scratch->alive[i]] = -1;
    }
    double *const tables[2] = {scratch->least, scratch->floors};
    for (int32_t i = 0; i < run->listed_count; i++) {
        const int32_t point = run->listed[i];
        double *held = &tables[run->heads.points[point] == point][label_in(run->window, point)];
        *held = MIN(*held, run->heads.weights[point]);
    }
    run->listed_count = clu_drop_exhausted(run->heads, run->listed, run->listed_count);
}

static void choose_points(const struct block_run *run)
{
    struct block_scratch *scratch = run->scratch;
    int32_t count = 0;
    for (int32_t i = 0; i < run->listed_count; i++) {
        const int32_t point = run->spare[count] = run->listed[i];
        const int32_t label = label_in(run->window, point);
        const double weight = run->heads.weights[point];
        count += (weight <= scratch->least[label]) & (weight < scratch->floors[label]);
    }
    for (int32_t i = 0; i < count; i++) {
        int32_t *rival = &scratch->chosen[label_in(run->window, run->spare[i])];
        if (*rival < 0 ||
            edge_precedes(head_edge(&run->heads, run->spare[i]), head_edge(&run->heads, *rival)))
            *rival = run->spare[i];
    }
}

static void join_chosen(struct block_run *run)
{
    struct block_scratch *scratch = run->scratch;
    for (int32_t i = 0; i < run->alive_count; i++) {
        const int32_t point = scratch->chosen[scratch->alive[i]];
        const int32_t target = point < 0 ? -1 : label_in(run->window, run->heads.points[point]);
        if (target >= 0 && sets_unite(scratch->sets, scratch->alive[i], target))
            *run->edges++ = head_edge(&run->heads, point);
    }
}

static void relabel(const struct block_run *run, const int32_t *new_labels)
{
    for (int32_t i = 0; i < run->window.count; i++)
        run->scratch->labels[i] = new_labels[run->scratch->labels[i]];
}

static void keep_roots(struct block_run *run)
{
    struct block_scratch *scratch = run->scratch;
    int32_t kept = 0;
    for (int32_t i = 0; i < run->alive_count; i++) {
        const int32_t label = scratch->alive[kept] = scratch->alive[i];
        const int32_t root = scratch->chosen[label] = sets_find(scratch->sets, label);
        scratch->floors[root] = MIN(scratch->floors[root], scratch->floors[label]);
        kept += root == label;
    }
    run->alive_count = kept;
    relabel(run, scratch->chosen);
}

static void start_block(const struct block_run *run)
{
    struct block_scratch *scratch = run->scratch;
    for (int32_t i = 0; i < run->window.count; i++) {
        const int32_t point = run->window.first + i;
        run->listed[i] = point;
        const int32_t *list = list_of(&run->heads.finder->lists, point);
        run->heads.points[point] = list[0];
        run->heads.weights[point] = list[0] == point
                                        ? floor_weight(list[KEY_GROUP - 1])
                                        : finder_weight(run->heads.finder, point, list[0]);
        scratch->labels[i] = scratch->alive[i] = i;
        scratch->floors[i] = INFINITY;
    }
    scratch->labels[run->window.count] = -1;
    sets_reset(scratch->sets, run->window.count);
}

static void run_block(void *argument, struct span span)
{
    const struct blocks *blocks = argument;
    const struct round *round = blocks->round;
    struct block_scratch *scratch = &blocks->scratch[span.worker];
    const int32_t count = (int32_t)(span.end - span.begin);
    struct block_run run = {
        .heads = round->heads,
        .window = {scratch->labels, (int32_t)(round->finder->lists.begin + span.begin), count},
        .scratch = scratch,
        .listed = round->listed + span.begin,
        .spare = round->seekers + span.begin,
        .listed_count = count,
        .alive_count = count,
        .edges = blocks->edges + span.begin};
    start_block(&run);
    for (int32_t before = INT32_MAX;
         blocks->joining && before - run.alive_count > count / MIN_JOINS_SHARE;) {
        before = run.alive_count;
        clu_refresh_heads(run.heads, run.window, run.listed, run.listed_count, run.spare);
        weigh_components(&run);
        choose_points(&run);
        join_chosen(&run);
        keep_roots(&run);
    }
    for (int32_t i = 0; i < run.alive_count; i++)
        scratch->chosen[scratch->alive[i]] = i;
    relabel(&run, scratch->chosen);
    memcpy(round->components + run.window.first, scratch->labels, (size_t)count * sizeof(int32_t));
    round->listed_counts[span.index] = run.listed_count;
    blocks->starts[span.index + 1] = run.alive_count;
}

static void number_block(void *argument, struct span span)
{
    const struct blocks *blocks = argument;
    int32_t *components = blocks->round->components + blocks->round->finder->lists.begin;
    const int32_t start = (int32_t)blocks->starts[span.index];
    for (int64_t i = span.begin; i < span.end; i++)
        components[i] += start;
}

/* Moves the blocks' edges together, and numbers their components through all ranks. */
static clustr_status close_ranks(clustr_context *context, struct blocks *blocks, int64_t own,
                                 int64_t *edges, int64_t *components)
{
    *edges = 0;
    for (int64_t first = 0; first < own; first += BLOCK_POINTS) {
        const int64_t count =
            MIN(BLOCK_POINTS, own - first) - blocks->starts[first / BLOCK_POINTS + 1];
        memmove(blocks->edges + *edges, blocks->edges + first,
                (size_t)count * sizeof *blocks->edges);
        *edges += count;
    }
    int64_t *rank_starts;
    TRY(clu_number(context, own - *edges, &rank_starts));
    *components = rank_starts[clu_ranks(context)];
    blocks->starts[0] = rank_starts[clu_rank(context)];
    for (int64_t block = 0; block < divide_up(own, BLOCK_POINTS); block++)
        blocks->starts[block + 1] += blocks->starts[block];
    return clu_parallel(context, own, BLOCK_POINTS, number_block, blocks);
}

/* Replaces this rank's `count` items by those of all ranks, at `all`. */
static clustr_status share(clustr_context *context, const void *own, int64_t count, size_t size,
                           void *all)
{
    if (clu_ranks(context) == 1)
        return CLUSTR_OK;
    struct parcels gathered;
    TRY(clu_all_gather(context, own, count, size, &gathered));
    memcpy(all, gathered.items, (size_t)gathered.starts[clu_ranks(context)] * size);
    clu_free(context, gathered.items);
    return CLUSTR_OK;
}

static clustr_status allocate_scratch(clustr_context *context, int64_t points,
                                      struct block_scratch *scratch)
{
    ALLOCATE(context, scratch->labels, points + 1);
    ALLOCATE(context, scratch->sets, points);
    ALLOCATE(context, scratch->alive, points);
    ALLOCATE(context, scratch->chosen, points);
    ALLOCATE(context, scratch->least, points);
    ALLOCATE(context, scratch->floors, points);
    return CLUSTR_OK;
}

clustr_status clu_join_in_blocks(clustr_context *context, struct round *round,
                                 struct forest *forest)
{
    const uint64_t mark = clu_mark(context);
    const int64_t own = own_points(round);
    struct blocks blocks = {.round = round, .edges = forest->edges + forest->count};
    blocks.joining = own >= MIN_POINTS || clu_ranks(context) > 1;
    ALLOCATE(context, blocks.scratch, context->workers);
    for (int64_t worker = 0; worker < context->workers; worker++)
        TRY(allocate_scratch(context, MIN(own, BLOCK_POINTS), &blocks.scratch[worker]));
    ALLOCATE(context, blocks.starts, divide_up(own, BLOCK_POINTS) + 1);
    TRY(clu_parallel(context, own, BLOCK_POINTS, run_block, &blocks));
    int64_t edges;
    TRY(close_ranks(context, &blocks, own, &edges, &round->count));
    TRY(share(context, blocks.edges, edges, sizeof *blocks.edges, blocks.edges));
    TRY(share(context, round->components + round->finder->lists.begin, own, sizeof(int32_t),
              round->components));
    forest->count += round->finder->cloud.n - round->count;
    clu_release(context, mark);
    return CLUSTR_OK;
}
