"""Results as Markdown."""

from .families import FAMILIES
from .model import OURS, Family, Outcome
from .results import Results, Row, mean_speedup


def duration(seconds: float) -> str:
    for unit, name in ((1, "s"), (1e-3, "ms")):
        if seconds >= unit * 0.9995:
            return f"{seconds / unit:.3g} {name}"
    return f"{seconds * 1e6:.3g} \N{MICRO SIGN}s"


def ratio(value: float | None) -> str:
    return f"{value:.{2 if value < 2 else 1}f}\N{MULTIPLICATION SIGN}" if value else ""


def time_or_fault(outcome: Outcome) -> str:
    time = duration(outcome.seconds) if outcome.seconds else ""
    return ", ".join(filter(None, [time, outcome.fault]))


def score(value: float | None) -> str:
    return "" if value is None else f"{value:.6g}"


def _cells(row: Row) -> list[str]:
    ours, rival = row.outcomes[OURS], row.outcomes.get(row.rival or "", Outcome())
    scores = [row.outcomes.get(name, Outcome()).score for name in row.peers]
    others = [
        f"{name} {time_or_fault(each) if name in row.peers else score(each.score) or each.fault}"
        for name, each in row.outcomes.items()
        if name not in (OURS, row.rival)
    ]
    return [
        row.name,
        time_or_fault(ours),
        f"{row.rival or ''} {time_or_fault(rival)}".strip(),
        ratio(row.speedup),
        " / ".join(f"{each.megabytes:.0f}" for each in (ours, rival) if each.megabytes is not None),
        score(ours.score),
        score(min((each for each in scores if each is not None), default=None)),
        "; ".join(others),
    ]


def table(family: Family, rows: list[Row]) -> str:
    header = [
        *("input", OURS, "fastest other", "speed-up", "peak MB, ours / theirs"),
        *(family.score_name, "best other's", "also run"),
    ]
    lines = [header, ["---"] * len(header), *map(_cells, rows)]
    text = f"### {family.title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)
    if family.charted and (mean := mean_speedup(rows)):
        text += f"\nGeometric mean: {ratio(mean)}.\n"
    return text


def markdown(results: Results) -> str:
    setting = "".join(f"- {key}: {value}\n" for key, value in results.setting.items())
    tables = (table(FAMILIES[name], rows) for name, rows in results.by_family().items())
    return "\n".join([setting, *tables])


def progress_line(row: Row) -> str:
    outcomes = (
        f"{name} {time_or_fault(each)}" + (f" ({score(each.score)})" if each.runs else "")
        for name, each in row.outcomes.items()
    )
    return f"{row.family}, {row.name}: {ratio(row.speedup)} {'; '.join(outcomes)}"
