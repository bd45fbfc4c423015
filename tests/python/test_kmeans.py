"""KMeans and the scores, against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import cluster, datasets, metrics

import clustr

X, TRUTH = datasets.make_blobs(600, 4, centers=6, cluster_std=3, random_state=1)
WEIGHTS = np.random.default_rng(1).random(len(X))


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("stop", [{"tol": 0}, {"tol": 0.01}, {"max_iter": 2}], ids=str)
def test_from_given_centres_it_is_scikit_learns_lloyd(stop, weights):
    ours = clustr.KMeans(6, init=X[:6], **stop).fit(X, sample_weight=weights)
    theirs = cluster.KMeans(6, init=X[:6], **stop).fit(X, sample_weight=weights)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)
    assert ours.inertia_ == pytest.approx(theirs.inertia_)
    assert ours.n_iter_ == theirs.n_iter_
    assert_array_equal(ours.predict(X + 1), theirs.predict(X + 1))
    assert_allclose(ours.transform(X), theirs.transform(X))
    assert ours.score(X, sample_weight=WEIGHTS) == pytest.approx(theirs.score(X, None, WEIGHTS))


def test_the_reason_for_stopping():
    stops = [{"tol": 0}, {"tol": 10}, {"max_iter": 1}]
    reasons = [clustr.KMeans(6, init=X[:6], **stop).fit(X).stop_ for stop in stops]
    assert reasons == ["settled", "tolerance", "max_steps"]


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_seeded_starts_match_the_best_of_many(init):
    best = cluster.KMeans(6, n_init=20, random_state=0).fit(X).inertia_
    assert clustr.KMeans(6, init=init, n_init=5).fit(X).inertia_ < 1.005 * best


@pytest.mark.parametrize("state", [int, np.random.RandomState, np.random.default_rng])
def test_the_seed_decides(state):
    def centres(seed):
        return clustr.KMeans(20, random_state=state(seed)).fit(X).cluster_centers_

    assert_array_equal(centres(1), centres(1))
    assert not np.array_equal(centres(1), centres(2))


def test_the_local_search_lowers_the_inertia():
    grid = np.mgrid[:8, :8].reshape(2, -1).T
    points = datasets.make_blobs(3000, centers=grid, cluster_std=0.15, random_state=0)[0]

    def worst(**options):
        models = (clustr.KMeans(64, random_state=seed, **options) for seed in range(10))
        return max(model.fit(points).inertia_ for model in models)

    assert worst() < 0.98 * worst(local_search=False)


def test_cosine():
    model = clustr.KMeans(6, metric="cosine").fit(X)
    distances = cdist(X, model.cluster_centers_, "cosine")
    assert_allclose(model.transform(X), distances, atol=1e-12)
    assert_array_equal(model.labels_, distances.argmin(axis=1))
    assert model.inertia_ == pytest.approx(distances.min(axis=1).sum())
    assert model.score(X) == pytest.approx(-model.inertia_)


def test_too_few_distinct_rows_get_a_warning():
    with pytest.warns(UserWarning, match="only 2 of 3 clusters"):
        assert clustr.KMeans(3).fit([[2], [2], [2], [8], [8]]).inertia_ == 0


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_silhouette(metric):
    expected = metrics.silhouette_samples(X, TRUTH, metric=metric)
    assert_allclose(clustr.silhouette_samples(X, TRUTH, metric), expected, atol=1e-9)
    assert clustr.silhouette(X, TRUTH.astype(str), metric) == pytest.approx(expected.mean())


def test_adjusted_rand():
    other = X[:, 0].round()
    expected = metrics.adjusted_rand_score(TRUTH, other.astype(int))
    assert clustr.adjusted_rand(TRUTH.astype(str).tolist(), other) == pytest.approx(expected)


@pytest.mark.parametrize(
    "labels",
    [
        [0.0, 1.0, np.nan, np.nan],
        ["a", "b", np.nan, "a"],
        ["a", "b", None, "a"],
        pd.Series([0, 1, np.nan, 1], dtype=object),
        pd.Series(["a", "b", pd.NA, "a"], dtype="string"),
    ],
)
def test_a_missing_label_is_refused(labels):
    with pytest.raises(ValueError, match=r"second has .* at position 2"):
        clustr.adjusted_rand([0, 1, 1, 0], labels)


def test_labels_are_taken_as_they_are():
    assert clustr.adjusted_rand([1, "1", 1, "1"], [0, 1, 0, 1]) == 1
    with pytest.raises(ValueError, match="masked"):
        clustr.adjusted_rand(np.ma.masked_equal([0, 1, 9], 9), [0, 1, 1])
    with pytest.raises(ValueError, match="must be 2 integers or names"):
        clustr.adjusted_rand(["a", "b"], ["a", "b", "c"])


def test_only_two_metrics_are_offered():
    with pytest.raises(ValueError, match=r"must be euclidean or cosine$"):
        clustr.silhouette(np.eye(3), [0, 0, 1], "precomputed")
    with pytest.raises(ValueError, match=r"must be euclidean or cosine$"):
        clustr.KMeans(2, metric="cityblock").fit(np.eye(3))


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_the_score_refuses_bad_weights(weight):
    with pytest.raises(ValueError, match="for row 1"):
        clustr.KMeans(2).fit(np.eye(3)).score(np.eye(3), sample_weight=[1, weight, 1])


def test_transform_follows_scikit_learns_setting():
    model = clustr.KMeans(2).fit(np.eye(3))
    with sklearn.config_context(transform_output="pandas"):
        assert isinstance(model.transform(np.eye(3)), pd.DataFrame)
        assert isinstance(model.set_output(transform="default").transform(np.eye(3)), np.ndarray)
