#include "plot/svg.h"

#include "write/text.h"

#include <math.h>

enum {
    PIXELS_PER_TICK = 70
};

FILE *begin_svg(const char *path, int height, const char *title)
{
    FILE *file = begin_file(path);
    put(file,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
        "viewBox=\"0 0 %d %d\" "
        "font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12\" fill=\"#333\">\n"
        "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
        PAGE_WIDTH, height, PAGE_WIDTH, height);
    put_label(file, 24, 30, " font-size=\"16\" font-weight=\"bold\"", title, 100);
    return file;
}

void end_svg(FILE *file)
{
    put(file, "</svg>\n");
    end_file(file);
}

/* The palette is as long as the legend. Past it, hues step by the golden angle, so that no two near
 * labels look alike. */
const char *color_of(int64_t label, char room[COLOR_BYTES])
{
    static const char *const palette[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
                                          "#d55e00", "#7a4fbf", "#a3b825", "#8c5a3c", "#c2185b",
                                          "#00c5c0", "#1b2a6b", "#f0d52a", "#1e5e20", "#ff8a73",
                                          "#c4b0f0", "#6e1423", "#8fdf8f", "#e040e0", "#c9b08a"};
    if (label < COUNT_OF(palette))
        return label == NOISE ? "#b4b4b4" : label == MIXED ? "#555" : palette[label];
    const double golden_angle = M_PI * (3 - sqrt(5));
    const double hue = golden_angle * (double)label;
    const double light = 110 + 25 * (double)(label % 3);
    unsigned rgb = 0;
    for (int channel = 0; channel < 3; channel++)
        rgb = rgb << 8 | (unsigned)(light + 90 * cos(hue + 2 * M_PI * channel / 3));
    (void)snprintf(room, COLOR_BYTES, "#%06x", rgb & 0xffffff);
    return room;
}

void put_label(FILE *file, double x, double y, const char *attributes, const char *text,
               size_t max_bytes)
{
    size_t length = strnlen(text, max_bytes);
    for (int extra = 0; extra < 3 && (text[length] & 0xc0) == 0x80; extra++)
        length++;
    char *shown = memcpy(NEW(char, (int64_t)length + 1), text, length);
    put(file, "<text x=\"%.1f\" y=\"%.1f\"%s>", x, y, attributes);
    put_text(file, shown, FOR_XML);
    put(file, "%s</text>\n", text[length] ? "\u2026" : "");
    free(shown);
}

struct axis padded(struct axis axis)
{
    const double size = fmax(fabs(axis.low), fabs(axis.high));
    /* A billionth of the size keeps the ticks' numbers apart. */
    const double margin =
        size < LEAST_EXTENT ? 1 : fmax(0.04 * (axis.high - axis.low), 1e-9 * size);
    axis.low -= margin;
    axis.high += margin;
    return axis;
}

double place_on(const struct axis *axis, double value)
{
    return axis->from + (value - axis->low) / (axis->high - axis->low) * (axis->to - axis->from);
}

/* One, two or five times a power of ten. */
static double tick_step(const struct axis *axis)
{
    const int pixels = axis->whole ? PIXELS_PER_TICK / 2 : PIXELS_PER_TICK;
    const double rough = (axis->high - axis->low) * pixels / fabs(axis->to - axis->from);
    const double power = pow(10, floor(log10(rough)));
    const double step = power * (rough > 6 * power     ? 10
                                 : rough > 2.5 * power ? 5
                                 : rough > 1.2 * power ? 2
                                                       : 1);
    return axis->whole ? fmax(step, 1) : step;
}

static void put_ticks(FILE *file, const struct axis *axis, const struct axis *across, bool vertical)
{
    const double step = tick_step(axis);
    const int64_t last = (int64_t)floor(axis->high / step);
    for (int64_t tick = (int64_t)ceil(axis->low / step); tick <= last; tick++) {
        const double value = (double)tick * step;
        const double at = place_on(axis, value);
        char number[32];
        (void)snprintf(number, sizeof number, "%.*g", llabs(tick) > 9999 ? 11 : 7, value);
        put(file, "<path d=\"M%.1f %.1f%c%.1f\" stroke=\"#e8e8e8\"/>", vertical ? across->from : at,
            vertical ? at : across->from, vertical ? 'H' : 'V', across->to);
        if (vertical)
            put_label(file, across->from - 6, at + 4, " text-anchor=\"end\"", number,
                      sizeof number);
        else
            put_label(file, at, across->from + 16, " text-anchor=\"middle\"", number,
                      sizeof number);
    }
}

void put_axes(FILE *file, const struct axis *x, const struct axis *y)
{
    if (x->name) {
        put_ticks(file, x, y, false);
        put_label(file, (x->from + x->to) / 2, y->from + 38, " text-anchor=\"middle\"", x->name,
                  80);
    }
    if (y->name) {
        put_ticks(file, y, x, true);
        put_label(file, -(y->from + y->to) / 2, x->from - 58,
                  " text-anchor=\"middle\" transform=\"rotate(-90)\"", y->name, 60);
    }
    put(file, "<path d=\"M%.1f %.1fH%.1f\" stroke=\"#888\"/>\n", x->from, y->from, x->to);
}
