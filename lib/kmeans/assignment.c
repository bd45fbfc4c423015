#include "kmeans/assignment.h"

#include "kernels/canonical.h"
#include "kmeans/grouping.h"
#include "kmeans/referee.h"

enum {
    /* Moves wait until their rows have so many values in all, so that those can be fetched from
     * memory together. More leave more to one thread at the end of a pass. */
    WAITING_VALUES = 1024
};

/* A worker's scratch. */
struct desk {
    _Alignas(CACHE_LINE) struct verdicts verdicts;
    struct move moves[WAITING_VALUES + BLOCK_ROWS];
    int64_t waiting;
    int64_t scans;
};

static void forget_bounds(const struct assignment *assignment, int64_t begin, int64_t end)
{
    const struct bounds bounds = assignment->bounds;
    const int64_t groups = assignment->panel.groups;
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
    const int64_t groups = assignment->panel.groups;
    ALLOCATE(context, assignment->bounds.slots, rows);
    ALLOCATE(context, assignment->bounds.upper, rows);
    ALLOCATE(context, assignment->bounds.lower, rows * groups);
    assignment->drifts.count = assignment->k + 1;
    ALLOCATE_ZEROS(context, assignment->drifts.of_slots, round_up(assignment->k + 1, STRIP));
    ALLOCATE_ZEROS(context, assignment->drifts.of_groups, groups);
    ALLOCATE(context, assignment->leaps, assignment->k);
    return clu_for_each_block(context, assignment->data, 1 + (double)groups / 2, reset_block,
                              assignment);
}

static int64_t slot_grain(const struct dataset *data)
{
    return grain_for(40 + data->d);
}

static void sketch_centers(void *argument, struct span span)
{
    const struct assignment *assignment = argument;
    for (int64_t slot = span.begin; slot < span.end; slot++)
        clu_panel_put(&assignment->panel, assignment->data, slot,
                      assignment->centers + assignment->center_of[slot] * assignment->data->d, 1,
                      span.worker);
}

clustr_status clu_assignment_create(clustr_context *context, const struct dataset *data,
                                    double *centers, int64_t k, bool lasting,
                                    struct assignment *assignment)
{
    *assignment = (struct assignment){.data = data, .k = k, .centers = centers, .effort = 1};
    struct panel *panel = &assignment->panel;
    TRY(clu_panel_create(context, data->d, k, panel));
    panel->group_size = clu_group_size(data, k, lasting);
    panel->groups = divide_up(k, panel->group_size);

    ALLOCATE(context, assignment->center_of, k + 1);
    for (int32_t slot = 0; slot <= k; slot++)
        assignment->center_of[slot] = slot < k ? slot : -1;
    if (lasting && panel->groups > 1)
        TRY(clu_order_centers(context, data, centers, k, panel->group_size, assignment->center_of));
    TRY(clu_parallel(context, k, slot_grain(data), sketch_centers, assignment));
    clu_panel_seal(panel);
    ALLOCATE(context, assignment->desks, context->workers);
    return create_bounds(context, assignment);
}

struct moving {
    struct assignment *assignment;
    const double *targets, *weights;
};

/* Returns how far the centre moved. */
static double move_center(const struct moving *moving, int64_t slot, int64_t worker)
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
        double *buffer = buffer_of(&data->reader, worker);
        target = memcpy(buffer, target, bytes);
        if (!clu_normalize(&data->reader, buffer))
            return 0;
    }
    if (memcmp(center, target, bytes) == 0)
        return 0;
    const double leap = canonical_distance(center, target, data->d);
    memcpy(center, target, bytes);
    clu_panel_put(&assignment->panel, data, slot, center, 1, worker);
    return leap;
}

static void move_centers(void *argument, struct span span)
{
    const struct moving *moving = argument;
    for (int64_t slot = span.begin; slot < span.end; slot++)
        moving->assignment->leaps[moving->assignment->center_of[slot]] =
            move_center(moving, slot, span.worker);
}

clustr_status clu_assignment_move(clustr_context *context, struct assignment *assignment,
                                  const double *targets, const double *weights, struct shift *shift)
{
    struct moving moving = {assignment, targets, weights};
    TRY(clu_parallel(context, assignment->k, slot_grain(assignment->data), move_centers, &moving));
    clu_panel_seal(&assignment->panel);

    const struct panel *panel = &assignment->panel;
    /* Means show the data's main axes far better than the single rows that centres start as. */
    if (!assignment->moved)
        TRY(clu_outlines_create(context, assignment->data, panel, &assignment->outlines));
    assignment->moved = true;
    if (assignment->outlines)
        TRY(clu_outlines_follow(context, assignment->outlines, panel));

    const double scale = assignment->data->frame.scale;
    *shift = (struct shift){false, 0};
    for (int64_t center = 0; center < assignment->k; center++) {
        const double leap = assignment->leaps[center];
        shift->any |= leap > 0;
        shift->squares += leap * scale * (leap * scale);
    }
    for (int64_t group = 0, slot = 0; group < panel->groups; group++) {
        float greatest = 0;
        for (; slot < group_end(panel, group); slot++) {
            const float drift =
                round_outward(assignment->leaps[assignment->center_of[slot]] * scale, 1);
            assignment->drifts.of_slots[slot] = drift;
            greatest = MAX(greatest, drift);
        }
        assignment->drifts.of_groups[group] = greatest;
    }
    return CLUSTR_OK;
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

static void make_moves(const struct updating *updating, int64_t worker)
{
    struct desk *desk = &updating->assignment->desks[worker];
    if (updating->sums)
        clu_sums_move(updating->sums, worker, desk->moves, desk->waiting);
    desk->waiting = 0;
}

static void update_block(void *argument, struct span span)
{
    const struct updating *updating = argument;
    const struct assignment *assignment = updating->assignment;
    const struct dataset *data = assignment->data;
    const struct panel *panel = &assignment->panel;
    struct desk *desk = &assignment->desks[span.worker];
    struct verdicts *verdicts = &desk->verdicts;
    const int32_t first = (int32_t)span.begin;
    struct screen screen = {0};
    if (assignment->outlines)
        screen = (struct screen){sketches_from(assignment->outlines->rows, first),
                                 &assignment->outlines->centers};
    data->filter->sift(block_of(data, span), panel, screen, assignment->drifts,
                       bounds_from(assignment->bounds, panel->groups, first), verdicts);
    if (verdicts->doubtful.count > 0)
        clu_settle_doubts(assignment, span, verdicts);
    desk->scans += verdicts->scans;

    int64_t count = desk->waiting;
    for (int64_t i = 0; i < verdicts->movers.count; i++) {
        const int32_t row = verdicts->movers.rows[i];
        desk->moves[count++] = relabel(assignment, first + row, verdicts->slots[row]);
    }
    for (int64_t i = 0; i < verdicts->doubtful.count; i++) {
        const int32_t row = verdicts->doubtful.rows[i];
        const struct move move = relabel(assignment, first + row, verdicts->slots[row]);
        desk->moves[count] = move;
        count += move.from != move.to;
    }
    desk->waiting = count;
    if (count * data->d >= WAITING_VALUES)
        make_moves(updating, span.worker);
}

clustr_status clu_assignment_update(clustr_context *context, struct assignment *assignment,
                                    const struct sums *sums)
{
    const struct dataset *data = assignment->data;
    const double groups = (double)assignment->panel.groups;
    const double work = scan_time(data, assignment->k) + read_time(data);
    struct updating updating = {assignment, sums};
    for (int64_t worker = 0; worker < context->workers; worker++)
        assignment->desks[worker].scans = assignment->desks[worker].waiting = 0;
    TRY(clu_for_each_block(context, data, 0.5 + groups / 4 + assignment->effort * work,
                           update_block, &updating));
    for (int64_t worker = 0; worker < context->workers; worker++)
        make_moves(&updating, worker);
    /* A floor keeps the spans short enough for a pass that turns out to be much harder. */
    assignment->effort = 1.0 / 32;
    for (int64_t worker = 0; worker < context->workers; worker++)
        assignment->effort +=
            (double)assignment->desks[worker].scans / (groups * (double)MAX(data->n, 1));
    return CLUSTR_OK;
}

struct assignment clu_assignment_window(const struct assignment *assignment,
                                        const struct dataset *window, int64_t worker)
{
    const struct span all = {0, window->n, 0, worker};
    struct assignment part = *assignment;
    part.data = window;
    part.bounds = bounds_from(assignment->bounds, assignment->panel.groups,
                              place_in_stream(assignment->data, worker));
    part.desks[worker].scans = part.desks[worker].waiting = 0;
    reset_block(&part, all);
    update_block(&(struct updating){&part, NULL}, all);
    return part;
}

void clu_assignment_force(const struct assignment *assignment, const struct sums *sums, int32_t row,
                          int32_t slot)
{
    /* The bound of the row's group has left out the centre that it now gives up. */
    const struct panel *panel = &assignment->panel;
    *lower_bound(assignment->bounds, panel->groups, row,
                 assignment->bounds.slots[row] / panel->group_size) = 0;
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
