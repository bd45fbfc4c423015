/* A rank may owe the same rows to many others. It sends them to a few at a time, so that it never
 * holds more copies than the largest request has rows. */
#include "mst/fetch.h"

#include "exec/collective.h"

struct delivery {
    const struct cloud *own;
    const int64_t *starts;
    const struct request *requests;
    struct parcels sent, received;
};

static struct stretch held_by(const struct delivery *delivery, int64_t owner, struct stretch wanted)
{
    const int64_t begin = MAX(wanted.begin, delivery->starts[owner]);
    const int64_t end = MIN(wanted.end, delivery->starts[owner + 1]);
    return (struct stretch){begin, MAX(begin, end)};
}

static int64_t rows_owed(const struct delivery *delivery, int64_t owner, int64_t receiver)
{
    const struct stretch a = held_by(delivery, owner, delivery->requests[receiver].stretches[0]);
    const struct stretch b = held_by(delivery, owner, delivery->requests[receiver].stretches[1]);
    return a.end - a.begin + b.end - b.begin;
}

static int64_t rows_wanted(struct request request)
{
    return request.stretches[0].end - request.stretches[0].begin + request.stretches[1].end -
           request.stretches[1].begin;
}

static void pack(const struct delivery *delivery, int64_t owner, int64_t receiver)
{
    const int64_t d = delivery->own->d;
    double *to = (double *)delivery->sent.items + delivery->sent.starts[receiver] * d;
    for (int i = 0; i < 2; i++) {
        const struct stretch rows =
            held_by(delivery, owner, delivery->requests[receiver].stretches[i]);
        if (rows.end > rows.begin)
            memcpy(to, cloud_row(delivery->own, rows.begin - delivery->starts[owner]),
                   (size_t)((rows.end - rows.begin) * d) * sizeof *to);
        to += (rows.end - rows.begin) * d;
    }
}

/* Serves the ranks from `first` to `last`. Owners and stretches both rise, so rows arrive in order.
 */
static clustr_status deliver(clustr_context *context, const struct delivery *delivery,
                             int64_t first, int64_t last)
{
    const int64_t self = clu_rank(context);
    for (int64_t rank = 0; rank < clu_ranks(context); rank++) {
        const bool sending = rank >= first && rank < last;
        const bool receiving = self >= first && self < last;
        delivery->sent.starts[rank + 1] =
            delivery->sent.starts[rank] + (sending ? rows_owed(delivery, self, rank) : 0);
        delivery->received.starts[rank + 1] =
            delivery->received.starts[rank] + (receiving ? rows_owed(delivery, rank, self) : 0);
        if (sending)
            pack(delivery, self, rank);
    }
    return clu_exchange(context, delivery->sent, (size_t)delivery->own->d * sizeof(double),
                        delivery->received);
}

clustr_status clu_fetch_rows(clustr_context *context, const struct cloud *own,
                             const int64_t *starts, const struct request *requests, double **rows)
{
    const int64_t ranks = clu_ranks(context);
    const int64_t self = clu_rank(context);
    ALLOCATE(context, *rows, rows_wanted(requests[self]) * own->d);
    const uint64_t mark = clu_mark(context);
    struct delivery delivery = {own, starts, requests, .received.items = *rows};
    int64_t room = 0;
    int64_t owed = 0;
    for (int64_t rank = 0; rank < ranks; rank++) {
        room = MAX(room, rows_wanted(requests[rank]));
        owed += rows_owed(&delivery, self, rank);
    }
    ALLOCATE_SIZED(context, delivery.sent.items, MIN(room, owed) * own->d, sizeof(double));
    ALLOCATE_ZEROS(context, delivery.sent.starts, ranks + 1);
    ALLOCATE_ZEROS(context, delivery.received.starts, ranks + 1);
    for (int64_t first = 0, last = 0; first < ranks; first = last) {
        for (int64_t used = 0; last < ranks && (used += rows_owed(&delivery, self, last)) <= room;)
            last++;
        TRY(clu_all_reduce(context, &last, 1, CLUSTR_REDUCE_MIN));
        TRY(deliver(context, &delivery, first, last));
    }
    clu_release(context, mark);
    return CLUSTR_OK;
}
