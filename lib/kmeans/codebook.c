#include "kmeans/codebook.h"

#include "base/sort.h"

#include <math.h>

clustr_status clu_codebook_create(clustr_context *context, const struct dataset *data,
                                  int64_t slots, struct codebook *codebook)
{
    const int64_t pairs = data->sketches.pairs;
    codebook->panel = (struct panel){NULL, pairs, slots, round_up(slots, STRIP), 1, 0};
    ALLOCATE_ZEROS(context, codebook->panel.lines,
                   divide_up(slots, STRIP) * (FIRST_PAIR_LINE + pairs));
    return clu_sketches_create(context, slots, data->d, &codebook->sketches);
}

void clu_codebook_put(const struct codebook *codebook, const struct dataset *data, int64_t slot,
                      const double *center)
{
    const struct source source = {center, data->d, data->d, 1, .weight_scale = 1};
    const struct sketches sketch = sketches_from(codebook->sketches, slot);
    struct magnitudes ignored = NO_MAGNITUDES;
    data->center_kernels->sketch(&source, 0, 1, data->frame, sketch, &ignored, NULL);

    union line *strip = strip_of(&codebook->panel, slot);
    const int64_t lane = slot % STRIP;
    strip[STEP_LINE].reals[lane] = 2 * *sketch.steps;
    strip[SQUARE_LINE].reals[lane] = *sketch.squares;
    for (int64_t pair = 0; pair < sketch.pairs; pair++)
        memcpy(&strip[FIRST_PAIR_LINE + pair].pairs[lane], sketch.values + 2 * pair,
               sizeof(int32_t));
}

void clu_codebook_seal(struct codebook *codebook, int64_t slots)
{
    struct panel *panel = &codebook->panel;
    float step = 0;
    for (int64_t slot = 0; slot < slots; slot++)
        step = MAX(step, codebook->sketches.steps[slot]);
    panel->longest = step * SKETCH_STEPS;
    panel->slots = slots;
    for (int64_t slot = slots; slot % STRIP != 0; slot++) {
        strip_of(panel, slot)[STEP_LINE].reals[slot % STRIP] = 0;
        strip_of(panel, slot)[SQUARE_LINE].reals[slot % STRIP] = SKETCH_FAR;
    }
}

struct filling {
    const struct codebook *codebook;
    const struct dataset *data;
    const double *centers;
};

static void fill_slots(void *argument, struct span span)
{
    const struct filling *filling = argument;
    for (int64_t slot = span.begin; slot < span.end; slot++)
        clu_codebook_put(filling->codebook, filling->data, slot,
                         filling->centers + slot * filling->data->d);
}

clustr_status clu_codebook_fill(clustr_context *context, struct codebook *codebook,
                                const struct dataset *data, const double *centers, int64_t count)
{
    struct filling filling = {codebook, data, centers};
    TRY(clu_parallel(context, count, round_up(grain_for(20 + data->d), STRIP), fill_slots,
                     &filling));
    clu_codebook_seal(codebook, count);
    codebook->panel.group_size = round_up(count, STRIP);
    return CLUSTR_OK;
}

enum {
    /* Rounds of balanced 2-means for each cut. More make tighter groups, whose bounds hold longer.
     */
    CUT_ROUNDS = 3
};

/* Cuts the centres in two again and again. Only speed depends on how well. */
struct ordering {
    const struct dataset *data;
    const double *centers;
    struct keyed *items, *spare; /* a centre and its place along the axis */
    double *axis;
};

static void add_to_axis(const struct ordering *ordering, int64_t center, double factor)
{
    const struct frame frame = ordering->data->frame;
    const int64_t d = ordering->data->d;
    for (int64_t j = 0; j < d; j++)
        ordering->axis[j] += (ordering->centers[center * d + j] - frame.origin[j]) * factor;
}

static int64_t place_on_axis(const struct ordering *ordering, int64_t center)
{
    enum {
        STRIPES = 8
    };
    const struct frame frame = ordering->data->frame;
    const int64_t d = ordering->data->d;
    const double *row = ordering->centers + center * d;
    double sums[STRIPES] = {0};
    for (int64_t j = 0; j < d; j += STRIPES)
        for (int64_t stripe = 0; stripe < MIN(STRIPES, d - j); stripe++)
            sums[stripe] +=
                (row[j + stripe] - frame.origin[j + stripe]) * ordering->axis[j + stripe];
    for (int stripe = 1; stripe < STRIPES; stripe++)
        sums[0] += sums[stripe];
    return double_to_ordered(sums[0]);
}

/* Sorts by the axis between the means of the two sides, so that the sides draw apart. */
static void cut(const struct ordering *ordering, int64_t begin, int64_t middle, int64_t end)
{
    const double scale = ordering->data->frame.scale;
    struct keyed *items = ordering->items;
    for (int round = 0; round < CUT_ROUNDS; round++) {
        memset(ordering->axis, 0, (size_t)ordering->data->d * sizeof *ordering->axis);
        for (int64_t i = begin; i < end; i++)
            add_to_axis(ordering, items[i].value,
                        scale / (double)(i < middle ? begin - middle : end - middle));
        for (int64_t i = begin; i < end; i++)
            items[i].key = place_on_axis(ordering, items[i].value);
        clu_sort(items + begin, ordering->spare, end - begin);
    }
}

clustr_status clu_order_centers(clustr_context *context, const struct dataset *data,
                                const double *centers, int64_t k, int64_t group_size,
                                int32_t *order)
{
    const uint64_t mark = clu_mark(context);
    struct ordering ordering = {.data = data, .centers = centers};
    ALLOCATE(context, ordering.items, k);
    ALLOCATE(context, ordering.spare, k);
    ALLOCATE(context, ordering.axis, data->d);
    for (int64_t i = 0; i < k; i++)
        ordering.items[i].value = i;
    int64_t side = group_size;
    while (2 * side < k)
        side *= 2;
    for (; side >= group_size; side /= 2)
        for (int64_t begin = 0; begin + side < k; begin += 2 * side) {
            cut(&ordering, begin, begin + side, MIN(begin + 2 * side, k));
            TRY(clu_heartbeat(context));
        }
    for (int64_t i = 0; i < k; i++)
        order[i] = (int32_t)ordering.items[i].value;
    clu_release(context, mark);
    return CLUSTR_OK;
}
