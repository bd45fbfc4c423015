"""k-means: a fixed number of steps from given centres, and each library's defaults.

Each job returns centres, and is scored by their inertia in float64. No peer may sample the rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .. import inputs
from ..model import Case, Contender, Data, Family, Job, Maker, Source, at_most

# From given centres only rounding, empty clusters and SuperKMeans's own start set results apart.
# With defaults so does the luck of the seeding.
FIXED_EXCESS = 0.01
DEFAULTS_EXCESS = 0.02

SCORE_BLOCK = 4096


def _fit(estimator: Callable[..., Any], data: Data, steps: int | None, **options: Any) -> Job:
    if steps:
        options |= {"init": data["start"], "n_init": 1, "max_iter": steps, "tol": 0}
    model = partial(estimator, len(data["start"]), random_state=int(data["seed"]), **options)
    return lambda: model().fit(data["X"], sample_weight=data.get("weights")).cluster_centers_


def ours(data: Data, threads: int, steps: int | None) -> Job:
    import clustr

    metric = "cosine" if "cosine" in data else "euclidean"
    return _fit(clustr.KMeans, data, steps, threads=threads, metric=metric)


def scikit_learn(data: Data, threads: int, steps: int | None, algorithm: str = "lloyd") -> Job:
    from sklearn.cluster import KMeans

    return _fit(KMeans, data, steps, algorithm=algorithm)


def intelex(data: Data, threads: int, steps: int | None) -> Job:
    from sklearnex.cluster import KMeans

    return _fit(KMeans, data, steps)


def faiss(data: Data, threads: int, steps: int | None) -> Job:
    from faiss import Kmeans

    X, start = data["X"].astype(np.float32), data["start"].astype(np.float32)
    options = {"max_points_per_centroid": len(X), "seed": int(data["seed"])}
    options |= {"spherical": "cosine" in data, "min_points_per_centroid": 1}
    weights = data["weights"].astype(np.float32) if "weights" in data else None

    def job() -> Any:
        model = Kmeans(X.shape[1], len(start), **options, **({"niter": steps} if steps else {}))
        model.train(X, weights, init_centroids=start if steps else None)
        return model.centroids

    return job


def superkmeans(data: Data, threads: int, steps: int | None) -> Job:
    """It is approximate, and takes no start."""
    from superkmeans import SuperKMeans

    X = data["X"].astype(np.float32)
    options = {"sampling_fraction": 1.0, "max_points_per_cluster": len(X), "n_threads": threads}
    if steps:
        options |= {"iters": steps, "hierarchical": False, "early_termination": False}
    return lambda: SuperKMeans(*data["start"].shape, seed=int(data["seed"]), **options).train(X)


PEERS: dict[str, Callable[..., Job]] = {
    "scikit-learn": scikit_learn,
    "intelex": intelex,
    "scikit-learn Elkan": partial(scikit_learn, algorithm="elkan"),
    "faiss": faiss,
    "SuperKMeans": superkmeans,
}


def inertia(data: Data, centres: Any) -> float:
    if centres.shape != data["start"].shape:
        raise ValueError(f"the centres have shape {centres.shape}")
    if "cosine" in data:
        centres = centres / np.linalg.norm(centres, axis=1, keepdims=True)
    origin = centres.mean(axis=0, dtype=np.float64)
    centres = centres - origin
    norms, squares = (centres**2).sum(axis=1), []
    for first in range(0, len(data["X"]), SCORE_BLOCK):
        rows = data["X"][first : first + SCORE_BLOCK] - origin
        squares.append((rows**2).sum(axis=1) + (norms - 2 * rows @ centres.T).min(axis=1))
    return float((np.concatenate(squares) * data.get("weights", 1)).sum())


@dataclass(frozen=True)
class Problem:
    name: str
    points: Maker
    k: int
    steps: int = 30
    favourite: str = "scikit-learn"
    peers: tuple[str, ...] = tuple(PEERS)

    def make(self, source: Source) -> Data:
        data = self.points(source)
        X = data["X"]
        start = X[source.random().choice(len(X), min(self.k, len(X)), replace=False)]
        return data | {"start": start, "seed": np.array(source.seed)}

    def case(self, steps: int | None, favourite: str, excess: float) -> Case:
        names = sorted(self.peers, key=lambda name: name != favourite)
        peers: dict[str, Contender] = {name: partial(PEERS[name], steps=steps) for name in names}
        name = f"{self.name}, k={self.k}"
        return Case(name, self.make, partial(ours, steps=steps), peers, inertia, at_most(excess))


def mixture(n: int, d: int, k: int, dtype: type, deviation: float) -> Problem:
    name = f"mixture {inputs.shape(n, d)} {dtype.__name__}"
    return Problem(name, inputs.clustered(n, d, k, deviation, dtype), k)


# The deviations make the clusters overlap, so that 30 steps do not settle them.
PROBLEMS = [
    mixture(1_000_000, 2, 100, np.float64, deviation=2),
    mixture(500_000, 10, 20, np.float64, deviation=20),
    mixture(200_000, 32, 256, np.float32, deviation=25),
    Problem("uniform 100kx128 float32", inputs.uniform(100_000, 128, np.float32), 256),
    mixture(30_000, 784, 50, np.float32, deviation=100),
    Problem("china_pixels", inputs.real_points("china_pixels"), 64),
    Problem("uniform 500kx1 float32", inputs.uniform(500_000, 1, np.float32), 16),
    Problem("uniform 1Mx3 float64", inputs.uniform(1_000_000, 3), 2),
    Problem("uniform 50kx4 float32", inputs.uniform(50_000, 4, np.float32), 4096, 10, "faiss"),
    mixture(10_000, 1536, 8, np.float32, deviation=300),
    Problem("letter", inputs.real_points("letter"), 26),
    Problem("word2vec1000", inputs.real_points("word2vec1000", np.float32), 50),
]
EMBEDDINGS = Problem(
    "embeddings 100kx768 float32", inputs.embeddings(100_000, 768), 1024, 10, "SuperKMeans"
)

SMALL = [
    mixture(50, 2, 3, np.float64, deviation=10),
    Problem("iris", inputs.real_points("other_iris"), 3),
    mixture(300, 20, 5, np.float64, deviation=30),
    Problem("nci60", inputs.real_points("nci60"), 8),
    mixture(1000, 2, 10, np.float64, deviation=5),
    Problem("digits", inputs.real_points("digits"), 10),
    Problem("uniform 2kx8 float32", inputs.uniform(2000, 8, np.float32), 100),
    mixture(3000, 384, 20, np.float32, deviation=150),
]


def weighted(make: Maker) -> Maker:
    def with_weights(source: Source) -> Data:
        X = make(source)["X"]
        return {"X": X, "weights": source.random().exponential(size=len(X)).astype(X.dtype)}

    return with_weights


def under_cosine(make: Maker) -> Maker:
    """The rows must have length 1 already, as faiss needs them."""
    return lambda source: make(source) | {"cosine": np.array(True)}


WEIGHING = ("scikit-learn", "intelex", "scikit-learn Elkan", "faiss")
FORMS = [
    Problem("weights, 300kx8", weighted(inputs.clustered(300_000, 8, 30, 15)), 30, peers=WEIGHING),
    Problem(
        "weights, 30kx200 float32",
        weighted(inputs.clustered(30_000, 200, 40, 80, np.float32)),
        40,
        peers=WEIGHING,
    ),
    Problem(
        "cosine, embeddings 30kx384",
        under_cosine(inputs.embeddings(30_000, 384)),
        100,
        peers=("faiss",),
    ),
    *(
        Problem(
            f"column-major {inputs.shape(n, d)}",
            inputs.changed(inputs.clustered(n, d, 30, deviation), np.asfortranarray),
            30,
        )
        for n, d, deviation in [(300_000, 8, 15), (30_000, 200, 80)]
    ),
]


def fixed(problems: list[Problem]) -> list[Case]:
    return [each.case(each.steps, each.favourite, FIXED_EXCESS) for each in problems]


def defaults(problems: list[Problem], favourite: str) -> list[Case]:
    return [each.case(None, favourite, DEFAULTS_EXCESS) for each in problems]


FAMILIES = [
    Family("kmeans-fixed", "k-means from given centres", "inertia", fixed([*PROBLEMS, EMBEDDINGS])),
    Family("kmeans-defaults", "k-means with defaults", "inertia", defaults(PROBLEMS, "intelex")),
    Family(
        "kmeans-small",
        "k-means with defaults, up to 3,000 rows",
        "inertia",
        defaults(SMALL, "scikit-learn"),
    ),
    Family("kmeans-forms", "k-means from given centres, other forms", "inertia", fixed(FORMS)),
]
