#include "mst/lines.h"

#include "base/random.h"
#include "exec/parallel.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* Values that are not adjacent are copied so many at a time. */
    GATHERED_VALUES = 512,
    TYPICAL_SAMPLES = 64
};

/* The distances from an item to the others in [begin, end), at data[start + other * step]. */
struct line {
    int32_t begin, end;
    int64_t start, step;
};

/* A row of the upper half or, if those lie closer in memory, a column. */
static struct line line_of(const clustr_distances *matrix, int32_t item)
{
    const int32_t n = (int32_t)matrix->items;
    if (!matrix->square)
        return (struct line){item + 1, n, condensed_index(n, item, 0) * matrix->column_stride,
                             matrix->column_stride};
    if (llabs(matrix->column_stride) <= llabs(matrix->row_stride))
        return (struct line){item + 1, n, item * matrix->row_stride, matrix->column_stride};
    return (struct line){0, item, item * matrix->column_stride, matrix->row_stride};
}

static double value_at(const clustr_distances *matrix, struct line line, int64_t other)
{
    return element_at(matrix->data, matrix->type, line.start + other * line.step);
}

double clu_stored_distance(const clustr_distances *matrix, int32_t a, int32_t b)
{
    const struct line line = line_of(matrix, MIN(a, b));
    const double value = MAX(a, b) < line.end
                             ? value_at(matrix, line, MAX(a, b))
                             : value_at(matrix, line_of(matrix, MAX(a, b)), MIN(a, b));
    return MAX(value, 0);
}

double clu_typical_distance(const clustr_distances *matrix)
{
    struct keyed samples[2 * TYPICAL_SAMPLES] = {0};
    int64_t count = 0;
    for (uint64_t i = 0; i < TYPICAL_SAMPLES; i++) {
        const int32_t a = (int32_t)random_below(0, i, matrix->items);
        const int32_t b = (int32_t)random_below(1, i, matrix->items);
        const double value = a == b ? 0 : clu_stored_distance(matrix, a, b);
        if (value > 0 && value < INFINITY)
            samples[count++].key = double_to_ordered(value);
    }
    clu_sort(samples, samples + TYPICAL_SAMPLES, count);
    return ordered_to_double(samples[count / 4].key);
}

/* The kernel's arrays are as wide as the matrix's values. */
static int64_t width_of(int64_t type)
{
    return type == CLUSTR_FLOAT32 ? sizeof(float) : sizeof(double);
}

static void set_real(void *reals, int64_t type, int64_t index, double value)
{
    if (type == CLUSTR_FLOAT32)
        ((float *)reals)[index] = (float)value;
    else
        ((double *)reals)[index] = value;
}

static void set_integer(void *integers, int64_t type, int64_t index, int32_t value)
{
    if (type == CLUSTR_FLOAT32)
        ((int32_t *)integers)[index] = value;
    else
        ((int64_t *)integers)[index] = value;
}

static int32_t integer_at(const void *integers, int64_t type, int64_t index)
{
    return type == CLUSTR_FLOAT32 ? ((const int32_t *)integers)[index]
                                  : (int32_t)((const int64_t *)integers)[index];
}

clustr_status clu_lines_create(clustr_context *context, const clustr_distances *matrix,
                               struct lines *lines)
{
    const int64_t bytes = round_up(matrix->items, LINE_PADDING) * width_of(matrix->type);
    *lines = (struct lines){matrix, .kernels = line_kernels(context->max_isa, matrix->type)};
    const double least_allowed = -rounding_allowed(matrix->type) * clu_typical_distance(matrix);
    char *components;
    ALLOCATE_ZEROS(context, components, bytes);
    lines->components = components;
    ALLOCATE(context, lines->readers, context->workers);
    for (int64_t worker = 0; worker < context->workers; worker++) {
        char *arrays;
        ALLOCATE_ZEROS(context, arrays, 2 * bytes);
        struct nearest *nearest = &lines->readers[worker].nearest;
        *nearest =
            (struct nearest){components, arrays, arrays + bytes, .least_allowed = least_allowed};
        ALLOCATE(context, nearest->light, matrix->items);
    }
    return CLUSTR_OK;
}

void clu_lines_set_components(const struct lines *lines, const int32_t *components)
{
    for (int64_t item = 0; item < lines->matrix->items; item++)
        set_integer(lines->components, lines->matrix->type, item, components[item]);
}

void clu_lines_restart(const struct lines *lines, int64_t worker, double bar)
{
    struct nearest *nearest = &lines->readers[worker].nearest;
    const clustr_distances matrix = *lines->matrix;
    nearest->bar = bar;
    for (int64_t item = 0; item < matrix.items; item++)
        set_real(nearest->weights, matrix.type, item, INFINITY);
}

static bool enter_scattered(const struct lines *lines, struct nearest *nearest, int32_t item,
                            struct line line)
{
    bool fine = true;
    for (int32_t first = line.begin; first < line.end; first += GATHERED_VALUES) {
        union {
            float floats[GATHERED_VALUES];
            double doubles[GATHERED_VALUES];
        } values;
        const int32_t count = MIN(GATHERED_VALUES, line.end - first);
        for (int32_t i = 0; i < count; i++)
            set_real(&values, lines->matrix->type, i, value_at(lines->matrix, line, first + i));
        fine &= lines->kernels->enter(nearest, item, first, count, &values);
    }
    return fine;
}

const struct nearest *clu_read_line(struct lines *lines, int64_t worker, int32_t item)
{
    const clustr_distances *matrix = lines->matrix;
    const struct line line = line_of(matrix, item);
    struct nearest *nearest = &lines->readers[worker].nearest;
    nearest->light_count = 0;
    const bool fine =
        line.step != 1
            ? enter_scattered(lines, nearest, item, line)
            : lines->kernels->enter(nearest, item, line.begin, line.end - line.begin,
                                    (const char *)matrix->data +
                                        (line.start + line.begin) * width_of(matrix->type));
    if (!fine)
        lines->flawed = true;
    return nearest;
}

void clu_lines_offer(const struct lines *lines, int64_t worker, struct keyed *lightest)
{
    const struct nearest nearest = lines->readers[worker].nearest;
    const int64_t type = lines->matrix->type;
    const int32_t n = (int32_t)lines->matrix->items;
    for (int32_t item = 0; item < n; item++) {
        const double weight = element_at(nearest.weights, type, item);
        struct keyed *held = &lightest[integer_at(nearest.components, type, item)];
        if (weight > edge_weight(*held) || weight == INFINITY)
            continue;
        const struct keyed edge = edge_of(item, integer_at(nearest.outsiders, type, item), weight);
        if (edge_precedes(edge, *held))
            *held = edge;
    }
}

clustr_status clu_lines_check(clustr_context *context, const struct lines *lines)
{
    if (!lines->flawed)
        return CLUSTR_OK;
    const clustr_distances *matrix = lines->matrix;
    for (int32_t item = 0; item < matrix->items; item++) {
        const struct line line = line_of(matrix, item);
        TRY(clu_heartbeat(context));
        for (int32_t other = line.begin; other < line.end; other++)
            if (!(value_at(matrix, line, other) >= lines->readers[0].nearest.least_allowed))
                return clu_bad_distance(context, MIN(item, other), MAX(item, other),
                                        value_at(matrix, line, other));
    }
    return INVALID(context, "distances changed during the call");
}
