"""--plot."""

import re
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA


def draw(clustr, line):
    """The texts of a picture, which must be well-formed, finite and small."""
    clustr(f"{line} --plot p.svg")
    assert Path("p.svg").stat().st_size < 2e6
    assert not re.search(r"nan|inf", Path("p.svg").read_text())
    return [node.text for node in ET.parse("p.svg").iter() if node.tag.endswith("text")]


def test_a_small_dendrogram_shows_every_leaf_in_order(clustr, write):
    write("t.csv", "a,0\nb,10\nc,1\nd,12\n")
    texts = draw(clustr, "linkage t.csv -k 2")
    nodes = sorted(ET.parse("p.svg").iterfind("{*}text"), key=lambda node: float(node.get("y")))
    assert [node.text for node in nodes if node.text in [*"abcd"]] == [*"acbd"]
    assert "Single linkage of t.csv (n = 4)" in texts
    assert len(set(re.findall(r'stroke="(#\w+)" stroke-width', Path("p.svg").read_text()))) == 2


def test_a_folded_dendrogram_shows_the_clusters_not_just_the_outliers(clustr, blobs):
    strays = np.random.default_rng(0).uniform(-900, 900, (200, 4))
    np.save("t.npy", [*blobs, *strays])
    assert len(draw(clustr, "linkage t.npy -k 3 --min-size 90")) < 120
    fills = set(re.findall(r'z" fill="(#\w+)"', Path("p.svg").read_text()))
    assert len(fills - {"#b4b4b4", "#555"}) == 3


def test_wedges_hold_most_of_a_dense_cluster(clustr):
    np.save(
        "t.npy",
        np.random.default_rng(0).normal(size=(2, 50000, 3)).reshape(-1, 3)
        + np.repeat([[0], [50]], 50000, 0),
    )
    sizes = re.findall(r"\((\d+) items", " ".join(draw(clustr, "linkage t.npy -k 2")))
    assert sum(map(int, sizes)) > 50000


def test_a_chain_of_merges(clustr):
    np.save("t.npy", np.arange(100000.0) ** 2)
    assert "99999" in draw(clustr, "linkage t.npy -k 3 --newick t.nwk")
    assert Path("t.nwk").read_text().count("(") == 99999


def test_principal_components(clustr, blobs):
    points = blobs * [3, 2, 1, 1]
    np.save("t.npy", points)
    texts = draw(clustr, "kmeans t.npy -k 3")
    for i, share in enumerate(PCA(2).fit(points).explained_variance_ratio_):
        assert f"principal component {i + 1} ({share:.0%} of the variance)" in texts


def test_a_million_points(clustr):
    np.save("t.npy", np.random.default_rng(0).random((10**6, 2), np.float32))
    assert "30 more" in draw(
        clustr, "kmeans t.npy -k 50 --seeding random --no-search --max-steps 1"
    )


@pytest.mark.parametrize("command", ["linkage", "kmeans", "spectral"])
@pytest.mark.parametrize(
    "points",
    [[0.0, 0], [[7.0] * 3] * 5, [-1e150, 1e150], [[1e-320, 1, 2], [0, 1, 2]], [1, 1 + 2e-16]],
)
def test_points_with_no_extent_or_a_vast_one(clustr, command, points):
    np.save("t.npy", points)
    assert draw(clustr, f"{command} t.npy --input points -k 1")


def test_a_forest_and_a_single_item(clustr, write):
    assert "∞" in draw(clustr, "linkage " + write("g.edges", "1 2\n3 4\n"))
    assert "only" in draw(clustr, "linkage -k 1 " + write("t.csv", "only,1.5\n"))
    assert "eigenvector 2" in draw(clustr, "spectral g.edges -k 2")


def test_the_legends_colours_differ_and_axes_say_their_scale(clustr, blobs):
    clustr("kmeans blobs.npy -k 20 --columns 1,2 --standardize --plot p.svg")
    picture = ET.parse("p.svg")
    colours = [list(bytes.fromhex(dot.get("fill")[1:])) for dot in picture.findall("{*}circle")]
    assert len(colours) == 20
    assert pdist(colours).min() > 50
    assert "column 1 (standardized)" in {node.text for node in picture.iter()}
