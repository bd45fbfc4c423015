/* Matrix Market and METIS. Memory follows what a file holds, never what its header promises. */
#include "read/array.h"

enum {
    BANNER_BYTES = 1024, /* the format's own limit on a line */
    /* Vertices without edges take no room in a Matrix Market file, but they do in memory. */
    MAX_UNLISTED_VERTICES = 1 << 22
};

static bool next_line(struct records *records, bool may_be_empty)
{
    while (next_record(records))
        if (!records->marked && (may_be_empty || records->count > 0))
            return true;
    return false;
}

static void expect_fields(const struct records *records, int64_t least, int64_t most,
                          const char *what)
{
    if (records->count < least || records->count > most)
        fail_at(records, "expected %s", what);
}

static void check_promise(const char *name, int64_t promised, int64_t found, const char *what)
{
    if (found != promised)
        fail("%s: the header promises %" PRId64 " %s, but the file has %s%" PRId64, name, promised,
             what, found > promised ? "at least " : "", found);
}

struct market {
    bool coordinate, pattern, symmetric;
    int64_t rows, columns, entries;
};

/* The banner is a comment to the tokenizer, unless its first mark is gone. */
static struct market read_banner(struct source *source)
{
    const struct span head = source_peek(source, 0);
    size_t marks = 0;
    while (marks < head.length && strchr(" \t%", head.text[marks]))
        marks++;
    source_consume(source, marks);
    struct records words;
    records_of_block(&words, peek_block(source, BLANKS, BANNER_BYTES));
    if (!next_record(&words) || words.count < 5 || !is_one_of(words.cells[0], "MatrixMarket"))
        fail("%s: line 1 is not a banner such as '%%%%MatrixMarket matrix coordinate real general'",
             source->name);
    const char *const known[] = {"MatrixMarket", "matrix", "coordinate|array",
                                 "real|double|integer|unsigned-integer|pattern",
                                 "general|symmetric"};
    for (int64_t i = 1; i < COUNT_OF(known); i++)
        if (!is_one_of(words.cells[i], known[i]))
            fail("%s: a %.*s matrix is not a graph", source->name, SHOWN(words.cells[i]));
    const struct market market = {.coordinate = is_one_of(words.cells[2], "coordinate"),
                                  .pattern = is_one_of(words.cells[3], "pattern"),
                                  .symmetric = is_one_of(words.cells[4], "symmetric")};
    source_consume(source, (size_t)(words.rest.text.text - words.start));
    records_free(&words);
    return market;
}

static void read_sizes(struct records *records, bool as_points, struct market *market)
{
    if (!next_line(records, false))
        fail("%s: the file ends before its size line", records->rest.name);
    expect_fields(records, 2 + market->coordinate, 2 + market->coordinate, "the matrix's size");
    const int64_t rows = market->rows = integer_at(records, 0, 0, INT32_MAX);
    market->columns = integer_at(records, 1, 0, INT32_MAX);
    if (as_points && market->coordinate)
        fail("%s: a sparse matrix is always a graph; --input points needs a dense one",
             records->rest.name);
    if (rows != market->columns && (!as_points || market->symmetric))
        fail("%s: a rectangular matrix (%" PRId64 " by %" PRId64 ") is not a graph%s",
             records->rest.name, rows, market->columns,
             market->coordinate ? "" : "; --input points reads its rows as points");
    if (rows == 0)
        fail("%s has no data", records->rest.name);
    if (market->coordinate)
        market->entries = integer_at(records, 2, 0, INT64_MAX);
    else
        market->entries = market->symmetric ? rows * (rows + 1) / 2 : rows * market->columns;
}

/* Most files run down the columns. Their transpose is the same graph, and is in order already. */
static bool runs_down_columns(const clustr_edge *entry, int64_t count)
{
    for (int64_t i = 1; i < count; i++)
        if (entry[i].v < entry[i - 1].v)
            return false;
    return true;
}

/* A counting sort by row. The library adds up repeats and mirrors what is stored on one side. */
static void sort_into_rows(const struct buffer *entries, const struct market *market,
                           struct input *input)
{
    const int64_t n = market->rows;
    const int64_t count = LENGTH(*entries, clustr_edge);
    clustr_edge *entry = ITEMS(*entries, clustr_edge);
    if (n - 2 * count > MAX_UNLISTED_VERTICES)
        fail("%s: the header promises %" PRId64 " vertices for %" PRId64
             " entries; the limit is %d without any",
             input->name, n, count, MAX_UNLISTED_VERTICES);
    const size_t bytes = (size_t)(n + 2) * sizeof(int64_t);
    int64_t *ends = memset(buffer_extend(&input->offsets, bytes), 0, bytes);
    int64_t *neighbors = buffer_extend(&input->neighbors, (size_t)count * sizeof *neighbors);
    double *values = buffer_extend(&input->values, (size_t)count * sizeof *values);
    const bool transpose = runs_down_columns(entry, count);
    for (int64_t i = 0; i < count; i++) {
        if ((market->symmetric && entry[i].u < entry[i].v) != transpose)
            entry[i] = (clustr_edge){entry[i].v, entry[i].u, entry[i].weight};
        ends[entry[i].u]++;
    }
    for (int64_t row = 1; row <= n + 1; row++)
        ends[row] += ends[row - 1];
    for (int64_t i = count - 1; i >= 0; i--) {
        const int64_t place = --ends[entry[i].u];
        neighbors[place] = entry[i].v;
        values[place] = entry[i].weight;
    }
    input->shape = (struct shape){SPARSE, .rows = n, .edges = count, .weighted = !market->pattern};
}

/* The entries are a table of edges, whose layout the banner has given. */
static void read_coordinates(struct source *source, const struct market *market,
                             const struct reading *reading, struct input *input)
{
    const struct layout layout = {source->name, BLANKS, PLAIN_NOTATION, 3 - market->pattern,
                                  .columns = (struct column[3]){{.content = NUMBERS}}};
    struct selection selection = {
        .names = NO_COLUMN, .truth = NO_COLUMN, .source = 0, .target = 1, .vertices = market->rows};
    if (!market->pattern)
        PUSH(&selection.numbers, int64_t) = 2;
    struct input entries = {{EDGES, .weighted = !market->pattern}, .name = source->name};
    read_rows(source, &layout, &selection, reading, &entries);
    check_promise(input->name, market->entries, entries.shape.edges, "entries");
    sort_into_rows(&entries.edges, market, input);
    free_selection(&selection);
    free_input(&entries);
}

/* The values run down the columns; in a symmetric matrix, from the diagonal. */
static void read_values(struct records *records, const struct market *market, struct input *input)
{
    struct buffer listed = {0};
    while (LENGTH(listed, double) <= market->entries && next_line(records, false))
        for (int64_t column = 0; column < records->count; column++)
            PUSH(&listed, double) = number_at(records, column, "", PLAIN_NOTATION);
    check_promise(input->name, market->entries, LENGTH(listed, double), "values");
    const int64_t width = market->columns;
    double *values = buffer_extend(&input->values, (size_t)(market->rows * width) * sizeof *values);
    for (int64_t i = 0, row = 0, column = 0; i < LENGTH(listed, double); i++) {
        values[row * width + column] = ITEMS(listed, double)[i];
        if (market->symmetric)
            values[column * width + row] = values[row * width + column];
        if (++row == market->rows)
            row = market->symmetric * ++column;
    }
    input->shape.rows = width > 0 ? market->rows : 0;
    input->shape.columns = width;
    buffer_free(&listed);
}

void read_matrix_market(struct source *source, const struct reading *reading, struct input *input)
{
    struct market market = read_banner(source);
    struct records records;
    records_of_source(&records, source, BLANKS);
    read_sizes(&records, reading->form == POINTS, &market);
    if (market.coordinate) {
        records_give_back(&records);
        read_coordinates(source, &market, reading, input);
    } else {
        read_values(&records, &market, input);
        input->shape.form = reading->command == LINKAGE ? DISTANCES : AFFINITIES;
    }
    if (reading->form == POINTS && market.entries > 0) {
        struct buffer values = input->values;
        input->values = (struct buffer){0};
        const struct array array = {values.data, .kind = 'f', .item_size = sizeof(double),
                                    .rows = market.rows, .columns = market.columns};
        read_array_rows(&array, reading, input);
        buffer_free(&values);
    }
    records_free(&records);
}

struct metis {
    int64_t vertices, edges;
    int64_t skipped; /* numbers before each vertex's neighbours: its size and its weights */
    bool weighted;
};

static struct metis read_metis_header(struct records *records)
{
    if (!next_line(records, false))
        fail("%s: the file has no data", records->rest.name);
    expect_fields(records, 2, 4, "METIS's header: the numbers of vertices and of edges");
    struct metis metis = {.vertices = integer_at(records, 0, 0, INT32_MAX)};
    metis.edges = integer_at(records, 1, 0, INT64_MAX / 2);
    const int64_t format = records->count > 2 ? integer_at(records, 2, 0, 111) : 0;
    const int64_t weights = records->count > 3 ? integer_at(records, 3, 0, INT32_MAX) : 1;
    if (format % 10 > 1 || format / 10 % 10 > 1)
        fail_at(records, "METIS's format is three digits, each 0 or 1");
    metis.skipped = format / 100 + format / 10 % 10 * MAX(weights, 1);
    metis.weighted = format % 10;
    return metis;
}

static void add_vertex(const struct records *records, const struct metis *metis,
                       struct input *input)
{
    const int64_t step = 1 + metis->weighted;
    if (records->count < metis->skipped || (records->count - metis->skipped) % step != 0)
        fail_at(records, "it lacks a weight that the header's format asks for");
    for (int64_t column = metis->skipped; column < records->count; column += step) {
        PUSH(&input->neighbors, int64_t) = integer_at(records, column, 1, metis->vertices);
        PUSH(&input->values, double) =
            metis->weighted ? weight_at(records, column + 1, PLAIN_NOTATION) : 1;
    }
    PUSH(&input->offsets, int64_t) = LENGTH(input->neighbors, int64_t);
}

void read_metis(struct source *source, struct input *input)
{
    struct records records;
    records_of_source(&records, source, BLANKS);
    const struct metis metis = read_metis_header(&records);
    buffer_append(&input->offsets, (const int64_t[2]){0}, 2 * sizeof(int64_t));
    int64_t count = 0;
    for (; count < metis.vertices && next_line(&records, true); count++)
        add_vertex(&records, &metis, input);
    check_promise(input->name, metis.vertices, count + next_line(&records, false), "vertices");
    records_free(&records);
    /* Each edge is listed from both ends, but a loop just once. */
    int64_t ends = LENGTH(input->neighbors, int64_t);
    const int64_t *offsets = ITEMS(input->offsets, int64_t);
    for (int64_t vertex = 1; vertex <= count; vertex++)
        for (int64_t i = offsets[vertex]; i < offsets[vertex + 1]; i++)
            ends += ITEMS(input->neighbors, int64_t)[i] == vertex;
    check_promise(input->name, metis.edges, (ends + 1) / 2, "edges");
    input->shape =
        (struct shape){SPARSE, .rows = count, .edges = metis.edges, .weighted = metis.weighted};
}
