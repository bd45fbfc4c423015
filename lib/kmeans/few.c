#include "kmeans/few.h"

enum {
    BATCH = 128 /* pairs for one call of the kernel */
};

/* Distances are symmetric, so the side with fewer rows is copied, and the other is read in place.
 */
struct meeting {
    const struct reader *many;
    int64_t few;
    double *copies;
    double *squares;
    int64_t many_step, few_step; /* in that table */
};

static void meet_pairs(void *argument, struct span span)
{
    const struct meeting *meeting = argument;
    const struct reader *many = meeting->many;
    for (int64_t first = span.begin; first < span.end; first += BATCH) {
        const int64_t count = MIN(BATCH, span.end - first);
        struct pairing pairings[BATCH];
        double squares[BATCH];
        for (int64_t i = 0; i < count; i++)
            pairings[i] = (struct pairing){(int32_t)((first + i) / meeting->few),
                                           (int32_t)((first + i) % meeting->few)};
        many->kernels->squares(&many->source, pairings, count, meeting->copies, 1, squares,
                               buffer_of(many, span.worker));
        for (int64_t i = 0; i < count; i++)
            meeting->squares[pairings[i].row * meeting->many_step +
                             pairings[i].center * meeting->few_step] = squares[i];
    }
}

/* If the copies are good, a bad value in the other rows makes a square infinite or NaN. */
static bool is_in_range(const struct meeting *meeting, int64_t pairs)
{
    for (int64_t i = 0; i < pairs; i++)
        if (scale_to_retry(meeting->squares[i]) != 1)
            return false;
    return clu_are_good(meeting->copies, meeting->few * meeting->many->view.d);
}

clustr_status clu_measure_few(clustr_context *context, const struct reader *points,
                              const struct view *centers, double **squares)
{
    const int64_t n = points->view.n;
    const int64_t k = centers->n;
    struct reader reader;
    TRY(clu_reader_open_centers(context, centers, points, &reader));
    const struct reader *few = n < k ? points : &reader;
    struct meeting meeting = {n < k ? &reader : points, few->view.n, .many_step = n < k ? 1 : k,
                              .few_step = n < k ? k : 1};
    ALLOCATE(context, meeting.copies, meeting.few * centers->d);
    ALLOCATE(context, meeting.squares, n * k);
    few->kernels->read(&few->source, 0, meeting.few, meeting.copies);
    TRY(clu_progress(context, "measuring distances", 0, 1));
    TRY(clu_parallel(context, n * k, grain_for(4 + centers->d / 8), meet_pairs, &meeting));
    *squares = is_in_range(&meeting, n * k) ? meeting.squares : NULL;
    return CLUSTR_OK;
}
