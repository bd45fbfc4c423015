/* NumPy's .npy. A file of native floats is mapped and used where it lies. */
#include "read/array.h"

#include <math.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    PREAMBLE_BYTES = 12, /* the magic, the version and the header's length */
    MAX_HEADER_BYTES = 1 << 16,
    MAX_COLUMNS = 1 << 24
};

/* What follows a key of the header's dictionary. */
static const char *value_of(const char *header, const char *key, const char *name)
{
    const char *found = strstr(header, key);
    if (!found || !(found = strchr(found, ':')))
        fail("%s: the .npy header has no %s", name, key);
    return found + 1 + strspn(found + 1, " ");
}

static void parse_type(const char *descr, const char *name, struct array *array)
{
    const size_t length = *descr == '\'' || *descr == '"' ? strcspn(descr + 1, "'\"") : 0;
    const bool real =
        length > 1 && strchr("<>|=", descr[1]) &&
        is_one_of((struct span){descr + 2, length - 1}, "b1|i1|i2|i4|i8|u1|u2|u4|u8|f2|f4|f8|f16");
    array->item_size = real ? strtoul(descr + 3, NULL, 10) : 0;
    if (!real || descr[2] < 'a' || array->item_size > sizeof(long double))
        fail("%s: the array's type, %.*s, is not real numbers", name,
             (int)(length ? length + 2 : strcspn(descr, "]") + 1), descr);
    array->kind = descr[2];
    array->swapped = descr[1] == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<');
}

static void parse_shape(const char *shape, const char *name, struct array *array)
{
    int64_t sizes[2] = {1, 1};
    const char *c = shape + (*shape == '(');
    for (size_t digits; (digits = strspn(c += strspn(c, " ,L"), "0123456789")); c += digits)
        if (array->dimensions == 2 ||
            !parse_natural((struct span){c, digits}, &sizes[array->dimensions++]))
            break;
    if (*c != ')' || array->dimensions == 0)
        fail("%s: the array's shape, %.*s), is not a vector's or a matrix's", name,
             (int)strcspn(shape, ")"), shape);
    array->rows = sizes[0];
    array->columns = sizes[1];
    if (__builtin_mul_overflow(sizes[0], sizes[1], &array->bytes) ||
        __builtin_mul_overflow(array->bytes, array->item_size, &array->bytes) ||
        array->bytes > INT64_MAX)
        fail("%s: the header promises more data than any file can hold", name);
    if (array->columns > MAX_COLUMNS)
        fail("%s: %" PRId64 " columns are past the limit of %d", name, array->columns, MAX_COLUMNS);
}

static struct array read_header(struct source *source)
{
    struct span head = source_peek(source, PREAMBLE_BYTES + MAX_HEADER_BYTES);
    const unsigned char *bytes = (const unsigned char *)head.text;
    if (head.length < PREAMBLE_BYTES || bytes[6] < 1 || bytes[6] > 3)
        fail("%s: the .npy header is cut short or of an unknown version", source->name);
    const size_t start = bytes[6] == 1 ? 10 : 12;
    size_t length = 0;
    for (size_t i = start; i > 8; i--)
        length = length << 8 | bytes[i - 1];
    if (length > MAX_HEADER_BYTES || start + length > head.length)
        fail("%s: the .npy header is cut short or too long", source->name);
    char *header = memcpy(NEW(char, (int64_t)length + 1), head.text + start, length);
    struct array array = {.offset = start + length};
    parse_type(value_of(header, "descr", source->name), source->name, &array);
    parse_shape(value_of(header, "shape", source->name), source->name, &array);
    array.fortran = *value_of(header, "fortran_order", source->name) == 'T';
    free(header);
    return array;
}

/* Maps a plain file; reads a pipe or a gzipped file, as far as it really goes. */
static void load(struct source *source, struct array *array, struct buffer *mapping)
{
    struct stat status;
    const bool plain = gzdirect(source->file) && fstat(source->descriptor, &status) == 0 &&
                       S_ISREG(status.st_mode);
    const size_t needed = array->offset + array->bytes;
    const size_t held = plain ? (size_t)status.st_size : source_peek(source, needed).length;
    if (held < needed)
        fail("%s: the header promises %zu bytes of data, but the file has %zu", source->name,
             array->bytes, held - array->offset);
    void *mapped = plain ? mmap(NULL, needed, PROT_READ, MAP_PRIVATE, source->descriptor, 0) : NULL;
    if (plain && mapped != MAP_FAILED)
        *mapping = (struct buffer){.data = mapped, .size = needed};
    array->data =
        (mapping->data ? mapping->data : source_peek(source, needed).text) + array->offset;
}

/* The n with n(n - 1)/2 pairs, or 0. */
static int64_t items_with_pairs(int64_t pairs)
{
    const int64_t n = llround(0.5 + sqrt(0.25 + 2 * (double)pairs));
    return n * (n - 1) / 2 == pairs ? n : 0;
}

static void take_as_matrix(const struct array *array, enum form form, struct input *input)
{
    input->shape.form = form;
    input->shape.condensed = form == DISTANCES && array->dimensions == 1;
    if (input->shape.condensed && !(input->shape.rows = items_with_pairs(array->rows)))
        fail("%s: %" PRId64 " distances are not the n(n - 1)/2 of a condensed matrix", input->name,
             array->rows);
    if (!input->shape.condensed && array->rows != array->columns)
        fail("%s: %" PRId64 " rows of %" PRId64 " are not a square matrix", input->name,
             array->rows, array->columns);
    strings_free(&input->columns);
}

void read_npy(struct source *source, const struct reading *reading, struct input *input)
{
    struct array array = read_header(source);
    load(source, &array, &input->mapping);
    const bool matrix = reading->form == DISTANCES || reading->form == AFFINITIES;
    const struct reading every_column = {.threads = reading->threads};
    if (array.bytes == 0 || !read_array_rows(&array, matrix ? &every_column : reading, input)) {
        free_input(&(struct input){.mapping = input->mapping});
        input->mapping = (struct buffer){0};
    }
    if (array.bytes > 0 && matrix)
        take_as_matrix(&array, (enum form)reading->form, input);
    else if (!reading->form && reading->command == LINKAGE && array.dimensions == 1 &&
             items_with_pairs(array.rows) > 2)
        strings_add(&input->notes, span_of("the vector was read as points; if it is a condensed "
                                           "matrix, say --input distances"));
}
