/* The body of a table, in batches of blocks. While one task reads the next batch, the others parse
 * a block each, straight into the room that has been set aside for it at the end of the input. */
#include "read/rows.h"

#include <math.h>

/* Threads beyond half of this would wait for the one that reads, and only hold more memory. */
enum {
    MAX_BATCH = 16
};

struct piece {
    struct buffer text;
    struct block block;
    int64_t lines;
    struct input part;
};

struct batch {
    struct piece pieces[MAX_BATCH];
    int64_t count;
};

struct body {
    struct table_reader reader;
    struct source *source;
    int64_t batch_size;
    struct batch *current, *next;
};

/* The text is copied, since the source's window moves on. */
static void load_batch(const struct body *body, struct batch *batch)
{
    for (batch->count = 0; batch->count < body->batch_size; batch->count++) {
        struct piece *piece = &batch->pieces[batch->count];
        struct block *block = &piece->block;
        *block = take_block(body->source, body->reader.layout->separator, BLOCK_BYTES);
        if (block->text.length == 0)
            return;
        piece->lines = body->source->line - block->line + 1;
        piece->text.size = 0;
        buffer_append(&piece->text, block->text.text, block->text.length);
        block->text.text = piece->text.data;
    }
}

static void parse_piece(const struct table_reader *reader, struct piece *piece)
{
    struct input part = piece->part; /* off its neighbour's cache lines */
    struct records records;
    records_of_block(&records, piece->block);
    for (;;) {
        add_plain_rows(reader, &records.rest, &part);
        if (!next_record(&records))
            break;
        add_row(reader, &records, &part);
    }
    part.shape.comments += records.comments;
    records_free(&records);
    piece->part = part;
}

static void load_or_parse(void *argument, int64_t index)
{
    const struct body *body = argument;
    if (index == 0)
        load_batch(body, body->next);
    else
        parse_piece(&body->reader, &body->current->pieces[index - 1]);
}

static struct buffer *numbers_of(struct input *input)
{
    return input->shape.form == EDGES ? &input->edges : &input->values;
}

/* A row takes a line, and a byte for each cell. Room for one more, which may be tried and not kept,
 * and a spare one mean that a part never grows its buffer. */
static size_t room_for(const struct body *body, const struct piece *piece,
                       const struct shape *shape)
{
    const int64_t rows =
        MIN(piece->lines, (int64_t)piece->text.size / body->reader.layout->width + 1);
    const size_t row_bytes = shape->form == EDGES
                                 ? sizeof(clustr_edge)
                                 : (size_t)(shape->columns + shape->weighted) * sizeof(double);
    return (size_t)(rows + 2) * row_bytes;
}

static void lend_room(const struct body *body, struct input *input)
{
    const struct shape *shape = &input->shape;
    struct batch *batch = body->current;
    size_t total = 0;
    for (int64_t i = 0; i < batch->count; i++)
        total += room_for(body, &batch->pieces[i], shape);
    char *room = buffer_reserve(numbers_of(input), total);
    for (struct piece *piece = batch->pieces; piece < batch->pieces + batch->count; piece++) {
        piece->part =
            (struct input){{shape->form, .columns = shape->columns, .weighted = shape->weighted},
                           .name = input->name};
        *numbers_of(&piece->part) = (struct buffer){room, .capacity = room_for(body, piece, shape)};
        room += room_for(body, piece, shape);
    }
}

static void take_back(struct input *input, struct input *part)
{
    struct buffer *whole = numbers_of(input);
    struct buffer *lent = numbers_of(part);
    if (part->shape.form == EDGES) {
        struct buffer indices = adopt_names(input, part);
        renumber_names(lent, &indices);
        buffer_free(&indices);
        strings_free(&part->names);
    }
    memmove(whole->data + whole->size, lent->data, lent->size);
    whole->size += lent->size;
    *lent = (struct buffer){0};
    append_input(input, part);
}

static bool names_a_total(const struct body *body)
{
    const struct span text = body->current->pieces[body->current->count - 1].block.text;
    const char *last = text.text + text.length;
    while (last > text.text && strchr(",;\t \r\n", last[-1]))
        last--;
    while (last > text.text && last[-1] != '\n')
        last--;
    struct records records;
    records_of_block(&records, (struct block){"",
                                              {last, (size_t)(text.text + text.length - last)},
                                              0,
                                              body->reader.layout->separator});
    const bool named =
        next_row(&records) && is_one_of(records.cells[0], "total|totals|grand total|sum");
    records_free(&records);
    return named;
}

/* A spreadsheet's last row: named as a total, and the sum of some column. */
static void refuse_total(struct input *input)
{
    const int64_t width = input->shape.columns + input->shape.weighted;
    const int64_t last = input->shape.rows - 1;
    const double *values = ITEMS(input->values, double);
    for (int64_t column = 0; column < width; column++) {
        const double total = values[last * width + column];
        double sum = 0;
        for (int64_t row = 0; row < last; row++)
            sum += values[row * width + column];
        if (last > 1 && fabs(sum - total) < 1e-3 * fabs(total))
            fail("%s: the last row is a total of the others, not a point; remove it or put '# ' "
                 "before it",
                 input->name);
    }
}

void read_rows(struct source *source, const struct layout *layout,
               const struct selection *selection, const struct reading *reading,
               struct input *input)
{
    struct batch *batches = NEW(struct batch, 2);
    struct body body = {{layout, selection, reading->drop_missing, NULL},
                        source,
                        MIN(4 * reading->threads, MAX_BATCH),
                        &batches[0],
                        &batches[1]};
    body.reader.uses = plan_plain_rows(&body.reader, input->shape.form);
    load_batch(&body, body.current);
    while (body.current->count > 0) {
        struct batch *batch = body.current;
        lend_room(&body, input);
        run_tasks(1 + batch->count, MIN(reading->threads, batch->count), load_or_parse, &body);
        for (int64_t i = 0; i < batch->count; i++)
            take_back(input, &batch->pieces[i].part);
        if (body.next->count == 0 && input->shape.rows > 0 && names_a_total(&body))
            refuse_total(input);
        body.current = body.next;
        body.next = batch;
    }
    for (int64_t i = 0; i < 2 * MAX_BATCH; i++)
        buffer_free(&batches[i % 2].pieces[i / 2].text);
    free(batches);
    free(body.reader.uses);
}
