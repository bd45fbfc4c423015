/* x - w is x filtered by a Chebyshev polynomial that is small from the edge up to 2, the top of the
 * spectrum. Computing w, and not the filtered x, keeps its digits as the residual shrinks. */
#include "eigen/precondition.h"

#include <math.h>

enum {
    MAX_DEGREE = 64
};

/* How much the filter may grow between the edge and 0. More needs fewer dense steps, but the lowest
 * vectors then drown the others in float32. */
static const double MAX_GROWTH = 2e3;
/* The logarithm of what it should grow by at the block's last value, which sets it below the edge.
 */
static const double GROWTH_AT_LAST = 1.5;
static const double HIGHEST_EDGE = 1.5;
/* The spectrum of a dense graph is a narrow band around 1. Inside it, the filter is all but
 * straight, and wastes its products. */
static const double NARROW_SPREAD = 0.1;
static const double SPREADS_IN_BAND = 4;

static int choose_degree(double edge, double spread)
{
    if (spread < NARROW_SPREAD && edge > 1 - SPREADS_IN_BAND * spread)
        return 1;
    const double growth = acosh((2 + edge) / (2 - edge));
    return (int)fmin(MAX_DEGREE, ceil(log(MAX_GROWTH) / growth));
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
                            const double *values, double edge, double spread,
                            struct correction *correction)
{
    const double last = fmin(fmax(edge, 0), HIGHEST_EDGE);
    const int degree = choose_degree(last, spread);
    const double low = last + (2 - last) * pow(GROWTH_AT_LAST / (2 * degree), 2);
    const double radius = (2 - low) / 2;
    for (int step = 0; step < degree; step++) {
        for (int64_t j = 0; j < laplacian->width; j++) {
            const double shift = fmin(values[j], last);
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
