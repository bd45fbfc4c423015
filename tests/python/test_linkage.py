"""Trees and dendrograms from each form of input, against SciPy."""

import io
import itertools

import numpy as np
import pytest
from Bio import Phylo
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import pdist, squareform

import clustr

X = np.random.default_rng(1).normal(size=(150, 5))
Z = hierarchy.linkage(X)
EVERY_METRIC = ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "correlation"]


@pytest.mark.parametrize("metric", EVERY_METRIC)
def test_points(metric):
    assert_allclose(clustr.linkage(X, metric), hierarchy.linkage(X, "single", metric), rtol=1e-9)


def test_hamming_on_booleans():
    bits = np.random.default_rng(2).random((100, 40)) < 0.5
    expected = hierarchy.cophenet(hierarchy.linkage(bits, "single", "hamming"))
    assert_allclose(hierarchy.cophenet(clustr.linkage(bits, "hamming")), expected)


@pytest.mark.parametrize(
    "options",
    [
        *({"method": each} for each in ("tree", "tiles", "prim", "single")),
        {"splits": 5, "merge_ways": 2},
    ],
)
def test_how_it_runs_does_not_change_the_bits(options):
    assert_array_equal(clustr.linkage(X, **options), clustr.linkage(X))


@pytest.mark.parametrize(
    "form",
    [
        lambda: (pdist(X),),
        lambda: (pdist(X).repeat(2)[::2],),
        lambda: (pdist(X)[::-1].copy()[::-1],),
        lambda: (squareform(pdist(X)), "precomputed"),
        lambda: (np.asfortranarray(squareform(pdist(X))), "precomputed"),
        lambda: (sparse.coo_array(np.triu(squareform(pdist(X)))),),
        lambda: (X, lambda a, b: np.linalg.norm(a - b)),
    ],
    ids=["condensed", "strided", "reversed", "square", "column-major", "sparse", "function"],
)
def test_distances(form):
    assert_allclose(clustr.linkage(*form()), Z)


def test_distances_passed_as_points_get_a_warning():
    with pytest.warns(UserWarning, match="precomputed"):
        clustr.linkage(squareform(pdist(X)))


def test_a_function_measures_anything():
    words = ["cart", "card", "dove", "love", "care"]
    ours = clustr.linkage(words, lambda a, b: sum(map(str.__ne__, a, b)))
    assert clustr.cut(ours, height=1).tolist() == [0, 0, 1, 1, 0]


def test_what_a_function_raises_ends_the_call():
    calls = itertools.count()
    with pytest.raises(ZeroDivisionError):
        clustr.linkage(X, lambda a, b: 1 / (next(calls) != 100))
    assert next(calls) == 101


def test_a_sparse_forest_keeps_stored_zeros_and_joins_at_infinity():
    graph = sparse.coo_array(([0.0, 2.0], ([0, 2], [1, 3])), shape=(5, 5))
    assert clustr.mst(graph).tolist() == [(0, 1, 0), (2, 3, 2)]
    assert clustr.linkage(graph)[:, 2].tolist() == [0, 2, np.inf, np.inf]


def test_one_item_has_no_merges():
    for alone in ([[1.0, 2.0]], np.empty(0)):
        assert clustr.linkage(alone).shape == (0, 4)
        assert clustr.cut(clustr.linkage(alone), 1).tolist() == [0]


def test_mst():
    expected = minimum_spanning_tree(squareform(pdist(X))).tocoo()
    tree = clustr.mst(X)
    assert set(tree[["u", "v"]].tolist()) == set(map(tuple, np.sort(expected.coords, 0).T.tolist()))
    assert_allclose(tree["weight"], np.sort(expected.data))
    assert_allclose(clustr.linkage_of_mst(tree), Z)


def test_map_and_reduce_give_the_tree():
    splits = [(X[ids], ids) for ids in np.array_split(np.random.default_rng(3).permutation(150), 3)]
    trees = [clustr.mst_of_part(*split) for split in splits]
    trees += [clustr.mst_of_part(*a, *b) for a, b in itertools.combinations(splits, 2)]
    assert_array_equal(clustr.mst_of_edges(np.concatenate(trees)), clustr.mst(X))


def test_a_list_of_edges_keeps_large_ids():
    far = 2**62 + 1
    assert clustr.mst_of_edges([(far, 7, 2.0), (7, far, 1.0)]).tolist() == [(7, far, 1.0)]


def test_scipy_takes_our_matrix():
    ours = clustr.linkage(X)
    assert hierarchy.is_valid_linkage(ours)
    assert hierarchy.dendrogram(ours, no_plot=True)["leaves"] == clustr.leaf_order(ours).tolist()
    assert clustr.adjusted_rand(hierarchy.fcluster(ours, 6, "maxclust"), clustr.cut(ours, 6)) == 1


@pytest.mark.parametrize("method", ["single", "ward", "centroid"])
def test_we_take_scipys(method):
    theirs = hierarchy.linkage(X, method)
    height = theirs[120, 2]
    clustr.check_linkage(theirs)
    expected = hierarchy.fcluster(theirs, height, "distance")
    assert clustr.adjusted_rand(clustr.cut(theirs, height=height), expected) == 1
    assert_array_equal(clustr.cophenetic(theirs), hierarchy.cophenet(theirs))
    drawn = np.array(hierarchy.dendrogram(theirs, no_plot=True)["icoord"]).mean(axis=1)
    assert_allclose(np.sort(clustr.leaf_positions(theirs)[150:] * 10 + 5), np.sort(drawn))


def test_outliers_become_noise():
    ours = clustr.linkage([[0], [1], [2], [10], [11], [12], [100]])
    assert clustr.cut(ours, 2).tolist() == [0, 0, 0, 0, 0, 0, 1]
    assert clustr.cut(ours, 2, min_size=2).tolist() == [0, 0, 0, 1, 1, 1, -1]


def test_newick_through_another_parser():
    names = ["a b", "c:d", "e'f", "(g)", "<h>&"]
    Z = clustr.linkage([[0], [1], [3], [7], [15]])
    tree = Phylo.read(io.StringIO(clustr.newick(Z, names)), "newick")
    assert [leaf.name for leaf in tree.get_terminals()] == [
        names[i] for i in hierarchy.leaves_list(Z)
    ]
    leaves = {leaf.name: leaf for leaf in tree.get_terminals()}
    paths = [tree.distance(leaves[a], leaves[b]) for a, b in itertools.combinations(names, 2)]
    assert_allclose(paths, 2 * hierarchy.cophenet(Z))


@pytest.mark.parametrize("name", ["Zürich", "'" * 500])
def test_newick(name):
    quoted = "'" + name.replace("'", "''") + "'"
    text = clustr.newick(clustr.linkage([[0], [1], [3]]), ["a", "b", name])
    assert text == f"({quoted}:2,(a:1,b:1):1);\n"
