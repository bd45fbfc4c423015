"""Single linkage. Each job returns the heights of the merges; ours builds the whole dendrogram."""

import math
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist

from .. import inputs
from ..model import Case, Contender, Data, Family, Job, Maker, Source, equal_within

# Below this many columns, the quadratic fastcluster cannot compete with a tree.
WIDE = 16


def ours(data: Data, threads: int, **options: Any) -> Job:
    import clustr

    return lambda: clustr.linkage(data["X"], threads=threads, **options)[:, 2]


def quitefastmst(data: Data, threads: int) -> Job:
    from quitefastmst import mst_euclid

    return lambda: mst_euclid(data["X"])[0]


def quitefastmst_on_distinct(data: Data, threads: int) -> Job:
    """For input with so many repeated rows that it crashes otherwise."""
    from quitefastmst import mst_euclid

    def job() -> Any:
        distinct = np.unique(data["X"], axis=0)
        return np.concatenate([np.zeros(len(data["X"]) - len(distinct)), mst_euclid(distinct)[0]])

    return job


def fastcluster(data: Data, threads: int, metric: str = "euclidean") -> Job:
    from fastcluster import linkage, linkage_vector

    if data["X"].ndim == 1:
        return lambda: linkage(data["X"], "single", preserve_input=False)[:, 2]
    return lambda: linkage_vector(data["X"], "single", metric)[:, 2]


def scipy(data: Data, threads: int, metric: str = "euclidean") -> Job:
    from scipy.cluster.hierarchy import linkage

    return lambda: linkage(data["X"], "single", metric)[:, 2]


def tree_weight(data: Data, heights: Any) -> float:
    X = data["X"]
    n = len(X) if X.ndim == 2 else math.isqrt(2 * len(X)) + 1
    if len(heights) != n - 1 or np.any(np.diff(heights) < 0):
        raise ValueError("the heights are not n - 1 in rising order")
    return math.fsum(heights)


def condensed(n: int) -> Maker:
    def make(source: Source) -> Data:
        return {"X": pdist(inputs.clustered(n, 10)(source)["X"])}

    return make


def case(name: str, make: Maker, peers: dict[str, Contender], **options: Any) -> Case:
    return Case(name, make, partial(ours, **options), peers, tree_weight, equal_within(1e-9))


def euclidean(name: str, make: Maker, d: int) -> Case:
    quadratic = {"fastcluster": fastcluster} if d >= WIDE else {}
    return case(name, make, {"quitefastmst": quitefastmst, **quadratic})


def by_metric(name: str, make: Maker, metric: str) -> Case:
    peers: dict[str, Contender] = {
        "fastcluster": partial(fastcluster, metric=metric),
        "scipy": partial(scipy, metric=metric),
    }
    return case(f"{name}, {metric}", make, peers, metric=metric)


UNIFORM = [(1_000_000, 2), (1_000_000, 3), (500_000, 5), (100_000, 10)]
CLUSTERED = [(500_000, 5), (100_000, 10), (500_000, 10), (20_000, 64), (10_000, 784)]
REAL = {"igea": 3, "pla85900": 2, "letter": 16}

CASES = [
    *(euclidean(f"uniform {inputs.shape(n, d)}", inputs.uniform(n, d), d) for n, d in UNIFORM),
    *(
        euclidean(f"clustered {inputs.shape(n, d)}", inputs.clustered(n, d), d)
        for n, d in CLUSTERED
    ),
    *(euclidean(name, inputs.real_points(name), d) for name, d in REAL.items()),
    case(
        "skin",
        inputs.real_points("skin"),
        {"quitefastmst on distinct rows": quitefastmst_on_distinct, "quitefastmst": quitefastmst},
    ),
    case("condensed 20k", condensed(20_000), {"fastcluster": fastcluster, "scipy": scipy}),
    by_metric("nci60_genes", inputs.real_points("nci60_genes"), "correlation"),
    case("uniform 20kx1", inputs.uniform(20_000, 1), {"fastcluster": fastcluster}),
    euclidean("uniform 3kx2", inputs.uniform(3_000, 2), 2),
    euclidean("uniform 30kx7", inputs.uniform(30_000, 7), 7),
    euclidean("500 clusters 10kx32", inputs.clustered(10_000, 32, 500), 32),
    euclidean("uniform 5kx128", inputs.uniform(5_000, 128), 128),
    euclidean("uniform 2kx1000", inputs.uniform(2_000, 1000), 1000),
    case("condensed 2k", condensed(2_000), {"fastcluster": fastcluster, "scipy": scipy}),
    by_metric("uniform 10kx3", inputs.uniform(10_000, 3), "cityblock"),
    by_metric("clustered 5kx20", inputs.clustered(5_000, 20), "chebyshev"),
    by_metric("embeddings 4kx384", inputs.embeddings(4_000, 384), "cosine"),
    by_metric("digits", inputs.real_points("digits"), "hamming"),
]

FAMILIES = [Family("linkage", "Single linkage", "tree weight", CASES)]
