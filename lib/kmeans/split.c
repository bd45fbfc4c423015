#include "kmeans/split.h"

#include "base/sort.h"
#include "exec/collective.h"
#include "kernels/canonical.h"

enum {
    /* One cluster in this many is tried, but at least MIN_TRIED: the time goes with their rows. */
    TRIED_DIVISOR = 3,
    MIN_TRIED = 8,
    SPLIT_STEPS = 3,
    /* A cluster's longest axis is taken to hold the variance of this many columns. */
    AXIS_COLUMNS = 2
};

/* A cluster's cost is counted in whole units, of which the inertia is so many. */
static const double COST_UNITS = 0x1p60;

/* For each worker, k costs and then k farthest rows, both as integers that any order combines. */
struct survey {
    const struct lloyd *lloyd;
    const struct costs *costs;
    int64_t *tallies;
};

static int64_t *tallies_of(const struct survey *survey, int64_t worker)
{
    return survey->tallies + worker * worker_stride(2 * survey->lloyd->k, sizeof(int64_t));
}

static void survey_block(void *argument, struct span span)
{
    const struct survey *survey = argument;
    const struct lloyd *lloyd = survey->lloyd;
    const struct reader *reader = &lloyd->data->reader;
    int64_t *costs = tallies_of(survey, span.worker);
    int64_t *farthest = costs + lloyd->k;
    const double to_cost = survey->costs->scale / lloyd->data->frame.scale;
    const double per_square = MIN(to_cost * to_cost / survey->costs->inertia, 0x1p900) * COST_UNITS;
    for (int64_t row = span.begin; row < span.end; row++) {
        const double weight = weight_of(&reader->source, row);
        const double square = survey->costs->squares[row];
        const int32_t label = label_of(&lloyd->assignment, row);
        if (weight == 0)
            continue;
        const int64_t tagged =
            (double_to_ordered(square) & ~(int64_t)UINT32_MAX) | (reader->view.first + row);
        costs[label] += (int64_t)(weight * square * per_square);
        farthest[label] = MAX(farthest[label], tagged);
    }
}

static clustr_status take_survey(clustr_context *context, struct survey *survey)
{
    const int64_t k = survey->lloyd->k;
    const struct dataset *data = survey->lloyd->data;
    ALLOCATE_ZEROS(context, survey->tallies,
                   context->workers * worker_stride(2 * k, sizeof(int64_t)));
    TRY(clu_for_each_block(context, data, 2, survey_block, survey));
    int64_t *all = survey->tallies;
    for (int64_t worker = 1; worker < context->workers; worker++)
        for (int64_t cluster = 0; cluster < k; cluster++) {
            all[cluster] += tallies_of(survey, worker)[cluster];
            all[k + cluster] = MAX(all[k + cluster], tallies_of(survey, worker)[k + cluster]);
        }
    TRY(clu_all_reduce(context, all, k, CLUSTR_REDUCE_SUM));
    return clu_all_reduce(context, all + k, k, CLUSTR_REDUCE_MAX);
}

/* The lower quartile of the clusters' costs for each unit of weight. `ranking` has room for 2k. */
static double usual_spread(const struct survey *survey, struct keyed *ranking)
{
    const struct sums *sums = &survey->lloyd->sums;
    for (int64_t cluster = 0; cluster < sums->k; cluster++) {
        const double weight = sums->weights[cluster];
        ranking[cluster] = (struct keyed){
            weight > 0 ? double_to_ordered((double)survey->tallies[cluster] / weight) : 0, cluster};
    }
    clu_sort(ranking, ranking + sums->k, sums->k);
    return ordered_to_double(ranking[sums->k / 4].key);
}

/* A cut across one axis can take away what a cluster costs above the usual, and of the rest the
 * part along that axis. */
static double promise_of(const struct survey *survey, int64_t cluster, double spread)
{
    const double cost = (double)survey->tallies[cluster];
    const double usual = fmin(cost, spread * survey->lloyd->sums.weights[cluster]);
    return cost - usual + usual * MIN(1, (double)AXIS_COLUMNS / (double)survey->lloyd->data->d);
}

static clustr_status pick_clusters(clustr_context *context, const struct survey *survey,
                                   double least_gain, struct splits *splits)
{
    const int64_t k = survey->lloyd->k;
    struct keyed *ranking;
    ALLOCATE(context, ranking, 2 * k);
    ALLOCATE(context, splits->clusters, k);
    const double spread = usual_spread(survey, ranking);
    for (int64_t cluster = 0; cluster < k; cluster++)
        ranking[cluster] = (struct keyed){-(int64_t)promise_of(survey, cluster, spread), cluster};
    clu_sort(ranking, ranking + k, k);
    const int64_t most = MIN(k, MAX(MIN_TRIED, k / TRIED_DIVISOR));
    const double least = least_gain / survey->costs->inertia * COST_UNITS;
    for (splits->count = 0; splits->count < most && (double)-ranking[splits->count].key > least;
         splits->count++)
        splits->clusters[splits->count] = (int32_t)ranking[splits->count].value;
    return CLUSTR_OK;
}

/* The halves start at a cluster's farthest row, and at its mirror image in the centre. */
static clustr_status start_halves(clustr_context *context, const struct survey *survey,
                                  struct splits *splits)
{
    const struct lloyd *lloyd = survey->lloyd;
    const struct reader *reader = &lloyd->data->reader;
    const int64_t d = lloyd->data->d;
    int32_t *rows;
    ALLOCATE(context, rows, 2 * splits->count);
    ALLOCATE(context, splits->halves, 2 * splits->count * d);
    for (int64_t i = 0; i < splits->count; i++) {
        rows[2 * i] = own_row(reader, survey->tallies[lloyd->k + splits->clusters[i]] & UINT32_MAX);
        rows[2 * i + 1] = -1;
    }
    TRY(clu_reader_share(context, reader, rows, 2 * splits->count, splits->halves));
    for (int64_t i = 0; i < splits->count; i++) {
        const double *center = lloyd->assignment.centers + splits->clusters[i] * d;
        double *far = splits->halves + 2 * i * d;
        for (int64_t j = 0; j < d; j++)
            far[d + j] = 2 * center[j] - far[j];
    }
    return CLUSTR_OK;
}

struct halving {
    const struct lloyd *lloyd;
    const double *halves;
    int32_t *first_half; /* of each cluster, or -1 if it is not tried */
    int8_t *sides;       /* of each row of those, from the first step on */
    bool started;
    struct sums sums;
};

static void halve_block(void *argument, struct span span)
{
    const struct halving *halving = argument;
    const struct dataset *data = halving->lloyd->data;
    struct pairing pairings[2 * BLOCK_ROWS];
    double squares[2 * BLOCK_ROWS];
    struct move moves[BLOCK_ROWS];
    int64_t count = 0;
    for (int32_t row = (int32_t)span.begin; row < span.end; row++) {
        const int32_t half = halving->first_half[label_of(&halving->lloyd->assignment, row)];
        pairings[count] = (struct pairing){row, half};
        pairings[count + 1] = (struct pairing){row, half + 1};
        count += half >= 0 ? 2 : 0;
    }
    exact_squares(data, span.worker, pairings, count, halving->halves, data->cost_scale, squares);
    int64_t moved = 0;
    for (int64_t i = 0; i < count; i += 2) {
        const struct pairing first = pairings[i];
        const int8_t side = (int8_t)(squares[i + 1] < squares[i]);
        const int32_t from = halving->started ? first.center + halving->sides[first.row] : -1;
        halving->sides[first.row] = side;
        moves[moved] = (struct move){first.row, from, first.center + side};
        moved += from != first.center + side;
    }
    clu_sums_move(&halving->sums, span.worker, moves, moved);
}

static clustr_status halve(clustr_context *context, struct halving *halving, struct splits *splits)
{
    const struct dataset *data = halving->lloyd->data;
    struct sums *sums = &halving->sums;
    TRY(clu_for_each_block(context, data, read_time(data), halve_block, halving));
    halving->started = true;
    TRY(clu_sums_count(context, sums));
    TRY(clu_sums_means(context, sums));
    for (int64_t half = 0; half < sums->k; half++)
        if (sums->weights[half] > 0)
            memcpy(splits->halves + half * data->d, sums->means + half * data->d,
                   (size_t)data->d * sizeof(double));
    return CLUSTR_OK;
}

static clustr_status refine_halves(clustr_context *context, const struct lloyd *lloyd,
                                   struct splits *splits)
{
    const struct dataset *data = lloyd->data;
    ALLOCATE(context, splits->gains, splits->count);
    const uint64_t mark = clu_mark(context);
    struct halving halving = {.lloyd = lloyd, .halves = splits->halves};
    ALLOCATE(context, halving.first_half, lloyd->k);
    ALLOCATE(context, halving.sides, data->n);
    memset(halving.first_half, -1, (size_t)lloyd->k * sizeof *halving.first_half);
    for (int32_t i = 0; i < splits->count; i++)
        halving.first_half[splits->clusters[i]] = 2 * i;
    TRY(clu_sums_create(context, data, 2 * splits->count, &halving.sums));
    for (int step = 0; step < SPLIT_STEPS; step++)
        TRY(halve(context, &halving, splits));
    for (int64_t i = 0; i < splits->count; i++) {
        const double *first = splits->halves + 2 * i * data->d;
        splits->gains[i] =
            merge_cost(halving.sums.weights[2 * i], halving.sums.weights[2 * i + 1],
                       canonical_scaled_square(first, first + data->d, data->d, data->cost_scale));
    }
    clu_release(context, mark);
    return CLUSTR_OK;
}

clustr_status clu_try_splits(clustr_context *context, const struct lloyd *lloyd,
                             const struct costs *costs, double least_gain, struct splits *splits)
{
    struct survey survey = {lloyd, costs, NULL};
    *splits = (struct splits){0};
    if (least_gain >= costs->inertia)
        return CLUSTR_OK;
    TRY(take_survey(context, &survey));
    TRY(pick_clusters(context, &survey, least_gain, splits));
    if (splits->count == 0)
        return CLUSTR_OK;
    TRY(start_halves(context, &survey, splits));
    return refine_halves(context, lloyd, splits);
}
