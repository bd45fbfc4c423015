/* Which columns of a table are used, by default or as the options say. */
#include "read/layout.h"

#include <strings.h>

static bool has_header(const struct layout *layout)
{
    return strings_count(&layout->header) > 0;
}

struct span heading(const struct layout *layout, int64_t column)
{
    return span_of(has_header(layout) ? strings_at(&layout->header, column) : "");
}

static void add_heading(struct strings *list, const struct layout *layout, int64_t column)
{
    if (heading(layout, column).length > 0)
        strings_add(list, heading(layout, column));
    else
        strings_add_format(list, "column %" PRId64, column + 1);
}

/* A name that matches exactly comes before one in another letter case. */
static int64_t column_named(const struct layout *layout, struct span name)
{
    int64_t found = NO_COLUMN;
    for (int64_t column = layout->width - 1; column >= 0 && name.length > 0; column--) {
        const struct span candidate = heading(layout, column);
        if (candidate.length == name.length &&
            strncasecmp(candidate.text, name.text, name.length) == 0 &&
            (found == NO_COLUMN || memcmp(candidate.text, name.text, name.length) == 0))
            found = column;
    }
    return found;
}

static int64_t find_column(const struct layout *layout, const char *option, struct span word)
{
    int64_t column = column_named(layout, word);
    if (column != NO_COLUMN)
        return column;
    if (parse_natural(word, &column) && column >= 1 && column <= layout->width)
        return column - 1;
    fail("%s: --%s: there is no column '%.*s'; the columns are 1 to %" PRId64 "%s%s", layout->name,
         option, SHOWN(word), layout->width, has_header(layout) ? ", or " : "",
         strings_join(&layout->header));
}

static int64_t optional_column(const struct layout *layout, const char *option, const char *word)
{
    return word ? find_column(layout, option, span_of(word)) : NO_COLUMN;
}

/* A name, a number or a range such as 2-5. */
static void add_range(const struct layout *layout, struct span word, struct buffer *columns)
{
    const char *dash = memchr(word.text, '-', word.length);
    struct span from = word;
    struct span to = word;
    int64_t ignored;
    if (dash && column_named(layout, word) == NO_COLUMN &&
        parse_natural((struct span){word.text, (size_t)(dash - word.text)}, &ignored)) {
        from.length = (size_t)(dash - word.text);
        to = (struct span){dash + 1, word.length - from.length - 1};
    }
    const int64_t first = find_column(layout, "columns", from);
    const int64_t last = find_column(layout, "columns", to);
    if (last < first)
        fail_usage("--columns: the range '%.*s' runs backwards", SHOWN(word));
    for (int64_t column = first; column <= last; column++)
        PUSH(columns, int64_t) = column;
}

/* The list is a CSV record, so a name with a comma in it can be quoted. */
static struct buffer listed_columns(const struct layout *layout, const char *list)
{
    struct buffer columns = {0};
    struct records words;
    records_of_block(&words, (struct block){"--columns", span_of(list), 1, ','});
    if (!next_row(&words))
        fail_usage("--columns: '%s' lists no column; put a name that starts with # in quotes",
                   list);
    for (int64_t i = 0; i < words.count; i++)
        add_range(layout, words.cells[i], &columns);
    records_free(&words);
    return columns;
}

static bool is_listed(const struct buffer *columns, int64_t column)
{
    for (int64_t i = 0; i < LENGTH(*columns, int64_t); i++)
        if (ITEMS(*columns, int64_t)[i] == column)
            return true;
    return false;
}

static int64_t default_names(const struct layout *layout, const struct selection *selection)
{
    for (int64_t column = 0; column < layout->width; column++) {
        const enum content content = layout->columns[column].content;
        if ((content == INDEX || content == NAMES) && column != selection->truth &&
            !is_listed(&selection->numbers, column))
            return column;
    }
    return NO_COLUMN;
}

static void note_list(struct input *input, const char *what, struct strings *list)
{
    char *joined = strings_join(list);
    if (strings_count(list) > 0)
        strings_add_format(&input->notes, "%s: %s", what, joined);
    free(joined);
    strings_free(list);
}

static void take_numeric_columns(const struct layout *layout, int64_t weights,
                                 struct selection *selection, struct input *input)
{
    struct strings texts = {0};
    struct strings empties = {0};
    for (int64_t column = 0; column < layout->width; column++) {
        const enum content content = layout->columns[column].content;
        if (column == weights || column == selection->names || column == selection->truth)
            continue;
        if (content == NUMBERS || content == NOTHING)
            PUSH(content == NUMBERS ? &selection->numbers : &selection->unused, int64_t) = column;
        if (content == NOTHING ? heading(layout, column).length > 0 : content != NUMBERS)
            add_heading(content == NOTHING ? &empties : &texts, layout, column);
    }
    note_list(input, "text columns left out", &texts);
    note_list(input, "empty columns left out", &empties);
    if (selection->numbers.size == 0)
        fail("%s: no column holds numbers; see --separator, or --input edges for a graph",
             layout->name);
}

struct selection select_points(const struct layout *layout, const struct reading *reading,
                               struct input *input)
{
    struct selection selection = {.names = optional_column(layout, "names", reading->names),
                                  .truth = optional_column(layout, "truth", reading->truth)};
    const int64_t weights = optional_column(layout, "weights", reading->weights);
    if (reading->columns)
        selection.numbers = listed_columns(layout, reading->columns);
    if (!reading->names)
        selection.names = default_names(layout, &selection);
    if (!reading->names && selection.names != NO_COLUMN) {
        struct strings name = {0};
        add_heading(&name, layout, selection.names);
        note_list(input, "rows are named by", &name);
    }
    if (!reading->columns)
        take_numeric_columns(layout, weights, &selection, input);

    input->shape =
        (struct shape){POINTS, .columns = LENGTH(selection.numbers, int64_t),
                       .weighted = weights != NO_COLUMN, .has_header = has_header(layout)};
    for (int64_t i = 0; i < input->shape.columns; i++)
        add_heading(&input->columns, layout, ITEMS(selection.numbers, int64_t)[i]);
    if (weights != NO_COLUMN)
        PUSH(&selection.numbers, int64_t) = weights;
    return selection;
}

bool names_a_source(struct span cell)
{
    const bool marked = cell.length > 0 && *cell.text == '#';
    return is_one_of((struct span){cell.text + marked, cell.length - marked},
                     "source|src|from|source_id|FromNodeId|node1|node_1");
}

bool names_a_target(struct span cell)
{
    return is_one_of(cell, "target|dst|dest|destination|to|target_id|ToNodeId|node2|node_2");
}

static bool names_a_weight(struct span cell)
{
    return is_one_of(cell, "weight|weights|w|value|affinity|similarity|distance|length|cost");
}

static int64_t column_where(const struct layout *layout, bool (*is_named)(struct span))
{
    for (int64_t column = 0; column < layout->width; column++)
        if (is_named(heading(layout, column)))
            return column;
    return NO_COLUMN;
}

bool has_edge_header(const struct layout *layout)
{
    return column_where(layout, names_a_source) != NO_COLUMN &&
           column_where(layout, names_a_target) != NO_COLUMN;
}

/* Further numbers may be weights, or times, or ids: only the user knows. */
static void refuse_extras(const struct layout *layout, const struct buffer *used)
{
    for (int64_t column = 0; column < layout->width; column++) {
        const enum content content = layout->columns[column].content;
        if ((has_header(layout) ? content == NUMBERS : content != NOTHING) &&
            !is_listed(used, column))
            fail("%s: column %" PRId64 " may or may not be the weight; list the source, the target "
                 "and any weight, as in --columns 1,2 or --columns 1,2,%" PRId64
                 "; or say --input points",
                 layout->name, column + 1, column + 1);
    }
}

static struct buffer default_edge_columns(const struct layout *layout, bool ignore_extras)
{
    struct buffer columns = {0};
    const bool named = has_edge_header(layout);
    const int64_t first = layout->width > 2 && layout->columns[0].content == INDEX;
    PUSH(&columns, int64_t) = named ? column_where(layout, names_a_source) : first;
    PUSH(&columns, int64_t) = named ? column_where(layout, names_a_target) : first + 1;
    int64_t weight = column_where(layout, names_a_weight);
    if (!has_header(layout) && layout->width > 2 && layout->columns[2].content == NUMBERS)
        weight = 2;
    if (weight != NO_COLUMN)
        PUSH(&columns, int64_t) = weight;
    if (!ignore_extras && !(has_header(layout) && weight != NO_COLUMN))
        refuse_extras(layout, &columns);
    return columns;
}

struct selection select_edges(const struct layout *layout, const struct reading *reading,
                              bool ignore_extras, struct input *input)
{
    if (layout->width < 2)
        fail("%s: an edge list needs a source and a target on each line", layout->name);
    struct buffer columns = reading->columns ? listed_columns(layout, reading->columns)
                                             : default_edge_columns(layout, ignore_extras);
    const int64_t count = LENGTH(columns, int64_t);
    const int64_t *column = ITEMS(columns, int64_t);
    if (count != 2 && count != 3)
        fail_usage("--columns: for a graph, list the source, the target and any weight");
    struct selection selection = {
        .names = NO_COLUMN, .truth = NO_COLUMN, .source = column[0], .target = column[1]};
    if (count == 3)
        PUSH(&selection.numbers, int64_t) = column[2];
    input->shape = (struct shape){EDGES, .weighted = count == 3, .has_header = has_header(layout)};
    for (int64_t i = 0; i < count; i++)
        add_heading(&input->columns, layout, column[i]);
    buffer_free(&columns);
    return selection;
}

void free_selection(struct selection *selection)
{
    buffer_free(&selection->numbers);
    buffer_free(&selection->unused);
}
