#include "kmeans/momentum.h"

#include "kernels/canonical.h"

/* A step that raises the inertia leaves this much of the push. Less ends the swinging sooner, and
 * more gets further on long slopes. */
static const double DAMPING = 0.75;

void clu_momentum_reset(struct momentum *momentum)
{
    momentum->gain = INFINITY;
    momentum->push = 1;
    momentum->rolling = false;
}

clustr_status clu_momentum_create(clustr_context *context, const struct sums *sums,
                                  struct momentum *momentum)
{
    ALLOCATE_ZEROS(context, momentum->means, sums->k * sums->data->d);
    ALLOCATE(context, momentum->targets, sums->k * sums->data->d);
    ALLOCATE_ZEROS(context, momentum->shares, 2 * sums->k);
    clu_momentum_reset(momentum);
    return CLUSTR_OK;
}

struct aiming {
    const struct momentum *momentum;
    const struct sums *sums;
};

/* Returns the cluster's share. On the sphere, the best centre is not the mean itself. */
static double aim_center(const struct aiming *aiming, int64_t cluster, double *buffer)
{
    const struct dataset *data = aiming->sums->data;
    const int64_t d = data->d;
    const double *best = aiming->sums->means + cluster * d;
    double square = canonical_scaled_square(best, data->frame.origin, d, data->frame.scale);
    if (data->reader.spherical) {
        clu_normalize(&data->reader, memcpy(buffer, best, (size_t)d * sizeof *best));
        square -= canonical_scaled_square(best, buffer, d, data->frame.scale);
        best = buffer;
    }
    double *restrict last = aiming->momentum->means + cluster * d;
    double *restrict target = aiming->momentum->targets + cluster * d;
    const double push = aiming->momentum->push;
    for (int64_t j = 0; j < d; j++) {
        /* At most three times MAX_MAGNITUDE, which can still be sketched. */
        target[j] = best[j] + push * (best[j] - last[j]);
        last[j] = best[j];
    }
    return aiming->sums->weights[cluster] * square;
}

static void aim_centers(void *argument, struct span span)
{
    const struct aiming *aiming = argument;
    const struct sums *sums = aiming->sums;
    double *shares = aiming->momentum->shares;
    double *buffer = buffer_of(&sums->data->reader, span.worker);
    for (int64_t cluster = span.begin; cluster < span.end; cluster++) {
        const double share = sums->weights[cluster] > 0 ? aim_center(aiming, cluster, buffer) : 0;
        shares[sums->k + cluster] = share == shares[cluster] ? 0 : share - shares[cluster];
        shares[cluster] = share;
    }
}

/* Where clusters that trade rows lie very far from the origin, the gain is rounding noise. The push
 * then soon dies away, and plain steps are left. */
clustr_status clu_momentum_aim(clustr_context *context, struct momentum *momentum,
                               const struct sums *sums, bool *overshoot)
{
    struct aiming aiming = {momentum, sums};
    TRY(clu_parallel(context, sums->k, grain_for(10 + sums->data->d / 2), aim_centers, &aiming));
    momentum->earlier_gain = momentum->gain;
    momentum->explained = 0;
    momentum->gain = momentum->rolling ? 0 : INFINITY;
    for (int64_t cluster = 0; cluster < sums->k; cluster++) {
        momentum->explained += momentum->shares[cluster];
        momentum->gain += momentum->rolling ? momentum->shares[sums->k + cluster] : 0;
    }
    if (!(momentum->gain > 0))
        momentum->push *= DAMPING;
    *overshoot = *overshoot && momentum->rolling && momentum->gain > 0;
    momentum->rolling = true;
    return CLUSTR_OK;
}
