"""Graphs of affinities."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from ctypes import POINTER, c_double, c_int64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import EDGE, EDGES, INT64S, Csr, Matrix, as_integers, csr_of, is_sparse, matrix_of
from ._context import Context, open_context
from ._library import Function, Sized, integer
from ._progress import Progress


class GraphOptions(Sized):
    c_name = "clustr_graph_options"
    _fields_ = [("neighbors", c_int64), ("lasting", c_int64)]


_OPTIONS, _MADE = POINTER(GraphOptions), POINTER(c_void_p)
_from_csr = Function("clustr_graph_from_csr", [c_void_p, POINTER(Csr), _OPTIONS, _MADE])
_from_dense = Function("clustr_graph_from_dense", [c_void_p, POINTER(Matrix), _OPTIONS, _MADE])
_from_points = Function("clustr_graph_from_points", [c_void_p, POINTER(Matrix), _OPTIONS, _MADE])
_size = Function("clustr_graph_size", [c_void_p], result=c_int64)
_edges = Function("clustr_graph_edges", [c_void_p, EDGES], result=c_int64)
_destroy = Function("clustr_graph_destroy", [c_void_p], result=None)
_ncut = Function("clustr_ncut", [c_void_p, c_void_p, INT64S, POINTER(c_double)])


@contextmanager
def _made_by(context: Context, maker: Function, *arguments: Any) -> Iterator[tuple[c_void_p, int]]:
    graph = c_void_p()
    try:
        context.call(maker, *arguments, graph)
        yield graph, _size.call(graph)
    finally:
        _destroy.call(graph)


def open_graph(
    context: Context, argument: str, W: Any
) -> AbstractContextManager[tuple[c_void_p, int]]:
    """The graph of a sparse or dense matrix, and how many vertices this rank has."""
    options = GraphOptions(lasting=True)  # _made_by() holds W until the graph is destroyed
    if is_sparse(W):
        csr = csr_of(argument, W, sum(context.gather(W.shape[0])))
        return _made_by(context, _from_csr, csr, options)
    return _made_by(context, _from_dense, matrix_of(argument, W), options)


def neighbor_graph(
    X: ArrayLike, n_neighbors: int = 10, *, threads: int | None = None, progress: Progress = None
) -> Any:
    """The neighbour graph of points, as a symmetric SciPy sparse array.

    Each point is joined to its exact nearest neighbours, with affinities that are scaled by the
    spacing around both ends. It is the graph that SpectralClustering cuts, but for repeated rows:
    here each is joined to its first copy, and there it is left out and takes that copy's label.
    """
    from scipy.sparse import csr_array

    points = matrix_of("X", X)
    options = GraphOptions(neighbors=integer("n_neighbors", n_neighbors, least=1))
    with (
        open_context(threads, progress) as context,
        _made_by(context, _from_points, points, options) as (graph, n),
    ):
        edges = np.empty(_edges.call(graph, None), EDGE)
        _edges.call(graph, edges)
    # scikit-learn takes only 32-bit indices.
    index_type = np.int32 if 2 * len(edges) < 2**31 else np.int64
    offsets = np.zeros(n + 1, index_type)
    offsets[1:] = np.bincount(edges["u"], minlength=n).cumsum()
    upper = csr_array((edges["weight"].copy(), edges["v"].astype(index_type), offsets), (n, n))
    return upper.maximum(upper.T)


def ncut(W: Any, labels: ArrayLike, *, threads: int | None = None, comm: Any = None) -> float:
    """The normalized cut of any labelling of a graph. A negative label belongs to no cluster."""
    value = c_double()
    with open_context(threads, None, comm) as context, open_graph(context, "W", W) as (graph, n):
        context.call(_ncut, graph, as_integers("labels", labels, n), value)
    return value.value
