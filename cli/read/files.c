/* Telling what a file holds, and handing it to the reader for that. */
#include "read/formats.h"

#include "base/pipeline.h"

#include <math.h>
#include <strings.h>

/* Relative: what is left of a matrix's symmetry after it has been through float32. */
static const double symmetry_tolerance = 1e-6;

enum {
    HEAD_BYTES = 2048 /* in which comments may declare a format */
};

enum format {
    TABLE,
    EDGE_LIST,
    KONECT,
    MATRIX_MARKET,
    METIS,
    NPY
};

static struct span ending_of(const char *path)
{
    size_t length = strlen(path);
    length -= length > 3 && strcasecmp(path + length - 3, ".gz") == 0 ? 3 : 0;
    const char *dot = memrchr(path, '.', length);
    return dot ? (struct span){dot + 1, (size_t)(path + length - dot - 1)} : span_of("");
}

static bool begins(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

static enum format format_in_comments(struct source *source)
{
    char head[HEAD_BYTES] = {0};
    const struct span text = source_peek(source, 0);
    memcpy(head, text.text, MIN(text.length, sizeof head - 1));
    if (begins(head + strspn(head, " \t%"), "MatrixMarket"))
        return MATRIX_MARKET;
    if (begins(head, "% bip "))
        fail("%s: in a bipartite KONECT graph one number names two vertices; give the two sides "
             "ids of their own and remove line 1",
             source->name);
    if (begins(head, "% sym ") || begins(head, "% asym "))
        return KONECT;
    char *rest = head;
    for (const char *line; (line = strsep(&rest, "\n")) && *line == '#';)
        if (begins(line, "# Nodes:") || strstr(line, "FromNodeId") ||
            begins(line, "# Directed graph") || begins(line, "# Undirected graph"))
            return EDGE_LIST;
    return TABLE;
}

static enum format format_of(struct source *source, enum form form)
{
    const struct span ending = ending_of(source->name);
    const enum format declared = format_in_comments(source);
    if (declared == MATRIX_MARKET || is_one_of(ending, "mtx"))
        return MATRIX_MARKET;
    if (form == POINTS)
        return TABLE;
    if (declared != TABLE)
        return declared;
    if (is_one_of(ending, "graph|mgraph|metis"))
        return METIS;
    return form == EDGES || is_one_of(ending, "edges|edgelist|konect") ? EDGE_LIST : TABLE;
}

static bool is_symmetric_with_zero_diagonal(const clustr_matrix *view)
{
    if (view->rows != view->columns || view->rows < 2)
        return false;
    for (int64_t i = 0; i < view->rows; i++)
        for (int64_t j = 0; j <= i; j++) {
            const double lower = value_at(view, i, j);
            const double upper = value_at(view, j, i);
            if (i == j ? fabs(lower) > symmetry_tolerance * fabs(value_at(view, i, i == 0))
                       : fabs(lower - upper) > symmetry_tolerance * fabs(lower))
                return false;
        }
    return true;
}

static bool starts_with_two_integers(const clustr_matrix *view)
{
    if (view->columns != 2 && view->columns != 3)
        return false;
    for (int64_t row = 0; row < view->rows; row++)
        for (int64_t column = 0; column < 2; column++)
            if (value_at(view, row, column) != floor(value_at(view, row, column)))
                return false;
    return view->rows > 0;
}

static void refuse_ambiguous_points(const struct reading *reading, struct input *input)
{
    if (reading->form || input->shape.form != POINTS)
        return;
    view_values(input);
    if (reading->command == LINKAGE && is_symmetric_with_zero_diagonal(&input->view))
        fail("%s is a symmetric square with a zero diagonal; say --input distances, or --input "
             "points if its rows are points",
             input->name);
    if (reading->command == SPECTRAL && !input->shape.has_header &&
        strings_count(&input->names) == 0 && starts_with_two_integers(&input->view))
        fail("%s could be edges or points; say --input edges or --input points", input->name);
}

static void refuse_ambiguous_layout(const struct layout *layout, const struct reading *reading)
{
    if (reading->form || reading->command == KMEANS)
        return;
    if (layout->triangular && reading->command == LINKAGE)
        fail("%s looks like a triangle of distances; if it is, say --input distances",
             layout->name);
    if (strings_count(&layout->header) == 0 && (layout->width == 2 || layout->width == 3) &&
        layout->columns[0].content >= TEXT && layout->columns[1].content >= TEXT)
        fail("%s could be edges between names, or points; say --input edges or --input points",
             layout->name);
}

/* A header such as "person,friend" looks like an edge whose two names never come again. */
static bool starts_with_lone_pair(const struct input *input)
{
    const clustr_edge *edges = ITEMS(input->edges, clustr_edge);
    if (input->shape.edges < 3 || input->shape.weighted || edges[0].u >= 0 || edges[0].v >= 0)
        return false;
    for (const clustr_edge *edge = edges + 1; edge < edges + input->shape.edges; edge++)
        if (MIN(edge->u, edge->v) <= MAX(edges[0].u, edges[0].v))
            return false;
    return true;
}

/* Edges between blanks seldom have a header. */
static void question_first_row(const struct layout *layout, const struct reading *reading,
                               struct input *input)
{
    enum doubt doubt = layout->first_row;
    if (input->shape.form == EDGES)
        doubt = !starts_with_lone_pair(input) ? NO_DOUBT
                : layout->separator == BLANKS ? SLIGHT_DOUBT
                                              : REAL_DOUBT;
    if (reading->header || input->shape.has_header || doubt == NO_DOUBT)
        return;
    if (doubt == REAL_DOUBT)
        fail("%s: line %" PRId64 " could be column names or data; say --header yes or --header no",
             input->name, layout->first_line);
    strings_add_format(&input->notes,
                       "line %" PRId64
                       " was read as data; if it names the columns, say --header yes",
                       layout->first_line);
}

/* Beside measurements, a first column that counts the rows would outweigh them. Beside integers,
 * it is likelier part of a lattice. */
static void question_first_column(const struct layout *layout, const struct selection *selection)
{
    const int64_t *used = ITEMS(selection->numbers, int64_t);
    for (int64_t i = 1; i < LENGTH(selection->numbers, int64_t); i++)
        if (layout->columns[used[0]].counts && !layout->columns[used[i]].whole)
            fail("%s: column %" PRId64 " counts the rows; say --names %" PRId64
                 " to leave it out, or list the columns to use with --columns",
                 layout->name, used[0] + 1, used[0] + 1);
}

static void read_table(struct source *source, enum format format, const struct reading *reading,
                       struct input *input)
{
    struct layout layout = find_layout(source, reading, format != TABLE);
    const bool edges = format != TABLE || (!reading->form && has_edge_header(&layout));
    if (!edges)
        refuse_ambiguous_layout(&layout, reading);
    if (layout.width > 0) {
        /* After its weight, KONECT has a time. */
        struct selection selection = edges ? select_edges(&layout, reading, format == KONECT, input)
                                           : select_points(&layout, reading, input);
        read_rows(source, &layout, &selection, reading, input);
        refuse_ambiguous_points(reading, input);
        question_first_row(&layout, reading, input);
        if (!reading->columns)
            question_first_column(&layout, &selection);
        free_selection(&selection);
    }
    if (layout.may_be_one_column)
        strings_add(&input->notes, span_of("two columns were read; if they are one with decimal "
                                           "commas, say --separator semicolon"));
    if (layout.titles > 0)
        strings_add_format(&input->notes, "title rows passed over: %" PRId64, layout.titles);
    free_layout(&layout);
}

void read_source(struct source *source, const struct reading *reading, struct input *input)
{
    input->name = source->name;
    const enum format format = source->is_npy ? NPY : format_of(source, (enum form)reading->form);
    if (format == NPY) {
        read_npy(source, reading, input);
        refuse_ambiguous_points(reading, input);
    } else if (format == MATRIX_MARKET) {
        read_matrix_market(source, reading, input);
    } else if (format == METIS) {
        read_metis(source, input);
    } else if (format == TABLE && (reading->form == DISTANCES || reading->form == AFFINITIES)) {
        read_square(source, reading, input);
    } else {
        read_table(source, format, reading, input);
    }
}

struct files {
    char *const *paths;
    int64_t count, taken;
    struct reading reading;
    struct input *input;
};

struct file {
    const char *path;
    struct input part;
};

static bool take_file(void *shared, void *own)
{
    struct files *files = shared;
    ((struct file *)own)->path = files->paths[files->taken++];
    return files->taken < files->count;
}

static void read_file(void *shared, void *own)
{
    const struct files *files = shared;
    struct file *file = own;
    struct source source;
    source_open(&source, file->path, files->reading.encoding);
    read_source(&source, &files->reading, &file->part);
    source_close(&source);
}

static void give_file(void *shared, void *own)
{
    append_input(((struct files *)shared)->input, &((struct file *)own)->part);
}

void read_files(char *const *paths, int64_t count, const struct reading *reading,
                struct input *input)
{
    *input = (struct input){0};
    if (count == 0)
        return;
    struct files files = {paths, count, .reading = *reading, .input = input};
    files.reading.threads = MAX(1, reading->threads / count);
    const struct pipeline pipeline = {&files,    sizeof(struct file), take_file,
                                      read_file, give_file,           NULL};
    run_pipeline(&pipeline, reading->threads);
    view_values(input);
}
