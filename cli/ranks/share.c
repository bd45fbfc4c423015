#include "ranks/share.h"

void gather(struct buffer *buffer)
{
    for (int64_t rank = ROOT + 1; rank < rank_count(); rank++)
        ranks_send(rank, buffer->data, buffer->size, ROOT, buffer);
    if (own_rank() != ROOT)
        buffer_free(buffer);
}

static void send_strings(int64_t from, const struct strings *strings, struct strings *into)
{
    struct buffer text = {0};
    ranks_send(from, strings->text.data, strings->text.size, ROOT, &text);
    strings_add_all(into, &text);
    buffer_free(&text);
}

/* Gives the root all that a rank has read but the numbers, and the rank the root's indices for its
 * vertex names. Returns how many rows that rank holds. */
static int64_t describe_to_root(int64_t from, const char *name, struct input *own)
{
    struct input part = {own->shape, .name = name};
    ranks_broadcast(from, &part.shape, sizeof part.shape);
    send_strings(from, &own->names, &part.names);
    send_strings(from, &own->classes, &part.classes);
    send_strings(from, &own->columns, &part.columns);
    send_strings(from, &own->notes, &part.notes);
    ranks_send(from, own->dropped.data, own->dropped.size, ROOT, &part.dropped);
    const struct shape shape = part.shape;
    if (own_rank() == ROOT && own->shape.form == UNKNOWN && shape.form > POINTS &&
        shape.form != EDGES)
        fail("%s is a whole matrix, so it must be the only file", name);
    if (shape.form == EDGES) {
        struct buffer indices = {0};
        if (own->shape.form == EDGES)
            indices = strings_intern_all(&own->names, &part.names);
        struct buffer mine = {0};
        ranks_send(ROOT, indices.data, indices.size, from, &mine);
        renumber_names(&own->edges, &mine);
        buffer_free(&indices);
        buffer_free(&mine);
    }
    if (own_rank() == ROOT)
        append_input(own, &part);
    return shape.rows;
}

/* Rank r holds rows starts[r] to starts[r + 1]. Few pairs of ranks have any to pass. */
static void spread_rows(const int64_t *starts, struct input *input)
{
    const int64_t rows = input->shape.rows;
    const size_t row_bytes =
        (size_t)(input->shape.columns + input->shape.weighted) * sizeof(double);
    struct buffer mine = {0};
    own_values(input);
    for (int64_t from = 0; from < rank_count(); from++)
        for (int64_t to = 0; to < rank_count(); to++) {
            const int64_t first = MAX(starts[from], first_row_of(to, rows));
            const int64_t end = MIN(starts[from + 1], first_row_of(to + 1, rows));
            if (first >= end)
                continue;
            const size_t offset = (size_t)(first - starts[from]) * row_bytes;
            ranks_send(from, own_rank() == from ? input->values.data + offset : NULL,
                       (size_t)(end - first) * row_bytes, to, &mine);
        }
    buffer_free(&input->values);
    input->values = mine;
}

/* Standard input reaches the root alone. Otherwise the root's run is the first, and never empty. */
static int64_t first_file_of(int64_t rank, char *const *paths, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (strcmp(paths[i], "-") == 0)
            return rank == ROOT ? 0 : count;
    return (rank * count + rank_count() - 1) / rank_count();
}

void read_shared(char *const *paths, int64_t count, const struct reading *reading,
                 struct input *input)
{
    const int64_t first = first_file_of(own_rank(), paths, count);
    read_files(paths + first, first_file_of(own_rank() + 1, paths, count) - first, reading, input);
    if (rank_count() == 1)
        return;
    int64_t *starts = NEW(int64_t, rank_count() + 1);
    starts[ROOT + 1] = input->shape.rows;
    ranks_broadcast(ROOT, &starts[ROOT + 1], sizeof *starts);
    for (int64_t rank = ROOT + 1; rank < rank_count(); rank++) {
        const int64_t file = MIN(first_file_of(rank, paths, count), count - 1);
        starts[rank + 1] = starts[rank] + describe_to_root(rank, paths[file], input);
    }
    ranks_broadcast(ROOT, &input->shape, sizeof input->shape);
    if (input->shape.form == POINTS)
        spread_rows(starts, input);
    view_values(input);
    free(starts);
}
