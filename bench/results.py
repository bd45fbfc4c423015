"""The record of a run, and its form in JSON."""

import json
import statistics
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from .model import CAPPED, OURS, Outcome, fastest


@dataclass
class Row:
    """One case."""

    family: str
    name: str
    peers: list[str]
    outcomes: dict[str, Outcome]

    @property
    def rival(self) -> str | None:
        """The fastest peer whose result was accepted."""
        return fastest(self.outcomes, self.peers)

    def speedup(self, name: str = OURS) -> float | None:
        """None unless our result was checked against a peer's, and accepted."""
        ours = self.outcomes.get(name, Outcome())
        if self.rival is None or ours.seconds is None or ours.fault:
            return None
        return (self.outcomes[self.rival].seconds or 0) / ours.seconds

    def failed(self) -> bool:
        return any(self.outcomes.get(name, Outcome()).fault for name in (OURS, CAPPED))


def mean_speedup(rows: list[Row], name: str = OURS) -> float | None:
    ratios = [ratio for row in rows if (ratio := row.speedup(name))]
    return statistics.geometric_mean(ratios) if ratios else None


@dataclass
class Results:
    setting: dict[str, Any]
    rows: list[Row]

    def by_family(self) -> dict[str, list[Row]]:
        families: dict[str, list[Row]] = {}
        for row in self.rows:
            families.setdefault(row.family, []).append(row)
        return families

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> "Results":
        saved = json.loads(path.read_text())
        for row in saved["rows"]:
            row["outcomes"] = {name: Outcome(**each) for name, each in row["outcomes"].items()}
        return Results(saved["setting"], [Row(**row) for row in saved["rows"]])
