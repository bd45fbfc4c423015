"""Distances that are not measured between points: a matrix of them, or a function."""

import math
from collections.abc import Callable
from ctypes import CFUNCTYPE, c_double, c_int64, c_void_p, py_object
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Reals, matrix_of, plain_array
from ._library import Sized
from ._progress import Watcher

MEASURE_CALLBACK = CFUNCTYPE(c_double, py_object, c_int64, c_int64)


class Distances(Sized):
    c_name = "clustr_distances"
    _fields_ = [
        ("items", c_int64),
        ("data", c_void_p),
        ("type", c_int64),
        ("square", c_int64),
        ("row_stride", c_int64),
        ("column_stride", c_int64),
        ("measure", MEASURE_CALLBACK),
        ("user", py_object),
    ]


def _stored(table: ArrayLike, items: int, square: bool) -> Distances:
    view = matrix_of("X", table)
    return Distances(
        view=view,
        items=items,
        data=view.data,
        type=view.type,
        square=square,
        row_stride=view.row_stride if square else 0,
        column_stride=view.column_stride,
    )


def distances_in(X: Reals) -> Distances:
    """A view of a condensed or a square matrix."""
    if X.ndim == 1:
        items = math.isqrt(2 * len(X)) + 1
        if items * (items - 1) // 2 != len(X):
            raise ValueError(
                f"X is 1-d, which means condensed distances, but its length {len(X)} is not "
                "n(n - 1)/2 for any n. For points of one column, use reshape(-1, 1)"
            )
        return _stored(X[None], items, square=False)
    if X.ndim != 2 or X.shape[0] != X.shape[1]:
        raise ValueError(f"X has shape {X.shape}; precomputed distances must be square")
    return _stored(X, len(X), square=True)


def distances_by(metric: Callable[[Any, Any], float], X: Any, watcher: Watcher) -> Distances:
    """Calls `metric` on pairs of the items of X. What it raises, the watcher raises in the end."""
    items = list(plain_array("X", X) if hasattr(X, "__array__") else X)

    def measure(watcher: Watcher, u: int, v: int) -> float:
        try:
            if watcher.error is None:
                return float(metric(items[u], items[v]))
        except BaseException as error:
            watcher.error = error
        return math.nan  # which ends the call

    return Distances(items=len(items), measure=MEASURE_CALLBACK(measure), user=watcher)


def looks_like_distances(X: Reals) -> bool:
    """Square, with a zero diagonal, and symmetric at least in its first row."""
    if not 2 < len(X) == X.shape[1] or X.diagonal().any():
        return False
    return bool(X[0].any() and (X[0] >= 0).all() and np.allclose(X[0], X[:, 0], atol=0))
