#include "points/neighbours.h"

#include "exec/collective.h"
#include "points/distinct.h"
#include "points/finder.h"
#include "points/method.h"
#include "points/pairs.h"

/* The filter's margin widens with the columns, and leaves the end of a list uncertain. A spare
 * place costs one distance, and a list that falls short a search of its own. */
enum {
    COLUMNS_PER_SPARE = 512,
    MAX_SPARES = 24
};

/* Rows of `t` neighbours, each a row number of the cloud. */
struct table {
    int64_t t;
    int32_t *neighbours;
    double *distances;
};

struct search {
    const struct finder *finder;
    struct table table;
    int32_t *singletons; /* each point as a component of its own */
};

/* A search for one point's nearest, where ties left too few of its list certain. */
struct tiebreak {
    struct quest quest;
    const struct finder *finder;
    struct candidate *nearest;
    int64_t count, wanted;
};

static void consider(struct quest *quest, int seeker, int32_t other)
{
    struct tiebreak *self = (struct tiebreak *)quest;
    const int32_t point = quest->seekers[seeker];
    const double weight = finder_weight(self->finder, point, other);
    insert_candidate(self->nearest, self->count,
                     (struct candidate){weight, self->finder->ids[other], other});
    self->count = MIN(self->count + 1, self->wanted);
    if (self->count == self->wanted)
        quest->ceilings[seeker] =
            clu_filter_ceiling(self->finder, point, self->nearest[self->count - 1].weight);
}

static const struct candidate *nearest_to(const struct search *search, int32_t point,
                                          int64_t worker)
{
    const struct finder *finder = search->finder;
    const int32_t *list = list_of(&finder->lists, point);
    struct candidate *nearest = finder->workers[worker].candidates;
    if (list[search->table.t - 1] != point) {
        for (int64_t i = 0; i < search->table.t; i++)
            nearest[i] = (struct candidate){.weight = finder_weight(finder, point, list[i]),
                                            .point = list[i]};
        return nearest;
    }
    struct tiebreak tiebreak = {{.count = 1,
                                 .seekers = {point},
                                 .homes = {point},
                                 .home = point,
                                 .ceilings = {INFINITY},
                                 .components = search->singletons,
                                 .visit = consider},
                                finder,
                                nearest,
                                0,
                                search->table.t};
    finder->seek(finder, &tiebreak.quest, worker);
    return nearest;
}

static void fill_table(void *argument, struct span span)
{
    const struct search *search = argument;
    const struct table table = search->table;
    for (int64_t point = span.begin; point < span.end; point++) {
        const struct candidate *nearest = nearest_to(search, (int32_t)point, span.worker);
        const int64_t first = search->finder->order[point] * table.t;
        for (int64_t i = 0; i < table.t; i++) {
            table.neighbours[first + i] = search->finder->order[nearest[i].point];
            table.distances[first + i] = nearest[i].weight;
        }
    }
}

static clustr_status search_cloud(clustr_context *context, const struct cloud *cloud,
                                  struct table table)
{
    int64_t method;
    struct finder *finder;
    TRY(clu_choose_method(context, cloud, cloud->n, &method));
    const int64_t places = table.t + 1 + MIN(cloud->d / COLUMNS_PER_SPARE, MAX_SPARES);
    TRY(clu_finder_create(context, cloud, method, (int)round_up(places, KEY_GROUP), &finder));
    struct search search = {finder, table, NULL};
    ALLOCATE(context, search.singletons, cloud->n);
    for (int32_t point = 0; point < cloud->n; point++)
        search.singletons[point] = point;
    TRY(clu_touch(context, table.neighbours, cloud->n * table.t * (int64_t)sizeof(int32_t)));
    TRY(clu_touch(context, table.distances, cloud->n * table.t * (int64_t)sizeof(double)));
    TRY(finder->set_components(context, finder, search.singletons));
    return clu_parallel(context, cloud->n, grain_for(table.t * (cloud->d + 8)), fill_table,
                        &search);
}

/* From the neighbours of the distinct rows to those of all rows. */
struct expansion {
    struct table kinds, rows;
    const int32_t *first_rows; /* of each kind */
    int32_t *next_rows;        /* for each row, the next of its kind or -1 */
    struct candidate *scratch;
};

/* Adds the rows of a kind to the t + 1 nearest so far, and returns their count. */
static int64_t add_kind(const struct expansion *self, int64_t kind, double weight,
                        struct candidate *nearest, int64_t count)
{
    for (int32_t row = self->first_rows[kind]; row >= 0; row = self->next_rows[row]) {
        const struct candidate candidate = {weight, row, row};
        if (count > self->rows.t && !candidate_precedes(candidate, nearest[count - 1]))
            break;
        insert_candidate(nearest, count, candidate);
        count = MIN(count + 1, self->rows.t + 1);
    }
    return count;
}

/* The rows of a kind share their t + 1 nearest, and each leaves out itself or the last. */
static void expand_kinds(void *argument, struct span span)
{
    const struct expansion *self = argument;
    const int64_t t = self->rows.t;
    struct candidate *nearest = self->scratch + span.worker * (t + 2);
    for (int64_t kind = span.begin; kind < span.end; kind++) {
        int64_t count = add_kind(self, kind, 0, nearest, 0);
        for (int64_t i = kind * self->kinds.t; i < (kind + 1) * self->kinds.t; i++)
            count =
                add_kind(self, self->kinds.neighbours[i], self->kinds.distances[i], nearest, count);
        for (int32_t row = self->first_rows[kind]; row >= 0; row = self->next_rows[row])
            for (int64_t i = 0, from = 0; i < t; i++, from++) {
                from += nearest[from].point == row;
                self->rows.neighbours[row * t + i] = nearest[from].point;
                self->rows.distances[row * t + i] = nearest[from].weight;
            }
    }
}

static clustr_status search_distinct(clustr_context *context, const struct cloud *cloud,
                                     struct table table)
{
    struct distinct distinct;
    TRY(clu_distinct(context, cloud, &distinct));
    const int64_t kinds = distinct.cloud.n;
    struct expansion expansion = {.kinds.t = MIN(table.t, kinds - 1), .rows = table};
    ALLOCATE(context, expansion.kinds.neighbours, kinds * expansion.kinds.t);
    ALLOCATE(context, expansion.kinds.distances, kinds * expansion.kinds.t);
    if (kinds > 1)
        TRY(search_cloud(context, &distinct.cloud, expansion.kinds));

    int32_t *first_rows;
    ALLOCATE(context, first_rows, kinds);
    ALLOCATE(context, expansion.next_rows, cloud->n);
    ALLOCATE(context, expansion.scratch, context->workers * (table.t + 2));
    memset(first_rows, -1, (size_t)kinds * sizeof *first_rows);
    for (int32_t row = (int32_t)cloud->n - 1; row >= 0; row--) {
        expansion.next_rows[row] = first_rows[distinct.kind_of[row]];
        first_rows[distinct.kind_of[row]] = row;
    }
    expansion.first_rows = first_rows;
    return clu_parallel(context, kinds, grain_for(20 * table.t), expand_kinds, &expansion);
}

static clustr_status compare_all(clustr_context *context, const struct cloud *cloud,
                                 struct table table)
{
    double *weights;
    struct candidate *nearest;
    TRY(clu_weigh_pairs(context, cloud, &weights));
    ALLOCATE(context, nearest, table.t + 1);
    for (int32_t row = 0; row < cloud->n; row++) {
        TRY(clu_heartbeat(context));
        for (int32_t count = 0; count < cloud->n - 1; count++) {
            const int32_t other = count + (count >= row);
            insert_candidate(nearest, MIN(count, table.t),
                             (struct candidate){weights[row * cloud->n + other], other, other});
        }
        for (int64_t i = 0; i < table.t; i++) {
            table.neighbours[row * table.t + i] = nearest[i].point;
            table.distances[row * table.t + i] = nearest[i].weight;
        }
    }
    return CLUSTR_OK;
}

static clustr_status find_neighbours(clustr_context *context, const struct cloud *cloud,
                                     struct table table)
{
    if (has_few_long_rows(cloud))
        return compare_all(context, cloud, table);
    bool repeats;
    TRY(clu_has_many_repeats(context, cloud, &repeats));
    return (repeats ? search_distinct : search_cloud)(context, cloud, table);
}

clustr_status clu_neighbours(clustr_context *context, const struct view *points, int64_t t,
                             int32_t *neighbours, double *distances)
{
    const uint64_t mark = clu_mark(context);
    const bool was_alone = clu_set_alone(context, true);
    const struct table table = {t, neighbours, distances};
    struct cloud cloud;
    TRY(clu_cloud_prepare(context, "points", points, CLUSTR_EUCLIDEAN, &cloud));
    TRY(find_neighbours(context, &cloud, table));
    clu_set_alone(context, was_alone);
    clu_release(context, mark);
    return CLUSTR_OK;
}
