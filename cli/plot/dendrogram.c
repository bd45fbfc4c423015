/* A large dendrogram is folded. The highest merges of single linkage are mostly stray points, so
 * the ones shown are those that score best on height and on the size of their smaller side. A
 * subtree without any becomes a wedge, and strays that join along a branch are counted on it. */
#include "plot/plot.h"
#include "plot/svg.h"

#include <math.h>

enum {
    MAX_UNFOLDED_ITEMS = 100,
    FOLDED_MERGES = 29,
    ROW_HEIGHT = 15,
    MAX_NAME_BYTES = 28,
    NOT_SHOWN = -1
};

/* A cluster that is drawn: a leaf, or a merge of two other nodes. */
struct node {
    int64_t cluster;
    int64_t children[2];
    int64_t strays; /* items that join it on the way to its parent */
    double y;
};

struct drawing {
    const struct dendrogram *tree;
    int64_t n;
    int64_t *colors;     /* for each cluster: the one label of its items, noise aside, or MIXED */
    struct buffer nodes; /* children before parents */
    struct axis x;
};

static int64_t child_of(const struct drawing *drawing, int64_t cluster, int side)
{
    return (int64_t)drawing->tree->linkage[4 * (cluster - drawing->n) + side];
}

static double height_of(const struct drawing *drawing, int64_t cluster)
{
    return cluster < drawing->n ? 0 : drawing->tree->linkage[4 * (cluster - drawing->n) + 2];
}

static int64_t size_of(const struct drawing *drawing, int64_t cluster)
{
    return cluster < drawing->n ? 1 : child_of(drawing, cluster, 3);
}

static void color_clusters(struct drawing *drawing)
{
    int64_t *colors = drawing->colors = NEW(int64_t, 2 * drawing->n - 1);
    for (int64_t item = 0; item < drawing->n && drawing->tree->labels; item++)
        colors[item] = drawing->tree->labels[item];
    for (int64_t cluster = drawing->n; cluster < 2 * drawing->n - 1; cluster++) {
        const int64_t left = colors[child_of(drawing, cluster, 0)];
        const int64_t right = colors[child_of(drawing, cluster, 1)];
        colors[cluster] = left == NOISE ? right : right == NOISE || right == left ? left : MIXED;
    }
}

/* Merges that the cut undoes come first, and those of a forest's trees. */
static double score_of(const struct drawing *drawing, int64_t cluster, double highest)
{
    const int64_t left = child_of(drawing, cluster, 0);
    const int64_t right = child_of(drawing, cluster, 1);
    const bool cut = drawing->colors[cluster] == MIXED && drawing->colors[left] != NOISE &&
                     drawing->colors[right] != NOISE;
    const double smaller = (double)MIN(size_of(drawing, left), size_of(drawing, right));
    const double score = fmin(height_of(drawing, cluster) / highest, 2) * sqrt(smaller);
    return cut ? (score + 1) * (double)drawing->n : score;
}

static bool *choose_merges(const struct drawing *drawing, double highest)
{
    const int64_t n = drawing->n;
    const int64_t wanted = n <= MAX_UNFOLDED_ITEMS ? n - 1 : FOLDED_MERGES;
    struct {
        double score;
        int64_t cluster;
    } best[MAX_UNFOLDED_ITEMS] = {0};
    int64_t count = 0;
    for (int64_t cluster = 2 * n - 2; cluster >= n; cluster--) {
        const double score = score_of(drawing, cluster, highest);
        int64_t place = count;
        for (; place > 0 && best[place - 1].score < score; place--)
            best[place] = best[place - 1];
        best[place].score = score;
        best[place].cluster = cluster;
        count = MIN(count + 1, wanted);
    }
    bool *chosen = NEW(bool, 2 * n - 1);
    for (int64_t i = 0; i < count; i++)
        chosen[best[i].cluster] = true;
    chosen[2 * n - 2] = true;
    return chosen;
}

static bool is_leaf(const struct node *node)
{
    return node->children[0] == NOT_SHOWN;
}

static int64_t add_node(struct drawing *drawing, int64_t cluster, int64_t left, int64_t right)
{
    PUSH(&drawing->nodes, struct node) = (struct node){cluster, .children = {left, right}};
    return LENGTH(drawing->nodes, struct node) - 1;
}

/* Returns the node, or NOT_SHOWN once strays outnumber it: a wedge then says more than a detail of
 * its core would. */
static int64_t add_strays(struct drawing *drawing, int64_t index, int64_t count)
{
    struct node *node = &ITEMS(drawing->nodes, struct node)[index];
    node->strays += count;
    const bool is_detail =
        node->strays > size_of(drawing, node->cluster) && drawing->colors[node->cluster] != MIXED;
    return is_detail ? NOT_SHOWN : index;
}

/* Keeps the root, which is the last node, and what hangs from it. */
static void drop_loose_nodes(struct drawing *drawing)
{
    struct node *nodes = ITEMS(drawing->nodes, struct node);
    const int64_t count = LENGTH(drawing->nodes, struct node);
    int64_t *places = NEW(int64_t, count); /* first whether it is kept, then where */
    places[count - 1] = true;
    for (int64_t i = count - 1; i >= 0; i--)
        if (places[i] && !is_leaf(&nodes[i]))
            places[nodes[i].children[0]] = places[nodes[i].children[1]] = true;
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        if (!places[i])
            continue;
        for (int side = 0; side < 2 && !is_leaf(&nodes[i]); side++)
            nodes[i].children[side] = places[nodes[i].children[side]];
        places[i] = kept;
        nodes[kept++] = nodes[i];
    }
    drawing->nodes.size = (size_t)kept * sizeof *nodes;
    free(places);
}

/* A merge is also drawn if both of its sides have something drawn in them. */
static void fold(struct drawing *drawing, const bool *chosen)
{
    int64_t *top = NEW(int64_t, 2 * drawing->n - 1); /* the highest node within each cluster */
    for (int64_t item = 0; item < drawing->n; item++)
        top[item] = drawing->n > 1 ? NOT_SHOWN : add_node(drawing, item, NOT_SHOWN, NOT_SHOWN);
    for (int64_t cluster = drawing->n; cluster < 2 * drawing->n - 1; cluster++) {
        const int64_t sides[2] = {child_of(drawing, cluster, 0), child_of(drawing, cluster, 1)};
        const int bare = top[sides[0]] != NOT_SHOWN;
        if (chosen[cluster] || top[sides[bare]] != NOT_SHOWN) {
            for (int i = 0; i < 2; i++)
                if (top[sides[i]] == NOT_SHOWN)
                    top[sides[i]] = add_node(drawing, sides[i], NOT_SHOWN, NOT_SHOWN);
            top[cluster] = add_node(drawing, cluster, top[sides[0]], top[sides[1]]);
        } else if ((top[cluster] = top[sides[!bare]]) != NOT_SHOWN) {
            top[cluster] = add_strays(drawing, top[cluster], size_of(drawing, sides[bare]));
        }
    }
    free(top);
}

static void place_nodes(const struct drawing *drawing)
{
    struct node *nodes = ITEMS(drawing->nodes, struct node);
    const double *positions = drawing->tree->positions;
    const int64_t count = LENGTH(drawing->nodes, struct node);
    for (struct node *node = nodes; node < nodes + count; node++) {
        node->y = is_leaf(node) ? PAGE_TOP + ROW_HEIGHT / 2.0
                                : (nodes[node->children[0]].y + nodes[node->children[1]].y) / 2;
        for (const struct node *other = nodes; is_leaf(node) && other < nodes + count; other++)
            if (is_leaf(other) && positions[other->cluster] < positions[node->cluster])
                node->y += ROW_HEIGHT;
    }
}

static double x_of(const struct drawing *drawing, int64_t cluster)
{
    const double height = height_of(drawing, cluster);
    return isinf(height) ? drawing->x.to + 24 : place_on(&drawing->x, height);
}

static const char *leaf_name(const struct drawing *drawing, int64_t cluster,
                             char room[NUMBER_BYTES])
{
    const struct items *items = drawing->tree->items;
    if (cluster < drawing->n)
        return name_at(items, place_of(items, cluster), room);
    (void)snprintf(room, NUMBER_BYTES, "(%d items)", (int)size_of(drawing, cluster));
    return room;
}

static void put_leaf(FILE *file, const struct drawing *drawing, const struct node *leaf)
{
    char name[NUMBER_BYTES];
    char room[COLOR_BYTES];
    const double left = drawing->x.from;
    put_label(file, left - 6, leaf->y + 4, " text-anchor=\"end\" font-size=\"11\"",
              leaf_name(drawing, leaf->cluster, name), MAX_NAME_BYTES);
    const double share = log((double)size_of(drawing, leaf->cluster)) / log((double)drawing->n);
    const double half = 1.5 + 5.5 * share;
    if (leaf->cluster >= drawing->n)
        put(file, "<path d=\"M%.1f %.1fV%.1fL%.1f %.1fz\" fill=\"%s\"/>\n", left, leaf->y - half,
            leaf->y + half, fmax(x_of(drawing, leaf->cluster), left + 4), leaf->y,
            color_of(drawing->colors[leaf->cluster], room));
}

static void put_branch(FILE *file, const struct drawing *drawing, const struct node *parent,
                       const struct node *child)
{
    char room[COLOR_BYTES];
    const double from = is_leaf(child) ? drawing->x.from : x_of(drawing, child->cluster);
    const double to = x_of(drawing, parent->cluster);
    put(file,
        "<path d=\"M%.1f %.1fH%.1fV%.1f\" fill=\"none\" stroke=\"%s\" stroke-width=\"1.5\"%s/>\n",
        from, child->y, to, parent->y, color_of(drawing->colors[child->cluster], room),
        isinf(height_of(drawing, parent->cluster)) ? " stroke-dasharray=\"3\"" : "");
    char strays[NUMBER_BYTES];
    const int length = snprintf(strays, sizeof strays, "+%d", (int)child->strays);
    if (child->strays > 0 && to - from > 5.5 * length + 4)
        put_label(file, (from + to) / 2, child->y - 3,
                  " text-anchor=\"middle\" font-size=\"9\" fill=\"#777\"", strays, sizeof strays);
}

static double left_margin(const struct drawing *drawing)
{
    size_t longest = 0;
    char room[NUMBER_BYTES];
    for (int64_t i = 0; i < LENGTH(drawing->nodes, struct node); i++) {
        const struct node *node = &ITEMS(drawing->nodes, struct node)[i];
        if (is_leaf(node))
            longest =
                MAX(longest, strnlen(leaf_name(drawing, node->cluster, room), MAX_NAME_BYTES));
    }
    return 34 + 7 * (double)longest;
}

static double highest_finite(const struct drawing *drawing)
{
    int64_t cluster = 2 * drawing->n - 2;
    while (isinf(height_of(drawing, cluster)))
        cluster--;
    return height_of(drawing, cluster) > LEAST_EXTENT ? height_of(drawing, cluster) : 1;
}

void plot_dendrogram(const char *path, const char *title, const struct dendrogram *dendrogram)
{
    struct drawing drawing = {.tree = dendrogram, .n = dendrogram->items->count};
    const double highest = highest_finite(&drawing);
    color_clusters(&drawing);
    bool *chosen = choose_merges(&drawing, highest);
    fold(&drawing, chosen);
    drop_loose_nodes(&drawing);
    place_nodes(&drawing);

    const struct node *nodes = ITEMS(drawing.nodes, struct node);
    const int count = (int)LENGTH(drawing.nodes, struct node);
    const int bottom = PAGE_TOP + (count + 1) / 2 * ROW_HEIGHT + 4;
    drawing.x = (struct axis){
        0,    highest, left_margin(&drawing), PAGE_WIDTH - 48, "distance at which clusters merge",
        false};
    FILE *file = begin_svg(path, bottom + 56, title);
    put_axes(file, &drawing.x, &(struct axis){.from = bottom, .to = PAGE_TOP});
    for (int i = 0; i < count; i++)
        if (is_leaf(&nodes[i]))
            put_leaf(file, &drawing, &nodes[i]);
        else
            for (int side = 0; side < 2; side++)
                put_branch(file, &drawing, &nodes[i], &nodes[nodes[i].children[side]]);
    if (isinf(height_of(&drawing, 2 * drawing.n - 2)))
        put_label(file, drawing.x.to + 19, bottom + 16, "", "\u221e", 3);
    end_svg(file);
    free(chosen);
    free(drawing.colors);
    buffer_free(&drawing.nodes);
}
