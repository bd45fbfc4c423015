/* Built for the processor that it runs on, with fused multiply-adds. */
#include "machine.h"

#include "exec/parallel.h"

#include <pthread.h>
#include <stdlib.h>

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

typedef float vector __attribute__((vector_size(VECTOR_BYTES)));

enum {
    CHAINS = 12, /* enough independent ones to keep the arithmetic units busy */
    STEPS = 1 << 22,
    BYTES_A_THREAD = 256 << 20,
    MAX_THREADS = 256,
    TURNS = 5
};

struct share {
    const vector *memory;
    volatile float result;
};

static void *multiply(void *argument)
{
    struct share *share = argument;
    const float factor = share->result;
    vector chains[CHAINS];
    for (int i = 0; i < CHAINS; i++)
        chains[i] = (float)i + (vector){0};
    for (int step = 0; step < STEPS; step++)
        for (int i = 0; i < CHAINS; i++)
            chains[i] = chains[i] * factor + 1;
    for (int i = 1; i < CHAINS; i++)
        chains[0] += chains[i];
    for (size_t lane = 0; lane < sizeof(vector) / sizeof(float); lane++)
        share->result += chains[0][lane];
    return NULL;
}

static void *read_all(void *argument)
{
    struct share *share = argument;
    vector sum = {0};
    for (size_t i = 0; i < BYTES_A_THREAD / sizeof(vector); i++)
        sum += share->memory[i];
    for (size_t lane = 0; lane < sizeof(vector) / sizeof(float); lane++)
        share->result += sum[lane];
    return NULL;
}

static double best_time(void *(*work)(void *), const vector *memory, int threads)
{
    double best = 1e9;
    threads = MIN(threads, MAX_THREADS);
    for (int turn = 0; turn < TURNS; turn++) {
        pthread_t ids[MAX_THREADS];
        struct share shares[MAX_THREADS];
        const double start = clu_seconds();
        for (int i = 0; i < threads; i++) {
            const size_t first = (size_t)i * BYTES_A_THREAD / sizeof(vector);
            shares[i] = (struct share){memory ? memory + first : NULL, 0.5F};
            if (pthread_create(&ids[i], NULL, work, &shares[i]) != 0)
                abort();
        }
        for (int i = 0; i < threads; i++)
            pthread_join(ids[i], NULL);
        const double seconds = clu_seconds() - start;
        best = MIN(best, seconds);
    }
    return best;
}

double peak_multiply_adds(int threads)
{
    const double each = (double)STEPS * CHAINS * sizeof(vector) / sizeof(float);
    return each * threads / best_time(multiply, NULL, threads);
}

double peak_reading(int threads)
{
    const size_t bytes = (size_t)threads * BYTES_A_THREAD;
    vector *memory = aligned_alloc(sizeof(vector), bytes);
    if (!memory)
        abort();
    memset(memory, 0x3f, bytes);
    const double seconds = best_time(read_all, memory, threads);
    free(memory);
    return (double)bytes / seconds;
}
