"""Arrays as users have them give one result, and bad input a ValueError that names the cause."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import clustr
from clustr import KMeans, SpectralClustering, cut, linkage

X = np.random.default_rng(1).integers(0, 100, (2000, 40)).astype(float)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), offset=1).reshape(array.shape)


def in_records(array):
    records = np.zeros(len(array), [("row", float, array.shape[1]), ("flag", np.uint8)])
    records["row"] = array
    return records["row"]


IN_PLACE = {
    "read-only": read_only,
    "float32": lambda array: array.astype(np.float32),
    "column-major": np.asfortranarray,
    "strided": lambda array: array.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "reversed": lambda array: array[::-1, ::-1].copy()[::-1, ::-1],
    "data frame": pd.DataFrame,
    "nothing masked": np.ma.array,
}
CONVERTED = {
    "list": np.ndarray.tolist,
    "integers": lambda array: array.astype(np.uint8),
    "float16": lambda array: array.astype(np.float16),
    "big-endian": lambda array: array.astype(">f8"),
    "unaligned": unaligned,
    "in records": in_records,
    "mixed columns": lambda array: pd.DataFrame(array).astype({0: "Int64", 1: np.int16}),
}


@pytest.mark.parametrize("layout", IN_PLACE | CONVERTED)
def test_every_layout_gives_the_same_bits(layout):
    assert_array_equal(linkage((IN_PLACE | CONVERTED)[layout](X[:100])), linkage(X[:100]))


@pytest.mark.parametrize("layout", [*IN_PLACE, "big-endian"])
def test_only_what_must_be_converted_is_copied(layout):
    points = (IN_PLACE | CONVERTED)[layout](X)
    tracemalloc.start()
    linkage(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (peak < X.nbytes / 3) == (layout in IN_PLACE)


@pytest.mark.parametrize("part", [X[:1], X[:50, :1]], ids=["row", "column"])
def test_a_broadcast_array_is_read_as_what_it_stands_for(part):
    points = np.broadcast_to(part, (50, 40))
    assert_array_equal(linkage(points), linkage(points.copy()))


def truncated_csr():
    matrix = sparse.csr_array(np.ones((3, 3)))
    matrix.indptr[-1] = 10**6
    return matrix


P = [[0.0, 1.0], [2.0, 3.0], [4.0, 7.0]]
Z = [[0, 1, 1, 2], [2, 3, 2, 3]]

# The words that each message must hold. The first group's messages are the library's own.
BAD = [
    ("row 1", lambda: linkage([[0, 1], [np.nan, 2]])),
    ("row 1", lambda: KMeans(1).fit([[0, 1], [np.inf, 2]])),
    ("row 0", lambda: linkage([[0, 0], [1, 2]], "cosine")),
    ("rows", lambda: linkage(np.empty((0, 2)))),
    ("k is 4", lambda: cut(Z, 4)),
    ("k is -1", lambda: KMeans(-1).fit(P)),
    ("k is 1000000000000", lambda: KMeans(10**12).fit(P)),
    ("k is 1000000000000", lambda: clustr.spectral_embedding(np.ones((3, 3)), 10**12)),
    ("row 1", lambda: clustr.check_linkage([[0, 1, 1, 2], [1, 3, 2, 3]])),
    ("-1", lambda: clustr.spectral_embedding([[0, -1], [-1, 0]], 1)),
    ("columns", lambda: SpectralClustering(1, affinity="precomputed").fit(P)),
    ("threads is 5000", lambda: linkage(P, threads=5000)),
    ("one of euclidean", lambda: linkage(P, "minkowski")),
    ("second argument is the metric", lambda: linkage(P, "single", "cosine")),
    ("ward linkage is not", lambda: linkage(P, "ward")),
    ("ward linkage is not", lambda: linkage([1.0, 2.0, 3.0], method="ward")),
    ("cannot apply", lambda: linkage([1.0, 2.0, 3.0], "cosine")),
    ("length 4", lambda: linkage([1.0, 2.0, 3.0, 4.0])),
    ("square", lambda: linkage(P, "precomputed")),
    ("2-d", lambda: linkage(np.zeros((2, 2, 2)))),
    ("2-d", lambda: linkage(None)),
    ("inhomogeneous", lambda: linkage([[1, 2], [3]])),
    ("must be real", lambda: linkage([[1j], [2]])),
    ("must hold numbers", lambda: linkage([["1"], ["2"]])),
    ("setosa", lambda: linkage(pd.DataFrame({"x": [1, 2], "kind": ["setosa", "other"]}))),
    (r"X\[1, 1\] is '02134'", lambda: linkage(pd.DataFrame({"x": [1, 2], "zip": [7, "02134"]}))),
    (r"X\[0, 1\] is <NA>", lambda: linkage(np.array([[1, pd.NA], [2, 3]]))),
    ("to_frame", lambda: linkage(pd.Series([1.0, 2.0, 3.0]))),
    ("BSR", lambda: linkage(sparse.bsr_array(np.eye(4)[::-1], blocksize=(2, 2)))),
    ("masked", lambda: linkage(np.ma.masked_equal(P, 3), np.dot)),
    ("masked", lambda: linkage(np.ma.masked_equal(P, 3))),
    ("sparse", lambda: KMeans(2).fit(sparse.csr_array(P))),
    ("not square", lambda: linkage(sparse.csr_array(P))),
    ("indptr", lambda: linkage(truncated_csr())),
    ("4 columns", lambda: cut(P, 1)),
    ("k, k and min_size, or height", lambda: cut(Z, 1, 1.0)),
    ("must be an integer", lambda: cut(Z, 1.5)),
    ("64-bit", lambda: cut(Z, 2**64 + 1)),
    ("must be a number", lambda: cut(Z, height="1")),
    ("2 names for 3", lambda: clustr.newick(Z, "ab")),
    ("NUL", lambda: clustr.newick(Z, ["a", "b", "c\0d"])),
    ("must be integers", lambda: clustr.mst_of_edges([(0.5, 1, 1)])),
    ("list of", lambda: clustr.mst_of_edges([(0, 1)])),
    ("must be 3 integers", lambda: clustr.mst_of_part(P, [0, 1])),
    ("must be 3 integers", lambda: clustr.silhouette(P, [0, 1])),
    ("max_iter is 0", lambda: KMeans(2, max_iter=0).fit(P)),
    ("tol is -1", lambda: KMeans(2, tol=-1).fit(P)),
    ("init has shape", lambda: KMeans(2, init=P).fit(P)),
    ("sample_weight has shape", lambda: KMeans(2).fit(P, sample_weight=[1, 1])),
    ("random_state", lambda: KMeans(2, random_state="seed").fit(P)),
    ("not fitted", lambda: KMeans(2).predict(P)),
    ("no parameter", lambda: KMeans().set_params(k=2)),
    ("affinity is 'rbf'", lambda: SpectralClustering(2, affinity="rbf").fit(P)),
    ("regularize is -1", lambda: SpectralClustering(2, regularize=-1).fit(P)),
    ("progress is", lambda: linkage(P, progress="yes")),
    ("mpi4py", lambda: linkage(P, comm=0)),
]


@pytest.mark.parametrize(("words", "call"), BAD, ids=[words for words, _ in BAD])
def test_bad_input(words, call):
    with pytest.raises(ValueError, match=words):
        call()
    assert cut(linkage(P), 2).tolist() == [0, 0, 1]
