"""What a user of pandas would write instead of the command. It imports only what it needs, and can
be run on its own: command_script.py METHOD FILE K LABELS [PICTURE]."""

import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

# Folded about as ours is.
SHOWN_LEAVES = 30


def scatter(axes: Any, dots: Any, labels: Any) -> None:
    """As pixels, since a shape for each of a million dots is neither quick nor of any use."""
    for label in np.unique(labels):
        axes.plot(*dots[labels == label].T, ".", markersize=2, rasterized=True)


def kmeans(X: Any, k: int, axes: Any, library: str) -> Any:
    labels = import_module(f"{library}.cluster").KMeans(k, random_state=0).fit(X).labels_
    if axes:
        scatter(axes, import_module(f"{library}.decomposition").PCA(2).fit_transform(X), labels)
    return labels


def linkage(X: Any, k: int, axes: Any) -> Any:
    from quitefastmst import mst_euclid
    from scipy.sparse import coo_array, csgraph

    heights, ends = mst_euclid(np.ascontiguousarray(X))
    if axes:
        from scipy.cluster.hierarchy import dendrogram
        from sklearn.cluster._hierarchical_fast import single_linkage_label

        merges = single_linkage_label(np.column_stack([ends, heights]))
        dendrogram(merges, SHOWN_LEAVES, "lastp", ax=axes)
    n = len(X)
    return csgraph.connected_components(coo_array((np.ones(n - k), ends[: n - k].T), (n, n)))[1]


def spectral(ends: Any, k: int, axes: Any) -> Any:
    from scipy.sparse import csr_array, linalg
    from sklearn.cluster import KMeans

    W = csr_array((np.ones(len(ends)), ends.T), (ends.max() + 1,) * 2)
    W = W + W.T
    scale = 1 / np.sqrt(W.sum(axis=1))
    operator = linalg.LinearOperator(W.shape, lambda x: scale * (W @ (scale * x)))
    vectors = linalg.eigsh(operator, k, which="LA", tol=1e-5)[1] * scale[:, None]
    labels = KMeans(k, random_state=0).fit(vectors).labels_
    if axes:
        scatter(axes, vectors[:, -3:-1], labels)
    return labels


METHODS: dict[str, Callable[[Any, int, Any], Any]] = {
    "intelex": partial(kmeans, library="sklearnex"),
    "scikit-learn": partial(kmeans, library="sklearn"),
    "quitefastmst": linkage,
    "eigsh": spectral,
}


def main(method: str, path: str, k: str, labels: str, picture: str = "") -> None:
    import pandas as pd

    with Path(path).open("rb") as file:
        is_npy = file.read(6) == np.lib.format.MAGIC_PREFIX
    table = np.load(path, mmap_mode="r") if is_npy else pd.read_csv(path).to_numpy()
    figure = import_module("matplotlib.figure").Figure() if picture else None
    found = METHODS[method](table, int(k), figure and figure.subplots())
    pd.Series(found, name="label").to_csv(labels, index=False)
    if figure:
        figure.savefig(picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
