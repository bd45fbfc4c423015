/* Loops in C that the benchmark compares with: they show the machine, and the cost of Python. */
#include <clustr/clustr.h>

#include <math.h>

/* Each returns a figure for its result, or NaN if a call failed. */
double probe_arithmetic(int64_t steps);
double probe_linkage(const clustr_matrix *points, int64_t calls);
double probe_kmeans(const clustr_matrix *points, int64_t calls);
double probe_spectral(const clustr_matrix *points, int64_t calls);

enum {
    CHAINS = 24, /* enough independent ones to keep a core's arithmetic units busy */
    MAX_ROWS = 64,
    MAX_COLUMNS = 8,
    K = 3
};

/* Touches no memory, so its scaling over threads is the best that the machine can do. */
double probe_arithmetic(int64_t steps)
{
    double chains[CHAINS];
    for (int i = 0; i < CHAINS; i++)
        chains[i] = i;
    for (int64_t step = 0; step < steps; step++)
        for (int i = 0; i < CHAINS; i++)
            chains[i] = 0.5 * chains[i] + 1;
    double sum = 0;
    for (int i = 0; i < CHAINS; i++)
        sum += chains[i];
    return sum / CHAINS;
}

typedef double (*small_call)(clustr_context *context, const clustr_matrix *points);

/* As a careful C program would: one context for all calls, and results on the stack. */
static double repeat(small_call call, const clustr_matrix *points, int64_t calls)
{
    const clustr_context_options options =
        CLUSTR_INIT(clustr_context_options, .threads = CLUSTR_THREADS_AUTO);
    clustr_context *context = NULL;
    if (points->rows > MAX_ROWS || points->columns > MAX_COLUMNS ||
        clustr_context_create(&options, &context) != CLUSTR_OK)
        return NAN;
    double figure = NAN;
    for (int64_t i = 0; i < calls; i++)
        figure = call(context, points);
    clustr_context_destroy(context);
    return figure;
}

static double top_height(clustr_context *context, const clustr_matrix *points)
{
    double linkage[MAX_ROWS][4];
    const clustr_status status = clustr_linkage(context, points, NULL, linkage[0], NULL);
    return status == CLUSTR_OK ? linkage[points->rows - 2][2] : NAN;
}

static double inertia(clustr_context *context, const clustr_matrix *points)
{
    int64_t labels[MAX_ROWS];
    double centers[K * MAX_COLUMNS];
    clustr_kmeans_report report = {.size = sizeof report};
    const clustr_status status = clustr_kmeans(context, points, K, NULL, labels, centers, &report);
    return status == CLUSTR_OK ? report.inertia : NAN;
}

static double ncut(clustr_context *context, const clustr_matrix *points)
{
    int64_t labels[MAX_ROWS];
    double eigenvalues[K];
    double embedding[MAX_ROWS * K];
    clustr_spectral_report report = {.size = sizeof report};
    const clustr_status status =
        clustr_spectral(context, points, K, NULL, labels, eigenvalues, embedding, &report);
    return status == CLUSTR_OK ? report.ncut : NAN;
}

double probe_linkage(const clustr_matrix *points, int64_t calls)
{
    return repeat(top_height, points, calls);
}

double probe_kmeans(const clustr_matrix *points, int64_t calls)
{
    return repeat(inertia, points, calls);
}

double probe_spectral(const clustr_matrix *points, int64_t calls)
{
    return repeat(ncut, points, calls);
}
