#include "kmeans/outline.h"

#include <math.h>

enum {
    /* An outline has this fraction of the columns. Longer ones close more groups, at more cost. */
    COLUMN_DIVISOR = 6,
    MAX_OUTLINE = 256,
    /* With fewer, the scans that outlines save are too short or too few. */
    MIN_COLUMNS = 256,
    MIN_GROUPS = 8,
    /* Finding m axes takes as long as a quarter of a pass over so many times m^2 rows and centres.
     */
    MIN_PAIRS = 400,
    SAMPLES_PER_AXIS = 4, /* of the centres */
    STRIPES = 16          /* of a sum, so that it fills vectors */
};

/* The axes must hold this share of the squared lengths of the first rows. */
static const double LEAST_HELD = 0.5;
/* They leave this share of any square to the rest, so that its root is well conditioned. */
static const double LEAST_REST = 0x1p-10;

/* Rows of d floats, filled up with zeros to `stride`. */
struct fitting {
    int64_t stride, sample_count, axis_count;
    float *samples, *axes;
};

static float dot(const float *a, const float *b, int64_t stride)
{
    float sums[STRIPES] = {0};
    for (int64_t j = 0; j < stride; j += STRIPES)
        for (int stripe = 0; stripe < STRIPES; stripe++)
            sums[stripe] += a[j + stripe] * b[j + stripe];
    for (int stripe = 1; stripe < STRIPES; stripe++)
        sums[0] += sums[stripe];
    return sums[0];
}

static void add_multiple(float *restrict sum, float factor, const float *term, int64_t stride)
{
    for (int64_t j = 0; j < stride; j++)
        sum[j] += factor * term[j];
}

/* Directions alone, so that a far centre counts no more than another. */
static void take_samples(const struct fitting *fitting, const struct panel *centers, int64_t d)
{
    for (int64_t i = 0; i < fitting->sample_count; i++) {
        const int64_t slot = i * centers->slots / fitting->sample_count;
        const union word *pairs = sketches_from(centers->sketches, slot).words + FIRST_PAIR_WORD;
        for (int64_t j = 0; j < d; j++) {
            const int16_t whole = pairs[j / 2].pair[j % 2];
            fitting->samples[i * fitting->stride + j] = (float)whole / SKETCH_STEPS;
        }
    }
}

/* One step of subspace iteration, from some of the samples. A second gains almost nothing. */
static void turn_to_samples(void *argument, struct span span)
{
    const struct fitting *fitting = argument;
    const int64_t stride = fitting->stride;
    for (int64_t i = 0; i < fitting->sample_count; i++)
        for (int64_t axis = span.begin; axis < span.end; axis++) {
            const float *sample = fitting->samples + i * stride;
            const float *start =
                fitting->samples + axis * fitting->sample_count / fitting->axis_count * stride;
            add_multiple(fitting->axes + axis * stride, dot(sample, start, stride), sample, stride);
        }
}

/* Gram and Schmidt's method, twice, since an axis may lie almost among the earlier ones. */
static void straighten(const struct fitting *fitting, int64_t index)
{
    const int64_t stride = fitting->stride;
    float *axis = fitting->axes + index * stride;
    for (int round = 0; round < 2; round++) {
        for (const float *other = fitting->axes; other < axis; other += stride)
            add_multiple(axis, -dot(axis, other, stride), other, stride);
        const float length = sqrtf(dot(axis, axis, stride));
        for (int64_t j = 0; j < stride; j++)
            axis[j] = length > SKETCH_FLOOR ? axis[j] / length : 0;
    }
}

/* For values that are in the frame already. */
static void put_plain(const struct dataset *data, const double *values, int64_t d,
                      struct sketches out, int64_t worker)
{
    const struct view row = view_of_doubles(values, 1, d);
    clu_sketch_doubles(data, &row, (struct frame){data->reader.zeros, 1, NULL}, out, worker);
}

static clustr_status fit_axes(clustr_context *context, const struct dataset *data,
                              const struct panel *centers, const struct panel *axes)
{
    const uint64_t mark = clu_mark(context);
    struct fitting fitting = {.stride = round_up(data->d, STRIPES),
                              .sample_count = MIN(centers->slots, SAMPLES_PER_AXIS * axes->slots),
                              .axis_count = axes->slots};
    ALLOCATE_ZEROS(context, fitting.samples, fitting.sample_count * fitting.stride);
    ALLOCATE_ZEROS(context, fitting.axes, axes->slots * fitting.stride);
    take_samples(&fitting, centers, data->d);
    TRY(clu_parallel(context, axes->slots, 4, turn_to_samples, &fitting));
    double *wide;
    ALLOCATE(context, wide, data->d);
    for (int64_t axis = 0; axis < axes->slots; axis++) {
        straighten(&fitting, axis);
        for (int64_t j = 0; j < data->d; j++)
            wide[j] = fitting.axes[axis * fitting.stride + j];
        put_plain(data, wide, data->d, sketches_from(axes->sketches, axis), 0);
        TRY(clu_heartbeat(context));
    }
    clu_panel_interleave(axes, 0, axes->slots);
    clu_release(context, mark);
    return CLUSTR_OK;
}

/* The coordinates of up to a strip of sketches, each followed by the length of the rest. */
typedef double coordinates[STRIP][MAX_OUTLINE];

static void project(const struct outlines *outlines, struct block block, coordinates out)
{
    const struct panel *axes = &outlines->axes;
    int32_t dots[STRIP * MAX_OUTLINE];
    double units[MAX_OUTLINE];
    outlines->data->filter->dots(block, axes, dots);
    for (int64_t axis = 0; axis < axes->slots; axis++)
        units[axis] = outlines->shrink * sketches_from(axes->sketches, axis).words[STEP_WORD].real;
    for (int64_t i = 0; i < block.count; i++) {
        const double step = sketches_from(block.rows, i).words[STEP_WORD].real;
        double rest = (double)block.rows.lengths[i] * block.rows.lengths[i];
        for (int64_t axis = 0; axis < axes->slots; axis++) {
            out[i][axis] = dots[i * axes->slots + axis] * step * units[axis];
            rest -= out[i][axis] * out[i][axis];
        }
        out[i][axes->slots] = sqrt(MAX(rest, 0));
    }
}

/* No eigenvalue of the axes' products with one another exceeds a row's sum (Gershgorin). */
static void set_shrink(struct outlines *outlines)
{
    const struct panel *axes = &outlines->axes;
    double greatest = 1;
    outlines->shrink = 1;
    for (int64_t first = 0; first < axes->slots; first += STRIP) {
        const struct block block = {sketches_from(axes->sketches, first),
                                    MIN(STRIP, axes->slots - first)};
        coordinates products;
        project(outlines, block, products);
        for (int64_t i = 0; i < block.count; i++) {
            double sum = 0;
            for (int64_t axis = 0; axis < axes->slots; axis++)
                sum += fabs(products[i][axis]);
            greatest = MAX(greatest, sum);
        }
    }
    outlines->shrink = sqrt((1 - LEAST_REST) / greatest);
}

static bool holds_enough(const struct outlines *outlines)
{
    const struct block block = {outlines->data->sketches, MIN(STRIP, outlines->data->n)};
    coordinates first;
    project(outlines, block, first);
    double rest = 0;
    for (int64_t i = 0; i < block.count; i++)
        rest += pow(first[i][outlines->axes.slots] / (block.rows.lengths[i] + SKETCH_FLOOR), 2);
    return rest < (1 - LEAST_HELD) * (double)block.count;
}

struct tracing {
    const struct outlines *outlines;
    struct sketches from, to;
};

static void trace_rows(void *argument, struct span span)
{
    const struct tracing *tracing = argument;
    const struct outlines *outlines = tracing->outlines;
    for (int64_t first = span.begin; first < span.end; first += STRIP) {
        const struct block block = {sketches_from(tracing->from, first),
                                    MIN(STRIP, span.end - first)};
        coordinates values;
        project(outlines, block, values);
        for (int64_t i = 0; i < block.count; i++)
            put_plain(outlines->data, values[i], outlines->axes.slots + 1,
                      sketches_from(tracing->to, first + i), span.worker);
    }
}

static clustr_status trace(clustr_context *context, struct tracing tracing, int64_t count)
{
    const double time = scan_time(tracing.outlines->data, tracing.outlines->axes.slots);
    return clu_parallel(context, count, STRIP * grain_for((int64_t)(STRIP * time)), trace_rows,
                        &tracing);
}

clustr_status clu_outlines_follow(clustr_context *context, struct outlines *outlines,
                                  const struct panel *centers)
{
    struct panel *panel = &outlines->centers;
    TRY(trace(context, (struct tracing){outlines, centers->sketches, panel->sketches},
              panel->slots));
    clu_panel_interleave(panel, 0, panel->slots);
    clu_panel_seal(panel);
    return CLUSTR_OK;
}

clustr_status clu_outlines_create(clustr_context *context, const struct dataset *data,
                                  const struct panel *centers, struct outlines **result)
{
    const int64_t k = centers->slots;
    const int64_t columns = MIN(MIN(data->d / COLUMN_DIVISOR, k / 2), MAX_OUTLINE) / 2 * 2;
    *result = NULL;
    if (data->d < MIN_COLUMNS || centers->groups < MIN_GROUPS ||
        data->n * k < MIN_PAIRS * columns * columns)
        return CLUSTR_OK;
    struct outlines *outlines;
    ALLOCATE(context, outlines, 1);
    outlines->data = data;
    TRY(clu_panel_create(context, data->d, columns - 1, &outlines->axes));
    TRY(fit_axes(context, data, centers, &outlines->axes));
    set_shrink(outlines);
    if (!holds_enough(outlines))
        return CLUSTR_OK;
    TRY(clu_sketches_create(context, data->n, columns, &outlines->rows));
    TRY(clu_panel_create(context, columns, k, &outlines->centers));
    outlines->centers.group_size = centers->group_size;
    outlines->centers.groups = centers->groups;
    *result = outlines;
    return trace(context, (struct tracing){outlines, data->sketches, outlines->rows}, data->n);
}
