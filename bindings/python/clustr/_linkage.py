"""Minimum spanning trees, and the single-linkage dendrograms that they make."""

import warnings
from collections.abc import Callable
from ctypes import POINTER, c_double, c_int64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import (
    DOUBLES,
    EDGE,
    EDGES,
    INT64S,
    METRICS,
    Csr,
    Doubles,
    Edges,
    Matrix,
    as_edges,
    as_integers,
    as_reals,
    csr_of,
    is_sparse,
    matrix_of,
)
from ._context import Context, open_context
from ._distances import Distances, distances_by, distances_in, looks_like_distances
from ._library import Choices, Function, Sized, integer
from ._progress import Progress

Metric = str | Callable[[Any, Any], float]


class MstOptions(Sized):
    c_name = "clustr_mst_options"
    _fields_ = [
        ("metric", c_int64),
        ("method", c_int64),
        ("splits", c_int64),
        ("merge_ways", c_int64),
    ]


class MstReport(Sized):
    c_name = "clustr_mst_report"
    _fields_ = [
        ("weight", c_double),
        ("edges", c_int64),
        ("method", c_int64),
        ("splits", c_int64),
        ("distances", c_int64),
    ]


METHODS = Choices("CLUSTR_MST_", auto=0, tree=1, tiles=2, disc=3, prim=4)
OTHER_LINKAGES = {"average", "centroid", "complete", "median", "ward", "weighted"}

_POINTS, _OPTIONS, _REPORT = POINTER(Matrix), POINTER(MstOptions), POINTER(MstReport)
_mst = Function("clustr_mst", [c_void_p, _POINTS, _OPTIONS, EDGES, _REPORT])
_of_distances = Function("clustr_mst_of_distances", [c_void_p, POINTER(Distances), EDGES, _REPORT])
_of_csr = Function("clustr_mst_of_csr", [c_void_p, POINTER(Csr), EDGES, _REPORT])
_of_edges = Function("clustr_mst_of_edges", [c_void_p, EDGES, c_int64, EDGES, _REPORT])
_of_part = Function(
    "clustr_mst_of_part", [c_void_p, _POINTS, INT64S, _POINTS, INT64S, _OPTIONS, EDGES, _REPORT]
)
_linkage = Function("clustr_linkage", [c_void_p, _POINTS, _OPTIONS, DOUBLES, _REPORT])
_of_mst = Function("clustr_linkage_of_mst", [c_void_p, EDGES, c_int64, c_int64, DOUBLES])


def _refuse_scipys_method(metric: Metric, method: str) -> None:
    if metric == "single":
        raise ValueError('the second argument is the metric; leave "single" out, or name it method')
    for name in {str(metric), str(method)} & OTHER_LINKAGES:
        raise ValueError(f"{name} linkage is not available: clustr computes single linkage")


def _options(method: str, splits: int, merge_ways: int) -> MstOptions:
    return MstOptions(
        method=METHODS.value_of("method", "auto" if method == "single" else method),
        splits=integer("splits", splits),
        merge_ways=integer("merge_ways", merge_ways),
    )


def _given_distances(context: Context, X: Any, metric: Metric) -> tuple[Distances | Csr, int]:
    if context.ranks > 1:
        raise ValueError("only points can be spread over the ranks of comm, not distances")
    if callable(metric):
        distances = distances_by(metric, X, context.watcher)
    elif metric not in ("euclidean", "precomputed"):
        raise ValueError(f"a 1-d or sparse X holds distances, so metric {metric!r} cannot apply")
    elif is_sparse(X):
        if X.format == "bsr" and not X.data.all():
            raise ValueError(
                "X is in BSR format, whose padding cannot be told from distances of zero; "
                "use tocsr(), and then eliminate_zeros() unless those are edges"
            )
        return csr_of("X", X), X.shape[0]
    else:
        distances = distances_in(X)
    return distances, distances.items


def _view(context: Context, X: Any, metric: Metric) -> tuple[Matrix | Distances | Csr, int]:
    """Whichever form X has, and the count of items on all ranks."""
    if callable(metric) or is_sparse(X):
        return _given_distances(context, X, metric)
    if type(X).__name__ == "Series":
        raise ValueError(
            "X is a Series: use to_frame() for points, or to_numpy() for condensed distances"
        )
    array = as_reals("X", X)
    if array.ndim == 1 or metric == "precomputed":
        return _given_distances(context, array, metric)
    points = matrix_of("X", array)
    if looks_like_distances(array):
        hint = 'X is read as points; if it holds distances, pass metric="precomputed"'
        warnings.warn(hint, stacklevel=3)
    return points, sum(context.gather(points.rows))


def _tree(context: Context, function: Function, room: int, *arguments: Any) -> Edges:
    tree, report = np.empty(max(room, 0), EDGE), MstReport()
    context.call(function, *arguments, tree, report)
    return tree if report.edges == len(tree) else tree[: report.edges].copy()


def _tree_of_given(context: Context, view: Distances | Csr, n: int) -> Edges:
    return _tree(context, _of_csr if isinstance(view, Csr) else _of_distances, n - 1, view)


def linkage(
    X: Any,
    metric: Metric = "euclidean",
    threads: int | None = None,
    *,
    method: str = "auto",
    splits: int = 0,
    merge_ways: int = 0,
    progress: Progress = None,
    comm: Any = None,
) -> Doubles:
    """The exact single-linkage dendrogram, as SciPy's linkage matrix.

    X is points, one a row, under a metric with SciPy's name. Or it is distances: condensed if it
    is 1-d, square with metric="precomputed", or a graph if it is sparse, whose components then
    join at infinity. If `metric` is a function of two items, X is a sequence of anything.

    `method` ("tree", "tiles", "prim" or "disc"), and DiSC's `splits` and `merge_ways`, change how
    long a call on points takes, never its result. SciPy's method="single" is taken as "auto".
    """
    _refuse_scipys_method(metric, method)
    with open_context(1 if callable(metric) else threads, progress, comm) as context:
        options = _options(method, splits, merge_ways)
        view, n = _view(context, X, metric)
        Z = np.empty((max(n - 1, 0), 4))
        if isinstance(view, Matrix):
            options.metric = METRICS.value_of("metric", metric)
            context.call(_linkage, view, options, Z, None)
        else:
            tree = _tree_of_given(context, view, n)
            context.call(_of_mst, tree, len(tree), n, Z)
    return Z


def mst(
    X: Any,
    metric: Metric = "euclidean",
    threads: int | None = None,
    *,
    method: str = "auto",
    splits: int = 0,
    merge_ways: int = 0,
    progress: Progress = None,
    comm: Any = None,
) -> Edges:
    """The minimum spanning tree or forest, as records with the fields u, v and weight.

    They are sorted by (weight, u, v), with u < v. The arguments are those of linkage().
    """
    with open_context(1 if callable(metric) else threads, progress, comm) as context:
        options = _options(method, splits, merge_ways)
        view, n = _view(context, X, metric)
        if isinstance(view, Matrix):
            options.metric = METRICS.value_of("metric", metric)
            return _tree(context, _mst, n - 1, view, options)
        return _tree_of_given(context, view, n)


def mst_of_part(
    X: ArrayLike,
    ids: ArrayLike,
    others: ArrayLike | None = None,
    other_ids: ArrayLike | None = None,
    *,
    metric: str = "euclidean",
    threads: int | None = None,
) -> Edges:
    """DiSC's map step: the tree of X or, given `others`, of just the edges between the two sets.

    Rows are reported under their ids, which must be distinct.
    """
    if (others is None) != (other_ids is None):
        raise ValueError("give both others and other_ids, or neither")
    points = matrix_of("X", X)
    sets: list[Any] = [points, as_integers("ids", ids, points.rows), None, None]
    rows = points.rows
    if others is not None and other_ids is not None:
        second = matrix_of("others", others)
        sets[2:] = second, as_integers("other_ids", other_ids, second.rows)
        rows += second.rows
    options = MstOptions(metric=METRICS.value_of("metric", metric))
    with open_context(threads) as context:
        return _tree(context, _of_part, rows - 1, *sets, options)


def mst_of_edges(edges: ArrayLike, *, threads: int | None = None) -> Edges:
    """The tree or forest of a list of (u, v, weight), whose ids are any integers.

    This is DiSC's reduce step: given the trees of parts, concatenated, it merges them.
    """
    given = as_edges("edges", edges)
    with open_context(threads) as context:
        return _tree(context, _of_edges, len(given), given, len(given))


def linkage_of_mst(tree: ArrayLike, n: int | None = None) -> Doubles:
    """The linkage matrix of a tree on the items 0 to n - 1. For a forest, give n."""
    edges = as_edges("tree", tree)
    items = len(edges) + 1 if n is None else integer("n", n)
    Z = np.empty((max(items - 1, 0), 4))
    with open_context(None) as context:
        context.call(_of_mst, edges, len(edges), items, Z)
    return Z
