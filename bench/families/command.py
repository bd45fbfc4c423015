"""The whole command, from a file to a file of labels, against a script that does the same with
pandas, the fastest peer and matplotlib. The command's start is always on the clock. The script's
start and imports are on it for small files, where they are most of the time, and off it for large.
"""

import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from .. import inputs
from ..model import Case, Contender, Data, Family, Job, Maker, Source, at_most, equal_within
from ..process import BUILD
from . import command_script, loading, spectral

# Only the luck of the seeding sets the inertias apart, and the refinement the cuts.
EXCESS = 0.02

PEERS = {"kmeans": ["intelex", "scikit-learn"], "linkage": ["quitefastmst"], "spectral": ["eigsh"]}


@dataclass(frozen=True)
class Task:
    algorithm: str
    k: int
    plot: bool = False
    small: bool = False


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


def script(data: Data, threads: int, task: Task, method: str) -> Job:
    words = [method, loading.file_of(data), str(task.k), str(_output("labels.csv"))]
    words += [str(_output("picture.svg"))] * task.plot
    if task.small:
        return partial(
            subprocess.run, [sys.executable, command_script.__file__, *words], check=True
        )
    command_script.main(*words)  # which does the imports
    return partial(command_script.main, *words)


def score(data: Data, result: Any, task: Task) -> float:
    """Of the labels in the file: their NCut, or else their inertia."""
    labels = np.loadtxt(_output("labels.csv"), np.int64, delimiter=",", skiprows=1, usecols=-1)
    if task.algorithm == "spectral":
        return spectral.ncut(data, labels, task.k)
    groups = (data["X"][labels == label] for label in range(task.k))
    return float(sum(((group - group.mean(axis=0)) ** 2).sum() for group in groups))


def case(name: str, make: Maker, task: Task) -> Case:
    peers: dict[str, Contender] = {
        peer: partial(script, task=task, method=peer) for peer in PEERS[task.algorithm]
    }
    accept = equal_within(1e-9) if task.algorithm == "linkage" else at_most(EXCESS)
    name = f"{task.algorithm}, {name}, k={task.k}{', --plot' * task.plot}"
    return Case(name, make, partial(ours, task=task), peers, partial(score, task=task), accept)


def cases(rows: int, vertices: int, k: int, small: bool = False) -> list[Case]:
    files = {
        "kmeans": (f"CSV {inputs.shape(rows, 10)}", points(rows, 10, k)),
        "linkage": (f"CSV {inputs.shape(rows, 3)}", points(rows, 3, k)),
        "spectral": (f"{10 * vertices:,} edges", network(vertices, k)),
    }
    return [
        case(*file, Task(algorithm, k, plot, small))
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
        cappable=False,
        shows_memory=False,
    ),
    Family(
        "command-small",
        "The whole command on small files",
        "inertia or NCut",
        cases(150, 150, 3, small=True),
        cappable=False,
        shows_memory=False,
    ),
]
