"""What a benchmark is made of: inputs, contenders, and what was measured of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Data = dict[str, NDArray[Any]]
Job = Callable[[], Any]

# Given an input and a count of threads, imports and converts what it needs, and returns the job
# to be timed.
Contender = Callable[[Data, int], Job]

OURS = "libclustr"
# The same, under a cap on the instruction set.
CAPPED = "capped"


class AbsentError(Exception):
    """A real data set is not there."""


@dataclass(frozen=True)
class Source:
    """Where inputs come from."""

    seed: int
    size: float
    folder: Path | None

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def scaled(self, rows: int) -> int:
        return max(2, round(rows * self.size))

    def file(self, name: str) -> Path:
        for spelling in (name, f"{name}.gz"):
            if self.folder is not None and (self.folder / spelling).exists():
                return self.folder / spelling
        raise AbsentError(name)


Maker = Callable[[Source], Data]


@dataclass(frozen=True)
class Case:
    name: str
    make: Maker
    ours: Contender
    # The likely winner first: the others are stopped once it has clearly beaten them. The first
    # that finishes sets the standard for scores.
    peers: dict[str, Contender]
    # Of a job's result, lower being better. It raises if the result is malformed.
    score: Callable[[Data, Any], float]
    # Whether a score is good enough for its time to count, given the standard.
    accept: Callable[[float, float], bool]
    # Run once for their score; their time is no target.
    yardsticks: dict[str, Contender] = field(default_factory=dict)
    # Whether ours runs as MPI ranks of one thread each.
    on_ranks: bool = False
    # How many calls a job makes; times are for one.
    calls: int = 1

    def contenders(self) -> dict[str, Contender]:
        return {OURS: self.ours, CAPPED: self.ours, **self.peers, **self.yardsticks}


@dataclass(frozen=True)
class Family:
    name: str
    title: str
    score_name: str
    cases: list[Case]
    # False where libclustr is compared with itself.
    has_peers: bool = True
    # False where a cap on the instruction set does not reach the job, or changes nothing.
    cappable: bool = True
    # False where a job runs in a child process, whose memory is not seen.
    shows_memory: bool = True
    # False where a peer's time counts whatever its score, and ours is held to the best of them.
    judges_peers: bool = True
    # A peer is stopped at this many times the fastest peer's time, and a second.
    patience: float = 1.1
    # The headings of our time, the other's, and their ratio.
    headings: tuple[str, str, str] = (OURS, "fastest other", "speed-up")

    @property
    def shows_scores(self) -> bool:
        """Whether a score says how good a result is, and not just that it is the right one."""
        return self.score_name in ("inertia", "NCut")


@dataclass
class Outcome:
    """One contender on one input."""

    seconds: float | None = None  # the best of `runs`
    runs: int = 0
    megabytes: float | None = None  # at the peak, beyond the input; the sum over ranks
    score: float | None = None
    fault: str = ""  # why its time does not count

    def counts(self) -> bool:
        return self.seconds is not None and not self.fault


def fastest(outcomes: dict[str, Outcome], names: list[str]) -> str | None:
    valid = [name for name in names if name in outcomes and outcomes[name].counts()]
    return min(valid, key=lambda name: outcomes[name].seconds or 0, default=None)


def at_most(excess: float) -> Callable[[float, float], bool]:
    """Accepts a score up to this share above the standard."""
    return lambda score, standard: score <= standard * (1 + excess)


def equal_within(tolerance: float) -> Callable[[float, float], bool]:
    return lambda score, standard: abs(score - standard) <= tolerance * abs(standard)
