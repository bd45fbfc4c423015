#include "write/table.h"

#include "write/file.h"
#include "write/text.h"

#include <math.h>
#include <strings.h>

enum {
    NPY_HEADER_BYTES = 128,
    NPY_PREAMBLE_BYTES = 10 /* of those: the magic, the version and the length of the rest */
};

int64_t place_of(const struct items *items, int64_t item)
{
    return items->places.size > 0 ? ITEMS(items->places, int64_t)[item] : item;
}

const char *name_at(const struct items *items, int64_t place, char room[NUMBER_BYTES])
{
    const struct input *input = items->input;
    int64_t number = place + (input->shape.form == SPARSE);
    if (input->shape.form == EDGES)
        number = ITEMS(items->ids, int64_t)[place];
    else if (strings_count(&input->names) > 0)
        return strings_at(&input->names, place);
    if (number < 0)
        return strings_at(&input->names, number - FIRST_NAMED);
    format_integer(number, room);
    return room;
}

bool has_ending(const char *path, const char *ending)
{
    const size_t length = strlen(path);
    return length >= strlen(ending) && strcasecmp(path + length - strlen(ending), ending) == 0;
}

bool has_names(const struct items *items)
{
    return is_graph(&items->input->shape) || strings_count(&items->input->names) > 0;
}

static bool has_name_column(const struct table *table, const struct items *items)
{
    return table->by_item && has_names(items);
}

static void put_npy_header(FILE *file, const struct table *table, int64_t rows)
{
    char columns[NUMBER_BYTES] = "";
    if (!table->vector)
        (void)snprintf(columns, sizeof columns, " %" PRId64, table->columns);
    char header[NPY_HEADER_BYTES];
    (void)snprintf(header, sizeof header,
                   "{'descr': '%c%c8', 'fortran_order': False, 'shape': (%" PRId64 ",%s), }",
                   __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>',
                   table->integers ? 'i' : 'f', rows, columns);
    const int length = NPY_HEADER_BYTES - NPY_PREAMBLE_BYTES;
    put(file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, length, 0, length - 1, header);
}

static void put_csv_header(FILE *file, const struct table *table, const struct items *items)
{
    if (has_name_column(table, items))
        put(file, "%s,", is_graph(&items->input->shape) ? "vertex" : "name");
    for (int64_t column = 0; table->headings && column < table->columns; column++) {
        put(file, "%s", column > 0 ? "," : "");
        put_cell(file, strings_at(table->headings, column));
    }
    put(file, "%s\n", table->headings ? "" : table->header);
}

static void put_npy_row(FILE *file, const struct table *table, const double *row)
{
    for (int64_t column = 0; table->integers && column < table->columns; column++)
        (void)fwrite(&(int64_t){(int64_t)row[column]}, sizeof(int64_t), 1, file);
    if (!table->integers)
        (void)fwrite(row, sizeof *row, (size_t)table->columns, file);
}

static void put_csv_row(FILE *file, const struct table *table, const double *row, int64_t place,
                        const struct items *items)
{
    char room[NUMBER_BYTES];
    if (has_name_column(table, items)) {
        put_cell(file, name_at(items, place, room));
        (void)putc_unlocked(',', file);
    }
    for (int64_t column = 0; column < table->columns; column++) {
        if (column < table->place_columns)
            put_cell(file, name_at(items, (int64_t)row[column], room));
        else
            put_real(file, row[column]);
        (void)putc_unlocked(column + 1 < table->columns ? ',' : '\n', file);
    }
}

void write_table(const char *path, const struct table *table, const struct items *items)
{
    const bool npy = has_ending(path, ".npy");
    const int64_t rows =
        table->rows + (table->by_item ? LENGTH(items->input->dropped, int64_t) : 0);
    double *filler = NEW(double, table->columns);
    for (int64_t column = 0; column < table->columns; column++)
        filler[column] = table->integers ? -1 : NAN;
    FILE *file = begin_file(path);
    if (npy)
        put_npy_header(file, table, rows);
    else
        put_csv_header(file, table, items);
    for (int64_t place = 0, next = 0; place < rows && !ferror_unlocked(file); place++) {
        const bool kept = !table->by_item || (next < table->rows && place_of(items, next) == place);
        const double *row = kept ? table->values + next++ * table->columns : filler;
        if (npy)
            put_npy_row(file, table, row);
        else
            put_csv_row(file, table, row, place, items);
    }
    end_file(file);
    free(filler);
}
