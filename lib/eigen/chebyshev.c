/* x - w is x filtered by a Chebyshev polynomial that is small on the unwanted band. Computing w,
 * and not the filtered x, keeps its digits as the residual shrinks. */
#include "eigen/eigen.h"
#include "eigen/precondition.h"

#include <math.h>

enum {
    /* Where more would be needed, multigrid is the better preconditioner. */
    MAX_DEGREE = 64
};

/* How much the filter may grow outside the band. More needs fewer dense steps, but the lowest
 * vectors then drown the others in float32. */
static const double MAX_GROWTH = 1e4;
/* Beside products with a complete graph, dense steps cost nothing. */
static const double COMPLETE_GROWTH = 300;
/* The band starts far enough above the block's last value for the filter to grow by about the
 * exponential of this there. */
static const double GROWTH_AT_LAST = 1.5;
/* It also starts part of the way to the next value, which gets past a repeated eigenvalue. That
 * value is the more overrated the lower the last is, so the part is the last value, between these.
 */
static const double LEAST_PART = 0.15;
static const double MOST_PART = 0.6;
/* Poor estimates must still leave a band, between the last value and the highest. */
static const double HIGHEST_LAST = 1.5;
static const double NARROWEST_BAND = 0.1;

/* The spectrum lies in [0, 2], and the filter grows towards both ends. */
static int choose_degree(double low, double high, double max_growth)
{
    const double centre = (low + high) / 2;
    const double growth = acosh(fmax(centre, 2 - centre) / (high - centre));
    return (int)fmin(MAX_DEGREE, ceil(log(max_growth) / growth));
}

static double band_start(struct landmarks known, int degree)
{
    const double width = known.highest - known.last;
    const double margin = width * pow(GROWTH_AT_LAST / (2 * degree), 2);
    const double part = fmin(fmax(known.last, LEAST_PART), MOST_PART);
    return known.last + fmin(width / 2, fmax(margin, part * (known.next - known.last)));
}

/* The ratio of the Chebyshev polynomials of degrees `degree` and `degree` + 1, at a point above 1.
 */
static double ratio_at(double point, int degree)
{
    const double root = point - sqrt(point * point - 1);
    const double power = pow(root, 2 * degree);
    return root * (1 + power) / (1 + power * root * root);
}

clustr_status clu_chebyshev(clustr_context *context, const struct laplacian *laplacian,
                            const double *values, struct landmarks known,
                            struct correction *correction)
{
    known.last = fmin(fmax(known.last, ABSOLUTE_TOLERANCE), HIGHEST_LAST);
    known.highest = fmin(2, fmax(known.highest, known.last + NARROWEST_BAND));
    const int degree = choose_degree(known.last, known.highest,
                                     laplacian->graph->complete ? COMPLETE_GROWTH : MAX_GROWTH);
    const double low = band_start(known, degree);
    const double radius = (known.highest - low) / 2;
    for (int step = 0; step < degree; step++) {
        for (int64_t j = 0; j < laplacian->width; j++) {
            const double shift = fmin(values[j], known.last);
            const double point = (low + radius - shift) / radius;
            const double ratio = ratio_at(point, step);
            const double momentum = step > 0 ? ratio * ratio_at(point, step - 1) : 0;
            set_coefficients(laplacian, j, -shift, -(step > 0 ? 2 : 1) * ratio / radius,
                             1 + momentum, -momentum);
        }
        void *next = correction->spare;
        TRY(clu_sweep(context, laplacian,
                      (struct sweep){.scales = laplacian->inverse_masses,
                                     .x = step > 0 ? correction->w : NULL,
                                     .r = correction->r,
                                     .previous = step > 1 ? next : NULL,
                                     .y = next}));
        correction->spare = correction->w;
        correction->w = next;
    }
    return CLUSTR_OK;
}
