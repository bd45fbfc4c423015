#include "dendrograms.h"

struct dendrogram {
    double *linkage;
    int64_t n;
    int64_t claimed; /* n, or a wild value */
    bool valid;
};

static double size_in(const double *linkage, int64_t n, double cluster)
{
    return cluster < (double)n ? 1 : linkage[4 * ((int64_t)cluster - n) + 3];
}

/* Random merges in rising height, of which a few entries are then overwritten. */
static struct dendrogram take_dendrogram(struct input *input)
{
    const int64_t n = 1 + take(input, 30);
    struct dendrogram self = {ROOM(input, double, 4 * (n - 1)), n, or_wild(input, n), false};
    int64_t *roots = ROOM(input, int64_t, n);
    for (int64_t i = 0; i < n; i++)
        roots[i] = i;
    double height = 0;
    for (int64_t i = 0, left = n; i < n - 1; i++) {
        double *row = self.linkage + 4 * i;
        for (int side = 0; side < 2; side++) {
            const int64_t pick = take(input, left--);
            row[side] = (double)roots[pick];
            roots[pick] = roots[left];
        }
        row[2] = height += take_value(input);
        row[3] = size_in(self.linkage, n, row[0]) + size_in(self.linkage, n, row[1]);
        roots[left++] = n + i;
    }
    while (n > 1 && turns_wild(input)) {
        const int64_t place = take(input, 4 * (n - 1));
        self.linkage[place] = take_value(input);
    }
    self.valid = succeeded(input, clustr_linkage_check(input->context, self.linkage, self.claimed));
    return self;
}

void fuzz_linkage_of_mst(struct input *input)
{
    const int64_t n = 1 + take(input, 30);
    const int64_t count = take(input, n + 1);
    const clustr_edge *edges = take_edges(input, n, count);
    double *linkage = ROOM(input, double, 4 * (n - 1));
    input->wild = true; /* there may be a cycle */
    if (!succeeded(input, clustr_linkage_of_mst(input->context, edges, or_wild(input, count),
                                                or_wild(input, n), linkage)))
        return;
    double *heights = ROOM(input, double, n *(n - 1) / 2);
    assert_ok(input->context, clustr_cophenetic(input->context, linkage, n, heights));
    for (int64_t i = 0; i < count; i++) {
        const int64_t u = MIN(edges[i].u, edges[i].v);
        const int64_t v = MAX(edges[i].u, edges[i].v);
        assert_true(heights[u * n - u * (u + 1) / 2 + v - u - 1] == edges[i].weight);
    }
}

void fuzz_cuts(struct input *input)
{
    const struct dendrogram tree = take_dendrogram(input);
    clustr_context *context = input->context;
    int64_t *labels = ROOM(input, int64_t, tree.n);
    int64_t k = or_wild(input, 1 + take(input, tree.n));
    const int64_t min_size = or_wild(input, 1 + take(input, MIN(3, tree.n)));
    const double height = take_value(input);
    if (succeeded(input, clustr_cut_count(context, tree.linkage, tree.claimed, k, labels)))
        assert_true(tree.valid && count_clusters(labels, tree.n) == k);
    input->wild |= min_size > 1; /* there may be too few groups of that size */
    if (succeeded(input,
                  clustr_cut_min_size(context, tree.linkage, tree.claimed, k, min_size, labels)))
        assert_true(tree.valid && count_clusters(labels, tree.n) == k);
    if (!succeeded(input,
                   clustr_cut_height(context, tree.linkage, tree.claimed, height, labels, &k)))
        return;
    assert_true(tree.valid && count_clusters(labels, tree.n) == k);
    double *heights = ROOM(input, double, tree.n *(tree.n - 1) / 2);
    assert_ok(context, clustr_cophenetic(context, tree.linkage, tree.n, heights));
    for (int64_t u = 0; u < tree.n; u++)
        for (int64_t v = u + 1; v < tree.n; v++, heights++)
            assert_true(labels[u] != labels[v] || *heights <= height);
}

void fuzz_leaf_order(struct input *input)
{
    const struct dendrogram tree = take_dendrogram(input);
    int64_t *order = ROOM(input, int64_t, tree.n);
    double *positions = ROOM(input, double, 2 * tree.n - 1);
    const bool done = succeeded(
        input, clustr_leaf_order(input->context, tree.linkage, tree.claimed, order, positions));
    assert_int_equal(done, tree.valid);
    for (int64_t place = 0; done && place < tree.n; place++)
        assert_true(positions[order[place]] == (double)place);
}

/* Outside quotes, brackets match, and each item but the first of a tree follows a comma. */
static void assert_newick(const char *text, int64_t n)
{
    int64_t depth = 0;
    bool quoted = false;
    for (; *text; text++) {
        quoted ^= *text == '\'';
        depth += quoted ? 0 : (*text == '(') - (*text == ')');
        n -= !quoted && (*text == ',' || *text == ';');
        assert_true(depth >= 0 && (quoted || *text != ';' || depth == 0));
    }
    assert_true(!quoted && depth == 0 && n == 0);
}

void fuzz_newick(struct input *input)
{
    const struct dendrogram tree = take_dendrogram(input);
    const char **names = take(input, 2) ? ROOM(input, const char *, tree.n) : NULL;
    char *letters = ROOM(input, char, 4 * tree.n);
    for (int64_t i = 0; names && i < tree.n; i++) {
        for (int j = 0; j < 3; j++)
            letters[4 * i + j] = (char)take(input, 256);
        names[i] = turns_wild(input) ? NULL : letters + 4 * i;
    }
    const int64_t capacity = take(input, 256);
    char *start = ROOM(input, char, capacity);
    int64_t length;
    if (!succeeded(input, clustr_newick(input->context, tree.linkage, tree.claimed, names, start,
                                        turns_wild(input) ? -1 : capacity, &length)))
        return;
    char *text = ROOM(input, char, length + 1);
    assert_ok(input->context,
              clustr_newick(input->context, tree.linkage, tree.n, names, text, length + 1, NULL));
    assert_int_equal(strlen(text), length);
    assert_newick(text, tree.n);
    if (capacity > 0) {
        text[MIN(length, capacity - 1)] = '\0';
        assert_string_equal(start, text);
    }
}
