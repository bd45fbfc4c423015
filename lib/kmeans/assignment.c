#include "kmeans/assignment.h"

#include "kernels/canonical.h"

#include <float.h>

enum {
    /* A group of centres is as many strips as make this much work, counted in vector products:
     * smaller groups are skipped more often, but each costs a bound to keep for every row. */
    GROUP_WORK = 64,
    STRIP_OVERHEAD = 7,
    MAX_GROUPS = 64,
    /* What is left for lower bounds of the 64 bytes a row that we may use beyond the input's size.
     */
    SPARE_BYTES = 24
};

/* A worker's scratch, for one block and one doubtful row at a time. */
struct desk {
    _Alignas(CACHE_LINE) struct verdicts verdicts;
    struct move moves[BLOCK_ROWS];
    int64_t scans;
    int32_t *slots;
    struct pairing *pairings;
    double *squares;
};

static int64_t choose_group_size(const struct dataset *data, int64_t k)
{
    const int64_t saved = data->reader.view.type == CLUSTR_FLOAT32 ? 2 : 6;
    const int64_t affordable = (SPARE_BYTES + saved * data->d) / (int64_t)sizeof(float);
    const int64_t strips = MAX(divide_up(GROUP_WORK, data->sketches.pairs + STRIP_OVERHEAD),
                               divide_up(k, STRIP * MIN(affordable, MAX_GROUPS)));
    return MIN(round_up(strips, 2) * STRIP, round_up(k, STRIP));
}

static void forget_bounds(const struct assignment *assignment, int64_t begin, int64_t end)
{
    const struct bounds bounds = assignment->bounds;
    const int64_t groups = assignment->codebook.panel.groups;
    for (int64_t row = begin; row < end; row++) {
        bounds.slots[row] = (int32_t)assignment->k;
        bounds.upper[row] = row < assignment->data->n ? INFINITY : -INFINITY;
    }
    memset(lower_bound(bounds, groups, begin, 0), 0,
           (size_t)((end - begin) * groups) * sizeof(float));
}

static void reset_block(void *argument, struct span span)
{
    forget_bounds(argument, span.begin, round_up(span.end, STRIP));
}

static clustr_status create_bounds(clustr_context *context, struct assignment *assignment)
{
    const int64_t rows = round_up(assignment->data->n, STRIP);
    const int64_t groups = assignment->codebook.panel.groups;
    ALLOCATE(context, assignment->bounds.slots, rows);
    ALLOCATE(context, assignment->bounds.upper, rows);
    ALLOCATE(context, assignment->bounds.lower, rows * groups);
    ALLOCATE_ZEROS(context, assignment->drifts.of_slots, assignment->k + 1);
    ALLOCATE_ZEROS(context, assignment->drifts.of_groups, groups);
    ALLOCATE(context, assignment->leaps, assignment->k);
    return clu_for_each_block(context, assignment->data, 1 + (double)groups / 2, reset_block,
                              assignment);
}

static clustr_status create_desks(clustr_context *context, struct assignment *assignment)
{
    ALLOCATE(context, assignment->desks, context->workers);
    for (int64_t worker = 0; worker < context->workers; worker++) {
        struct desk *desk = &assignment->desks[worker];
        ALLOCATE(context, desk->slots, assignment->k + STRIP);
        ALLOCATE(context, desk->pairings, assignment->k);
        ALLOCATE(context, desk->squares, assignment->k);
    }
    return CLUSTR_OK;
}

static int64_t slot_grain(const struct dataset *data)
{
    return round_up(grain_for(30 + 2 * data->d), STRIP);
}

static void sketch_centers(void *argument, struct span span)
{
    const struct assignment *assignment = argument;
    for (int64_t slot = span.begin; slot < span.end; slot++)
        clu_codebook_put(&assignment->codebook, assignment->data, slot,
                         assignment->centers + assignment->center_of[slot] * assignment->data->d);
}

clustr_status clu_assignment_create(clustr_context *context, const struct dataset *data,
                                    double *centers, int64_t k, bool lasting,
                                    struct assignment *assignment)
{
    *assignment = (struct assignment){.data = data, .k = k, .centers = centers, .effort = 1};
    struct panel *panel = &assignment->codebook.panel;
    TRY(clu_codebook_create(context, data, k, &assignment->codebook));
    panel->group_size = choose_group_size(data, k);
    panel->groups = divide_up(k, panel->group_size);

    ALLOCATE(context, assignment->center_of, k + 1);
    for (int32_t slot = 0; slot <= k; slot++)
        assignment->center_of[slot] = slot < k ? slot : -1;
    if (lasting && panel->groups > 1)
        TRY(clu_order_centers(context, data, centers, k, panel->group_size, assignment->center_of));
    TRY(clu_parallel(context, k, slot_grain(data), sketch_centers, assignment));
    clu_codebook_seal(&assignment->codebook, k);
    TRY(create_desks(context, assignment));
    return create_bounds(context, assignment);
}

/* Bounds in float32 on a float64 distance in the frame's units. The constant covers what a distance
 * loses as a subnormal number, in either precision. */
static float round_outward(double distance, double sign)
{
    const double bound = distance * (1 + sign * 0x1p-20) + sign * 0x1p-60;
    return bound < SKETCH_FAR ? (float)bound : sign > 0 ? INFINITY : SKETCH_FAR;
}

struct moving {
    struct assignment *assignment;
    const double *targets, *weights;
};

/* Returns how far the centre moved. */
static double move_center(const struct moving *moving, int64_t slot, double *buffer)
{
    const struct assignment *assignment = moving->assignment;
    const struct dataset *data = assignment->data;
    const size_t bytes = (size_t)data->d * sizeof(double);
    const int64_t index = assignment->center_of[slot];
    const double *target = moving->targets + index * data->d;
    double *center = assignment->centers + index * data->d;
    if (moving->weights && moving->weights[index] == 0)
        return 0;
    if (data->reader.spherical) {
        target = memcpy(buffer, target, bytes);
        if (!clu_normalize(&data->reader, buffer))
            return 0;
    }
    if (memcmp(center, target, bytes) == 0)
        return 0;
    const double leap = canonical_distance(center, target, data->d);
    memcpy(center, target, bytes);
    clu_codebook_put(&assignment->codebook, data, slot, center);
    return leap;
}

static void move_centers(void *argument, struct span span)
{
    const struct moving *moving = argument;
    double *buffer = buffer_of(&moving->assignment->data->reader, span.worker);
    for (int64_t slot = span.begin; slot < span.end; slot++)
        moving->assignment->leaps[moving->assignment->center_of[slot]] =
            move_center(moving, slot, buffer);
}

clustr_status clu_assignment_move(clustr_context *context, struct assignment *assignment,
                                  const double *targets, const double *weights, struct shift *shift)
{
    struct moving moving = {assignment, targets, weights};
    TRY(clu_parallel(context, assignment->k, slot_grain(assignment->data), move_centers, &moving));
    clu_codebook_seal(&assignment->codebook, assignment->k);

    const struct panel *panel = &assignment->codebook.panel;
    const double scale = assignment->data->frame.scale;
    *shift = (struct shift){false, 0};
    for (int64_t center = 0; center < assignment->k; center++) {
        const double leap = assignment->leaps[center];
        shift->any |= leap > 0;
        shift->squares += leap * scale * (leap * scale);
    }
    for (int64_t group = 0, slot = 0; group < panel->groups; group++) {
        float greatest = 0;
        for (; slot < MIN((group + 1) * panel->group_size, panel->slots); slot++) {
            const float drift =
                round_outward(assignment->leaps[assignment->center_of[slot]] * scale, 1);
            assignment->drifts.of_slots[slot] = drift;
            greatest = MAX(greatest, drift);
        }
        assignment->drifts.of_groups[group] = greatest;
    }
    return CLUSTR_OK;
}

/* Where on the desk's shortlist the least square is; a tie goes to the lower centre. */
static int64_t least_of(const struct desk *desk, int64_t count)
{
    int64_t best = 0;
    for (int64_t i = 1; i < count; i++)
        if (desk->squares[i] < desk->squares[best] ||
            (desk->squares[i] == desk->squares[best] &&
             desk->pairings[i].center < desk->pairings[best].center))
            best = i;
    return best;
}

/* Settles a doubtful row in float64, tightens its bounds to match, and returns its slot. */
static int32_t decide(const struct assignment *assignment, int64_t worker, int32_t row)
{
    const struct dataset *data = assignment->data;
    const struct panel *panel = &assignment->codebook.panel;
    const struct desk *desk = &assignment->desks[worker];
    const int64_t count =
        data->filter->shortlist(data->sketches, row, panel, assignment->bounds, desk->slots);
    for (int64_t i = 0; i < count; i++)
        desk->pairings[i] = (struct pairing){row, assignment->center_of[desk->slots[i]]};
    exact_squares(data, worker, desk->pairings, count, assignment->centers, 1, desk->squares);
    int64_t best = least_of(desk, count);
    const double scale = scale_to_retry(desk->squares[best]);
    if (scale != 1) {
        exact_squares(data, worker, desk->pairings, count, assignment->centers, scale,
                      desk->squares);
        best = least_of(desk, count);
    }
    for (int64_t i = 0; i < count; i++) {
        const double distance = sqrt(MIN(desk->squares[i], DBL_MAX)) / scale * data->frame.scale;
        float *lower = lower_bound(assignment->bounds, panel->groups, row,
                                   desk->slots[i] / (int32_t)panel->group_size);
        if (i == best)
            assignment->bounds.upper[row] = round_outward(distance, 1);
        else
            *lower = MIN(*lower, round_outward(distance, -1));
    }
    return desk->slots[best];
}

static struct move relabel(const struct assignment *assignment, int32_t row, int32_t slot)
{
    const struct move move = {row, label_of(assignment, row), assignment->center_of[slot]};
    assignment->bounds.slots[row] = slot;
    return move;
}

struct updating {
    const struct assignment *assignment;
    const struct sums *sums;
};

static void update_block(void *argument, struct span span)
{
    const struct updating *updating = argument;
    const struct assignment *assignment = updating->assignment;
    const struct dataset *data = assignment->data;
    const struct panel *panel = &assignment->codebook.panel;
    struct desk *desk = &assignment->desks[span.worker];
    struct verdicts *verdicts = &desk->verdicts;
    const int32_t first = (int32_t)span.begin;
    data->filter->sift(sketches_from(data->sketches, first), span.end - first, panel,
                       assignment->drifts, bounds_from(assignment->bounds, panel->groups, first),
                       verdicts);
    desk->scans += verdicts->scans;

    int64_t count = 0;
    for (; count < verdicts->movers.count; count++) {
        const int32_t row = verdicts->movers.rows[count];
        desk->moves[count] = relabel(assignment, first + row, verdicts->slots[row]);
    }
    for (int64_t i = 0; i < verdicts->doubtful.count; i++) {
        const int32_t row = first + verdicts->doubtful.rows[i];
        const struct move move = relabel(assignment, row, decide(assignment, span.worker, row));
        desk->moves[count] = move;
        count += move.from != move.to;
    }
    if (updating->sums)
        clu_sums_move(updating->sums, span.worker, desk->moves, count);
}

clustr_status clu_assignment_update(clustr_context *context, struct assignment *assignment,
                                    const struct sums *sums)
{
    const struct dataset *data = assignment->data;
    const double groups = (double)assignment->codebook.panel.groups;
    const double work = scan_time(data, assignment->k) + read_time(data);
    struct updating updating = {assignment, sums};
    for (int64_t worker = 0; worker < context->workers; worker++)
        assignment->desks[worker].scans = 0;
    TRY(clu_for_each_block(context, data, 0.5 + groups / 4 + assignment->effort * work,
                           update_block, &updating));
    /* A floor keeps the spans short enough for a pass that turns out to be much harder. */
    assignment->effort = 1.0 / 32;
    for (int64_t worker = 0; worker < context->workers; worker++)
        assignment->effort +=
            (double)assignment->desks[worker].scans / (groups * (double)MAX(data->n, 1));
    return CLUSTR_OK;
}

void clu_assignment_force(const struct assignment *assignment, const struct sums *sums, int32_t row,
                          int32_t slot)
{
    struct move move = relabel(assignment, row, slot);
    assignment->bounds.upper[row] = INFINITY;
    clu_sums_move(sums, 0, &move, 1);
}

void clu_assignment_squares(const struct assignment *assignment, struct span block, double scale,
                            double *squares)
{
    struct pairing pairings[BLOCK_ROWS];
    for (int64_t row = block.begin; row < block.end; row++)
        pairings[row - block.begin] = (struct pairing){(int32_t)row, label_of(assignment, row)};
    exact_squares(assignment->data, block.worker, pairings, block.end - block.begin,
                  assignment->centers, scale, squares);
}

void clu_assignment_distances(const struct assignment *assignment, struct span block,
                              double *distances)
{
    clu_assignment_squares(assignment, block, 1, distances);
    for (int64_t row = block.begin; row < block.end; row++, distances++) {
        const double scale = scale_to_retry(*distances);
        if (scale != 1) {
            const struct pairing pairing = {(int32_t)row, label_of(assignment, row)};
            exact_squares(assignment->data, block.worker, &pairing, 1, assignment->centers, scale,
                          distances);
        }
        *distances = sqrt(*distances) / scale;
    }
}

struct labelling {
    const struct assignment *assignment;
    int64_t *labels;
};

static void write_labels(void *argument, struct span span)
{
    const struct labelling *labelling = argument;
    for (int64_t row = span.begin; row < span.end; row++)
        labelling->labels[row] = label_of(labelling->assignment, row);
}

clustr_status clu_assignment_labels(clustr_context *context, const struct assignment *assignment,
                                    int64_t *labels)
{
    struct labelling labelling = {assignment, labels};
    return clu_parallel(context, labels ? assignment->data->n : 0, grain_for(1), write_labels,
                        &labelling);
}
