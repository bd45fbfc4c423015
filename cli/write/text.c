#include "write/text.h"

#include "read/number.h"
#include "write/file.h"
#include "write/number.h"

#include <csv.h>

/* Sets *code and returns the length of the UTF-8 character at `text`, or 0 if there is none. */
static int decode(const unsigned char *text, uint32_t *code)
{
    const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const int length = *text < 0x80   ? 1
                       : *text < 0xc0 ? 0
                       : *text < 0xe0 ? 2
                       : *text < 0xf0 ? 3
                                      : 4;
    *code = length == 1 ? *text : *text & (0xffU >> length);
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3fU);
    }
    const bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    const bool unfit = surrogate || *code > 0x10ffff || *code == 0xfffe || *code == 0xffff;
    return *code < least[length] || unfit ? 0 : length;
}

void put_text(FILE *file, const char *text, enum medium medium)
{
    for (int length; *text; text += MAX(length, 1)) {
        uint32_t code = 0;
        length = decode((const unsigned char *)text, &code);
        const bool control = code < ' ' || (code >= 0x7f && code < 0xa0);
        if (length == 0)
            put(file, "\ufffd");
        else if (medium == FOR_JSON && (control || code == '"' || code == '\\'))
            put(file, "\\u%04x", code);
        else if (control)
            put(file, " ");
        else if (medium == FOR_XML && code < 0x80 && strchr("<>&", *text))
            put(file, "&%s;", code == '<' ? "lt" : code == '>' ? "gt" : "amp");
        else
            put(file, "%.*s", length, text);
    }
}

void put_cell(FILE *file, const char *text)
{
    double ignored;
    const char *first = text + strspn(text, "\r\n");
    const bool formula =
        *first && strchr("=+-@", *first) && !parse_real(span_of(text), PLAIN_NOTATION, &ignored);
    if (!formula && !strpbrk(text, ",;\"\t\r\n#%")) {
        (void)fputs(text, file);
        return;
    }
    struct buffer cell = {0};
    buffer_append(&cell, "'", formula);
    buffer_append(&cell, text, strlen(text));
    (void)csv_fwrite(file, cell.data, cell.size);
    buffer_free(&cell);
}

void put_real(FILE *file, double value)
{
    char text[NUMBER_BYTES];
    const char *end = format_real(value, text);
    for (const char *c = text; c < end; c++)
        (void)putc_unlocked(*c, file);
}
