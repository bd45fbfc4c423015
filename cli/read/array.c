#include "read/array.h"

#include "base/pipeline.h"

#include <math.h>

enum {
    PIECE_VALUES = 1 << 18, /* a huge page, so that threads seldom wait for the same one */
    TILE_ROWS = 64          /* converted a column at a time, while they stay in the cache */
};

static double from_half(uint16_t bits)
{
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    const double size = exponent == 31
                            ? (fraction ? NAN : INFINITY)
                            : ldexp(fraction + (exponent ? 1024 : 0), MAX(exponent, 1) - 25);
    return bits >> 15 ? -size : size;
}

static inline void load_item(void *item, const char *from, size_t size, bool swapped)
{
    memcpy(item, from, size);
    for (size_t i = 0; swapped && i < size; i++)
        ((char *)item)[i] = from[size - 1 - i];
}

/* Puts `count` values of a column, from a row on, `stride` apart. */
static void convert(const struct array *array, int64_t row, int64_t column, int64_t count,
                    double *values, int64_t stride)
{
    const int64_t size = (int64_t)array->item_size;
    const int64_t step = size * (array->fortran ? 1 : array->columns);
    const char *from =
        array->data + row * step + column * size * (array->fortran ? array->rows : 1);
    const bool swapped = array->swapped;
    const char kind = (char)(array->kind == 'b' ? 'u' : array->kind);
#define CONVERT(letter, type, to_double)                                                           \
    for (int64_t i = 0; kind == (letter) && size == sizeof(type) && i < count; i++) {              \
        type item;                                                                                 \
        load_item(&item, from + i * step, sizeof item, swapped);                                   \
        values[i * stride] = to_double(item);                                                      \
    }
    CONVERT('i', int8_t, (double))
    CONVERT('i', int16_t, (double))
    CONVERT('i', int32_t, (double))
    CONVERT('i', int64_t, (double))
    CONVERT('u', uint8_t, (double))
    CONVERT('u', uint16_t, (double))
    CONVERT('u', uint32_t, (double))
    CONVERT('u', uint64_t, (double))
    CONVERT('f', uint16_t, from_half)
    CONVERT('f', float, (double))
    CONVERT('f', double, (double))
    CONVERT('f', long double, (double))
#undef CONVERT
}

static double element(const struct array *array, int64_t row, int64_t column)
{
    double value = 0;
    convert(array, row, column, 1, &value, 1);
    return value;
}

static bool can_use_in_place(const struct array *array, const struct input *input)
{
    return input->mapping.data && array->kind == 'f' && !array->swapped &&
           (array->item_size == 4 || array->item_size == 8) &&
           array->offset % array->item_size == 0;
}

static void view_in_place(const struct array *array, struct input *input)
{
    input->shape.rows = array->rows;
    input->view = CLUSTR_INIT(clustr_matrix, .data = array->data, .rows = array->rows,
                              .columns = array->columns,
                              .type = array->item_size == 4 ? CLUSTR_FLOAT32 : CLUSTR_FLOAT64,
                              .row_stride = array->fortran ? 1 : array->columns,
                              .column_stride = array->fortran ? array->rows : 1);
}

struct copy {
    const struct array *array;
    const int64_t *columns;
    int64_t width;
    double *values;
    int64_t taken; /* rows */
};

struct rows {
    int64_t first, end;
};

static bool take_piece(void *shared, void *own)
{
    struct copy *copy = shared;
    const int64_t first = copy->taken;
    copy->taken = MIN(first + MAX(TILE_ROWS, PIECE_VALUES / copy->width), copy->array->rows);
    *(struct rows *)own = (struct rows){first, copy->taken};
    return copy->taken < copy->array->rows;
}

static void convert_piece(void *shared, void *own)
{
    const struct copy *copy = shared;
    const struct rows *rows = own;
    for (int64_t row = rows->first; row < rows->end; row += TILE_ROWS)
        for (int64_t i = 0; i < copy->width; i++)
            convert(copy->array, row, copy->columns[i], MIN(TILE_ROWS, rows->end - row),
                    copy->values + row * copy->width + i, copy->width);
}

static bool is_complete(const double *row, int64_t width)
{
    for (int64_t i = 0; i < width; i++)
        if (!isfinite(row[i]))
            return false;
    return true;
}

/* Gives the rows their names and classes, and closes up over those that are dropped. */
static void sift_rows(const struct copy *copy, const struct selection *selection, bool drop_missing,
                      struct input *input)
{
    const size_t row_bytes = (size_t)copy->width * sizeof(double);
    input->shape.rows = 0;
    for (int64_t row = 0; row < copy->array->rows; row++) {
        const double *values = copy->values + row * copy->width;
        if (selection->names != NO_COLUMN)
            strings_add_format(&input->names, "%.17g", element(copy->array, row, selection->names));
        if (drop_missing && !is_complete(values, copy->width)) {
            PUSH(&input->dropped, int64_t) = row;
            continue;
        }
        if (selection->truth != NO_COLUMN)
            strings_add_format(&input->classes, "%.17g",
                               element(copy->array, row, selection->truth));
        memmove(copy->values + input->shape.rows++ * copy->width, values, row_bytes);
    }
    input->values.size = (size_t)input->shape.rows * row_bytes;
}

static void copy_points(const struct array *array, const struct selection *selection,
                        const struct reading *reading, struct input *input)
{
    const int64_t width = LENGTH(selection->numbers, int64_t);
    struct copy copy = {array, ITEMS(selection->numbers, int64_t), width,
                        ROOM_FOR(&input->values, double, array->rows *width), 0};
    run_pipeline(
        &(struct pipeline){&copy, sizeof(struct rows), take_piece, convert_piece, NULL, NULL},
        reading->threads);
    input->shape.rows = array->rows;
    if (reading->drop_missing || selection->names != NO_COLUMN || selection->truth != NO_COLUMN)
        sift_rows(&copy, selection, reading->drop_missing, input);
}

static int64_t vertex_in(const struct array *array, int64_t row, int64_t column, const char *name)
{
    const double id = element(array, row, column);
    if (!(id >= 0 && id < 0x1p53) || id != floor(id))
        fail("%s: row %" PRId64 ": in an array, a vertex is an integer from 0 to 2^53, not %g",
             name, row, id);
    return (int64_t)id;
}

static void copy_edge(const struct array *array, int64_t row, const struct selection *selection,
                      struct input *input)
{
    clustr_edge edge = {.u = vertex_in(array, row, selection->source, input->name), .weight = 1};
    edge.v = vertex_in(array, row, selection->target, input->name);
    if (input->shape.weighted)
        edge.weight = element(array, row, *ITEMS(selection->numbers, int64_t));
    PUSH(&input->edges, clustr_edge) = edge;
    input->shape.edges++;
}

bool read_array_rows(const struct array *array, const struct reading *reading, struct input *input)
{
    struct layout layout = {.name = input->name, .width = array->columns};
    layout.columns = NEW(struct column, layout.width);
    const bool edges = reading->form == EDGES;
    struct selection selection = edges ? select_edges(&layout, reading, false, input)
                                       : select_points(&layout, reading, input);
    const bool in_place = !edges && !reading->drop_missing && !reading->columns &&
                          input->shape.columns == array->columns && can_use_in_place(array, input);
    if (in_place)
        view_in_place(array, input);
    else if (!edges)
        copy_points(array, &selection, reading, input);
    for (int64_t row = 0; edges && row < array->rows; row++)
        copy_edge(array, row, &selection, input);
    free_selection(&selection);
    free_layout(&layout);
    return in_place;
}
