"""Scores for any labelling. Each distinct label is a cluster, be it a number or a name."""

from ctypes import POINTER, c_double, c_int64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import DOUBLES, INT64S, Doubles, Labels, Matrix, as_integers, matrix_of, plain_array
from ._context import open_context
from ._kmeans import metric_of
from ._library import Function
from ._progress import Progress

_silhouette = Function(
    "clustr_silhouette", [c_void_p, POINTER(Matrix), INT64S, c_int64, DOUBLES, POINTER(c_double)]
)
_adjusted_rand = Function(
    "clustr_adjusted_rand", [c_void_p, INT64S, INT64S, c_int64, POINTER(c_double)]
)


def _is_missing(label: object) -> bool:
    # NaN and NaT differ from themselves; pandas's NA answers with itself.
    differs = label != label
    return label is None or not isinstance(differs, bool | np.bool_) or bool(differs)


def _numbered(argument: str, labels: ArrayLike, count: int) -> Labels:
    array = plain_array(argument, labels)
    if array.shape != (count,):
        raise ValueError(
            f"{argument} must be {count} integers or names, not of shape {array.shape}"
        )
    if array.dtype.kind in "biu":
        return as_integers(argument, array, count)
    if array.dtype.kind in "US" and not isinstance(labels, np.ndarray):
        array = np.array(labels, object)  # NumPy has made text of any numbers among the names
    names: Any
    if array.dtype.kind == "O":
        seen: dict[object, int] = {}
        try:
            numbers = np.array([seen.setdefault(label, len(seen)) for label in array], np.int64)
        except TypeError as error:
            raise ValueError(f"{argument} must be numbers or names: {error}") from None
        names = seen
    else:
        names, numbers = np.unique(array, return_inverse=True)
    for number, name in enumerate(names):
        if _is_missing(name):
            raise ValueError(f"{argument} has {name} at position {np.argmax(numbers == number)}")
    return as_integers(argument, numbers, count)


def _silhouettes(
    X: ArrayLike, labels: ArrayLike, metric: str, threads: int | None, progress: Progress
) -> tuple[Doubles, float]:
    points = matrix_of("X", X)
    numbers = _numbered("labels", labels, points.rows)
    values, mean = np.empty(points.rows), c_double()
    with open_context(threads, progress) as context:
        context.call(_silhouette, points, numbers, metric_of(metric), values, mean)
    return values, mean.value


def silhouette(
    X: ArrayLike,
    labels: ArrayLike,
    metric: str = "euclidean",
    *,
    threads: int | None = None,
    progress: Progress = None,
) -> float:
    """The mean silhouette, from all pairs and in linear memory. `metric` may also be "cosine"."""
    return _silhouettes(X, labels, metric, threads, progress)[1]


def silhouette_samples(
    X: ArrayLike,
    labels: ArrayLike,
    metric: str = "euclidean",
    *,
    threads: int | None = None,
    progress: Progress = None,
) -> Doubles:
    """The silhouette of each row."""
    return _silhouettes(X, labels, metric, threads, progress)[0]


def adjusted_rand(first: ArrayLike, second: ArrayLike) -> float:
    """1 if two labellings are the same partition, and near 0 if they are unrelated."""
    n, index = np.size(first), c_double()
    labellings = _numbered("first", first, n), _numbered("second", second, n)
    with open_context(None) as context:
        context.call(_adjusted_rand, *labellings, n, index)
    return index.value
