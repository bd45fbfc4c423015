#include "read/input.h"

#include <sys/mman.h>

static bool has_rows(const struct input *input)
{
    return input->shape.rows > 0 || input->shape.edges > 0 || input->dropped.size > 0;
}

static bool same_strings(const struct strings *a, const struct strings *b)
{
    return a->text.size == b->text.size &&
           (a->text.size == 0 || memcmp(a->text.data, b->text.data, a->text.size) == 0);
}

static void check_match(const struct input *whole, const struct input *part)
{
    const struct shape *a = &whole->shape;
    const struct shape *b = &part->shape;
    if (a->form != b->form)
        fail("%s and %s hold different kinds of data; see --input", whole->name, part->name);
    if (a->form == EDGES && a->weighted != b->weighted)
        fail("only one of %s and %s has edge weights; see --columns", whole->name, part->name);
    if (a->form == EDGES)
        return;
    if (a->form != POINTS)
        fail("%s is a whole matrix, so it cannot be joined with %s", whole->name, part->name);
    if (a->columns != b->columns)
        fail("%s has %" PRId64 " columns of numbers, but %s has %" PRId64 "; see --columns",
             whole->name, a->columns, part->name, b->columns);
    if (a->has_header && b->has_header && !same_strings(&whole->columns, &part->columns))
        fail("%s has the columns %s, but %s has %s; --columns picks them by name", whole->name,
             strings_join(&whole->columns), part->name, strings_join(&part->columns));
    if ((strings_count(&whole->names) > 0) != (strings_count(&part->names) > 0))
        fail("only one of %s and %s names its rows; see --names", whole->name, part->name);
}

void renumber_names(struct buffer *edges, const struct buffer *indices)
{
    const int64_t *index = ITEMS(*indices, int64_t);
    for (int64_t i = 0; index && i < LENGTH(*edges, clustr_edge); i++) {
        clustr_edge *edge = &ITEMS(*edges, clustr_edge)[i];
        edge->u = edge->u < 0 ? FIRST_NAMED + index[edge->u - FIRST_NAMED] : edge->u;
        edge->v = edge->v < 0 ? FIRST_NAMED + index[edge->v - FIRST_NAMED] : edge->v;
    }
}

static void append_edges(struct input *whole, struct input *part)
{
    struct buffer indices = strings_intern_all(&whole->names, &part->names);
    renumber_names(&part->edges, &indices);
    buffer_free(&indices);
    buffer_append(&whole->edges, part->edges.data, part->edges.size);
    whole->shape.edges += part->shape.edges;
}

static void append_points(struct input *whole, struct input *part)
{
    own_values(whole);
    own_values(part);
    const int64_t before = whole->shape.rows + LENGTH(whole->dropped, int64_t);
    for (int64_t i = 0; i < LENGTH(part->dropped, int64_t); i++)
        PUSH(&whole->dropped, int64_t) = before + ITEMS(part->dropped, int64_t)[i];
    buffer_append(&whole->values, part->values.data, part->values.size);
    strings_add_all(&whole->names, &part->names.text);
    strings_add_all(&whole->classes, &part->classes.text);
    whole->shape.rows += part->shape.rows;
}

void move_rows(struct input *whole, struct input *part)
{
    if (has_rows(part))
        (part->shape.form == EDGES ? append_edges : append_points)(whole, part);
    whole->shape.comments += part->shape.comments;
    whole->shape.empty_rows += part->shape.empty_rows;
    part->shape = (struct shape){0};
    part->values.size = part->edges.size = part->dropped.size = 0;
    strings_clear(&part->names);
    strings_clear(&part->classes);
}

void append_input(struct input *whole, struct input *part)
{
    if (has_rows(part) && whole->shape.form == UNKNOWN) {
        free_input(whole);
        *whole = *part;
        *part = (struct input){0};
        return;
    }
    if (has_rows(whole) && has_rows(part))
        check_match(whole, part);
    move_rows(whole, part);
    strings_add_all(&whole->notes, &part->notes.text);
    free_input(part);
}

void view_values(struct input *input)
{
    const struct shape *shape = &input->shape;
    const int64_t width = shape->columns + shape->weighted;
    if (input->mapping.data || shape->columns == 0)
        return;
    input->view = CLUSTR_INIT(clustr_matrix, .data = input->values.data,
                              .rows = LENGTH(input->values, double) / width,
                              .columns = shape->columns, .row_stride = width, .column_stride = 1);
}

static void unmap(struct input *input)
{
    if (input->mapping.data)
        (void)munmap(input->mapping.data, input->mapping.size);
    input->mapping = (struct buffer){0};
}

void own_values(struct input *input)
{
    const clustr_matrix *view = &input->view;
    if (!input->mapping.data)
        return;
    buffer_reserve(&input->values, (size_t)(view->rows * view->columns) * sizeof(double));
    for (int64_t row = 0; row < view->rows; row++)
        for (int64_t column = 0; column < view->columns; column++)
            PUSH(&input->values, double) = value_at(view, row, column);
    unmap(input);
    view_values(input);
}

clustr_csr csr_of(const struct input *input)
{
    static const int64_t no_rows[1] = {0};
    if (input->offsets.size == 0)
        return CLUSTR_INIT(clustr_csr, .offsets = no_rows);
    return CLUSTR_INIT(clustr_csr, .rows = input->shape.rows + 1, .offsets = input->offsets.data,
                       .columns = input->neighbors.data, .values = input->values.data);
}

void free_input(struct input *input)
{
    unmap(input);
    buffer_free(&input->values);
    buffer_free(&input->edges);
    buffer_free(&input->offsets);
    buffer_free(&input->neighbors);
    buffer_free(&input->dropped);
    strings_free(&input->names);
    strings_free(&input->classes);
    strings_free(&input->columns);
    strings_free(&input->notes);
    *input = (struct input){0};
}
