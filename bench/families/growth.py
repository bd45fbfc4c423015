"""How the time of the near-linear jobs grows from one size to ten times that.

The two inputs are alike but not the same, so each job returns a figure that does not depend on the
size, and those must agree roughly.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from .. import inputs
from ..model import Case, Data, Family, Job, Maker, Source, equal_within

Task = Callable[[Data, int], Job]


def both_sizes(make: Maker) -> Maker:
    def both(source: Source) -> Data:
        sizes = {"small": source, "large": replace(source, size=10 * source.size)}
        return {f"{size} {k}": v for size, each in sizes.items() for k, v in make(each).items()}

    return both


def on_size(data: Data, threads: int, size: str, task: Task) -> Job:
    return task({key.split()[1]: data[key] for key in data if key.startswith(size)}, threads)


def linkage(data: Data, threads: int) -> Job:
    """A tree of n uniform points in d dimensions weighs in proportion to n^(1 - 1/d)."""
    import clustr

    n, d = data["X"].shape
    return lambda: clustr.linkage(data["X"], threads=threads)[:, 2].sum() / n ** (1 - 1 / d)


def cut(data: Data, threads: int) -> Job:
    """The share of clusters at a height that is in proportion to the spacing."""
    import clustr

    n, d = data["X"].shape
    Z = clustr.linkage(data["X"], threads=threads)
    return lambda: clustr.cut(Z, height=0.6 * n ** (-1 / d)).max() / n


def kmeans(data: Data, threads: int) -> Job:
    import clustr

    X = data["X"]
    return lambda: clustr.KMeans(50, threads=threads).fit(X).inertia_ / len(X)


def spectral(data: Data, threads: int, falls_as: float) -> Job:
    import clustr

    X: Any = data["X"] if "X" in data else inputs.graph(data)
    estimator = clustr.SpectralClustering(10, threads=threads)
    return lambda: estimator.fit(X).ncut_ * math.pow(X.shape[0], falls_as)


def case(name: str, make: Maker, task: Task) -> Case:
    small, large = (partial(on_size, size=size, task=task) for size in ("small", "large"))
    return Case(
        name, both_sizes(make), small, {"large": large}, lambda _, x: float(x), equal_within(0.15)
    )


# A cut through a planar graph of n vertices is in proportion to the root of n.
PLANAR = partial(spectral, falls_as=0.5)

CASES = [
    case("linkage, uniform 100kx2", inputs.uniform(100_000, 2), linkage),
    case("linkage, uniform 1Mx3", inputs.uniform(1_000_000, 3), linkage),
    case("cut at a height, 1M items", inputs.uniform(1_000_000, 2), cut),
    case("k-means, mixture 100kx16, k=50", inputs.clustered(100_000, 16, 50), kmeans),
    case("k-means, uniform 1Mx2, k=50", inputs.uniform(1_000_000, 2), kmeans),
    case("spectral, neighbours 200kx2, k=10", inputs.neighbours(200_000, (1.7, 1)), PLANAR),
    case("spectral, uniform 50kx2, k=10", inputs.uniform(50_000, 2), PLANAR),
    case(
        "spectral, planted 100k, k=10",
        inputs.planted_partition(100_000, 1_000_000, 10, 0.75),
        partial(spectral, falls_as=0),
    ),
]

FAMILIES = [
    Family(
        "growth",
        "Ten times the input",
        "figure",
        CASES,
        has_peers=False,
        headings=("as named", "ten times as large", "ratio"),
    )
]
