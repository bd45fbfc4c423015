#include "kmeans/lloyd.h"

#include "kernels/canonical.h"
#include "kmeans/total.h"

/* Without a tolerance, steps go on while they lower the inertia by enough to be worth their time.
 * That is a share which grows with the k d products that a row takes, between these limits. At the
 * upper one, momentum has about passed the inertia at which plain steps would end. */
static const double LEAST_GAIN = 2e-5;
static const double GAIN_PER_PRODUCT = 2e-8;
static const double MOST_GAIN = 6e-4;
/* Where noise is nearly all of the inertia, this share of what the clusters explain is enough. */
static const double EXPLAINED_GAIN = 1e-2;
/* Small gains may also be the start of a slope, as when two groups first draw apart. So the moves
 * must be within DEFAULT_TOLERANCE too, unless the gains are falling and under this part of k / n:
 * the share of the inertia that k means take away from any sample of n rows, by chance alone. */
static const double CHANCE_GAIN = 0.25;
enum {
    /* With fewer, steps are cheap, and such a slope is too often all that there is to find. */
    MANY_CENTERS = 128
};
/* Below this share of the sketches' squares, too few digits of a difference from them are left. */
static const double CANCELLED = 1e-4;

static clustr_status assign(clustr_context *context, struct lloyd *lloyd)
{
    TRY(clu_assignment_update(context, &lloyd->assignment, &lloyd->sums));
    return clu_sums_count(context, &lloyd->sums);
}

static clustr_status report_progress(clustr_context *context, const struct lloyd *lloyd)
{
    const double done = (double)lloyd->steps / (double)lloyd->max_steps;
    return clu_progress(context, "moving the centres", done, done);
}

clustr_status clu_lloyd_create(clustr_context *context, const struct dataset *data, double *centers,
                               int64_t k, const clustr_kmeans_options *options, struct lloyd *lloyd)
{
    *lloyd = (struct lloyd){.data = data,
                            .k = k,
                            .plain = options->initial_centers != NULL,
                            .tolerance = options->tolerance,
                            .threshold = -1,
                            .max_steps = options->max_steps};
    TRY(report_progress(context, lloyd));
    TRY(clu_assignment_create(context, data, centers, k, true, &lloyd->assignment));
    TRY(clu_sums_create(context, data, k, &lloyd->sums));
    if (!lloyd->plain)
        TRY(clu_momentum_create(context, &lloyd->sums, &lloyd->momentum));
    return assign(context, lloyd);
}

/* A weighted sum over the rows, of terms that a function gives for each block. */
struct summing {
    const struct lloyd *lloyd;
    void (*terms)(const struct summing *summing, struct span block, double *terms);
    const struct costs *costs;
    struct total *totals;
};

static void sum_block(void *argument, struct span span)
{
    const struct summing *summing = argument;
    const struct source *source = &summing->lloyd->data->reader.source;
    double terms[BLOCK_ROWS];
    summing->terms(summing, span, terms);
    for (int64_t row = span.begin; source->weights && row < span.end; row++) {
        const double weight = weight_of(source, row);
        terms[row - span.begin] = weight > 0 ? weight * terms[row - span.begin] : 0;
    }
    clu_total_add(&summing->totals[span.worker], terms, span.end - span.begin);
}

static clustr_status sum_rows(clustr_context *context, struct summing summing, double nanoseconds,
                              double *sum)
{
    ALLOCATE_ZEROS(context, summing.totals, context->workers);
    TRY(clu_for_each_block(context, summing.lloyd->data, nanoseconds, sum_block, &summing));
    TRY(clu_total_combine(context, summing.totals, sum));
    clu_free(context, summing.totals);
    return CLUSTR_OK;
}

static void squares_to_centers(const struct summing *summing, struct span block, double *terms)
{
    const struct costs *costs = summing->costs;
    const double to_frame = summing->lloyd->data->frame.scale / costs->scale;
    clu_assignment_squares(&summing->lloyd->assignment, block, costs->scale, terms);
    for (int64_t i = 0; costs->squares && i < block.end - block.begin; i++)
        costs->squares[block.begin + i] = (float)MIN(terms[i] * to_frame * to_frame, SKETCH_FAR);
}

clustr_status clu_lloyd_costs(clustr_context *context, const struct lloyd *lloyd,
                              struct costs *costs)
{
    return sum_rows(context, (struct summing){lloyd, squares_to_centers, costs, NULL},
                    read_time(lloyd->data), &costs->inertia);
}

static void squares_to_origin(const struct summing *summing, struct span block, double *terms)
{
    const float *lengths = summing->lloyd->data->sketches.lengths + block.begin;
    for (int64_t i = 0; i < block.end - block.begin; i++)
        terms[i] = (double)lengths[i] * lengths[i];
}

/* The variance is the mean square about the origin, less the square of the mean. The sketches give
 * the first to six digits, but understate it where they pull in a far outlier: the tolerance is
 * then stricter. */
static clustr_status measure_spread(clustr_context *context, struct lloyd *lloyd)
{
    const struct dataset *data = lloyd->data;
    const struct sums *sums = &lloyd->sums;
    TRY(sum_rows(context, (struct summing){lloyd, squares_to_origin, NULL, NULL}, 2,
                 &lloyd->squares));
    double weight = 0;
    for (int64_t cluster = 0; cluster < lloyd->k; cluster++)
        weight += sums->weights[cluster];
    double *mean = memset(buffer_of(&data->reader, 0), 0, (size_t)data->d * sizeof *mean);
    for (int64_t cluster = 0; cluster < lloyd->k; cluster++) {
        const double share = sums->weights[cluster] / weight;
        for (int64_t j = 0; share > 0 && j < data->d; j++)
            mean[j] += share * (sums->means[cluster * data->d + j] - data->frame.origin[j]);
    }
    lloyd->variation =
        lloyd->squares -
        weight * canonical_scaled_square(mean, data->reader.zeros, data->d, data->frame.scale);
    /* If most of the digits cancelled, the labels must settle instead. */
    const double tolerance = lloyd->tolerance > 0 ? lloyd->tolerance : DEFAULT_TOLERANCE;
    if (lloyd->variation > CANCELLED * lloyd->squares)
        lloyd->threshold = tolerance * lloyd->variation / weight / (double)data->d;
    return CLUSTR_OK;
}

static bool gains_too_little(const struct lloyd *lloyd, double inertia)
{
    const struct momentum *momentum = &lloyd->momentum;
    const double gain = (momentum->change + momentum->earlier_change) / 2;
    const double price = GAIN_PER_PRODUCT * (double)(lloyd->k * lloyd->data->d);
    const double chance = CHANCE_GAIN * (double)lloyd->k / (double)lloyd->data->reader.view.total;
    const double explained = lloyd->variation - inertia; /* negative if outliers were pulled in */
    if (!(gain < fmin(LEAST_GAIN + price, MOST_GAIN) * inertia) ||
        (explained >= 0 && gain >= EXPLAINED_GAIN * explained))
        return false;
    return lloyd->slow || lloyd->threshold < 0 ||
           (lloyd->k >= MANY_CENTERS && gain < fmin(price, chance) * inertia &&
            momentum->change < momentum->earlier_change);
}

/* Where the inertia cannot be told from the means, it is measured: only when its last value, which
 * may be far too high by now, says to stop. */
static clustr_status has_stalled(clustr_context *context, struct lloyd *lloyd, bool *stalled)
{
    const double inertia = lloyd->squares - lloyd->momentum.explained;
    const bool known = inertia > CANCELLED * lloyd->squares;
    *stalled = gains_too_little(lloyd, known ? inertia : lloyd->inertia);
    if (*stalled && !known) {
        struct costs costs = {.scale = lloyd->data->frame.scale};
        TRY(clu_lloyd_costs(context, lloyd, &costs));
        lloyd->inertia = costs.inertia;
        *stalled = gains_too_little(lloyd, lloyd->inertia);
    }
    return CLUSTR_OK;
}

static clustr_status take_means(clustr_context *context, struct lloyd *lloyd)
{
    TRY(report_progress(context, lloyd));
    if (lloyd->sums.empty > 0)
        TRY(clu_fill_empty(context, lloyd));
    TRY(clu_sums_means(context, &lloyd->sums));
    return lloyd->steps++ == 0 && lloyd->tolerance >= 0 ? measure_spread(context, lloyd)
                                                        : CLUSTR_OK;
}

/* Only a step to the means themselves can be the last. An empty cluster is a reason to go on, as
 * long as filling it changes anything. */
static clustr_status step(clustr_context *context, struct lloyd *lloyd)
{
    struct sums *sums = &lloyd->sums;
    const bool ending = lloyd->tolerance > 0 && lloyd->slow;
    bool overshoot = !lloyd->plain && !ending && sums->empty == 0 && sums->changed > 0 &&
                     lloyd->steps + 1 < lloyd->max_steps;
    bool stalled = false;
    TRY(take_means(context, lloyd));
    if (!lloyd->plain)
        TRY(clu_momentum_aim(context, &lloyd->momentum, sums, &overshoot));
    if (lloyd->tolerance == 0)
        TRY(has_stalled(context, lloyd, &stalled));
    overshoot = overshoot && !stalled;

    struct shift shift;
    TRY(clu_assignment_move(context, &lloyd->assignment,
                            overshoot ? lloyd->momentum.targets : sums->means, sums->weights,
                            &shift));
    TRY(assign(context, lloyd));
    lloyd->slow = shift.squares <= lloyd->threshold;
    if (!overshoot && (!shift.any || (sums->empty == 0 && sums->changed == 0)))
        lloyd->stop = CLUSTR_STOP_SETTLED;
    else if (!overshoot && sums->empty == 0 && (lloyd->tolerance > 0 ? lloyd->slow : stalled))
        lloyd->stop = CLUSTR_STOP_TOLERANCE;
    return CLUSTR_OK;
}

clustr_status clu_lloyd_run(clustr_context *context, struct lloyd *lloyd)
{
    lloyd->slow = false;
    lloyd->inertia = INFINITY;
    lloyd->stop = CLUSTR_STOP_MAX_STEPS;
    while (lloyd->steps < lloyd->max_steps && lloyd->stop == CLUSTR_STOP_MAX_STEPS)
        TRY(step(context, lloyd));
    return CLUSTR_OK;
}

clustr_status clu_lloyd_jump(clustr_context *context, struct lloyd *lloyd, const double *centers)
{
    struct shift shift;
    TRY(clu_assignment_move(context, &lloyd->assignment, centers, NULL, &shift));
    lloyd->assignment.effort = 1;
    clu_momentum_reset(&lloyd->momentum);
    return assign(context, lloyd);
}
