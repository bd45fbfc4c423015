/* The table of options, from which both the parser and the help work. */
#ifndef CLI_SPECS_H
#define CLI_SPECS_H

#include "options.h"

#include <stddef.h>

enum type {
    FLAG,
    NATURAL,  /* int64_t, from 0 */
    POSITIVE, /* int64_t, from 1 */
    REAL,     /* double, from 0 */
    CHOICE,   /* int64_t: the index of its word among those of `value` */
    WORD,
    FILE_IN,
    TABLE_OUT, /* .npy or .csv */
    TEXT_OUT
};

struct spec {
    const char *name;
    const char *value; /* as the help shows it; a number may be "auto" if this says so */
    int commands;
    enum type type;
    size_t offset; /* in struct options */
    int first;     /* the value of a choice's first word */
    bool for_points;
    const char *help;
};

/* Ends with one that has no name. A command's first is -k. */
extern const struct spec specs[];

/* The index of `word` in a list that '|' separates, or -1. */
int64_t index_of(const char *words, const char *word);

const char *dashes(const struct spec *spec);

#endif
