#include "kmeans/referee.h"

#include <float.h>

enum {
    /* Up to this many columns, measuring a whole group for a slab of rows at once costs little more
     * than a shortlist. */
    DIRECT_COLUMNS = 12,
    /* Where one row in so many is doubtful, the sketches cannot tell the centres apart, as in tight
     * clusters far from the rest. Shortlists would be long, so measuring all costs far less. */
    BLURRED_DIVISOR = 12
};

/* A canonical square, at the scale that scale_to_retry() picks for it. */
struct contender {
    double square, scale;
    int32_t slot, center;
};

/* The contenders for a doubtful row so far. */
struct standings {
    struct contender leader, runner_up;
    uint64_t groups; /* that were heard for it */
};

struct hearing {
    struct referee referee;
    const struct assignment *assignment;
    struct span block;
    struct bounds bounds;
    bool direct; /* whole groups are measured, rather than shortlists */
    struct standings standings[BLOCK_ROWS];
};

static bool beats(struct contender a, struct contender b)
{
    if (a.scale != b.scale)
        return a.scale > b.scale;
    return a.square != b.square ? a.square < b.square : a.center < b.center;
}

static void contend(struct standings *standings, struct contender contender)
{
    if (!beats(contender, standings->runner_up))
        return;
    const bool leads = beats(contender, standings->leader);
    standings->runner_up = leads ? standings->leader : contender;
    standings->leader = leads ? contender : standings->leader;
}

static void judge(struct referee *referee, const int32_t *rows, const int32_t *slots, int64_t count)
{
    struct hearing *hearing = (struct hearing *)referee;
    const struct assignment *assignment = hearing->assignment;
    const int64_t worker = hearing->block.worker;
    struct pairing pairings[SHORTLIST_CAPACITY];
    double squares[SHORTLIST_CAPACITY];
    for (int64_t i = 0; i < count; i++)
        pairings[i] = (struct pairing){(int32_t)hearing->block.begin + rows[i],
                                       assignment->center_of[slots[i]]};
    exact_squares(assignment->data, worker, pairings, count, assignment->centers, 1, squares);
    for (int64_t i = 0; i < count; i++) {
        const double scale = scale_to_retry(squares[i]);
        if (scale != 1)
            exact_squares(assignment->data, worker, pairings + i, 1, assignment->centers, scale,
                          squares + i);
        contend(&hearing->standings[rows[i]],
                (struct contender){squares[i], scale, slots[i], pairings[i].center});
    }
}

static void judge_group(struct hearing *hearing, int64_t group, int32_t row)
{
    const struct panel *panel = &hearing->assignment->panel;
    const int64_t end = group_end(panel, group);
    for (int32_t slot = (int32_t)(group * panel->group_size); slot < end;) {
        int32_t rows[SHORTLIST_CAPACITY];
        int32_t slots[SHORTLIST_CAPACITY];
        int64_t count = 0;
        for (; count < SHORTLIST_CAPACITY && slot < end; count++, slot++) {
            rows[count] = row;
            slots[count] = slot;
        }
        judge(&hearing->referee, rows, slots, count);
    }
}

/* A group's centres are in order of index, which settles ties. Where a square is out of range, they
 * are compared one by one. */
static void take_nearest(struct hearing *hearing, int64_t group, int32_t row,
                         const struct nearest_two *nearest, int lane)
{
    const struct assignment *assignment = hearing->assignment;
    const int32_t begin = (int32_t)(group * assignment->panel.group_size);
    const double first = nearest->first[lane];
    const double second = MIN(nearest->second[lane], DBL_MAX);
    if (scale_to_retry(first) == 1) {
        const int32_t slot = begin + (int32_t)nearest->place[lane];
        contend(&hearing->standings[row],
                (struct contender){first, 1, slot, assignment->center_of[slot]});
        contend(&hearing->standings[row], (struct contender){second, 1, -1, INT32_MAX});
        return;
    }
    judge_group(hearing, group, row);
}

static void measure_group(struct hearing *hearing, int64_t group, struct row_list *list)
{
    const struct assignment *assignment = hearing->assignment;
    const struct dataset *data = assignment->data;
    const int64_t begin = group * assignment->panel.group_size;
    for (int lane = 0; lane < SLAB; lane++)
        list->rows[list->count + lane] = list->rows[0];
    for (int64_t next = 0; next < list->count; next += SLAB) {
        double *slab = buffer_of(&data->reader, hearing->block.worker);
        struct nearest_two nearest;
        data->reader.kernels->gather(&data->reader.source, hearing->block.begin, list->rows + next,
                                     slab);
        data->dense->nearest_two(slab, data->d, assignment->centers, assignment->center_of + begin,
                                 group_end(&assignment->panel, group) - begin, &nearest);
        for (int lane = 0; lane < MIN(SLAB, list->count - next); lane++)
            take_nearest(hearing, group, list->rows[next + lane], &nearest, lane);
    }
}

/* Hears a group for the doubtful rows whose bounds leave it open. */
static void hear_group(struct hearing *hearing, int64_t group, const struct row_list *doubtful)
{
    const struct assignment *assignment = hearing->assignment;
    const struct dataset *data = assignment->data;
    struct row_list open;
    open.count = 0;
    for (int64_t i = 0; i < doubtful->count; i++) {
        const int32_t row = doubtful->rows[i];
        float *lower = lower_bound(hearing->bounds, assignment->panel.groups, row, group);
        if (*lower <= hearing->bounds.upper[row]) {
            open.rows[open.count++] = row;
            hearing->standings[row].groups |= UINT64_C(1) << group;
            *lower = SKETCH_FAR;
        }
    }
    if (open.count > 0 && hearing->direct)
        measure_group(hearing, group, &open);
    else if (open.count > 0)
        data->filter->shortlist(block_of(data, hearing->block), &assignment->panel, hearing->bounds,
                                group, &open, &hearing->referee);
}

static float bound_on(const struct assignment *assignment, struct contender contender, double sign)
{
    return round_outward(sqrt(contender.square) / contender.scale * assignment->data->frame.scale,
                         sign);
}

/* Returns the winner's slot. No other contender in any group was nearer than the runner-up. */
static int32_t pronounce(const struct hearing *hearing, int32_t row)
{
    const struct assignment *assignment = hearing->assignment;
    const struct standings *standings = &hearing->standings[row];
    const float others = bound_on(assignment, standings->runner_up, -1);
    hearing->bounds.upper[row] = bound_on(assignment, standings->leader, 1);
    for (uint64_t left = standings->groups; left; left &= left - 1) {
        float *lower =
            lower_bound(hearing->bounds, assignment->panel.groups, row, __builtin_ctzll(left));
        *lower = MIN(*lower, others);
    }
    return standings->leader.slot;
}

void clu_settle_doubts(const struct assignment *assignment, struct span block,
                       struct verdicts *verdicts)
{
    const struct contender nobody = {.square = INFINITY, .scale = 0x1p-601};
    const struct row_list *doubtful = &verdicts->doubtful;
    struct hearing hearing;
    hearing.referee.judge = judge;
    hearing.assignment = assignment;
    hearing.block = block;
    const bool blurred = doubtful->count * BLURRED_DIVISOR > block.end - block.begin;
    hearing.direct = assignment->data->d <= (blurred ? MIN_BUFFER / SLAB : DIRECT_COLUMNS);
    hearing.bounds = bounds_from(assignment->bounds, assignment->panel.groups, block.begin);
    for (int64_t i = 0; i < doubtful->count; i++)
        hearing.standings[doubtful->rows[i]] = (struct standings){nobody, nobody, 0};
    for (int64_t group = 0; group < assignment->panel.groups; group++)
        hear_group(&hearing, group, doubtful);
    for (int64_t i = 0; i < doubtful->count; i++)
        verdicts->slots[doubtful->rows[i]] = pronounce(&hearing, doubtful->rows[i]);
}
