"""k-means."""

import sys
import warnings
from ctypes import POINTER, c_double, c_int64, c_uint64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import (
    DOUBLES,
    INT64S,
    METRICS,
    Doubles,
    Labels,
    Matrix,
    as_doubles,
    matrix_of,
    room_for,
)
from ._context import open_context
from ._estimator import Clusterer, RandomState, seed_of
from ._library import Choices, Function, Sized, integer, real
from ._progress import Progress


class KMeansOptions(Sized):
    c_name = "clustr_kmeans_options"
    _fields_ = [
        ("metric", c_int64),
        ("weights", c_void_p),
        ("initial_centers", c_void_p),
        ("seeding", c_int64),
        ("seed", c_uint64),
        ("starts", c_int64),
        ("max_steps", c_int64),
        ("tolerance", c_double),
        ("skip_search", c_int64),
    ]


class KMeansReport(Sized):
    c_name = "clustr_kmeans_report"
    _fields_ = [
        ("inertia", c_double),
        ("steps", c_int64),
        ("stop", c_int64),
        ("clusters", c_int64),
        ("swaps", c_int64),
    ]


SEEDINGS = Choices("CLUSTR_SEEDING_", greedy=0, random=1)
STOPS = Choices("CLUSTR_STOP_", settled=0, tolerance=1, max_steps=2)

INITS = {"k-means++": SEEDINGS["greedy"], "random": SEEDINGS["random"]}
RANDOM_STARTS = 10  # what n_init="auto" means for init="random" in scikit-learn

_POINTS = POINTER(Matrix)
_kmeans = Function(
    "clustr_kmeans",
    [c_void_p, _POINTS, c_int64, POINTER(KMeansOptions), INT64S, DOUBLES, POINTER(KMeansReport)],
)
_assign = Function("clustr_kmeans_assign", [c_void_p, _POINTS, _POINTS, c_int64, INT64S, DOUBLES])
_distances = Function("clustr_kmeans_distances", [c_void_p, _POINTS, _POINTS, c_int64, DOUBLES])


def metric_of(name: str) -> int:
    if name not in ("euclidean", "cosine"):
        raise ValueError(f"metric is {name!r}; it must be euclidean or cosine")
    return METRICS[name]


def _shaped(argument: str, data: ArrayLike, shape: tuple[int, ...]) -> Doubles:
    array = as_doubles(argument, data)
    if array.shape != shape:
        raise ValueError(f"{argument} has shape {array.shape}; it must be {shape}")
    return array


class KMeans(Clusterer):
    """k-means, with the parameters, methods and attributes of scikit-learn's.

    `init` is "k-means++", "random" or an array of centres. `tol=0` runs until no label moves;
    None stops when steps gain too little to be worth their time, or is 1e-4 for given centres.
    metric="cosine" is spherical k-means. `local_search` mends misplaced centres after Lloyd's
    algorithm, unless centres were given.

    After fit() it has `labels_`, `cluster_centers_`, `inertia_` and `n_iter_`, and `stop_`, which
    is "settled", "tolerance" or "max_steps".
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: str | ArrayLike = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float | None = None,
        metric: str = "euclidean",
        local_search: bool = True,
        random_state: RandomState = None,
        threads: int | None = None,
        progress: Progress = None,
    ):
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.metric = metric
        self.local_search = local_search
        self.random_state = random_state
        self.threads = threads
        self.progress = progress

    def _options(self, k: int, d: int) -> KMeansOptions:
        options = KMeansOptions(
            metric=metric_of(self.metric),
            seed=seed_of(self.random_state),
            max_steps=integer("max_iter", self.max_iter, least=1),
            tolerance=0 if self.tol is None else real("tol", self.tol, least=0) or -1,
            skip_search=not self.local_search,
        )
        if not isinstance(self.init, str):
            options.start_array = _shaped("init", self.init, (k, d))
            options.initial_centers = options.start_array.ctypes.data
        elif self.init in INITS:
            options.seeding = INITS[self.init]
        else:
            raise ValueError(f"init is {self.init!r}; it must be k-means++, random or centres")
        if self.n_init != "auto":
            options.starts = integer("n_init", self.n_init, least=1)
        elif options.seeding == SEEDINGS["random"]:
            options.starts = RANDOM_STARTS
        return options

    def fit(
        self,
        X: ArrayLike,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        *,
        comm: Any = None,
    ) -> "KMeans":
        """Clusters the rows of X. `y` is ignored."""
        with open_context(self.threads, self.progress, comm) as context:
            points, k = self._training_points(X), integer("n_clusters", self.n_clusters)
            rows, columns = zip(*context.gather(points.array.shape), strict=True)
            options = self._options(k, max(columns))
            if sample_weight is not None:
                weights = _shaped("sample_weight", sample_weight, (points.rows,))
                options.weights = weights.ctypes.data
            labels, report = np.empty(points.rows, np.int64), KMeansReport()
            centers = np.empty((room_for(k, sum(rows)), max(columns)))
            context.call(_kmeans, points, k, options, labels, centers, report)
        if report.clusters < k:
            hint = f"only {report.clusters} of {k} clusters are in use: X has too few distinct rows"
            warnings.warn(hint, stacklevel=2)
        self.labels_ = labels
        self.cluster_centers_ = centers
        self.inertia_: float = report.inertia
        self.stop_ = STOPS.name_of(report.stop)
        # scikit-learn also counts the step that finds nothing to move.
        self.n_iter_: int = min(report.steps + (self.stop_ == "settled"), options.max_steps)
        self._remember_columns(X, centers.shape[1])
        return self

    def _against_centers(self, function: Function, points: Matrix, *results: Any) -> None:
        centers = matrix_of("cluster_centers_", self.cluster_centers_)
        metric = metric_of(self.metric)
        with open_context(self.threads, self.progress) as context:
            context.call(function, points, centers, metric, *results)

    def predict(self, X: ArrayLike) -> Labels:
        """The nearest centre for each row of X."""
        points = self._new_points(X)
        labels = np.empty(points.rows, np.int64)
        self._against_centers(_assign, points, labels, None)
        return labels

    def transform(self, X: ArrayLike) -> Any:
        """The distance from each row of X to each centre, as an array unless set_output() says."""
        points = self._new_points(X)
        distances = np.empty((points.rows, len(self.cluster_centers_)))
        self._against_centers(_distances, points, distances)
        if self._output() != "pandas":
            return distances
        import pandas

        index = X.index if isinstance(X, pandas.DataFrame) else None
        return pandas.DataFrame(distances, index, self.get_feature_names_out())

    def _output(self) -> Any:
        sklearn = sys.modules.get("sklearn")
        usual = sklearn.get_config()["transform_output"] if sklearn else "default"
        return getattr(self, "_sklearn_output_config", {}).get("transform", usual)

    def set_output(self, *, transform: str | None = None) -> "KMeans":
        """With transform="pandas", transform() returns a data frame."""
        if transform not in (None, "default", "pandas"):
            raise ValueError(f"transform is {transform!r}; it must be default or pandas")
        if transform:
            self._sklearn_output_config = {"transform": transform}  # clone() copies this name
        return self

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """The names of transform()'s columns."""
        return np.array([f"kmeans{i}" for i in range(len(self.cluster_centers_))], dtype=object)

    def fit_transform(self, X: ArrayLike, y: object = None, **arguments: Any) -> Any:
        """Fits, and transforms the same rows."""
        return self.fit(X, y, **arguments).transform(X)

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Minus the inertia of X about the centres, so that higher is better."""
        points = self._new_points(X)
        costs = np.empty(points.rows)
        self._against_centers(_assign, points, None, costs)
        if self.metric == "euclidean":
            costs *= costs
        if sample_weight is not None:
            weights = _shaped("sample_weight", sample_weight, costs.shape)
            if (bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))).size:
                raise ValueError(
                    f"sample_weight has {weights[bad[0]]} for row {bad[0]}; "
                    "each must be finite and 0 or more"
                )
            costs *= weights
        return -float(costs.sum())
