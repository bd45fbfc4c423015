#include "base/pipeline.h"

#include <pthread.h>
#include <stdatomic.h>

struct run {
    const struct pipeline *pipeline;
    atomic_int_fast64_t spare_threads;
    atomic_bool ended; /* nothing more is to be taken */

    pthread_mutex_t taking;
    int64_t taken;

    pthread_mutex_t giving;
    pthread_cond_t turn;
    int64_t given;
    struct failure failure; /* its code is 0 while there is none */
};

struct worker {
    struct run *run;
    void *piece;
    int64_t number;         /* of the piece */
    struct failure failure; /* of the piece */
};

static void take(void *argument)
{
    const struct worker *worker = argument;
    const struct pipeline *pipeline = worker->run->pipeline;
    if (!pipeline->take(pipeline->shared, worker->piece))
        worker->run->ended = true;
}

static void work(void *argument)
{
    const struct worker *worker = argument;
    worker->run->pipeline->work(worker->run->pipeline->shared, worker->piece);
}

static void give(void *argument)
{
    const struct worker *worker = argument;
    if (worker->run->pipeline->give)
        worker->run->pipeline->give(worker->run->pipeline->shared, worker->piece);
}

static void try_step(struct worker *worker, void (*step)(void *))
{
    if (worker->failure.code == 0 && !attempt(step, worker, &worker->failure))
        worker->run->ended = true;
}

static bool take_piece(struct worker *worker)
{
    struct run *run = worker->run;
    pthread_mutex_lock(&run->taking);
    const bool any = !run->ended;
    if (any) {
        worker->number = run->taken++;
        try_step(worker, take);
    }
    pthread_mutex_unlock(&run->taking);
    return any;
}

static void give_piece(struct worker *worker)
{
    struct run *run = worker->run;
    pthread_mutex_lock(&run->giving);
    while (run->given != worker->number)
        pthread_cond_wait(&run->turn, &run->giving);
    if (run->failure.code == 0)
        try_step(worker, give);
    if (run->failure.code == 0 && worker->failure.code != 0)
        run->failure = worker->failure;
    run->given++;
    pthread_mutex_unlock(&run->giving);
    pthread_cond_broadcast(&run->turn);
}

static void make_piece(void *argument)
{
    struct worker *worker = argument;
    worker->piece = allocate(1, worker->run->pipeline->piece_bytes);
}

/* Each thread starts the next, once it knows that there is a piece for it. One that cannot start,
 * or gets no memory, only makes the run slower. */
static void *carry_pieces(void *argument)
{
    struct worker worker = {.run = argument};
    struct run *run = worker.run;
    if (!attempt(make_piece, &worker, &worker.failure))
        return NULL;
    pthread_t next;
    bool has_next = false;
    while (take_piece(&worker)) {
        if (!has_next && !run->ended && run->spare_threads-- > 0)
            has_next = pthread_create(&next, NULL, carry_pieces, run) == 0;
        try_step(&worker, work);
        give_piece(&worker);
    }
    if (run->pipeline->release)
        run->pipeline->release(worker.piece);
    free(worker.piece);
    if (has_next)
        pthread_join(next, NULL);
    return NULL;
}

void run_pipeline(const struct pipeline *pipeline, int64_t threads)
{
    struct run run = {pipeline, threads - 1, .taking = PTHREAD_MUTEX_INITIALIZER,
                      .giving = PTHREAD_MUTEX_INITIALIZER, .turn = PTHREAD_COND_INITIALIZER};
    carry_pieces(&run);
    if (run.failure.code != 0)
        fail_again(&run.failure);
    if (run.taken == 0)
        fail("out of memory");
}
