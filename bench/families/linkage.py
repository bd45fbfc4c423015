"""Single linkage. Each job returns the heights of the merges; ours builds the whole dendrogram."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

from .. import inputs
from ..inputs import changed, clustered, shape, uniform
from ..model import Case, Contender, Data, Family, Job, Maker, Source, equal_within

# Below this many columns, the quadratic fastcluster cannot compete with a tree.
WIDE = 16


def ours(data: Data, threads: int, **options: Any) -> Job:
    import clustr

    return lambda: clustr.linkage(data["X"], threads=threads, **options)[:, 2]


def quitefastmst(data: Data, threads: int) -> Job:
    from quitefastmst import mst_euclid

    return lambda: mst_euclid(data["X"])[0]


def quitefastmst_on_squares(data: Data, threads: int, metric: str) -> Job:
    """For the metrics that are a squared distance, or half of one between unit rows."""
    from quitefastmst import mst_euclid

    def job() -> Any:
        X = data["X"]
        if metric == "sqeuclidean":
            return mst_euclid(X)[0] ** 2
        X = X - X.mean(axis=1, keepdims=True) if metric == "correlation" else X.astype(float)
        return mst_euclid(X / np.linalg.norm(X, axis=1, keepdims=True))[0] ** 2 / 2

    return job


def quitefastmst_on_distinct(data: Data, threads: int) -> Job:
    """For input with so many repeated rows that it crashes otherwise."""
    from quitefastmst import mst_euclid

    def job() -> Any:
        distinct = np.unique(data["X"], axis=0)
        return np.concatenate([np.zeros(len(data["X"]) - len(distinct)), mst_euclid(distinct)[0]])

    return job


def fastcluster(data: Data, threads: int, metric: str = "euclidean") -> Job:
    from fastcluster import linkage, linkage_vector

    if metric == "precomputed":
        return fastcluster({"X": squareform(data["X"])}, threads)
    if data["X"].ndim == 1:
        return lambda: linkage(data["X"], "single", preserve_input=False)[:, 2]
    return lambda: linkage_vector(data["X"], "single", metric)[:, 2]


def scipy(data: Data, threads: int, metric: str = "euclidean") -> Job:
    from scipy.cluster.hierarchy import linkage

    return lambda: linkage(data["X"], "single", metric)[:, 2]


def tree_weight(data: Data, heights: Any) -> float:
    """On a logarithmic scale, so that one huge height cannot hide the others."""
    X = data["X"]
    n = len(X) if X.ndim == 2 else math.isqrt(2 * len(X)) + 1
    if len(heights) != n - 1 or np.any(np.diff(heights) < 0):
        raise ValueError("the heights are not n - 1 in rising order")
    return math.fsum(np.log1p(heights))


def condensed(points: Maker, dtype: DTypeLike = np.float64) -> Maker:
    return changed(points, lambda X: pdist(X).astype(dtype))


def with_fill_values(X: Any) -> Any:
    """A tenth of the rows have 1e30 for "missing" in one column."""
    X[::10, 0] = 1e30
    return X


def on_graph(data: Data, threads: int) -> Job:
    import clustr

    W = inputs.graph(data)
    return lambda: clustr.mst(W, threads=threads)["weight"]


def csgraph(data: Data, threads: int) -> Job:
    from scipy.sparse.csgraph import minimum_spanning_tree

    upper = sparse.triu(inputs.graph(data), format="csr")
    return lambda: minimum_spanning_tree(upper).data


def with_lengths(make_graph: Maker) -> Maker:
    def make(source: Source) -> Data:
        upper = sparse.triu(inputs.graph(make_graph(source)), format="csr")
        upper.data = source.random().uniform(1, 2, upper.nnz)
        return inputs.arrays_of(upper + upper.T)

    return make


def case(name: str, make: Maker, peers: dict[str, Contender], **options: Any) -> Case:
    return Case(name, make, partial(ours, **options), peers, tree_weight, equal_within(1e-9))


def euclidean(name: str, make: Maker, d: int) -> Case:
    quadratic = {"fastcluster": fastcluster} if d >= WIDE else {}
    return case(name, make, {"quitefastmst": quitefastmst, **quadratic})


def in_float32(exact: Case) -> Case:
    """quitefastmst measures float32 rows in float32, so its heights have fewer digits."""
    return replace(exact, accept=equal_within(1e-6))


def by_metric(name: str, make: Maker, metric: str) -> Case:
    peers: dict[str, Contender] = {
        "fastcluster": partial(fastcluster, metric=metric),
        "scipy": partial(scipy, metric=metric),
    }
    if metric in ("sqeuclidean", "cosine", "correlation"):
        peers["quitefastmst"] = partial(quitefastmst_on_squares, metric=metric)
    return case(f"{name}, {metric}", make, peers, metric=metric)


def stored(name: str, make: Maker) -> Case:
    return case(name, make, {"fastcluster": fastcluster, "scipy": scipy})


def small(name: str, make: Maker) -> Case:
    return case(
        name, make, {"quitefastmst": quitefastmst, "fastcluster": fastcluster, "scipy": scipy}
    )


def sparse_case(name: str, make: Maker) -> Case:
    def weight(data: Data, lengths: Any) -> float:
        return math.fsum(lengths)

    return Case(name, with_lengths(make), on_graph, {"scipy": csgraph}, weight, equal_within(1e-9))


UNIFORM = [(1_000_000, 2), (1_000_000, 3), (500_000, 5), (100_000, 10)]
CLUSTERED = [(500_000, 5), (100_000, 10), (500_000, 10), (20_000, 64), (10_000, 784)]
REAL = {"igea": 3, "pla85900": 2, "letter": 16}

CASES = [
    *(euclidean(f"uniform {shape(n, d)}", uniform(n, d), d) for n, d in UNIFORM),
    *(euclidean(f"clustered {shape(n, d)}", clustered(n, d), d) for n, d in CLUSTERED),
    *(euclidean(name, inputs.real_points(name), d) for name, d in REAL.items()),
    case(
        "skin",
        inputs.real_points("skin"),
        {"quitefastmst on distinct rows": quitefastmst_on_distinct, "quitefastmst": quitefastmst},
    ),
    stored("condensed 20k", condensed(clustered(20_000, 10))),
    by_metric("nci60_genes", inputs.real_points("nci60_genes"), "correlation"),
    case("uniform 20kx1", uniform(20_000, 1), {"fastcluster": fastcluster}),
    euclidean("uniform 30kx7", uniform(30_000, 7), 7),
    euclidean("500 clusters 10kx32", clustered(10_000, 32, 500), 32),
    euclidean("uniform 5kx128", uniform(5_000, 128), 128),
    by_metric("uniform 10kx3", uniform(10_000, 3), "cityblock"),
    by_metric("clustered 5kx20", clustered(5_000, 20), "chebyshev"),
    by_metric("embeddings 4kx384", inputs.embeddings(4_000, 384), "cosine"),
]

SMALL_SHAPES = [(50, 2), (150, 4), (300, 20), (600, 2), (1000, 3), (1000, 50), (3000, 2), (3000, 8)]

SMALL = [
    *(small(f"uniform {shape(n, d)}", uniform(n, d)) for n, d in SMALL_SHAPES),
    small("clustered 500x10", clustered(500, 10)),
    small("uniform 100x5000", uniform(100, 5000)),
    small("uniform 40x50k", uniform(40, 50_000)),
    by_metric("nci60", inputs.real_points("nci60"), "correlation"),
    euclidean("uniform 2kx1000", uniform(2000, 1000), 1000),
    by_metric("clustered 400x30", clustered(400, 30), "correlation"),
    by_metric("uniform 1kx16", uniform(1000, 16), "cityblock"),
    by_metric("digits", inputs.real_points("digits"), "hamming"),
    *(stored(f"condensed {n}", condensed(clustered(n, 10))) for n in (100, 500, 2000)),
]

FORMS = [
    in_float32(euclidean("float32 300kx3", uniform(300_000, 3, np.float32), 3)),
    in_float32(euclidean("float32 8kx96", clustered(8000, 96, dtype=np.float32), 96)),
    euclidean("column-major 300kx4", changed(uniform(300_000, 4), np.asfortranarray), 4),
    euclidean("column-major 8kx96", changed(clustered(8000, 96), np.asfortranarray), 96),
    euclidean("one decimal 8kx24", changed(uniform(8000, 24), partial(np.round, decimals=1)), 24),
    euclidean("fill values 8kx48", changed(uniform(8000, 48), with_fill_values), 48),
    by_metric("clustered 8kx12", clustered(8000, 12), "sqeuclidean"),
    by_metric("clustered 5kx100", clustered(5000, 100), "cityblock"),
    stored("condensed 5k, float32", condensed(uniform(5000, 10), np.float32)),
    stored("condensed 5k, sorted", condensed(changed(uniform(5000, 1), partial(np.sort, axis=0)))),
    stored("condensed 5k, repeats", condensed(changed(uniform(2500, 3), lambda X: X.repeat(2, 0)))),
    case(
        "square 5k",
        changed(condensed(clustered(5000, 10)), squareform),
        {"fastcluster": partial(fastcluster, metric="precomputed")},
        metric="precomputed",
    ),
    sparse_case("sparse, neighbours 300k", inputs.neighbours(300_000, (1, 1))),
    sparse_case("sparse, neighbours 3k", inputs.neighbours(3000, (1, 1))),
]

FAMILIES = [
    Family("linkage", "Single linkage", "tree weight", CASES),
    Family("linkage-small", "Single linkage, up to 3,000 rows", "tree weight", SMALL),
    Family("linkage-forms", "Single linkage, other forms", "tree weight", FORMS),
]
