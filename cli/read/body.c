/* The body of a table, a block at a time: each thread reads one, parses it into a part of its own,
 * and adds that to the input. */
#include "read/rows.h"

#include "base/pipeline.h"

#include <math.h>

/* Reading and adding take turns, so more threads than this would only wait. */
enum {
    MAX_THREADS = 8
};

/* A total may be rounded for show. */
static const double total_tolerance = 1e-3;

struct body {
    struct table_reader reader;
    struct source *source;
    struct shape blank; /* of a part without rows */
    struct input *input;
    bool ends_with_total; /* by its name */
};

struct piece {
    struct buffer text;
    struct block block;
    struct input part;
};

static bool take_piece(void *shared, void *own)
{
    const struct body *body = shared;
    struct piece *piece = own;
    piece->block = take_own_block(body->source, body->reader.layout->separator, &piece->text);
    return !body->source->ended || source_peek(body->source, 0).length > 0;
}

static void parse_piece(void *shared, void *own)
{
    const struct body *body = shared;
    struct piece *piece = own;
    struct input *part = &piece->part;
    part->shape = body->blank;
    struct records records;
    records_of_block(&records, piece->block);
    for (;;) {
        add_plain_rows(&body->reader, &records.rest, part);
        if (!next_record(&records))
            break;
        add_row(&body->reader, &records, part);
    }
    part->shape.comments += records.comments;
    records_free(&records);
}

static bool ends_with_total(struct block block)
{
    const char *end = block.text.text + block.text.length;
    const char *last = end;
    while (last > block.text.text && strchr(",;\t \r\n", last[-1]))
        last--;
    while (last > block.text.text && last[-1] != '\n')
        last--;
    block.text = (struct span){last, (size_t)(end - last)};
    struct records records;
    records_of_block(&records, block);
    const bool named =
        next_row(&records) &&
        is_one_of(records.cells[0], "total|total:|totals|grand total|sum|average|mean");
    records_free(&records);
    return named;
}

static void give_piece(void *shared, void *own)
{
    struct body *body = shared;
    struct piece *piece = own;
    if (piece->part.shape.rows > 0)
        body->ends_with_total = ends_with_total(piece->block);
    move_rows(body->input, &piece->part);
}

static void release_piece(void *own)
{
    struct piece *piece = own;
    buffer_free(&piece->text);
    free_input(&piece->part);
}

/* A spreadsheet's last row: named as a total, and the sum or the mean of some column. */
static void refuse_total(struct input *input)
{
    const int64_t width = input->shape.columns + input->shape.weighted;
    const int64_t last = input->shape.rows - 1;
    const double *values = ITEMS(input->values, double);
    for (int64_t column = 0; last > 1 && column < width; column++) {
        const double total = values[last * width + column];
        double sum = 0;
        for (int64_t row = 0; row < last; row++)
            sum += values[row * width + column];
        const double error = fmin(fabs(sum - total), fabs(sum / (double)last - total));
        if (error < total_tolerance * fabs(total))
            fail("%s: the last row is a total or a mean of the others, not a point; remove it or "
                 "put '# ' "
                 "before it",
                 input->name);
    }
}

void read_rows(struct source *source, const struct layout *layout,
               const struct selection *selection, const struct reading *reading,
               struct input *input)
{
    struct body body = {
        {layout, selection, reading->drop_missing, NULL}, source, input->shape, input, false};
    body.reader.uses = plan_plain_rows(&body.reader, input->shape.form);
    const struct pipeline pipeline = {&body,       sizeof(struct piece), take_piece,
                                      parse_piece, give_piece,           release_piece};
    run_pipeline(&pipeline, MIN(reading->threads, MAX_THREADS));
    free(body.reader.uses);
    if (body.ends_with_total)
        refuse_total(input);
}
