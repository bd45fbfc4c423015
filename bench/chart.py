"""The speed-ups as an SVG: a line for each main family, with a dot for each input."""

import math
from html import escape

from .families import FAMILIES
from .results import Results, Row, mean_speedup
from .tables import ratio

HEADLINE = ("linkage", "kmeans-fixed", "kmeans-defaults", "spectral", "command")

WIDTH, LEFT, RIGHT, TOP, LINE = 780, 230, 690, 64, 42
INK, FAINT, ACCENT = "#24292f", "#d0d7de", "#0969da"


def _text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y + 4.5:.1f}" {attributes}>{escape(words)}</text>'


class Axis:
    """Logarithmic, between powers of two that enclose 1 and every ratio."""

    def __init__(self, ratios: list[float]):
        self.low = math.floor(math.log2(min([1, *ratios])))
        self.high = math.ceil(math.log2(max([2, *ratios])))

    def x(self, value: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(value) - self.low) / (self.high - self.low)

    def draw(self, bottom: float) -> list[str]:
        parts = []
        for value in (2.0**power for power in range(self.low, self.high + 1)):
            x, colour = self.x(value), INK if value == 1 else FAINT
            parts.append(f'<path d="M{x:.1f} {TOP}V{bottom}" stroke="{colour}"/>')
            label = f"{value:g}\N{MULTIPLICATION SIGN}"
            parts.append(_text(x, bottom + 14, label, 'text-anchor="middle"'))
        return parts


def _family_line(title: str, rows: list[Row], axis: Axis, y: float) -> list[str]:
    mean = mean_speedup(rows) or 1
    dots = [
        f'<circle cx="{axis.x(speedup):.1f}" cy="{y}" r="6" fill="{ACCENT}" fill-opacity=".45">'
        f"<title>{escape(f'{row.name}: {ratio(speedup)} {row.rival}')}</title></circle>"
        for row in rows
        if (speedup := row.speedup())
    ]
    return [
        _text(16, y, title),
        *dots,
        f'<path d="M{axis.x(mean):.1f} {y - 13}v26" stroke="{INK}" stroke-width="3"/>',
        _text(WIDTH - 16, y, ratio(mean), 'text-anchor="end" font-weight="bold"'),
    ]


def svg(results: Results) -> str:
    families = {
        FAMILIES[name].title: rows
        for name, rows in results.by_family().items()
        if name in HEADLINE and mean_speedup(rows)
    }
    axis = Axis([each for rows in families.values() for row in rows if (each := row.speedup())])
    bottom = TOP + LINE * len(families)
    heading = (
        f"Speed against the fastest peer for each input, on {results.setting['threads']} threads"
    )
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 34}" '
        f'width="{WIDTH}" font-family="sans-serif" font-size="13" fill="{INK}">',
        '<rect width="100%" height="100%" rx="6" fill="white"/>',
        _text(16, 20, heading, 'font-size="15" font-weight="bold"'),
        _text(16, 41, "A dot is one input; the bar and the figure are the geometric mean."),
        *axis.draw(bottom),
    ]
    for index, (title, rows) in enumerate(families.items()):
        parts += _family_line(title, rows, axis, TOP + LINE * (index + 0.5))
    return "\n".join([*parts, "</svg>\n"])
