"""Results as Markdown."""

from .families import FAMILIES
from .model import CAPPED, OURS, Family, Outcome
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


def _cells(family: Family, row: Row, also_isa: str) -> dict[str, str]:
    """By heading."""
    ours, rival = row.outcomes[OURS], row.outcomes.get(row.rival or "", Outcome())
    scores = [row.outcomes.get(name, Outcome()).score for name in row.peers]
    rival_name = row.rival if family.has_peers else None
    cells = {
        "input": row.name,
        family.headings[0]: time_or_fault(ours),
        family.headings[1]: f"{rival_name or ''} {time_or_fault(rival)}".strip(),
        family.headings[2]: ratio(row.speedup()),
        f"with {also_isa}": ratio(row.speedup(CAPPED)) or row.outcomes.get(CAPPED, Outcome()).fault,
    }
    if family.shows_memory:
        peaks = (each.megabytes for each in (ours, rival))
        cells["peak MB"] = " / ".join(f"{peak:.0f}" for peak in peaks if peak is not None)
    if family.shows_scores:
        cells[family.score_name] = score(ours.score)
        cells["best other's"] = score(min((x for x in scores if x is not None), default=None))
    for name, each in row.outcomes.items():
        if name not in (OURS, CAPPED, *row.peers):
            cells[f"{name}'s"] = score(each.score) or each.fault
    return cells


def _grid(lines: list[list[str]]) -> str:
    rule = ["---"] * len(lines[0])
    return "".join(f"| {' | '.join(line)} |\n" for line in [lines[0], rule, *lines[1:]])


def table(family: Family, rows: list[Row], also_isa: str) -> str:
    cells = [_cells(family, row, also_isa) for row in rows]
    headings = dict.fromkeys(key for each in cells for key in each)
    header = [key for key in headings if any(each.get(key) for each in cells)]
    lines = [header, *([each.get(key, "") for key in header] for each in cells)]
    return f"## {family.title}\n\n`bench/run {family.name}`\n\n{_grid(lines)}"


def _summary_line(title: str, rows: list[Row]) -> list[str]:
    least = min(each for row in rows if (each := row.speedup()))
    means = (mean_speedup(rows, name) for name in (OURS, CAPPED))
    return [title, str(len(rows)), ratio(least), *map(ratio, means)]


def summary(results: Results, also_isa: str) -> str:
    groups = {
        FAMILIES[name].title: rows
        for name, rows in results.by_family().items()
        if FAMILIES[name].has_peers
    }
    # A small command competes with Python's start, which would swell the mean.
    small = {name for name in FAMILIES if name.endswith("-small")} - {"command-small"}
    groups["All calls on up to 3,000 rows"] = [row for row in results.rows if row.family in small]
    header = ["against the fastest peer", "inputs", "least", "geometric mean", f"with {also_isa}"]
    lines = [header, *(_summary_line(*each) for each in groups.items() if mean_speedup(each[1]))]
    return _grid([line if also_isa else line[:-1] for line in lines]) if lines[1:] else ""


def markdown(results: Results) -> str:
    setting = "".join(
        f"- {key}: {value}\n" for key, value in results.setting.items() if value != ""
    )
    also_isa = results.setting["also_isa"].upper()
    tables = (table(FAMILIES[name], rows, also_isa) for name, rows in results.by_family().items())
    return "\n".join(["# Timings\n", setting, summary(results, also_isa), *tables])


def progress_line(row: Row) -> str:
    outcomes = (
        f"{name} {time_or_fault(each)}" + (f" ({score(each.score)})" if each.runs else "")
        for name, each in row.outcomes.items()
    )
    return f"{row.family}, {row.name}: {ratio(row.speedup())} {'; '.join(outcomes)}"
