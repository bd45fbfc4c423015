"""Spectral clustering of graphs and points, against dense LAPACK and cuts that are known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse, spatial
from sklearn import datasets

import clustr

BLOCKS = np.arange(300) // 100


def planted(seed):
    random = np.random.default_rng(seed)
    present = random.random((300, 300)) < np.where(BLOCKS[:, None] == BLOCKS, 0.2, 0.01)
    upper = np.triu(present * random.integers(1, 4, present.shape), 1)
    return (upper + upper.T).astype(float)


W = planted(1)
DEGREES = np.diag(W.sum(axis=1))


def with_wide_indices(matrix):
    csr = sparse.csr_array(matrix)
    csr.indices, csr.indptr = csr.indices.astype(np.int64), csr.indptr.astype(np.int64)
    return csr


@pytest.mark.parametrize("solver", ["auto", "lapack", "arpack", "block"])
def test_embedding(solver):
    values, vectors = clustr.spectral_embedding(sparse.csr_array(W), 3, solver=solver)
    expected, basis = linalg.eigh(DEGREES - W, DEGREES, subset_by_index=(0, 2))
    assert_allclose(values, expected, rtol=1e-4, atol=1e-12)
    assert_allclose(abs(vectors.T @ DEGREES @ basis), np.eye(3), atol=0.02)


@pytest.mark.parametrize(
    "form",
    [
        *(sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.lil_array, sparse.triu),
        *(with_wide_indices, np.asarray, np.ndarray.tolist),
        lambda matrix: sparse.csr_array(matrix, dtype=np.float32),
        lambda matrix: sparse.csr_array(matrix, dtype=np.int8),
    ],
)
def test_every_form_of_a_graph(form):
    model = clustr.SpectralClustering(3, affinity="precomputed").fit(form(W))
    assert_array_equal(model.labels_, BLOCKS)
    leaving = [W[c == BLOCKS][:, c != BLOCKS].sum() / W[c == BLOCKS].sum() for c in range(3)]
    assert model.ncut_ == pytest.approx(sum(leaving))
    assert clustr.ncut(form(W), BLOCKS) == pytest.approx(sum(leaving))


def test_sparse_input_always_means_a_graph():
    assert_array_equal(clustr.SpectralClustering(3).fit_predict(sparse.csr_array(W)), BLOCKS)


def test_the_gap_suggests_k():
    assert clustr.suggest_k(W, 3) == clustr.suggest_k(W, 10) == 3
    cliques = sparse.block_diag([np.ones((5, 5))] * 9)
    assert [clustr.suggest_k(cliques, most) for most in (1, 4, 9, 20)] == [1, 4, 9, 9]


def test_affinities_that_are_passed_as_points_get_a_warning():
    with pytest.warns(UserWarning, match="precomputed"):
        clustr.SpectralClustering(3).fit(W)


def test_regularize_true_means_auto():
    values = [clustr.spectral_embedding(W, 3, each)[0] for each in (True, W.sum() / len(W))]
    assert_allclose(*values, rtol=1e-4)


def test_crumbs_are_set_aside_unless_kept():
    graph = sparse.block_diag([W, [[0, 1], [1, 0]], [[0]]])
    model = clustr.SpectralClustering(3).fit(graph)
    assert model.labels_.tolist() == [*BLOCKS, -1, -1, -1]
    assert [model.report_[key] for key in ("components", "crumbs", "unlabelled")] == [2, 1, 3]
    assert model.set_params(keep_crumbs=True).fit(graph).report_["unlabelled"] == 1


@pytest.mark.parametrize("regularize", ["auto", 30])
def test_a_tendril_gets_a_warning_that_names_the_cure(regularize):
    graph = linalg.block_diag(W[:200, :200], np.zeros((4, 4)))
    for vertex in range(199, 203):
        graph[vertex, vertex + 1] = graph[vertex + 1, vertex] = 1 if vertex > 199 else 0.01
    model = clustr.SpectralClustering(2, affinity="precomputed")
    with pytest.warns(clustr.LopsidedWarning, match="regularize"):
        assert model.fit_predict(graph).sum() == 4
    labels = model.set_params(regularize=regularize).fit_predict(graph)
    assert_array_equal(labels[:200], BLOCKS[:200])


def test_a_solver_that_runs_out_of_iterations_raises():
    path = sparse.diags([np.ones(1999)], [1])
    with pytest.raises(clustr.ConvergenceError):
        clustr.SpectralClustering(2, solver="block", max_iter=1).fit(path)


def test_rings():
    points, rings = datasets.make_circles(500, factor=0.4, noise=0.04, random_state=0)
    assert clustr.adjusted_rand(clustr.SpectralClustering(2).fit_predict(points), rings) == 1


def test_neighbor_graph():
    points = np.random.default_rng(2).random((200, 3))
    nearest = spatial.KDTree(points).query(points, 6)[1][:, 1:]
    expected = np.zeros((200, 200), bool)
    np.put_along_axis(expected, nearest, True, axis=1)
    graph = clustr.neighbor_graph(points, 5)
    assert_array_equal(graph.toarray() > 0, expected | expected.T)
    assert graph.indices.dtype == graph.indptr.dtype == np.int32
    model = clustr.SpectralClustering(4, n_neighbors=5)
    assert_allclose(model.fit(graph).eigenvalues_, model.fit(points).eigenvalues_, atol=1e-12)


@pytest.mark.parametrize("solver", ["block", "arpack"])
def test_with_regularisation_a_long_tendril_goes_with_its_root(solver):
    random, n, length = np.random.default_rng(0), 600, 40
    u, v = random.integers(n, size=(2, 10 * n))
    v = np.where(random.random(len(v)) < 0.9, v - v % 2 + u % 2, v)
    tendril = np.arange(n, n + length)
    u, v = np.r_[u, 0, tendril[:-1]], np.r_[v, tendril]
    W = sparse.csr_array((np.ones(len(u)), (u, v)), shape=(n + length, n + length))
    model = clustr.SpectralClustering(2, regularize="auto", solver=solver)
    labels = model.fit_predict((W + W.T).sign())
    assert labels[:n].tolist() == [0, 1] * (n // 2)
    assert labels[n:].tolist() == [0] * length
