"""What can be read from a linkage matrix, ours or SciPy's."""

from collections.abc import Iterable
from ctypes import POINTER, c_char_p, c_double, c_int64, c_void_p, create_string_buffer

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import DOUBLES, INT64S, Doubles, Labels, as_doubles
from ._context import open_context
from ._library import Function, integer, real

_DENDROGRAM = [c_void_p, DOUBLES, c_int64]  # the context, the matrix and n
_check = Function("clustr_linkage_check", _DENDROGRAM)
_cut_count = Function("clustr_cut_count", [*_DENDROGRAM, c_int64, INT64S])
_cut_min_size = Function("clustr_cut_min_size", [*_DENDROGRAM, c_int64, c_int64, INT64S])
_cut_height = Function("clustr_cut_height", [*_DENDROGRAM, c_double, INT64S, INT64S])
_leaf_order = Function("clustr_leaf_order", [*_DENDROGRAM, INT64S, DOUBLES])
_cophenetic = Function("clustr_cophenetic", [*_DENDROGRAM, DOUBLES])
_newick = Function(
    "clustr_newick", [*_DENDROGRAM, POINTER(c_char_p), c_char_p, c_int64, POINTER(c_int64)]
)

# Room for an item's number, two branch lengths and their punctuation, so one pass mostly does.
NEWICK_BYTES_AN_ITEM = 72


def _dendrogram(Z: ArrayLike) -> tuple[Doubles, int]:
    matrix = as_doubles("Z", Z)
    if matrix.ndim != 2 or matrix.shape[1] != 4:
        raise ValueError(f"Z has shape {matrix.shape}; a linkage matrix has 4 columns")
    return matrix, len(matrix) + 1


def check_linkage(Z: ArrayLike) -> None:
    """Raises a ValueError that names the row, unless Z is a dendrogram."""
    with open_context() as context:
        context.call(_check, *_dendrogram(Z))


def cut(
    Z: ArrayLike, k: int | None = None, height: float | None = None, *, min_size: int | None = None
) -> Labels:
    """Labels for exactly k clusters, or for what merges at `height` or below.

    They count from 0 in order of first item. With `min_size`, k clusters have at least that many
    items, and those of smaller groups get the label -1.
    """
    if (k is None) == (height is None) or (k is None and min_size is not None):
        raise ValueError("give k, k and min_size, or height")
    matrix, n = _dendrogram(Z)
    labels = np.empty(n, np.int64)
    with open_context() as context:
        if k is None:
            context.call(_cut_height, matrix, n, real("height", height), labels, None)
        elif min_size is None:
            context.call(_cut_count, matrix, n, integer("k", k), labels)
        else:
            sizes = integer("k", k), integer("min_size", min_size)
            context.call(_cut_min_size, matrix, n, *sizes, labels)
    return labels


def leaf_order(Z: ArrayLike) -> Labels:
    """The items from left to right."""
    matrix, n = _dendrogram(Z)
    order = np.empty(n, np.int64)
    with open_context() as context:
        context.call(_leaf_order, matrix, n, order, None)
    return order


def leaf_positions(Z: ArrayLike) -> Doubles:
    """Where to draw each of the 2n - 1 clusters along the leaves: an item at its index in
    leaf_order(), and a merge in the middle of its children."""
    matrix, n = _dendrogram(Z)
    positions = np.empty(2 * n - 1)
    with open_context() as context:
        context.call(_leaf_order, matrix, n, None, positions)
    return positions


def cophenetic(Z: ArrayLike, *, threads: int | None = None) -> Doubles:
    """The height at which each pair of items first shares a cluster, in condensed form."""
    matrix, n = _dendrogram(Z)
    distances = np.empty(n * (n - 1) // 2)
    with open_context(threads) as context:
        context.call(_cophenetic, matrix, n, distances)
    return distances


def _encoded(names: Iterable[object], n: int) -> list[bytes]:
    encoded = [str(name).encode(errors="surrogateescape") for name in names]
    if len(encoded) != n:
        raise ValueError(f"there are {len(encoded)} names for {n} items")
    if b"\0" in b"".join(encoded):
        raise ValueError("a name holds a NUL character")
    return encoded


def newick(Z: ArrayLike, names: Iterable[object] | None = None) -> str:
    """The dendrogram as Newick text, one line a tree. Without names, items are numbered."""
    matrix, n = _dendrogram(Z)
    encoded = [] if names is None else _encoded(names, n)
    pointers = (c_char_p * n)(*encoded) if encoded else None
    capacity, length = NEWICK_BYTES_AN_ITEM * n + sum(map(len, encoded)), c_int64()
    with open_context(None) as context:
        while True:
            text = create_string_buffer(capacity)
            context.call(_newick, matrix, n, pointers, text, capacity, length)
            if length.value < capacity:
                return text.value.decode(errors="surrogateescape")
            capacity = length.value + 1
