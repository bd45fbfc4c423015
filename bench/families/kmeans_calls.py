"""What users call after k-means: new points against the centres, and scores of a labelling."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .. import inputs
from ..model import Case, Contender, Data, Family, Job, Maker, Source, equal_within
from .kmeans import Problem, mixture

# Peers that compute in float32 may give a few rows another of two nearly equal centres.
FLOAT32_AGREEMENT = 1e-4


def _applied(estimator: Callable[..., Any], data: Data, method: str, **options: Any) -> Job:
    """Fitted on copies of the centres, it keeps them."""
    centres = data["start"]
    model = estimator(len(centres), init=centres, n_init=1, max_iter=1, **options)
    model.fit(np.concatenate([centres, centres]))
    return partial(getattr(model, method), data["X"])


def ours(data: Data, threads: int, method: str) -> Job:
    import clustr

    return _applied(clustr.KMeans, data, method, threads=threads)


def scikit_learn(data: Data, threads: int, method: str) -> Job:
    from sklearn.cluster import KMeans

    return _applied(KMeans, data, method)


def intelex(data: Data, threads: int, method: str) -> Job:
    from sklearnex.cluster import KMeans

    return _applied(KMeans, data, method)


def faiss(data: Data, threads: int) -> Job:
    from faiss import knn

    X, centres = data["X"].astype(np.float32), data["start"].astype(np.float32)
    return lambda: knn(X, centres, 1)[1].ravel()


def cdist(data: Data, threads: int) -> Job:
    from scipy.spatial import distance

    return partial(distance.cdist, data["X"], data["start"])


def against_centres(problem: Problem, method: str, others: dict[str, Contender]) -> Case:
    def total(data: Data, result: Any) -> float:
        if method == "predict":
            result = (data["X"] - data["start"][result]) ** 2
        return float(result.sum(dtype=np.float64))

    peers: dict[str, Contender] = {"scikit-learn": partial(scikit_learn, method=method), **others}
    name = f"{method}, {problem.name}, k={problem.k}"
    accept = equal_within(FLOAT32_AGREEMENT)
    return Case(name, problem.make, partial(ours, method=method), peers, total, accept)


def predict(problem: Problem) -> Case:
    others: dict[str, Contender] = {"intelex": partial(intelex, method="predict"), "faiss": faiss}
    return against_centres(problem, "predict", others)


def queries(n: int, d: int, k: int) -> Case:
    """Fewer points than centres."""

    def make(source: Source) -> Data:
        rows = source.random().standard_normal((n + k, d), np.float32)
        return {"X": rows[:n], "start": rows[n:]}

    problem = Problem(f"{inputs.shape(n, d)} float32", make, k)
    return replace(predict(problem), make=make)


def transform(problem: Problem) -> Case:
    return against_centres(problem, "transform", {"scipy": cdist})


def our_silhouette(data: Data, threads: int, metric: str) -> Job:
    import clustr

    return partial(clustr.silhouette, data["X"], data["labels"], metric, threads=threads)


def their_silhouette(data: Data, threads: int, metric: str) -> Job:
    from sklearn.metrics import silhouette_score

    return partial(silhouette_score, data["X"], data["labels"], metric=metric)


def our_rand(data: Data, threads: int) -> Job:
    import clustr

    return partial(clustr.adjusted_rand, data["first"], data["second"])


def their_rand(data: Data, threads: int) -> Job:
    from sklearn.metrics import adjusted_rand_score

    return partial(adjusted_rand_score, data["first"], data["second"])


def score_case(name: str, make: Maker, own: Contender, peer: Contender) -> Case:
    accept = equal_within(FLOAT32_AGREEMENT)
    return Case(name, make, own, {"scikit-learn": peer}, lambda _, score: float(score), accept)


def silhouette(n: int, d: int, dtype: type, metric: str = "euclidean") -> Case:
    def make(source: Source) -> Data:
        X = inputs.clustered(n, d, 10, 20, dtype)(source)["X"]
        return {"X": X, "labels": np.argmin([((X - row) ** 2).sum(1) for row in X[:10]], axis=0)}

    own, peer = (partial(each, metric=metric) for each in (our_silhouette, their_silhouette))
    name = f"silhouette, {inputs.shape(n, d)} {dtype.__name__}, {metric}"
    return score_case(name, make, own, peer)


def rand(n: int, clusters: int) -> Case:
    def make(source: Source) -> Data:
        random = source.random()
        first, other = random.integers(clusters, size=(2, source.scaled(n)))
        return {"first": first, "second": np.where(random.random(len(first)) < 0.7, first, other)}

    return score_case(f"adjusted Rand, {n:,} in {clusters:,} clusters", make, our_rand, their_rand)


SHAPES = [
    mixture(1_000_000, 2, 20, np.float64, deviation=2),
    mixture(100_000, 32, 256, np.float32, deviation=25),
    mixture(50_000, 128, 8, np.float32, deviation=50),
    mixture(10_000, 784, 50, np.float32, deviation=100),
]
TINY = mixture(100, 4, 3, np.float64, deviation=10)

CASES = [
    *(each(problem) for each in (predict, transform) for problem in SHAPES),
    silhouette(8000, 2, np.float64),
    silhouette(8000, 64, np.float64),
    silhouette(5000, 784, np.float32),
    silhouette(5000, 384, np.float32, "cosine"),
    rand(1_000_000, 20),
    rand(1_000_000, 100_000),
]
SMALL = [
    predict(TINY),
    *(queries(n, 768, 1024) for n in (1, 30)),
    transform(TINY),
    silhouette(200, 10, np.float64),
    silhouette(100, 10_000, np.float64),
    rand(200, 5),
]

FAMILIES = [
    Family("kmeans-calls", "New points and scores", "figure", CASES),
    Family("kmeans-calls-small", "New points and scores, up to 3,000 rows", "figure", SMALL),
]
