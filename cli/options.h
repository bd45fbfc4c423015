/* The command line. Zero or NULL means that an option was not given. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

/* Bits, so that an option can list the commands that take it. */
enum command {
    LINKAGE = 1,
    KMEANS = 2,
    SPECTRAL = 4
};

/* What an input holds. Users can name the first four. */
enum form {
    UNKNOWN,
    POINTS,
    DISTANCES,
    EDGES,
    AFFINITIES,
    SPARSE /* a graph as a matrix: Matrix Market or METIS */
};

/* The values of other options that take a word, where they are not the library's. */
enum {
    HEADER_YES = 1,
    HEADER_NO = 2,
    DECIMAL_POINT = 1,
    DECIMAL_COMMA = 2,
    AUTOMATIC = -1
};

struct reading {
    enum command command;
    int64_t threads;
    int64_t form, separator, decimal, header;
    const char *encoding;
    const char *columns, *names, *weights, *truth;
    bool drop_missing, standardize;
};

/* What may be asked for instead of a run. */
enum request {
    HELP = 1,
    VERSION
};

struct options {
    enum request request; /* then nothing else is set but the command, and that may be 0 */
    char **files;
    int64_t file_count;
    struct reading reading;
    const char *for_points; /* the name of a given option that only points can use */
    int prints_a_result;    /* so the summary goes to standard error */

    int64_t k, seed, metric;
    const char *labels, *plot, *truth_file;
    bool json, silhouette;

    double height; /* NaN if not given */
    int64_t min_size, method, splits, merge_ways;
    const char *linkage, *mst, *newick, *order, *cophenetic;

    double tolerance; /* NaN if not given */
    int64_t seeding, starts, max_steps;
    bool no_search;
    const char *init, *assign, *centers, *distances;

    double regularize;
    int64_t neighbors, solver;
    bool no_refine, keep_crumbs;
    const char *embedding;
};

/* Fails on a mistake. Looks at no file. */
struct options parse_options(int argc, char **argv);

/* Fails now on the files that would fail after the work, and where an output would replace an input
 * or another output. */
void check_paths(const struct options *options);

void answer_request(const struct options *options);

/* The word for a value of an option, such as "cosine" for "metric" and CLUSTR_COSINE. */
const char *option_word(const char *option, int64_t value);

#endif
