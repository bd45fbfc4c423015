#include "write/summary.h"

#include "write/text.h"

#include <math.h>

enum {
    KEY_WIDTH = 14,
    MAX_SHOWN = 16
};

void summary_start(struct summary *summary, bool json)
{
    *summary = (struct summary){.json = json};
    summary->stream = open_memstream(&summary->text, &summary->length);
    if (!summary->stream)
        fail("out of memory");
}

static FILE *start_entry(struct summary *summary, const char *key)
{
    const bool first = summary->entries++ == 0;
    if (summary->json)
        put(summary->stream, "%s\"%s\": ", first ? "{" : ", ", key);
    else
        put(summary->stream, "%s%-*s ", first ? "" : "\n", KEY_WIDTH, key);
    return summary->stream;
}

static void put_number(const struct summary *summary, double value, bool scientific)
{
    if (!summary->json)
        put(summary->stream, scientific && value != 0 ? "%.5e" : "%.7g", value);
    else if (isfinite(value))
        put_real(summary->stream, value);
    else
        put(summary->stream, "null");
}

static void put_string(const struct summary *summary, const char *text)
{
    put(summary->stream, "%s", summary->json ? "\"" : "");
    put_text(summary->stream, text, summary->json ? FOR_JSON : FOR_TERMINAL);
    put(summary->stream, "%s", summary->json ? "\"" : "");
}

void summary_count(struct summary *summary, const char *key, int64_t count)
{
    put(start_entry(summary, key), "%" PRId64, count);
}

void summary_real(struct summary *summary, const char *key, double value)
{
    start_entry(summary, key);
    put_number(summary, value, false);
}

void summary_text(struct summary *summary, const char *key, const char *text)
{
    start_entry(summary, key);
    put_string(summary, text);
}

void summary_reals(struct summary *summary, const char *key, const double *values, int64_t count,
                   bool whole)
{
    FILE *stream = start_entry(summary, key);
    const int64_t shown = summary->json ? count : MIN(count, MAX_SHOWN);
    put(stream, "%s", summary->json ? "[" : "");
    for (int64_t i = 0; i < shown; i++) {
        put(stream, "%s", i == 0 ? "" : summary->json ? ", " : " ");
        if (whole)
            put_real(stream, values[i]);
        else
            put_number(summary, values[i], true);
    }
    put(stream, "%s", summary->json ? "]" : shown < count ? " ..." : "");
}

void summary_texts(struct summary *summary, const char *key, const struct strings *texts,
                   bool line_each)
{
    const int64_t count = strings_count(texts);
    if (summary->json) {
        put(start_entry(summary, key), "[");
        for (int64_t i = 0; i < count; i++) {
            put(summary->stream, "%s", i > 0 ? ", " : "");
            put_string(summary, strings_at(texts, i));
        }
        put(summary->stream, "]");
    } else if (line_each) {
        for (int64_t i = 0; i < count; i++)
            summary_text(summary, i == 0 ? key : "", strings_at(texts, i));
    } else if (count > 0) {
        char *joined = strings_join(texts);
        summary_text(summary, key, joined);
        free(joined);
    }
}

void summary_end(struct summary *summary, FILE *file)
{
    if (fclose(summary->stream) != 0)
        fail("out of memory");
    if (file)
        put(file, "%s%s\n", summary->text, summary->json ? "}" : "");
    free(summary->text);
}
