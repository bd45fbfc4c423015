"""The steps of spectral clustering that are calls of their own."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse, spatial

from .. import inputs
from ..model import Case, Contender, Data, Family, Job, Maker, equal_within
from .spectral import NEIGHBOURS, graph_of, lanczos, mixture, start_for

CLUSTERS = 10


def our_graph(data: Data, threads: int) -> Job:
    import clustr

    return lambda: clustr.neighbor_graph(data["X"], NEIGHBOURS, threads=threads)


def kd_tree(data: Data, threads: int) -> Job:
    X = data["X"]

    def job() -> Any:
        distances, nearest = spatial.cKDTree(X).query(X, NEIGHBOURS + 1, workers=threads)
        offsets = np.arange(len(X) + 1) * NEIGHBOURS
        directed = sparse.csr_array(
            (distances[:, 1:].ravel(), nearest[:, 1:].ravel(), offsets), (len(X), len(X))
        )
        return directed.maximum(directed.T)

    return job


def our_embedding(data: Data, threads: int, k: int) -> Job:
    import clustr

    W = inputs.graph(data)
    return lambda: clustr.spectral_embedding(W, k, threads=threads)[0].sum()


def eigsh(data: Data, threads: int, k: int) -> Job:
    W, start = inputs.graph(data), start_for(data)
    return lambda: lanczos(W, k, start)[0].sum()


def scikit_learn(data: Data, threads: int, k: int) -> Job:
    """It does not return the eigenvalues, but its vectors' energies add up to their sum."""
    from sklearn.manifold import spectral_embedding

    W = inputs.graph(data)

    def job() -> Any:
        Z = spectral_embedding(W, n_components=k, drop_first=False, random_state=0)
        return k - np.vdot(Z, W @ Z)

    return job


def stripes(data: Data) -> Any:
    return np.arange(len(data["indptr"]) - 1) % CLUSTERS


def our_ncut(data: Data, threads: int) -> Job:
    import clustr

    return partial(clustr.ncut, inputs.graph(data), stripes(data), threads=threads)


def scipy_ncut(data: Data, threads: int) -> Job:
    W, labels = inputs.graph(data), stripes(data)

    def job() -> Any:
        ties = W @ np.eye(CLUSTERS)[labels]
        inside = np.bincount(labels, ties[np.arange(len(labels)), labels])
        return np.sum(1 - inside / np.bincount(labels, ties.sum(axis=1)))

    return job


def case(name: str, make: Maker, ours: Contender, **peers: Contender) -> Case:
    return Case(name, make, ours, peers, lambda _, figure: float(figure), equal_within(1e-3))


def checksum(data: Data, graph: Any) -> float:
    """Of the pairs that are joined, whatever their weights."""
    rows, columns = graph.nonzero()
    return float(rows.astype(float) @ columns.astype(float))


def neighbours(n: int, d: int) -> Case:
    peers: dict[str, Contender] = {"cKDTree": kd_tree} if d <= 16 else {}
    peers["kneighbors_graph"] = graph_of
    name, make = f"neighbour graph, {inputs.shape(n, d)}", mixture(n, d, CLUSTERS)
    return Case(name, make, our_graph, peers, checksum, equal_within(1e-12))


def embedding(name: str, k: int, mesh: bool) -> Case:
    peer = {"scikit-learn": partial(scikit_learn, k=k)} if mesh else {"eigsh": partial(eigsh, k=k)}
    return case(
        f"embedding, {name}, k={k}", inputs.real_graph(name), partial(our_embedding, k=k), **peer
    )


CASES = [
    neighbours(200, 2),
    neighbours(3000, 8),
    neighbours(300_000, 2),
    neighbours(50_000, 8),
    neighbours(10_000, 128),
    neighbours(1000, 10_000),
    embedding("cora", 7, mesh=False),
    embedding("ca-condmat", 16, mesh=False),
    embedding("4elt", 4, mesh=True),
    case("NCut of labels, wave", inputs.real_graph("wave"), our_ncut, SciPy=scipy_ncut),
]

FAMILIES = [Family("spectral-parts", "Neighbour graphs, embeddings and NCut", "figure", CASES)]
