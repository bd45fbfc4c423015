"""Normalized-cut spectral clustering."""

import warnings
from ctypes import POINTER, c_double, c_int64, c_uint64, c_void_p
from typing import Any, NamedTuple

import numpy as np

from ._arrays import DOUBLES, INT64S, Doubles, Labels, Matrix, Reals, is_sparse, room_for
from ._context import Context, open_context
from ._estimator import Clusterer, RandomState, seed_of
from ._graph import open_graph
from ._library import Choices, Function, Sized, integer, real
from ._progress import Progress

Regularize = float | str | None


class LopsidedWarning(UserWarning):
    """Half of the clusters are tiny, as happens on social graphs without regularisation."""


class SpectralOptions(Sized):
    c_name = "clustr_spectral_options"
    _fields_ = [
        ("seed", c_uint64),
        ("regularization", c_double),
        ("skip_refinement", c_int64),
        ("keep_crumbs", c_int64),
        ("neighbors", c_int64),
        ("solver", c_int64),
        ("max_steps", c_int64),
        ("tolerance", c_double),
    ]


class SpectralReport(Sized):
    c_name = "clustr_spectral_report"
    _fields_ = [
        ("ncut", c_double),
        ("residual", c_double),
        ("solver", c_int64),
        ("steps", c_int64),
        ("components", c_int64),
        ("crumbs", c_int64),
        ("unlabelled", c_int64),
        ("grouped", c_int64),
        ("lopsided", c_int64),
        ("suggested_k", c_int64),
    ]


SOLVERS = Choices("CLUSTR_SOLVER_", auto=0, lapack=1, arpack=2, block=3)
AFFINITIES = ("nearest_neighbors", "precomputed")

_REST = [c_int64, POINTER(SpectralOptions), INT64S, DOUBLES, DOUBLES, POINTER(SpectralReport)]
_of_graph = Function("clustr_spectral_of_graph", [c_void_p, c_void_p, *_REST])
_of_points = Function("clustr_spectral", [c_void_p, POINTER(Matrix), *_REST])


class Solution(NamedTuple):
    labels: Labels | None
    eigenvalues: Doubles
    embedding: Doubles
    report: SpectralReport


def _options(regularize: Regularize, solver: str, keep_crumbs: bool) -> SpectralOptions:
    automatic = regularize if isinstance(regularize, bool | np.bool_) else regularize == "auto"
    added = -1 if automatic else real("regularize", regularize or 0, least=0)
    return SpectralOptions(
        regularization=added,
        solver=SOLVERS.value_of("solver", solver),
        keep_crumbs=bool(keep_crumbs),
    )


def _looks_like_affinities(X: Reals) -> bool:
    """Square, and at least in its first row symmetric and not negative."""
    if not 2 < len(X) == X.shape[1]:
        return False
    return bool(X[0, 1:].any() and (X[0] >= 0).all() and np.allclose(X[0], X[:, 0], atol=0))


def _solve(
    context: Context, data: Matrix | c_void_p, n: int, k: int, options: SpectralOptions, cut: bool
) -> Solution:
    width = room_for(k, sum(context.gather(n)))
    labels = np.empty(n, np.int64) if cut else None
    solution = Solution(labels, np.empty(width), np.empty((n, width)), SpectralReport())
    context.call(_of_points if isinstance(data, Matrix) else _of_graph, data, k, options, *solution)
    return solution


def spectral_embedding(
    W: Any,
    k: int,
    regularize: Regularize = None,
    *,
    solver: str = "auto",
    keep_crumbs: bool = False,
    threads: int | None = None,
    progress: Progress = None,
    comm: Any = None,
) -> tuple[Doubles, Doubles]:
    """The k least eigenvalues of (D - W) z = lambda D z in rising order, and their n x k vectors.

    W is a sparse or dense matrix of affinities; see SpectralClustering for the other arguments.
    The rows of vertices that were set aside are zero.
    """
    with open_context(threads, progress, comm) as context, open_graph(context, "W", W) as graph:
        options = _options(regularize, solver, keep_crumbs)
        solution = _solve(context, *graph, integer("k", k), options, cut=False)
    return solution.eigenvalues, solution.embedding


def suggest_k(
    W: Any,
    max_k: int,
    regularize: Regularize = None,
    *,
    threads: int | None = None,
    progress: Progress = None,
    comm: Any = None,
) -> int:
    """How many eigenvalues lie below the widest gap among the least max_k + 1.

    It is at least 2, but never above max_k. A graph of more components than that gets max_k.
    """
    max_k = integer("max_k", max_k, least=1)
    with open_context(threads, progress, comm) as context, open_graph(context, "W", W) as graph:
        options = _options(regularize, "auto", keep_crumbs=False)
        solution = _solve(context, *graph, max_k + 1, options, cut=False)
    return min(int(solution.report.suggested_k), max_k)


class SpectralClustering(Clusterer):
    """Normalized-cut clustering of points, or of a graph of affinities.

    X is a graph if it is sparse or `affinity` is "precomputed". Otherwise each point is joined to
    its `n_neighbors` nearest, and every point gets a cluster. In a graph, vertices without edges
    get the label -1, and so do tiny components unless `keep_crumbs` is set.

    `regularize` is added to every degree, which keeps the tendrils of a social graph from being
    its clusters; "auto" or True adds the mean degree. Without it, `refine` lowers the cut after
    k-means on the embedding. `solver` may be "lapack", "arpack" or "block".

    After fit() it has `labels_`, `eigenvalues_`, `embedding_`, `ncut_`, the eigensolver's
    `n_iter_`, and `report_`, a dict of the rest of clustr_spectral_report.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        affinity: str = "nearest_neighbors",
        n_neighbors: int = 10,
        regularize: Regularize = None,
        refine: bool = True,
        keep_crumbs: bool = False,
        solver: str = "auto",
        max_iter: int = 1000,
        eigen_tol: float = 1e-4,
        random_state: RandomState = None,
        threads: int | None = None,
        progress: Progress = None,
    ):
        self.n_clusters = n_clusters
        self.affinity = affinity
        self.n_neighbors = n_neighbors
        self.regularize = regularize
        self.refine = refine
        self.keep_crumbs = keep_crumbs
        self.solver = solver
        self.max_iter = max_iter
        self.eigen_tol = eigen_tol
        self.random_state = random_state
        self.threads = threads
        self.progress = progress

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.sparse = self.affinity == "precomputed"
        return tags

    def _options(self) -> SpectralOptions:
        options = _options(self.regularize, self.solver, self.keep_crumbs)
        options.seed = seed_of(self.random_state)
        options.skip_refinement = not self.refine
        options.neighbors = integer("n_neighbors", self.n_neighbors, least=1)
        options.max_steps = integer("max_iter", self.max_iter, least=1)
        options.tolerance = real("eigen_tol", self.eigen_tol, least=0)
        return options

    def _cluster(self, context: Context, X: Any) -> tuple[Solution, int]:
        """Also returns the count of columns."""
        if self.affinity not in AFFINITIES:
            raise ValueError(f"affinity is {self.affinity!r}; it must be {' or '.join(AFFINITIES)}")
        k, options = integer("n_clusters", self.n_clusters), self._options()
        if self.affinity == "precomputed" or is_sparse(X):
            with open_graph(context, "X", X) as (graph, n):
                return _solve(context, graph, n, k, options, cut=True), sum(context.gather(n))
        points = self._training_points(X)
        if _looks_like_affinities(points.array):
            hint = 'X is read as points; if it holds affinities, pass affinity="precomputed"'
            warnings.warn(hint, stacklevel=3)
        return _solve(context, points, points.rows, k, options, cut=True), points.columns

    def fit(self, X: Any, y: object = None, *, comm: Any = None) -> "SpectralClustering":
        """Clusters the rows of X. `y` is ignored."""
        with open_context(self.threads, self.progress, comm) as context:
            (labels, eigenvalues, embedding, report), columns = self._cluster(context, X)
        if report.lopsided and not self.regularize:
            hint = 'half of the clusters are tiny; for a social graph, try regularize="auto"'
            warnings.warn(hint, LopsidedWarning, stacklevel=2)
        assert labels is not None
        self.labels_ = labels
        self.eigenvalues_ = eigenvalues
        self.embedding_ = embedding
        self.report_ = {name: getattr(report, name) for name, _ in report._fields_}
        self.report_["solver"] = SOLVERS.name_of(report.solver)
        self.ncut_: float = self.report_.pop("ncut")
        self.n_iter_: int = max(report.steps, 1)
        self._remember_columns(X, columns)
        return self
