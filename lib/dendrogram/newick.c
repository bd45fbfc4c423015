#include <clustr/linkage.h>

#include "dendrogram/merges.h"
#include "exec/parallel.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>

enum {
    NUMBER_CAPACITY = 32
};

struct writer {
    struct merges merges;
    const char *const *names;
    char *text;
    int64_t capacity, length;
    locale_t plain; /* the host's may write a decimal comma, which in Newick parts two children */
};

static void put(struct writer *writer, char letter)
{
    if (writer->length < writer->capacity - 1)
        writer->text[writer->length] = letter;
    writer->length++;
}

static void put_text(struct writer *writer, const char *text)
{
    while (*text)
        put(writer, *text++);
}

/* Unquoted, an underscore would be read as a space. */
static void put_name(struct writer *writer, int64_t item)
{
    char number[NUMBER_CAPACITY];
    if (!writer->names)
        (void)snprintf(number, sizeof number, "%" PRId64, item);
    const char *name = writer->names ? writer->names[item] : number;
    const char *plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-";
    if (*name && name[strspn(name, plain)] == '\0') {
        put_text(writer, name);
        return;
    }
    put(writer, '\'');
    for (; *name; name++) {
        if (*name == '\'')
            put(writer, '\'');
        put(writer, *name);
    }
    put(writer, '\'');
}

/* Seventeen digits read back exactly. So do fifteen for a length with up to six before the point
 * and nine after, as people type them. */
static void put_length(struct writer *writer, double length)
{
    char number[NUMBER_CAPACITY];
    const bool typed = fabs(length) < 1e6 && nearbyint(length * 1e9) / 1e9 == length;
    const locale_t hosts = uselocale(writer->plain);
    (void)snprintf(number, sizeof number, "%.*g", typed ? 15 : 17, length);
    uselocale(hosts);
    put(writer, ':');
    put_text(writer, number);
}

/* A merge at infinity is not written: each of its children ends a tree. */
static bool is_written(struct merges merges, int64_t cluster)
{
    return height_of(merges, cluster) < INFINITY;
}

static void end_child(struct writer *writer, int64_t parent, int64_t child)
{
    const struct merges merges = writer->merges;
    if (parent >= 0 && is_written(merges, parent))
        put_length(writer, height_of(merges, parent) - height_of(merges, child));
    else if (is_written(merges, child))
        put_text(writer, ";\n");
}

/* An Euler tour by parent links. `from` tells which of its three visits a merge is having. */
static clustr_status write_trees(clustr_context *context, struct writer *writer,
                                 const int64_t *parents)
{
    const struct merges merges = writer->merges;
    for (int64_t from = -1, at = root_of(merges), step = 0; at >= 0; step++) {
        TRY(heartbeat_at(context, step));
        int64_t next = parents[at];
        if (at < merges.n) {
            put_name(writer, at);
        } else {
            const int visit = from == parents[at] ? 0 : from == child_of(merges, at, LEFT) ? 1 : 2;
            if (is_written(merges, at))
                put(writer, "(,)"[visit]);
            if (visit < 2)
                next = child_of(merges, at, visit == 0 ? LEFT : RIGHT);
        }
        if (next == parents[at])
            end_child(writer, next, at);
        from = at;
        at = next;
    }
    return CLUSTR_OK;
}

static clustr_status find_parents(clustr_context *context, struct merges merges, int64_t **parents)
{
    ALLOCATE(context, *parents, root_of(merges) + 1);
    (*parents)[root_of(merges)] = -1;
    for (int64_t cluster = merges.n; cluster <= root_of(merges); cluster++)
        for (enum column side = LEFT; side <= RIGHT; side++) {
            TRY(heartbeat_at(context, cluster));
            const int64_t child = child_of(merges, cluster, side);
            if (is_written(merges, cluster) && !is_written(merges, child))
                return INVALID(context,
                               "row %" PRId64 " of linkage is finite above an infinite one",
                               cluster - merges.n);
            (*parents)[child] = cluster;
        }
    return CLUSTR_OK;
}

static clustr_status write_newick(clustr_context *context, struct writer writer, int64_t *length)
{
    TRY(clu_check_merges(context, &writer.merges));
    if (writer.capacity < 0 || (writer.capacity > 0 && !writer.text))
        return INVALID(context, "capacity is %" PRId64 ", and text is%s NULL", writer.capacity,
                       writer.text ? " not" : "");
    for (int64_t item = 0; writer.names && item < writer.merges.n; item++)
        if (!writer.names[item])
            return INVALID(context, "names[%" PRId64 "] is NULL", item);
    int64_t *parents;
    TRY(find_parents(context, writer.merges, &parents));

    writer.plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!writer.plain)
        return FAIL(&context->error, CLUSTR_OUT_OF_MEMORY, "out of memory for a locale");
    const clustr_status status = write_trees(context, &writer, parents);
    freelocale(writer.plain);

    if (writer.capacity > 0)
        writer.text[MIN(writer.length, writer.capacity - 1)] = '\0';
    if (length)
        *length = writer.length;
    return status;
}

clustr_status clustr_newick(clustr_context *context, const double *linkage, int64_t n,
                            const char *const *names, char *text, int64_t capacity, int64_t *length)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    const struct writer writer = {{linkage, .n = n}, names, text, .capacity = capacity};
    return clu_end(context, write_newick(context, writer, length));
}
