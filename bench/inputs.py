"""Makers of inputs. Points are under the key X; graph() turns a graph's arrays into a matrix."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse, spatial
from scipy.sparse.csgraph import connected_components

from .model import Data, Maker, Source


def count(n: int) -> str:
    """Such as 500k."""
    for unit, letter in ((10**6, "M"), (10**3, "k")):
        if n % unit == 0:
            return f"{n // unit}{letter}"
    return str(n)


def shape(n: int, d: int) -> str:
    """Such as 500kx10."""
    return f"{count(n)}x{d}"


def uniform(n: int, d: int, dtype: DTypeLike = np.float64) -> Maker:
    return lambda source: {"X": source.random().random((source.scaled(n), d)).astype(dtype)}


def clustered(
    n: int, d: int, clusters: int = 20, deviation: float = 2, dtype: DTypeLike = np.float64
) -> Maker:
    """Gaussian clusters with centres uniform in [0, 100]."""

    def make(source: Source) -> Data:
        random, rows = source.random(), source.scaled(n)
        X = random.uniform(0, 100, (clusters, d))[random.integers(clusters, size=rows)]
        X += random.normal(0, deviation, X.shape)
        return {"X": X.astype(dtype, copy=False)}

    return make


def embeddings(n: int, d: int) -> Maker:
    """Unit rows whose variance decays along random directions, like text embeddings."""

    def make(source: Source) -> Data:
        random = source.random()
        directions = np.linalg.qr(random.normal(size=(d, d)))[0]
        mixing = (directions / np.sqrt(np.arange(1, d + 1))[:, None]).astype(np.float32)
        X = random.standard_normal((source.scaled(n), d), np.float32) @ mixing
        return {"X": X / np.linalg.norm(X, axis=1, keepdims=True)}

    return make


def real_points(name: str, dtype: DTypeLike = np.float64) -> Maker:
    return lambda source: {"X": np.load(source.file(f"points/{name}.npy")).astype(dtype)}


def changed(make: Maker, change: Callable[[Any], Any]) -> Maker:
    return lambda source: {"X": change(make(source)["X"])}


def graph(data: Data) -> Any:
    return sparse.csr_matrix((data["data"], data["indices"], data["indptr"]))


def arrays_of(W: Any) -> Data:
    return {"data": W.data, "indices": W.indices, "indptr": W.indptr}


def _largest_component(u: Any, v: Any) -> Data:
    """Of the undirected graph with these edges of weight 1, loops and repeats dropped."""
    u, v, n = u[u != v], v[u != v], max(u.max(), v.max()) + 1
    W = sparse.csr_matrix((np.ones(len(u)), (u, v)), (n, n))
    W = (W + W.T).sign()
    component = connected_components(W)[1]
    kept = component == np.bincount(component).argmax()
    return arrays_of(W[kept][:, kept].sorted_indices())


def real_graph(name: str) -> Maker:
    def make(source: Source) -> Data:
        edges = np.loadtxt(source.file(f"graphs/{name}.edges"), np.int64, usecols=(0, 1))
        return _largest_component(*edges.T)

    return make


def planted_partition(n: int, edges: int, blocks: int, inside: float) -> Maker:
    """A share `inside` of the edges is drawn within a block, and the rest anywhere."""

    def make(source: Source) -> Data:
        random = source.random()
        vertices = blocks * math.ceil(source.scaled(n) / blocks)
        u, v = random.integers(vertices, size=(2, source.scaled(edges)))
        v = np.where(random.random(len(v)) < inside, v - v % blocks + u % blocks, v)
        shuffled = random.permutation(vertices)
        return _largest_component(shuffled[u], shuffled[v])

    return make


def neighbours(n: int, box: tuple[float, ...], each: int = 10) -> Maker:
    """Joins each of n points, uniform in a box, to its nearest."""

    def make(source: Source) -> Data:
        X = source.random().random((source.scaled(n), len(box))) * box
        nearest = spatial.KDTree(X).query(X, each + 1, workers=-1)[1][:, 1:]
        return _largest_component(np.arange(len(X)).repeat(each), nearest.ravel())

    return make


def kronecker(power: int) -> Maker:
    """A power of the 3-vertex path with loops: 3**power vertices and 7**power entries."""

    def make(source: Source) -> Data:
        W = path = sparse.csr_matrix([[1.0, 1, 0], [1, 1, 1], [0, 1, 1]])
        for _ in range(max(2, power + round(math.log(source.size, 7))) - 1):
            W = sparse.kron(W, path, "csr")
        return arrays_of(W)

    return make
