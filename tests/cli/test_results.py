"""Each command's options and results, against SciPy and scikit-learn."""

import re
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

GROUPS = np.arange(300) % 3


@pytest.mark.parametrize(
    "metric", ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "correlation"]
)
def test_linkage_metrics(clustr, blobs, metric):
    summary = clustr(f"linkage blobs.npy --metric {metric} --linkage z.csv")
    expected = hierarchy.single(pdist(blobs, metric))
    np.testing.assert_allclose(np.loadtxt("z.csv", delimiter=",", skiprows=1), expected, atol=1e-12)
    assert summary["mst_weight"] == pytest.approx(expected[:, 2].sum())


@pytest.mark.parametrize("method", ["tree", "tiles", "disc", "prim"])
def test_linkage_methods(clustr, blobs, method):
    summary = clustr(f"linkage blobs.npy --method {method} --merge-ways 3")
    assert summary["method"] == method
    assert summary["mst_weight"] == clustr("linkage blobs.npy --splits 5")["mst_weight"]


def test_cuts_order_and_cophenetic(clustr, blobs):
    z = hierarchy.single(blobs)
    clustr("linkage blobs.npy --height 1.5 --labels l.npy --order o.npy --cophenetic c.npy")
    assert adjusted_rand_score(np.load("l.npy"), hierarchy.fcluster(z, 1.5, "distance")) == 1
    np.testing.assert_array_equal(np.load("o.npy"), hierarchy.leaves_list(z))
    np.testing.assert_allclose(np.load("c.npy"), hierarchy.cophenet(z))
    np.save("outlier.npy", [*blobs, [99] * 4])
    assert 1 in clustr("linkage outlier.npy -k 3")["sizes"]
    summary = clustr("linkage outlier.npy -k 3 --min-size 5")
    assert (summary["sizes"], summary["unlabelled"]) == ([100] * 3, 1)


def test_kmeans_from_centres_with_weights_is_lloyd(clustr, blobs):
    weights = 1 + np.arange(300) % 7
    np.save("weighted.npy", np.c_[weights, blobs])
    np.save("start.npy", blobs[:5])
    summary = clustr(
        "kmeans weighted.npy --weights 1 --init start.npy --tolerance 0",
        *["--labels", "l.npy", "--centers", "c.csv"],
    )
    peer = KMeans(5, init=blobs[:5], tol=0).fit(blobs, sample_weight=weights)
    np.testing.assert_array_equal(np.load("l.npy"), peer.labels_)
    assert (summary["inertia"], summary["stop"]) == (pytest.approx(peer.inertia_), "settled")

    again = clustr(
        "kmeans weighted.npy --weights 1 --assign c.csv --labels l.npy --distances d.npy"
    )
    np.testing.assert_array_equal(np.load("l.npy"), peer.labels_)
    np.testing.assert_allclose(np.load("d.npy"), cdist(blobs, peer.cluster_centers_), atol=1e-9)
    assert again["inertia"] == pytest.approx(peer.inertia_)
    assert "5 centres" in clustr.error("kmeans blobs.npy -k 2 --init start.npy")


def test_kmeans_options_reach_the_library(clustr, blobs):
    rough = "kmeans blobs.npy -k 20 --seeding random --no-search"
    assert clustr(f"{rough} --max-steps 1")["stop"] == "max-steps"
    assert clustr(f"{rough} --seed 1")["inertia"] != clustr(f"{rough} --seed 2")["inertia"]
    assert clustr(f"{rough} --starts 30")["inertia"] < clustr(rough)["inertia"]
    clustr("kmeans blobs.npy -k 3 --metric cosine --centers c.npy")
    np.testing.assert_allclose(np.linalg.norm(np.load("c.npy"), axis=1), 1)
    assert "k is 999999999999" in clustr.error("kmeans blobs.npy -k 999999999999")


def test_scores(clustr, write, blobs):
    np.save("classed.npy", np.c_[blobs, GROUPS])
    np.save("classes.npy", GROUPS)
    summary = clustr("kmeans classed.npy -k 5 --truth 5 --silhouette --labels l.npy")
    labels = np.load("l.npy")
    assert summary["silhouette"] == pytest.approx(silhouette_score(blobs, labels))
    assert summary["adjusted_rand"] == pytest.approx(adjusted_rand_score(GROUPS, labels))
    write("classes.csv", "row,class\n" + "".join(f"{i},c{c}\n" for i, c in enumerate(GROUPS)))
    for name in ["classes.npy", "classes.csv"]:
        assert (
            clustr("kmeans blobs.npy -k 5 --truth-file", name)["adjusted_rand"]
            == summary["adjusted_rand"]
        )
    assert "300 labels" in clustr.error("kmeans blobs.npy -k 2 --truth-file", write("t", "1\n2\n"))


def test_known_classes_are_matched_by_name(clustr, write):
    write("g.edges", "a b 1\nb c 9\nc d 1\n")
    write("t.csv", "who,class\nc,2\na,1\nabsent,3\nd,2\nb,1\n")
    assert clustr("linkage g.edges -k 2 --truth-file t.csv")["adjusted_rand"] == 1


def test_centres_must_have_their_columns_in_the_inputs_order(clustr, write):
    write("t.csv", "x,y\n1,9\n9,1\n")
    write("c.csv", "y,x\n9,1\n1,9\n")
    assert "--columns" in clustr.error("kmeans t.csv --assign c.csv")
    assert list(clustr.table("kmeans t.csv --assign c.csv --columns y,x --labels -").label) == [
        *"01"
    ]


@pytest.mark.parametrize("solver", ["lapack", "arpack", "block"])
def test_spectral_of_affinities(clustr, blobs, solver):
    affinities = np.exp(-cdist(blobs, blobs) / 2)
    np.savetxt("w.txt", affinities)
    summary = clustr(f"spectral w.txt --input affinities -k 3 --solver {solver} --embedding e.npy")
    degrees = np.diag(affinities.sum(1))
    expected = scipy.linalg.eigvalsh(degrees - affinities, degrees)[:3]
    np.testing.assert_allclose(summary["eigenvalues"], expected, 1e-4, 1e-12)
    z = np.load("e.npy")
    np.testing.assert_allclose(z.T @ (degrees - affinities) @ z, np.diag(expected), atol=1e-5)
    assert (summary["solver"], summary["sizes"]) == (solver, [100] * 3)


def test_spectral_of_points_suggests_k(clustr, blobs):
    assert clustr("spectral blobs.npy -k auto --neighbors 15 --labels l.npy")["k"] == 3
    np.testing.assert_array_equal(np.load("l.npy"), GROUPS)


def test_a_tendril_is_flagged_and_regularized_away(clustr, write):
    size = 60
    edges = [(a + i, a + j) for a in (0, size) for i in range(size) for j in range(i)]
    edges += [(i, size + j) for i in range(size) for j in (i, (i + 1) % size, (i + 2) % size)]
    edges += [(i, i + 1) for i in range(2 * size - 1, 2 * size + 19)]
    write("g.edges", "".join(f"{u} {v}\n" for u, v in edges))
    assert b"--regularize" in clustr.run("spectral g.edges -k 2").stderr
    assert min(clustr("spectral g.edges -k 2 --regularize auto")["sizes"]) >= size


def test_crumbs(clustr, write):
    write("g.edges", "".join(f"{i} {(i + 1) % 99}\n" for i in range(99)) + "200 201\n")
    assert clustr("spectral g.edges -k 2 --no-refine")["unlabelled"] == 2
    assert clustr("spectral g.edges -k 2 --keep-crumbs")["sizes"] == [99, 2]


def test_the_power_grid(clustr, public_data):
    done = clustr.run("spectral -k 2", public_data("graphs/powergrid.edges"))
    assert re.search(rb"eigenvalues +0 2\.71021e-04", done.stdout)


@pytest.mark.parametrize(
    ("name", "words"),
    [("linkage", "merge at 12"), ("kmeans", "inertia 16"), ("spectral", "normalized cut 0.1538")],
)
def test_the_c_examples(clustr, build, name, words):
    assert words in type(clustr)(build / "examples" / name).run("").stdout.decode()


def test_the_example_data(clustr, root):
    data = Path(root, "examples/data")
    iris = clustr("kmeans -k 3 --starts 10 --truth species", data / "iris.csv")
    assert (iris["inertia"], iris["adjusted_rand"]) == pytest.approx((78.8514, 0.7302), abs=1e-4)
    karate = clustr(
        "spectral -k 2", data / "karate.edges", "--truth-file", data / "karate-clubs.csv"
    )
    assert (karate["n"], karate["edges"]) == (34, 78)
    assert karate["adjusted_rand"] > 0.75
