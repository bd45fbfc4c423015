#include "specs.h"

#include "read/number.h"
#include "write/file.h"
#include "write/table.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <unistd.h>

enum {
    MAX_OPTIONS = 64, /* of one command */
    FIRST_CODE = 256  /* getopt's code for the first option in the table */
};

static bool parse_value(const struct spec *spec, const char *text, void *field)
{
    const bool automatic = spec->value && strstr(spec->value, "auto") && strcmp(text, "auto") == 0;
    int64_t *integer = field;
    double *real = field;
    switch (spec->type) {
    case FLAG:
        return *(bool *)field = true;
    case NATURAL:
    case POSITIVE:
        *integer = AUTOMATIC;
        return automatic ||
               (parse_natural(span_of(text), integer) && *integer >= (spec->type == POSITIVE));
    case REAL:
        *real = AUTOMATIC;
        return automatic || (parse_real(span_of(text), PLAIN_NOTATION, real) && *real >= 0);
    case CHOICE:
        return (*integer = index_of(spec->value, text) + spec->first) >= spec->first;
    default:
        *(const char **)field = text;
        return *text;
    }
}

static void set_option(struct options *options, const struct spec *spec, const char *text)
{
    static const char *const expected[TEXT_OUT + 1] = {[NATURAL] = "a whole number",
                                                       [POSITIVE] = "a whole number from 1",
                                                       [REAL] = "a number from 0"};
    if (spec->type >= TABLE_OUT && strcmp(text, "/dev/stdout") == 0)
        text = "-"; /* or a file that the shell has opened there would be replaced */
    if (!parse_value(spec, text, (char *)options + spec->offset))
        fail_usage("%s%s takes %s, not '%s'", dashes(spec), spec->name,
                   expected[spec->type] ? expected[spec->type] : spec->value, text);
    if (spec->for_points)
        options->for_points = spec->name;
    if (spec->type >= TABLE_OUT && strcmp(text, "-") == 0 && options->prints_a_result++)
        fail_usage("only one result can go to standard output");
    if (spec->type == TABLE_OUT && strchr(basename(text), '.') && !has_ending(text, ".npy") &&
        !has_ending(text, ".csv"))
        fail_usage("--%s writes .npy or .csv, not '%s'", spec->name, text);
}

static void parse_arguments(int argc, char **argv, struct options *options)
{
    const enum command command = options->reading.command;
    struct option longs[MAX_OPTIONS] = {{"help", no_argument, NULL, 'h'},
                                        {"version", no_argument, NULL, 'V'}};
    for (int i = 0, count = 2; specs[i].name; i++)
        if (specs[i].commands & (int)command)
            longs[count++] =
                (struct option){specs[i].name, specs[i].type != FLAG, NULL, FIRST_CODE + i};
    for (int code; (code = getopt_long(argc, argv, ":hk:", longs, NULL)) != -1;) {
        if (code == 'h' || code == 'V') {
            options->request = code == 'h' ? HELP : VERSION;
            return;
        }
        if (code == ':')
            fail_usage("%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt > 0 && optopt < FIRST_CODE)
            fail_usage("-%c is not an option; see clustr %s --help", optopt, argv[0]);
        if (code == '?')
            fail_usage("%s is not an option; see clustr %s --help", argv[optind - 1], argv[0]);
        set_option(options, &specs[(code == 'k' ? longs[2].val : code) - FIRST_CODE],
                   optarg ? optarg : "");
    }
    options->files = argv + optind;
    options->file_count = argc - optind;
}

static void require(bool holds, const char *message)
{
    if (!holds)
        fail_usage("%s", message);
}

static void check_combination(const struct options *options)
{
    const struct reading *reading = &options->reading;
    const bool has_height = !isnan(options->height);
    const bool labelled = options->k || has_height || options->init || options->assign;
    require(options->file_count > 0, "name a file to read, or - for standard input");
    require(labelled || reading->command == LINKAGE, "say how many clusters with -k");
    require(labelled ||
                !(options->labels || options->silhouette || reading->truth || options->truth_file),
            "labels need a cut: give -k or --height");
    require(!(options->k && has_height), "give -k or --height, not both");
    require(options->k || !options->min_size, "--min-size needs -k");
    require(!(options->init && options->assign), "give --init or --assign, not both");
    require(!(reading->truth && options->truth_file), "give --truth or --truth-file, not both");
    require(!(options->assign && reading->standardize),
            "--assign cannot know the scales that --standardize found on other rows");
    require(!options->silhouette || options->metric == CLUSTR_EUCLIDEAN ||
                options->metric == CLUSTR_COSINE,
            "--silhouette needs the metric euclidean or cosine");
    require(!options->plot || !strchr(basename(options->plot), '.') ||
                has_ending(options->plot, ".svg"),
            "--plot writes SVG, so its file must end in .svg");
}

static const char *path_of(const struct options *options, const struct spec *spec)
{
    return spec->type >= FILE_IN ? *(const char *const *)((const char *)options + spec->offset)
                                 : NULL;
}

/* These are read only after the input, or after the clustering. */
static void check_side_files(const struct options *options)
{
    for (const struct spec *spec = specs; spec->name; spec++) {
        const char *path = spec->type == FILE_IN ? path_of(options, spec) : NULL;
        if (path && strcmp(path, "-") != 0 && access(path, R_OK) != 0)
            fail("%s: %s", path, strerror(errno));
    }
}

static void check_outputs(const struct options *options)
{
    for (const struct spec *spec = specs; spec->name; spec++) {
        const char *path = spec->type == FILE_IN ? NULL : path_of(options, spec);
        for (int64_t i = 0; path && i < options->file_count; i++)
            if (is_same_file(path, strcmp(options->files[i], "-") == 0 ? "/dev/stdin"
                                                                       : options->files[i]))
                fail_usage("--%s would overwrite the input %s", spec->name, path);
        for (const struct spec *other = specs; path && other->name; other++)
            if (other != spec && path_of(options, other) &&
                is_same_file(path, path_of(options, other)))
                fail_usage("--%s and --%s are the same file, %s", spec->name, other->name, path);
        if (path)
            check_writable(path);
    }
}

void check_paths(const struct options *options)
{
    check_side_files(options);
    check_outputs(options);
}

struct options parse_options(int argc, char **argv)
{
    const char *first = argc > 1 ? argv[1] : "";
    if (is_one_of(span_of(first), "--help|-h|help|--version"))
        return (struct options){.request = is_one_of(span_of(first), "--version") ? VERSION : HELP};
    const int64_t command = index_of("linkage|kmeans|spectral", first);
    if (command < 0)
        fail_usage("the first argument must be linkage, kmeans or spectral; see clustr --help");
    struct options options = {.reading.command = 1 << command, .height = NAN, .tolerance = NAN};
    parse_arguments(argc - 1, argv + 1, &options);
    if (!options.request)
        check_combination(&options);
    return options;
}
