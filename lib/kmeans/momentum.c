#include "kmeans/momentum.h"

#include "kernels/canonical.h"

/* A step that raises the inertia leaves this much of the push. Less ends the swinging sooner, and
 * more gets further on long slopes. */
static const double DAMPING = 0.75;

/* A step gains a few times what its moves of the means alone would. More than so many times is
 * rounding noise, from clusters that lie very far from the origin. */
static const double GAIN_PER_MOVE = 8;

/* Weighted squares: of a cluster's mean from the origin, that less the one before, and of its move.
 */
struct account {
    double explained, gain, move;
};

void clu_momentum_reset(struct momentum *momentum)
{
    momentum->change = INFINITY;
    momentum->push = 1;
    momentum->rolling = false;
}

clustr_status clu_momentum_create(clustr_context *context, const struct sums *sums,
                                  struct momentum *momentum)
{
    ALLOCATE_ZEROS(context, momentum->means, sums->k * sums->data->d);
    ALLOCATE(context, momentum->targets, sums->k * sums->data->d);
    ALLOCATE_ZEROS(context, momentum->accounts, sums->k);
    clu_momentum_reset(momentum);
    return CLUSTR_OK;
}

struct aiming {
    const struct momentum *momentum;
    const struct sums *sums;
};

/* On the sphere, the best centre is not the mean itself. */
static struct account aim_center(const struct aiming *aiming, int64_t cluster, double *buffer)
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
    const double weight = aiming->sums->weights[cluster];
    const double move = weight * canonical_scaled_square(best, last, d, data->frame.scale);
    const double push = aiming->momentum->push;
    for (int64_t j = 0; j < d; j++) {
        /* At most three times MAX_MAGNITUDE, which can still be sketched. */
        target[j] = best[j] + push * (best[j] - last[j]);
        last[j] = best[j];
    }
    return (struct account){.explained = weight * square, .move = move};
}

static void aim_centers(void *argument, struct span span)
{
    const struct aiming *aiming = argument;
    const struct sums *sums = aiming->sums;
    struct account *accounts = aiming->momentum->accounts;
    double *buffer = buffer_of(&sums->data->reader, span.worker);
    for (int64_t cluster = span.begin; cluster < span.end; cluster++) {
        struct account now = {0};
        if (sums->weights[cluster] > 0)
            now = aim_center(aiming, cluster, buffer);
        if (now.explained != accounts[cluster].explained) /* both may be infinite */
            now.gain = now.explained - accounts[cluster].explained;
        accounts[cluster] = now;
    }
}

clustr_status clu_momentum_aim(clustr_context *context, struct momentum *momentum,
                               const struct sums *sums, bool *overshoot)
{
    struct aiming aiming = {momentum, sums};
    TRY(clu_parallel(context, sums->k, grain_for(10 + sums->data->d / 2), aim_centers, &aiming));
    struct account all = {0};
    for (int64_t cluster = 0; cluster < sums->k; cluster++) {
        all.explained += momentum->accounts[cluster].explained;
        all.gain += momentum->accounts[cluster].gain;
        all.move += momentum->accounts[cluster].move;
    }
    const bool downhill = all.gain > 0 && isfinite(all.gain);
    momentum->explained = all.explained;
    momentum->earlier_change = momentum->change;
    if (momentum->rolling) {
        momentum->change = fmin(fabs(all.gain), GAIN_PER_MOVE * all.move);
        momentum->push *= downhill ? 1 : DAMPING;
    }
    *overshoot = *overshoot && momentum->rolling && downhill;
    momentum->rolling = true;
    return CLUSTR_OK;
}
