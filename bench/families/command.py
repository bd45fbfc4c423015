"""The whole command, from a file to a file of labels, against the script that does the same with
pandas, the fastest peer and matplotlib. The script's imports are off the clock; our start is on it.
"""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator
from scipy.sparse.linalg import eigsh as lanczos

from .. import inputs
from ..model import Case, Contender, Data, Family, Job, Maker, Source, at_most, equal_within
from ..process import BUILD
from . import kmeans, loading, spectral

# Folded about as ours is.
SHOWN_LEAVES = 30

# Given a table, k and perhaps a plot's axes, returns labels.
Method = Callable[[Any, int, Any], Any]


@dataclass(frozen=True)
class Task:
    algorithm: str
    k: int
    plot: bool = False


def points(n: int, d: int, clusters: int, npy: bool = False) -> Maker:
    def make(source: Source) -> Data:
        X = inputs.clustered(n, d, clusters, deviation=5)(source)["X"].round(4)
        file = loading.as_npy(np.asfortranarray(X)) if npy else loading.as_csv(X, "%r")
        return file | {"X": X}

    return make


def network(n: int, blocks: int) -> Maker:
    def make(source: Source) -> Data:
        arrays = inputs.planted_partition(n, 10 * n, blocks, 0.75)(source)
        ends = np.transpose(sparse.triu(inputs.graph(arrays)).nonzero())
        return arrays | loading.as_text("source,target", "%d,%d", ends)

    return make


def _output(name: str) -> Path:
    """Beside the worker's socket, in a folder that the harness removes."""
    return Path(sys.argv[1]).with_name(name)


def ours(data: Data, threads: int, task: Task) -> Job:
    words = [str(BUILD / "cli/clustr"), task.algorithm, loading.file_of(data), f"-k{task.k}"]
    words += [f"--threads={threads}", f"--labels={_output('labels.csv')}"]
    words += [f"--plot={_output('picture.svg')}"] * task.plot
    return partial(subprocess.run, words, check=True, stdout=subprocess.DEVNULL)


def script(data: Data, threads: int, task: Task, prepare: Callable[[], Method]) -> Job:
    import pandas as pd
    from matplotlib.backends import backend_svg  # noqa: F401  (or it would load on the clock)
    from matplotlib.figure import Figure

    path, method = loading.file_of(data), prepare()
    is_npy = data["file"][:6].tobytes() == np.lib.format.MAGIC_PREFIX

    def job() -> None:
        table = np.load(path, mmap_mode="r") if is_npy else pd.read_csv(path).to_numpy()
        figure = Figure() if task.plot else None
        labels = method(table, task.k, figure and figure.subplots())
        pd.Series(labels, name="label").to_csv(_output("labels.csv"), index=False)
        if figure:
            figure.savefig(_output("picture.svg"))

    return job


def _scatter(axes: Any, dots: Any, labels: Any) -> None:
    """As pixels, since a shape for each of a million dots is neither quick nor of any use."""
    for label in np.unique(labels):
        axes.plot(*dots[labels == label].T, ".", markersize=2, rasterized=True)


def estimator(library: str) -> Method:
    KMeans = import_module(f"{library}.cluster").KMeans
    PCA = import_module(f"{library}.decomposition").PCA

    def method(X: Any, k: int, axes: Any) -> Any:
        labels = KMeans(k, random_state=0).fit(X).labels_
        if axes:
            _scatter(axes, PCA(2).fit_transform(X), labels)
        return labels

    return method


def quitefastmst() -> Method:
    """SciPy can only draw a linkage matrix, which scikit-learn makes from a tree."""
    from quitefastmst import mst_euclid
    from sklearn.cluster._hierarchical_fast import single_linkage_label

    def method(X: Any, k: int, axes: Any) -> Any:
        heights, ends = mst_euclid(np.ascontiguousarray(X))
        if axes:
            merges = single_linkage_label(np.column_stack([ends, heights]))
            hierarchy.dendrogram(merges, SHOWN_LEAVES, "lastp", ax=axes)
        kept = ends[: len(X) - k].T
        return connected_components(sparse.coo_array((np.ones(len(X) - k), kept), (len(X),) * 2))[1]

    return method


def eigsh() -> Method:
    from sklearn.cluster import KMeans

    def method(ends: Any, k: int, axes: Any) -> Any:
        W = sparse.csr_array((np.ones(len(ends)), ends.T), (ends.max() + 1,) * 2)
        W = W + W.T
        scale = 1 / np.sqrt(W.sum(axis=1))
        operator = LinearOperator(W.shape, lambda x: scale * (W @ (scale * x)))
        vectors = lanczos(operator, k, which="LA", tol=1e-5)[1] * scale[:, None]
        labels = KMeans(k, random_state=0).fit(vectors).labels_
        if axes:
            _scatter(axes, vectors[:, -3:-1], labels)
        return labels

    return method


def score(data: Data, result: Any, task: Task) -> float:
    """Of the labels in the file: their NCut, or else their inertia."""
    labels = np.loadtxt(_output("labels.csv"), np.int64, delimiter=",", skiprows=1, usecols=-1)
    if task.algorithm == "spectral":
        return spectral.ncut(data, labels, task.k)
    groups = (data["X"][labels == label] for label in range(task.k))
    return float(sum(((group - group.mean(axis=0)) ** 2).sum() for group in groups))


METHODS: dict[str, dict[str, Callable[[], Method]]] = {
    "kmeans": {
        "intelex": partial(estimator, "sklearnex"),
        "scikit-learn": partial(estimator, "sklearn"),
    },
    "linkage": {"quitefastmst": quitefastmst},
    "spectral": {"eigsh": eigsh},
}


def case(name: str, make: Maker, task: Task) -> Case:
    peers: dict[str, Contender] = {
        peer: partial(script, task=task, prepare=prepare)
        for peer, prepare in METHODS[task.algorithm].items()
    }
    accept = equal_within(1e-9) if task.algorithm == "linkage" else at_most(kmeans.DEFAULTS_EXCESS)
    name = f"{task.algorithm}, {name}, k={task.k}{', --plot' * task.plot}"
    return Case(name, make, partial(ours, task=task), peers, partial(score, task=task), accept)


def cases(rows: int, vertices: int, k: int) -> list[Case]:
    files = {
        "kmeans": (f"CSV {inputs.shape(rows, 10)}", points(rows, 10, k)),
        "linkage": (f"CSV {inputs.shape(rows, 3)}", points(rows, 3, k)),
        "spectral": (f"{10 * vertices:,} edges", network(vertices, k)),
    }
    return [
        case(*file, Task(algorithm, k, plot))
        for algorithm, file in files.items()
        for plot in (False, True)
    ]


FORTRAN = case(".npy 1Mx10, Fortran order", points(1_000_000, 10, 8, npy=True), Task("kmeans", 8))

FAMILIES = [
    Family(
        "command",
        "The whole command",
        "inertia or NCut",
        [*cases(1_000_000, 100_000, 8), FORTRAN],
        charted=False,
    ),
    Family(
        "command-small",
        "The whole command on small files",
        "inertia or NCut",
        cases(150, 150, 3),
        charted=False,
    ),
]
