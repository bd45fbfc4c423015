/* Users' text and numbers, written so that they read back as what they are. */
#ifndef CLI_WRITE_TEXT_H
#define CLI_WRITE_TEXT_H

#include <stdio.h>

enum medium {
    FOR_TERMINAL,
    FOR_JSON, /* without the quotes around it */
    FOR_XML
};

/* These media need UTF-8, so any other byte becomes U+FFFD. */
void put_text(FILE *file, const char *text, enum medium medium);

/* Keeps the bytes. A cell that a spreadsheet would run as a formula gets an apostrophe in front. */
void put_cell(FILE *file, const char *text);

/* With enough digits to read back exactly. */
void put_real(FILE *file, double value);

#endif
