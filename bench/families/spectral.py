"""Spectral clustering of a connected graph, or of points. Each job returns labels, scored by their
NCut. An input has a sparse graph, dense affinities under the key W, or points under X."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse
from scipy.sparse import linalg

from .. import inputs
from ..model import Case, Contender, Data, Family, Job, Maker, Source, at_most

# Slower peers may find lower cuts, so they get longer here than in other families.
PATIENCE = 2
NEIGHBOURS = 10


def given(data: Data) -> Any:
    return inputs.graph(data) if "indptr" in data else next(iter(data.values()))


def graph_of(data: Data, threads: int) -> Job:
    """For points, the job makes scikit-learn's neighbour graph."""
    if "X" not in data:
        W = given(data)
        return lambda: W

    from sklearn.neighbors import kneighbors_graph

    def job() -> Any:
        directed = kneighbors_graph(data["X"], NEIGHBOURS, n_jobs=jobs_for(data, threads))
        return directed + directed.T

    return job


def jobs_for(data: Data, threads: int) -> int:
    """scikit-learn takes longer to start its threads than to search a few points."""
    return threads if len(data["X"]) > 10_000 else 1


def ours(data: Data, threads: int, k: int, regularize: bool = False) -> Job:
    import clustr

    X, affinity = given(data), "nearest_neighbors" if "X" in data else "precomputed"
    model = clustr.SpectralClustering(k, affinity=affinity, regularize=regularize, threads=threads)
    return lambda: model.fit(X).labels_


def scikit_learn(data: Data, threads: int, k: int, solver: str) -> Job:
    from sklearn.cluster import SpectralClustering, spectral_clustering

    if solver == "amg":
        import pyamg  # noqa: F401  (or scikit-learn would import it on the clock)

    options = {"eigen_solver": solver, "assign_labels": "cluster_qr", "random_state": 0}
    if "X" not in data:
        return partial(spectral_clustering, given(data), n_clusters=k, **options)
    model = SpectralClustering(
        k, affinity="nearest_neighbors", n_jobs=jobs_for(data, threads), **options
    )
    return partial(model.fit_predict, data["X"])


def lanczos(W: Any, k: int, start: Any, regularize: bool = False) -> tuple[Any, Any]:
    """The eigenvalues and the embedding, to about our accuracy."""
    degrees = W @ np.ones(W.shape[0], W.dtype)
    scale = 1 / np.sqrt(degrees + regularize * degrees.mean())
    operator = linalg.LinearOperator(W.shape, lambda x: scale * (W @ (scale * x)), dtype=W.dtype)
    values, vectors = linalg.eigsh(operator, k, which="LA", tol=1e-5, v0=start.astype(W.dtype))
    return 1 - values, vectors * scale[:, None]


def start_for(data: Data) -> Any:
    return np.random.default_rng(0).normal(size=given(data).shape[0])


def eigsh(data: Data, threads: int, k: int, regularize: bool = False) -> Job:
    """Lanczos on the normalised affinities, and then k-means."""
    from sklearn.cluster import KMeans

    graph, start = graph_of(data, threads), start_for(data)

    def job() -> Any:
        rows = lanczos(graph(), k, start, regularize)[1]
        if regularize:
            rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        return KMeans(k, random_state=0).fit(rows).labels_

    return job


def metis(data: Data, threads: int, k: int) -> Job:
    from pymetis import CSRAdjacency, part_graph

    W = inputs.graph(data)
    degrees = np.diff(W.indptr)
    W = W - sparse.diags(W.diagonal())
    adjacency = CSRAdjacency(W.indptr, W.indices)
    return lambda: np.asarray(part_graph(k, adjacency, vweights=degrees)[1])


PEERS: dict[str, Callable[..., Job]] = {
    "eigsh": eigsh,
    **{solver: partial(scikit_learn, solver=solver) for solver in ("arpack", "amg", "lobpcg")},
}


def ncut(data: Data, labels: Any, k: int) -> float:
    W = graph_of(data, 1)()
    if len(labels) != W.shape[0] or set(np.unique(labels)) != set(range(k)):
        raise ValueError(f"the labels do not make {k} clusters")
    members = sparse.csr_matrix((np.ones(len(labels)), (np.arange(len(labels)), labels)))
    between = sparse.csr_matrix(members.T @ (W @ members)).toarray()
    return float(np.sum(1 - between.diagonal() / between.sum(axis=1)))


def any_cut(score: float, best: float) -> bool:
    """For contenders that minimise different things, any k clusters are an answer."""
    return True


def case(name: str, make: Maker, k: int, favourite: str, plain: bool = True) -> Case:
    """On a plain graph, ours must cut as low as any peer, and METIS is shown beside it."""
    names = sorted(PEERS, key=lambda name: name != favourite)
    peers: dict[str, Contender] = {name: partial(PEERS[name], k=k) for name in names}
    yardsticks: dict[str, Contender] = {"METIS": partial(metis, k=k)} if plain else {}
    score, accept = partial(ncut, k=k), at_most(0.001) if plain else any_cut
    return Case(f"{name}, k={k}", make, partial(ours, k=k), peers, score, accept, yardsticks)


def real(name: str, k: int, favourite: str) -> Case:
    return case(name, inputs.real_graph(name), k, favourite)


def regularised(name: str, k: int) -> Case:
    """Its cut is shown, but is not what it minimises."""
    us, them = (partial(contender, k=k, regularize=True) for contender in (ours, eigsh))
    make, score = inputs.real_graph(name), partial(ncut, k=k)
    return Case(f"{name}, regularised, k={k}", make, us, {"eigsh": them}, score, any_cut)


def mixture(n: int, d: int, k: int, dtype: DTypeLike = np.float64) -> Maker:
    """Of k clusters that overlap enough for their neighbour graph to be connected."""
    return inputs.clustered(n, d, k, 9 * math.sqrt(d / 2), dtype)


def gaussian_kernel(points: Maker, dtype: DTypeLike, order: Literal["C", "F"]) -> Maker:
    def make(source: Source) -> Data:
        from sklearn.metrics.pairwise import rbf_kernel

        X = points(source)["X"]
        return {"W": rbf_kernel(X, gamma=4 / X.var(axis=0).sum()).astype(dtype, order)}

    return make


form = partial(case, plain=False)

GRAPHS = [
    real("powergrid", 2, "arpack"),
    real("internet", 2, "eigsh"),
    real("blogcatalog3", 2, "eigsh"),
    real("4elt", 16, "arpack"),
    real("4elt", 64, "arpack"),
    real("malta-roads", 16, "arpack"),
    real("ca-condmat", 16, "eigsh"),
    real("wave", 16, "amg"),
    case("planted 200k", inputs.planted_partition(200_000, 2_000_000, 16, 0.75), 16, "eigsh"),
    case("neighbours 200kx2", inputs.neighbours(200_000, (1.7, 1)), 10, "amg"),
    case("neighbours 100kx3", inputs.neighbours(100_000, (1.7, 1, 1.3)), 10, "amg"),
    case("Kronecker 40M entries", inputs.kronecker(9), 2, "eigsh"),
]

SMALL = [
    real("karate", 2, "eigsh"),
    real("football", 12, "eigsh"),
    real("email-eu-core", 42, "eigsh"),
    real("polblogs", 2, "eigsh"),
    real("cora", 7, "eigsh"),
    real("minnesota", 64, "arpack"),
    case("planted 1k", inputs.planted_partition(1000, 8000, 16, 0.7), 16, "eigsh"),
    case("neighbours 600x2", inputs.neighbours(600, (1.7, 1)), 8, "arpack"),
    regularised("polblogs", 2),
    form("points 50x2", mixture(50, 2, 3), 3, "eigsh"),
    form("points 500x10", mixture(500, 10, 5), 5, "eigsh"),
    form("points 3kx2", mixture(3000, 2, 12), 12, "arpack"),
    form("points, digits", inputs.real_points("digits"), 10, "eigsh"),
    form("dense 300", gaussian_kernel(mixture(300, 3, 4), np.float64, "C"), 4, "eigsh"),
]

FORMS = [
    form("points 100kx2", mixture(100_000, 2, 10), 10, "amg"),
    form(
        "points 30kx3, column-major",
        inputs.changed(mixture(30_000, 3, 8), np.asfortranarray),
        8,
        "amg",
    ),
    form("points 10kx64, float32", mixture(10_000, 64, 20, np.float32), 20, "eigsh"),
    form("dense 4k", gaussian_kernel(mixture(4000, 3, 5), np.float64, "C"), 5, "eigsh"),
    form(
        "dense 4k, float32, column-major",
        gaussian_kernel(mixture(4000, 3, 5), np.float32, "F"),
        5,
        "eigsh",
    ),
    regularised("ca-condmat", 16),
    regularised("blogcatalog3", 8),
]

FAMILIES = [
    Family(
        "spectral", "Spectral clustering", "NCut", GRAPHS, patience=PATIENCE, judges_peers=False
    ),
    Family(
        "spectral-small",
        "Spectral clustering of up to 3,000 rows",
        "NCut",
        SMALL,
        patience=PATIENCE,
        judges_peers=False,
    ),
    Family(
        "spectral-forms",
        "Spectral clustering of other forms of input",
        "NCut",
        FORMS,
        patience=PATIENCE,
        judges_peers=False,
    ),
]
