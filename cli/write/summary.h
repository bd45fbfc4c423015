/* What the command prints at the end: lines for people, or one JSON object. Both use the keys. */
#ifndef CLI_WRITE_SUMMARY_H
#define CLI_WRITE_SUMMARY_H

#include "write/file.h"

struct summary {
    bool json;
    FILE *stream;
    char *text;
    size_t length;
    int64_t entries;
};

void summary_start(struct summary *summary, bool json);

void summary_count(struct summary *summary, const char *key, int64_t count);
void summary_real(struct summary *summary, const char *key, double value);
void summary_text(struct summary *summary, const char *key, const char *text);

/* People see only the start of a long list, and no line for an empty one. */
void summary_reals(struct summary *summary, const char *key, const double *values, int64_t count,
                   bool whole);
void summary_texts(struct summary *summary, const char *key, const struct strings *texts,
                   bool line_each);

/* Prints it, unless `file` is NULL, and frees it. */
void summary_end(struct summary *summary, FILE *file);

#endif
