"""The estimators behave as scikit-learn expects."""

import pickle

import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn import datasets
from sklearn.base import clone, is_clusterer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import clustr

X, TRUTH = datasets.make_blobs(200, centers=3, cluster_std=0.5, random_state=1)
each_estimator = pytest.mark.parametrize("kind", [clustr.KMeans, clustr.SpectralClustering])


@each_estimator
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_check_estimator(kind):
    reason = "repeating a row changes the random draws, as in scikit-learn's KMeans"
    excused = {"check_sample_weight_equivalence_on_dense_data": reason}
    results = estimator_checks.check_estimator(kind(), expected_failed_checks=excused, on_fail=None)
    assert len(results) > 30
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@each_estimator
def test_the_checks_that_are_kept_for_subclasses_of_cluster_mixin(kind):
    assert is_clusterer(kind())
    estimator_checks.check_clustering(kind.__name__, kind())
    estimator_checks.check_clustering(kind.__name__, kind(), readonly_memmap=True)


@each_estimator
def test_pipeline_pickle_and_clone(kind):
    pipeline = make_pipeline(StandardScaler(), kind(3, random_state=4))
    labels = pipeline.fit_predict(X)
    assert clustr.adjusted_rand(labels, TRUTH) == 1
    assert_array_equal(pickle.loads(pickle.dumps(pipeline))[-1].labels_, labels)
    assert repr(clone(pipeline)[-1]) == f"{kind.__name__}(n_clusters=3, random_state=4)"
    assert kind.__name__ in pipeline._repr_html_()


def test_grid_search():
    search = GridSearchCV(clustr.KMeans(), {"n_clusters": [1, 3]}, cv=2).fit(X)
    assert search.best_params_ == {"n_clusters": 3}


def test_a_pipeline_can_ask_for_data_frames():
    frame = pd.DataFrame(X, index=range(1000, 1200))
    pipeline = make_pipeline(StandardScaler(), clustr.KMeans(2)).set_output(transform="pandas")
    distances = clone(pipeline).fit_transform(frame)
    assert distances.columns.tolist() == ["kmeans0", "kmeans1"]
    assert distances.index.equals(frame.index)


def test_columns_in_another_order_are_refused():
    frame = pd.DataFrame(X, columns=["a", "b"])
    model = clustr.KMeans(3).fit(frame)
    assert model.feature_names_in_.tolist() == ["a", "b"]
    assert_array_equal(model.predict(frame), model.labels_)
    with pytest.raises(ValueError, match="fitted on"):
        model.predict(frame[["b", "a"]])
