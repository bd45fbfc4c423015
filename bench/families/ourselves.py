"""libclustr against itself: ranks against threads, threads against one, and Python against C.

Each job returns one figure for its result, which both sides must agree on.
"""

import ctypes
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from .. import inputs
from ..model import Case, Contender, Data, Family, Job, Maker, Source, equal_within
from ..process import BUILD

Algorithm = Callable[..., float]

ARITHMETIC_STEPS = 100_000_000
SMALL_CALLS = 200
SMALL_K = 3  # as in probes.c


def tree_weight(X: Any, **options: Any) -> float:
    import clustr

    return float(clustr.linkage(X, **options)[:, 2].sum())


def inertia(X: Any, k: int, comm: Any = None, **options: Any) -> float:
    import clustr

    return float(clustr.KMeans(k, **options).fit(X, comm=comm).inertia_)


def ncut(X: Any, k: int, comm: Any = None, **options: Any) -> float:
    import clustr

    return float(clustr.SpectralClustering(k, **options).fit(X, comm=comm).ncut_)


def figure(data: Data, result: float) -> float:
    return result


def _rows(data: Data) -> Any:
    return data["X"] if "X" in data else inputs.graph(data)


def on_threads(data: Data, threads: int, algorithm: Algorithm) -> Job:
    import clustr  # noqa: F401  (off the clock)

    return partial(algorithm, _rows(data), threads=threads)


def on_ranks(data: Data, threads: int, algorithm: Algorithm) -> Job:
    from mpi4py.MPI import COMM_WORLD

    import clustr  # noqa: F401  (off the clock)

    rows = _rows(data)
    first, end = (rows.shape[0] * (COMM_WORLD.rank + i) // COMM_WORLD.size for i in (0, 1))
    return partial(algorithm, rows[first:end], threads=threads, comm=COMM_WORLD)


def on_one_thread(contender: Contender) -> Contender:
    return lambda data, threads: contender(data, 1)


def probe(name: str, *argument_types: Any) -> Any:
    function = ctypes.CDLL(str(BUILD / "bench/libprobes.so"), os.RTLD_LAZY)[f"probe_{name}"]
    function.argtypes, function.restype = argument_types, ctypes.c_double
    return function


def arithmetic(data: Data, threads: int) -> Job:
    loop = probe("arithmetic", ctypes.c_int64)

    def job() -> Any:
        with ThreadPoolExecutor(threads) as pool:
            return max(pool.map(loop, [int(data["steps"]) // threads] * threads))

    return job


def steps(source: Source) -> Data:
    return {"steps": np.array(source.scaled(ARITHMETIC_STEPS))}


def through_c(data: Data, threads: int, name: str) -> Job:
    from clustr._arrays import Matrix, matrix_of

    calls = probe(name, ctypes.POINTER(Matrix), ctypes.c_int64)
    return partial(calls, matrix_of("X", data["X"]), SMALL_CALLS)


def through_python(data: Data, threads: int, name: str) -> Job:
    from clustr import KMeans, SpectralClustering, linkage

    X = data["X"]
    call: Job = {
        "linkage": lambda: linkage(X)[-1, 2],
        "kmeans": lambda: KMeans(SMALL_K).fit(X).inertia_,
        "spectral": lambda: SpectralClustering(SMALL_K).fit(X).ncut_,
    }[name]
    return lambda: [call() for _ in range(SMALL_CALLS)][-1]


def ranks_case(name: str, make: Maker, algorithm: Algorithm) -> Case:
    ours, threads = (partial(each, algorithm=algorithm) for each in (on_ranks, on_threads))
    accept = equal_within(0.05 if name.startswith("spectral") else 0)
    return Case(name, make, ours, {"threads": threads}, figure, accept, on_ranks=True)


def threads_case(name: str, make: Maker, ours: Contender) -> Case:
    return Case(name, make, ours, {"one thread": on_one_thread(ours)}, figure, equal_within(0))


def overhead_case(name: str) -> Case:
    def make(source: Source) -> Data:
        return {"X": source.random().random((60, 4))}

    ours, in_c = partial(through_python, name=name), partial(through_c, name=name)
    return Case(f"{name} 60x4", make, ours, {"C": in_c}, figure, equal_within(0), calls=SMALL_CALLS)


TYPICAL: list[tuple[str, Maker, Algorithm]] = [
    ("linkage, uniform 1Mx3", inputs.uniform(1_000_000, 3), tree_weight),
    ("linkage, clustered 20kx64", inputs.clustered(20_000, 64), tree_weight),
    ("k-means, mixture 1Mx2, k=100", inputs.clustered(1_000_000, 2, 100), partial(inertia, k=100)),
    ("k-means, uniform 100kx32, k=256", inputs.uniform(100_000, 32), partial(inertia, k=256)),
    (
        "spectral, planted 200k, k=16",
        inputs.planted_partition(200_000, 2_000_000, 16, 0.75),
        partial(ncut, k=16),
    ),
    (
        "spectral, neighbours 200kx2, k=10",
        inputs.neighbours(200_000, (1.7, 1)),
        partial(ncut, k=10),
    ),
]
DISC_PAPER = inputs.clustered(500_000, 10)

RANKS = [
    ranks_case("linkage, clustered 500kx10", DISC_PAPER, tree_weight),
    ranks_case("linkage, clustered 500kx10, DiSC", DISC_PAPER, partial(tree_weight, method="disc")),
    *(ranks_case(*each) for each in TYPICAL),
]
THREADS = [
    threads_case("plain arithmetic", steps, arithmetic),
    *(
        threads_case(name, make, partial(on_threads, algorithm=each))
        for name, make, each in TYPICAL
    ),
]
OVERHEAD = [overhead_case(name) for name in ("linkage", "kmeans", "spectral")]


def family(name: str, title: str, cases: list[Case], *headings: str) -> Family:
    ours, other, ratio = headings
    return Family(name, title, "result", cases, has_peers=False, headings=(ours, other, ratio))


FAMILIES = [
    family("threads", "Threads", THREADS, "all threads", "one thread", "speed-up"),
    family("mpi", "One-thread MPI ranks", RANKS, "ranks", "as many threads", "speed-up"),
    family("overhead", "Small calls through Python", OVERHEAD, "Python", "C", "C / Python"),
]
