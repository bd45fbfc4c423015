#include "specs.h"

#include "write/file.h"

#include <clustr/clustr.h>

enum {
    ALL = LINKAGE | KMEANS | SPECTRAL,
    HELP_COLUMN = 25
};

#define AT(field) offsetof(struct options, field)
#define METRICS "euclidean|sqeuclidean|cityblock|chebyshev|cosine|correlation|hamming"

/* The words of a choice are in the order of the library's constants. */
// clang-format off
const struct spec specs[] = {
    {"k",            "K",       LINKAGE | KMEANS, POSITIVE, AT(k), .help = "make K clusters"},
    {"k",            "K|auto",  SPECTRAL, POSITIVE,  AT(k), .help = "make K clusters, or as many as the eigengap suggests"},
    {"height",       "H",       LINKAGE,  REAL,      AT(height), .help = "cut so that what merges at H or below stays together"},
    {"min-size",     "N",       LINKAGE,  POSITIVE,  AT(min_size), .help = "with -k: groups of under N items are noise, label -1"},
    {"metric",       METRICS,   LINKAGE | KMEANS, CHOICE, AT(metric), .for_points = true, .help = "the distance; k-means takes euclidean or cosine"},
    {"method",       "auto|tree|tiles|disc|prim", LINKAGE, CHOICE, AT(method), .for_points = true, .help = "changes the time, never the result"},
    {"splits",       "S",       LINKAGE,  POSITIVE,  AT(splits), .for_points = true, .help = "run DiSC on S splits"},
    {"merge-ways",   "K",       LINKAGE,  POSITIVE,  AT(merge_ways), .for_points = true, .help = "trees that DiSC merges at once (4)"},
    {"linkage",      "OUT",     LINKAGE,  TABLE_OUT, AT(linkage), .help = "write SciPy's linkage matrix"},
    {"mst",          "OUT",     LINKAGE,  TABLE_OUT, AT(mst), .help = "write the minimum spanning tree"},
    {"newick",       "OUT",     LINKAGE,  TEXT_OUT,  AT(newick), .help = "write the dendrogram as Newick"},
    {"order",        "OUT",     LINKAGE,  TABLE_OUT, AT(order), .help = "write the items in leaf order"},
    {"cophenetic",   "OUT",     LINKAGE,  TABLE_OUT, AT(cophenetic), .help = "write the merge height of every pair, condensed"},
    {"weights",      "COLUMN",  KMEANS,   WORD,      AT(reading.weights), .help = "weigh each row by this column"},
    {"starts",       "N",       KMEANS,   POSITIVE,  AT(starts), .help = "keep the best of N starts (1)"},
    {"seeding",      "greedy|random", KMEANS, CHOICE, AT(seeding), .help = "greedy k-means++, or random rows"},
    {"init",         "FILE",    KMEANS,   FILE_IN,   AT(init), .help = "run plain Lloyd from these centres"},
    {"assign",       "FILE",    KMEANS,   FILE_IN,   AT(assign), .help = "only label the rows by the nearest of these centres"},
    {"no-search",    NULL,      KMEANS,   FLAG,      AT(no_search), .help = "skip the search for misplaced centres"},
    {"max-steps",    "N",       KMEANS,   POSITIVE,  AT(max_steps), .help = "stop after N steps (300)"},
    {"tolerance",    "T",       KMEANS,   REAL,      AT(tolerance), .help = "relative move that ends it; 0: no label moves"},
    {"centers",      "OUT",     KMEANS,   TABLE_OUT, AT(centers), .help = "write the centres"},
    {"distances",    "OUT",     KMEANS,   TABLE_OUT, AT(distances), .help = "write each row's distance to each centre"},
    {"regularize",   "auto|TAU", SPECTRAL, REAL,     AT(regularize), .help = "add TAU, or the mean, to every degree (social graphs)"},
    {"neighbors",    "N",       SPECTRAL, POSITIVE,  AT(neighbors), .for_points = true, .help = "join each point to its N nearest (10)"},
    {"keep-crumbs",  NULL,      SPECTRAL, FLAG,      AT(keep_crumbs), .help = "cluster tiny components too, not label them -1"},
    {"no-refine",    NULL,      SPECTRAL, FLAG,      AT(no_refine), .help = "stop after k-means on the embedding"},
    {"solver",       "auto|lapack|arpack|block", SPECTRAL, CHOICE, AT(solver), .help = "the eigensolver"},
    {"max-steps",    "N",       SPECTRAL, POSITIVE,  AT(max_steps), .help = "give the eigensolver N steps (1000)"},
    {"tolerance",    "T",       SPECTRAL, REAL,      AT(tolerance), .help = "relative error allowed in an eigenvalue (1e-4)"},
    {"embedding",    "OUT",     SPECTRAL, TABLE_OUT, AT(embedding), .help = "write the K eigenvectors"},
    {"labels",       "OUT",     ALL, TABLE_OUT, AT(labels), .help = "write a label for each row or vertex"},
    {"plot",         "OUT.svg", ALL, TEXT_OUT,  AT(plot), .help = "draw the result"},
    {"json",         NULL,      ALL, FLAG,      AT(json), .help = "print the summary as one JSON object"},
    {"silhouette",   NULL,      ALL, FLAG,      AT(silhouette), .for_points = true, .help = "report the mean silhouette (compares all pairs)"},
    {"truth",        "COLUMN",  ALL, WORD,      AT(reading.truth), .for_points = true, .help = "report the adjusted Rand index against this column"},
    {"truth-file",   "FILE",    ALL, FILE_IN,   AT(truth_file), .help = "the same against a file with a class for each label"},
    {"input",        "points|distances|edges|affinities", ALL, CHOICE, AT(reading.form), POINTS, .help = "what the files hold"},
    {"columns",      "LIST",    ALL, WORD,      AT(reading.columns), .help = "use these columns: names, numbers or ranges (2-5,age)"},
    {"names",        "COLUMN",  ALL, WORD,      AT(reading.names), .for_points = true, .help = "name the rows by this column"},
    {"standardize",  NULL,      ALL, FLAG,      AT(reading.standardize), .for_points = true, .help = "scale each column to mean 0 and deviation 1"},
    {"drop-missing", NULL,      ALL, FLAG,      AT(reading.drop_missing), .for_points = true, .help = "give rows with missing numbers the label -1"},
    {"header",       "yes|no",  ALL, CHOICE,    AT(reading.header), HEADER_YES, .help = "whether the first row names the columns"},
    {"separator",    "comma|semicolon|tab|space|bar", ALL, CHOICE, AT(reading.separator), 1, .help = "what lies between cells"},
    {"decimal",      "point|comma", ALL, CHOICE, AT(reading.decimal), DECIMAL_POINT, .help = "the decimal mark; also allows thousands marks"},
    {"encoding",     "NAME",    ALL, WORD,      AT(reading.encoding), .help = "convert text from this encoding, such as CP1252"},
    {"seed",         "S",       ALL, NATURAL,   AT(seed), .help = "the seed of all random choices (0)"},
    {"threads",      "N",       ALL, POSITIVE,  AT(reading.threads), .help = "use N threads (every allowed CPU)"},
    {0},
};
// clang-format on

static const char overview[] =
    "Usage: clustr linkage  FILE... [-k K | --height H] [OPTION...]\n"
    "       clustr kmeans   FILE... -k K [OPTION...]\n"
    "       clustr spectral FILE... -k K [OPTION...]\n"
    "\n"
    "Exact single linkage, k-means, or normalized-cut spectral clustering.\n"
    "FILE is a table, .npy, a distance matrix, an edge list, Matrix Market or METIS.\n"
    "It may be gzipped, and - is standard input. OUT is .npy or .csv, or - to print.\n"
    "\n"
    "Examples:\n"
    "  clustr kmeans sales.csv -k 4 --standardize --labels groups.csv --plot groups.svg\n"
    "  clustr linkage cities.csv --input distances --height 100 --newick cities.nwk\n"
    "  clustr spectral friends.edges.gz -k 8 --regularize auto --labels -\n"
    "  mpirun -n 16 clustr-mpi linkage part-*.npy -k 10 --min-size 100 --json\n";

/* The word at `index` of a list that '|' separates; empty past its end. */
static struct span word_at(const char *words, int64_t index)
{
    for (; index > 0 && *words; index--) {
        words += strcspn(words, "|");
        words += *words == '|';
    }
    return (struct span){words, strcspn(words, "|")};
}

int64_t index_of(const char *words, const char *word)
{
    for (int64_t index = 0; word_at(words, index).length > 0; index++)
        if (is_one_of(word_at(words, index), word) && !strchr(word, '|'))
            return index;
    return -1;
}

const char *option_word(const char *option, int64_t value)
{
    static char word[32];
    const struct spec *spec = specs;
    while (strcmp(spec->name, option) != 0)
        spec++;
    (void)snprintf(word, sizeof word, "%.*s", SHOWN(word_at(spec->value, value - spec->first)));
    return word;
}

const char *dashes(const struct spec *spec)
{
    return spec->name[1] ? "--" : "-";
}

static void put_options(FILE *file, enum command command)
{
    put(file, "\nOptions:\n");
    for (const struct spec *spec = specs; spec->name; spec++) {
        if (!(spec->commands & (int)command))
            continue;
        const int length =
            fprintf(file, "  %s%s %s", dashes(spec), spec->name, spec->value ? spec->value : "");
        const bool fits = length < HELP_COLUMN;
        put(file, "%s%*s%s\n", fits ? "" : "\n", HELP_COLUMN - (fits ? length : 0), "", spec->help);
    }
}

void answer_request(const struct options *options)
{
    FILE *file = begin_file("-");
    if (options->request == VERSION) {
        put(file, "clustr %s\n", clustr_version());
    } else if (options->reading.command) {
        put(file, "%s", overview);
        put_options(file, options->reading.command);
    } else {
        put(file, "%s\nEach command lists its options: clustr kmeans --help\n", overview);
    }
    end_file(file);
}
