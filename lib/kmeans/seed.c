/* Greedy k-means++ (Arthur and Vassilvitskii) draws a few rows for each centre, each with a chance
 * in proportion to its squared distance from the centres so far, and keeps the one that lowers the
 * inertia most. That takes a pass over the data for each centre. Here a round takes several, for a
 * pass to serve them all: it draws for all at once, and keeps the best that do not compete.
 *
 * Any row can be drawn. What a candidate would save is judged by a jury of rows that are taken at
 * even steps along the same line of chances, so a row that matters cannot be missed. */
#include "kmeans/seed.h"

#include "base/random.h"
#include "base/sort.h"
#include "exec/collective.h"
#include "kernels/canonical.h"

#include <clustr/kmeans.h>

enum {
    /* A round adds up to this fraction of the centres so far, and at most MAX_BATCH. Larger rounds
     * make fewer passes, but judge their candidates by staler distances. */
    GROWTH_DIVISOR = 3,
    MAX_BATCH = 64,
    /* Candidates for each centre. More cost time in proportion, and gain little. */
    MAX_TRIALS = 6,
    TRIAL_STEP = 8, /* a whole tile of candidates costs no more than part of one */
    /* Seats on the jury, for each centre so far or of this round. More cost time, and tell the
     * candidates apart more finely. */
    SEATS_PER_CENTER = 128,
    MAX_SEATS = 1 << 22,
    /* A row's chance is an integer of up to so many bits, so that sums of them are exact. */
    CHANCE_BITS = 30
};

struct seeding {
    const struct dataset *data;
    uint64_t key;
    uint64_t draws; /* so far */
    double *centers;
    int64_t chosen;

    /* For each row, in the frame's units: */
    float *squares; /* to the nearest centre so far; for a random start, 0 if the row is one */
    float *weights;
    /* For each block: */
    float *peaks;                      /* the greatest weighted square */
    int64_t *chances;                  /* the sum of those of all earlier blocks on this rank */
    float per_square;                  /* takes the greatest weighted square of all to about 1 */
    int64_t first_chance, all_chances; /* where this rank's start, and the last rank's end */

    /* The candidates of a round: */
    int64_t count;
    int64_t seats;
    int32_t *rows; /* -1 on other ranks */
    double *candidates;
    int64_t *scores; /* their gains, and then the bits of their squares */
    struct keyed *ranking;
    struct panel panel;
    /* For each worker, with room for this many candidates: */
    int64_t *partial_gains;
    int32_t *gain_strips;
    int64_t gains_stride;
};

static void find_peak(const struct seeding *seeding, struct span block)
{
    int32_t peak = 0; /* compared by their bits, which vectorises */
    for (int64_t row = block.begin; row < block.end; row++) {
        const float mass = seeding->squares[row] * seeding->weights[row];
        int32_t bits;
        memcpy(&bits, &mass, sizeof bits);
        peak = MAX(peak, bits);
    }
    memcpy(&seeding->peaks[block.index], &peak, sizeof peak);
}

static void start_block(void *argument, struct span span)
{
    const struct seeding *seeding = argument;
    for (int64_t row = span.begin; row < round_up(span.end, STRIP); row++) {
        seeding->squares[row] = row < span.end ? SKETCH_FAR : 0;
        seeding->weights[row] =
            row < span.end ? (float)weight_of(&seeding->data->reader.source, row) : 0;
    }
    find_peak(seeding, span);
}

static int32_t chance_of(const struct seeding *seeding, int64_t row)
{
    const float mass = seeding->squares[row] * seeding->weights[row];
    return (int32_t)(mass * seeding->per_square * (float)(1 << CHANCE_BITS));
}

static void sum_chances(void *argument, struct span span)
{
    const struct seeding *seeding = argument;
    int64_t sum = 0;
    for (int64_t row = span.begin; row < span.end; row++)
        sum += chance_of(seeding, row);
    seeding->chances[span.index + 1] = sum;
}

/* Lays all rows' chances end to end. */
static clustr_status line_up_chances(clustr_context *context, struct seeding *seeding)
{
    const int64_t blocks = divide_up(seeding->data->n, seeding->data->block);
    double peak = 0x1p-100;
    for (int64_t block = 0; block < blocks; block++)
        peak = MAX(peak, seeding->peaks[block]);
    TRY(clu_all_reduce_doubles(context, &peak, 1, CLUSTR_REDUCE_MAX));
    seeding->per_square = ldexpf(1, -1 - ilogb(peak));
    TRY(clu_for_each_block(context, seeding->data, 0.3, sum_chances, seeding));
    for (int64_t block = 0; block < blocks; block++)
        seeding->chances[block + 1] += seeding->chances[block];
    int64_t *starts;
    TRY(clu_number(context, seeding->chances[blocks], &starts));
    seeding->first_chance = starts[clu_rank(context)];
    seeding->all_chances = starts[clu_ranks(context)];
    clu_free(context, starts);
    return CLUSTR_OK;
}

/* The row whose chance covers a place on this rank's line, or -1. */
static int32_t row_at(const struct seeding *seeding, int64_t place)
{
    int64_t low = 0;
    int64_t high = divide_up(seeding->data->n, seeding->data->block);
    if (place < 0 || place >= seeding->chances[high])
        return -1;
    while (high - low > 1) {
        const int64_t middle = (low + high) / 2;
        *(seeding->chances[middle] <= place ? &low : &high) = middle;
    }
    int64_t row = low * seeding->data->block;
    for (place -= seeding->chances[low]; (place -= chance_of(seeding, row)) >= 0;)
        row++;
    return (int32_t)row;
}

/* Draws `count` candidates, or none if no row has a chance. */
static clustr_status draw(clustr_context *context, struct seeding *seeding, int64_t count)
{
    TRY(line_up_chances(context, seeding));
    const int64_t total = seeding->all_chances;
    seeding->count = total > 0 ? count : 0;
    for (int64_t i = 0; i < seeding->count; i++)
        seeding->rows[i] = row_at(seeding, random_below(seeding->key, seeding->draws++, total) -
                                               seeding->first_chance);
    return clu_reader_share(context, &seeding->data->reader, seeding->rows, seeding->count,
                            seeding->candidates);
}

static void choose(struct seeding *seeding, int64_t candidate)
{
    const int64_t d = seeding->data->d;
    memcpy(seeding->centers + seeding->chosen++ * d, seeding->candidates + candidate * d,
           (size_t)d * sizeof(double));
}

static void fill_panel(struct seeding *seeding, const double *centers, int64_t count)
{
    seeding->panel.slots = seeding->panel.group_size = count;
    clu_panel_put(&seeding->panel, seeding->data, 0, centers, count, 0);
    clu_panel_seal(&seeding->panel);
}

/* Lists a block's rows that hold seats. All the seats together are worth 2^30 or less. */
static void find_jury(const struct seeding *seeding, struct span block, struct row_list *jury,
                      float *worths)
{
    const int64_t spacing = divide_up(seeding->all_chances, seeding->seats);
    const float seat_worth = (float)(1 << 30) / (float)seeding->seats;
    const int64_t start = seeding->first_chance + seeding->chances[block.index];
    int64_t since_seat = start % spacing;
    jury->count = 0;
    if (since_seat + seeding->chances[block.index + 1] - seeding->chances[block.index] < spacing)
        return;
    for (int64_t row = block.begin; row < block.end; row++) {
        since_seat += chance_of(seeding, row);
        if (since_seat < spacing)
            continue;
        const int64_t seats = since_seat / spacing;
        since_seat %= spacing;
        worths[jury->count] = (float)seats * seat_worth;
        jury->rows[jury->count++] = (int32_t)(row - block.begin);
    }
}

static void add_gains(void *argument, struct span span)
{
    const struct seeding *seeding = argument;
    const struct dataset *data = seeding->data;
    const int64_t own = span.worker * seeding->gains_stride;
    struct row_list jury;
    float worths[LIST_ROOM];
    find_jury(seeding, span, &jury, worths);
    if (jury.count > 0)
        data->filter->gains(block_of(data, span), &seeding->panel, seeding->squares + span.begin,
                            &jury, worths, seeding->gain_strips + own * STRIP,
                            seeding->partial_gains + own);
}

static clustr_status score(clustr_context *context, struct seeding *seeding)
{
    const struct dataset *data = seeding->data;
    const int64_t count = seeding->count;
    fill_panel(seeding, seeding->candidates, count);
    memset(seeding->partial_gains, 0,
           (size_t)(context->workers * seeding->gains_stride) * sizeof(int64_t));
    const double share = MIN(1, (double)seeding->seats / (double)data->reader.view.total);
    TRY(clu_for_each_block(context, data, 1 + share * scan_time(data, count), add_gains, seeding));
    for (int64_t i = 0; i < count; i++) {
        const int32_t row = seeding->rows[i];
        seeding->scores[i] = 0;
        for (int64_t worker = 0; worker < context->workers; worker++)
            seeding->scores[i] += seeding->partial_gains[worker * seeding->gains_stride + i];
        seeding->scores[count + i] = row < 0 ? 0 : double_to_ordered(seeding->squares[row]);
    }
    return clu_all_reduce(context, seeding->scores, 2 * count, CLUSTR_REDUCE_SUM);
}

/* A candidate competes with a centre of this round that is nearer to it than any earlier one. */
static bool competes(const struct seeding *seeding, int64_t candidate, int64_t first_new)
{
    const int64_t d = seeding->data->d;
    const double square = ordered_to_double(seeding->scores[seeding->count + candidate]);
    for (int64_t center = first_new; center < seeding->chosen; center++)
        if (canonical_scaled_square(seeding->candidates + candidate * d,
                                    seeding->centers + center * d, d,
                                    seeding->data->frame.scale) < square)
            return true;
    return false;
}

static void choose_best(struct seeding *seeding, int64_t wanted)
{
    const int64_t first_new = seeding->chosen;
    for (int64_t i = 0; i < seeding->count; i++)
        seeding->ranking[i] = (struct keyed){-seeding->scores[i], i};
    clu_sort(seeding->ranking, seeding->ranking + seeding->count, seeding->count);
    for (int64_t i = 0; i < seeding->count && seeding->chosen < first_new + wanted; i++)
        if (!competes(seeding, seeding->ranking[i].value, first_new))
            choose(seeding, seeding->ranking[i].value);
}

static void approach_block(void *argument, struct span span)
{
    const struct seeding *seeding = argument;
    const struct dataset *data = seeding->data;
    const struct panel *panel = &seeding->panel;
    struct row_list unsure;
    data->filter->approach(block_of(data, span), panel, seeding->squares + span.begin, &unsure);
    for (int64_t i = 0; i < unsure.count; i++) {
        const int32_t row = (int32_t)span.begin + unsure.rows[i];
        struct pairing pairings[MAX_BATCH];
        double squares[MAX_BATCH];
        for (int32_t j = 0; j < panel->slots; j++)
            pairings[j] = (struct pairing){row, (int32_t)(seeding->chosen - panel->slots + j)};
        exact_squares(data, span.worker, pairings, panel->slots, seeding->centers,
                      data->frame.scale, squares);
        for (int64_t j = 0; j < panel->slots; j++)
            seeding->squares[row] = (float)MIN(seeding->squares[row], squares[j]);
    }
    find_peak(seeding, span);
}

/* Brings the rows' squares up to date with the centres from `first_new` on. */
static clustr_status approach(clustr_context *context, struct seeding *seeding, int64_t first_new)
{
    const struct dataset *data = seeding->data;
    const int64_t count = seeding->chosen - first_new;
    fill_panel(seeding, seeding->centers + first_new * data->d, count);
    return clu_for_each_block(context, data, 2 + scan_time(data, count), approach_block, seeding);
}

/* 2 + ln k for each centre, up to a limit. */
static int64_t trials_for(int64_t batch, int64_t k)
{
    const int64_t log2_k = 63 - __builtin_clzll((uint64_t)k);
    return round_up(batch * MIN(MAX_TRIALS, 2 + log2_k * 7 / 10), TRIAL_STEP);
}

static clustr_status greedy_round(clustr_context *context, struct seeding *seeding, int64_t k)
{
    const int64_t before = seeding->chosen;
    const int64_t batch = MIN(MIN(MAX(before / GROWTH_DIVISOR, 1), MAX_BATCH), k - before);
    TRY(draw(context, seeding, before == 0 ? 1 : trials_for(batch, k)));
    if (seeding->count == 0)
        return CLUSTR_OK;
    if (before == 0) {
        choose(seeding, 0);
    } else {
        seeding->seats = MIN(SEATS_PER_CENTER * (before + batch), MAX_SEATS);
        TRY(score(context, seeding));
        choose_best(seeding, batch);
    }
    return seeding->chosen < k ? approach(context, seeding, before) : CLUSTR_OK;
}

static void refresh_peak(void *argument, struct span span)
{
    find_peak(argument, span);
}

/* Draws all that are missing, and keeps those that were not drawn before. */
static clustr_status random_round(clustr_context *context, struct seeding *seeding, int64_t k)
{
    TRY(draw(context, seeding, MIN(k - seeding->chosen, trials_for(MIN(k, MAX_BATCH), k))));
    for (int64_t i = 0; i < seeding->count; i++) {
        const int32_t row = seeding->rows[i];
        seeding->scores[i] = row >= 0 && seeding->squares[row] > 0;
        if (row >= 0)
            seeding->squares[row] = 0;
    }
    TRY(clu_all_reduce(context, seeding->scores, seeding->count, CLUSTR_REDUCE_SUM));
    for (int64_t i = 0; i < seeding->count; i++)
        if (seeding->scores[i])
            choose(seeding, i);
    return clu_for_each_block(context, seeding->data, 0.3, refresh_peak, seeding);
}

static clustr_status prepare(clustr_context *context, struct seeding *seeding, int64_t k)
{
    const struct dataset *data = seeding->data;
    const int64_t blocks = divide_up(data->n, data->block);
    const int64_t most = trials_for(MIN(k, MAX_BATCH), k);
    ALLOCATE(context, seeding->squares, round_up(data->n, STRIP));
    ALLOCATE(context, seeding->weights, round_up(data->n, STRIP));
    ALLOCATE(context, seeding->peaks, blocks);
    ALLOCATE_ZEROS(context, seeding->chances, blocks + 1);
    ALLOCATE(context, seeding->rows, most);
    ALLOCATE(context, seeding->candidates, most * data->d);
    ALLOCATE(context, seeding->scores, 2 * most);
    ALLOCATE(context, seeding->ranking, 2 * most);
    ALLOCATE(context, seeding->partial_gains, context->workers * most);
    ALLOCATE(context, seeding->gain_strips, context->workers * most * STRIP);
    seeding->gains_stride = most;
    TRY(clu_panel_create(context, data->d, most, &seeding->panel));
    return clu_for_each_block(context, data, 1, start_block, seeding);
}

clustr_status clu_seed(clustr_context *context, const struct dataset *data, int64_t k,
                       int64_t method, uint64_t key, double *centers)
{
    const uint64_t mark = clu_mark(context);
    struct seeding seeding = {.data = data, .key = key, .centers = centers};
    TRY(prepare(context, &seeding, k));
    do {
        const double done = (double)seeding.chosen / (double)k;
        TRY(clu_progress(context, "choosing the first centres", done, done));
        TRY((method == CLUSTR_SEEDING_RANDOM ? random_round : greedy_round)(context, &seeding, k));
    } while (seeding.chosen < k && seeding.count > 0);
    for (int64_t center = seeding.chosen; center < k; center++)
        memcpy(centers + center * data->d, centers, (size_t)data->d * sizeof *centers);
    clu_release(context, mark);
    return CLUSTR_OK;
}
