"""Spectral clustering of a connected graph. Each job returns labels, scored by their NCut."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from .. import inputs
from ..model import Case, Contender, Data, Family, Job, Maker

# Slower peers may find lower cuts, so they get longer here than in other families.
PATIENCE = 2


def ours(data: Data, threads: int, k: int) -> Job:
    import clustr

    W = inputs.graph(data)
    model = clustr.SpectralClustering(k, affinity="precomputed", threads=threads)
    return lambda: model.fit(W).labels_


def scikit_learn(data: Data, threads: int, k: int, solver: str) -> Job:
    from sklearn.cluster import spectral_clustering

    if solver == "amg":
        import pyamg  # noqa: F401  (or scikit-learn would import it on the clock)

    options = {"eigen_solver": solver, "assign_labels": "cluster_qr", "random_state": 0}
    return partial(spectral_clustering, inputs.graph(data), n_clusters=k, **options)


def eigsh(data: Data, threads: int, k: int) -> Job:
    """Lanczos on the normalised affinities, to about our accuracy, and then k-means."""
    from scipy.sparse.linalg import eigsh
    from sklearn.cluster import KMeans

    W = inputs.graph(data)
    start = np.random.default_rng(0).normal(size=W.shape[0])

    def job() -> Any:
        scale = 1 / np.sqrt(W @ np.ones(W.shape[0]))
        operator = sparse.linalg.LinearOperator(W.shape, lambda x: scale * (W @ (scale * x)))
        vectors = eigsh(operator, k, which="LA", tol=1e-5, v0=start)[1]
        return KMeans(k, random_state=0).fit(vectors * scale[:, None]).labels_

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
    W = inputs.graph(data)
    if len(labels) != W.shape[0] or set(np.unique(labels)) != set(range(k)):
        raise ValueError(f"the labels do not make {k} clusters")
    members = sparse.csr_matrix((np.ones(len(labels)), (np.arange(len(labels)), labels)))
    between = (members.T @ (W @ members)).toarray()
    return float(np.sum(1 - between.diagonal() / between.sum(axis=1)))


def any_cut(score: float, best: float) -> bool:
    """Any k clusters are an answer; the table shows how good."""
    return True


def case(name: str, make: Maker, k: int, favourite: str) -> Case:
    names = sorted(PEERS, key=lambda name: name != favourite)
    peers: dict[str, Contender] = {name: partial(PEERS[name], k=k) for name in names}
    yardsticks: dict[str, Contender] = {"METIS": partial(metis, k=k)}
    score = partial(ncut, k=k)
    return Case(f"{name}, k={k}", make, partial(ours, k=k), peers, score, any_cut, yardsticks)


REAL = [
    ("karate", 2, "eigsh"),
    ("football", 12, "eigsh"),
    ("cora", 7, "eigsh"),
    ("powergrid", 2, "arpack"),
    ("internet", 2, "eigsh"),
    ("blogcatalog3", 2, "eigsh"),
    ("4elt", 16, "arpack"),
    ("malta-roads", 16, "arpack"),
    ("ca-condmat", 16, "eigsh"),
    ("wave", 16, "amg"),
]

CASES = [
    *(case(name, inputs.real_graph(name), k, favourite) for name, k, favourite in REAL),
    case("planted 200k", inputs.planted_partition(200_000, 2_000_000, 16, 0.75), 16, "eigsh"),
    case("neighbours 200kx2", inputs.neighbours(200_000, (1.7, 1)), 10, "amg"),
    case("neighbours 100kx3", inputs.neighbours(100_000, (1.7, 1, 1.3)), 10, "amg"),
    case("Kronecker 40M entries", inputs.kronecker(9), 2, "eigsh"),
]

FAMILIES = [Family("spectral", "Spectral clustering", "NCut", CASES, patience=PATIENCE)]
