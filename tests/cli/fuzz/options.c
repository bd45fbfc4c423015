/* The command line, with a line end between arguments; and its list of columns. No file is read or
 * written. */
#include "harness.h"

#include "read/layout.h"

#include <getopt.h>

enum {
    MAX_ARGUMENTS = 32,
    WIDTH = 4
};

struct line {
    int count;
    char *arguments[MAX_ARGUMENTS + 1];
};

static void check_columns(const struct reading *reading)
{
    struct layout layout = {"t.csv", .width = WIDTH, .columns = NEW(struct column, WIDTH)};
    for (int64_t column = 0; column < WIDTH; column++)
        strings_add(&layout.header, span_of((const char *[]){"x", "X", "1-2", "a,b"}[column]));
    struct input input = {0};
    struct selection selection = reading->form == EDGES
                                     ? select_edges(&layout, reading, true, &input)
                                     : select_points(&layout, reading, &input);
    for (int64_t i = 0; i < LENGTH(selection.numbers, int64_t); i++)
        EXPECT((uint64_t)ITEMS(selection.numbers, int64_t)[i] < WIDTH);
    free_selection(&selection);
    free_input(&input);
    free_layout(&layout);
}

static void parse(void *argument)
{
    struct line *line = argument;
    optind = 0;
    const struct options options = parse_options(line->count, line->arguments);
    if (options.request)
        return;
    EXPECT(options.file_count > 0 && options.k >= AUTOMATIC && options.reading.threads >= 0);
    EXPECT(!(options.height < 0) && !(options.tolerance < 0) && options.prints_a_result <= 1);
    EXPECT(*option_word("metric", options.metric) && options.reading.form <= AFFINITIES);
    check_columns(&options.reading);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = memcpy(NEW(char, (int64_t)size + 1), data, size);
    struct line line = {1, {"clustr"}};
    for (char *rest = text; rest && line.count < MAX_ARGUMENTS;)
        line.arguments[line.count++] = strsep(&rest, "\n");
    survives(parse, &line);
    free(text);
    return 0;
}
