#include "kmeans/referee.h"

/* A canonical square, at the scale that scale_to_retry() picks for it. */
struct contender {
    double square, scale;
    int32_t slot, center;
};

struct hearing {
    struct referee referee;
    const struct assignment *assignment;
    struct span block;
    int16_t places[BLOCK_ROWS];           /* of each doubtful row in their list */
    struct contender leaders[BLOCK_ROWS]; /* in that order */
};

static bool beats(struct contender a, struct contender b)
{
    if (a.scale != b.scale)
        return a.scale > b.scale;
    return a.square != b.square ? a.square < b.square : a.center < b.center;
}

static double frame_distance(const struct assignment *assignment, struct contender contender)
{
    return sqrt(contender.square) / contender.scale * assignment->data->frame.scale;
}

static void contend(struct hearing *hearing, int32_t row, struct contender contender)
{
    const struct assignment *assignment = hearing->assignment;
    struct contender *leader = &hearing->leaders[hearing->places[row]];
    struct contender loser = contender;
    if (beats(contender, *leader)) {
        loser = *leader;
        *leader = contender;
    }
    if (loser.slot < 0)
        return;
    float *lower =
        lower_bound(assignment->bounds, assignment->panel.groups, hearing->block.begin + row,
                    loser.slot / (int32_t)assignment->panel.group_size);
    *lower = MIN(*lower, round_outward(frame_distance(assignment, loser), -1));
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
        contend(hearing, rows[i],
                (struct contender){squares[i], scale, slots[i], pairings[i].center});
    }
}

void clu_settle_doubts(const struct assignment *assignment, struct span block,
                       struct verdicts *verdicts)
{
    const struct row_list *doubtful = &verdicts->doubtful;
    const struct bounds bounds =
        bounds_from(assignment->bounds, assignment->panel.groups, block.begin);
    struct hearing hearing;
    hearing.referee.judge = judge;
    hearing.assignment = assignment;
    hearing.block = block;
    for (int64_t i = 0; i < doubtful->count; i++) {
        hearing.places[doubtful->rows[i]] = (int16_t)i;
        hearing.leaders[i] = (struct contender){.scale = 0, .slot = -1};
    }
    assignment->data->filter->shortlist(block_of(assignment->data, block), &assignment->panel,
                                        bounds, doubtful, &hearing.referee);
    for (int64_t i = 0; i < doubtful->count; i++) {
        verdicts->slots[doubtful->rows[i]] = hearing.leaders[i].slot;
        bounds.upper[doubtful->rows[i]] =
            round_outward(frame_distance(assignment, hearing.leaders[i]), 1);
    }
}
