""".npy arrays and matrices of distances."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("ends", "<>")
@pytest.mark.parametrize("kind", [*"?bBhHiIlLefdg"])
def test_npy_of_every_real_type(clustr, kind, ends, order):
    values = np.random.default_rng(0).uniform(0 if kind in "?BHIL" else -100, 100, (9, 3))
    array = (values > 50 if kind == "?" else values).astype(ends + kind, order=order)
    np.save("t.npy", array)
    clustr.assert_reads("t.npy", array)


def test_npy_that_several_threads_convert(clustr):
    array = np.random.default_rng(0).integers(-99, 99, (200001, 3), np.int16)
    np.save("t.npy", np.asfortranarray(array))
    np.save("centres.npy", np.zeros((1, 3)))
    clustr("kmeans t.npy --assign centres.npy --distances d.npy --threads 3")
    np.testing.assert_allclose(np.load("d.npy")[:, 0], np.linalg.norm(array, axis=1))


def test_npy_through_gzip_a_pipe_and_options(clustr, write, blobs):
    saved = Path("blobs.npy").read_bytes()
    clustr.assert_reads(write("t.npy.gz", gzip.compress(saved)), blobs)
    assert (
        clustr("linkage -", input=saved)["mst_weight"] == clustr("linkage blobs.npy")["mst_weight"]
    )
    clustr.assert_reads("blobs.npy", blobs[:, [3, 0]], "--columns", "4,1")
    blobs[5, 1] = np.nan
    np.save("holes.npy", blobs)
    assert "row 5" in clustr.error("linkage holes.npy")
    clustr.assert_reads("holes.npy", np.delete(blobs, 5, 0), "--drop-missing")


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.zeros((2, 2), complex), "not real"),
        (np.array(["a"]), "not real"),
        (np.zeros(2, [("a", float)]), "not real"),
        (np.zeros((2, 2, 2)), "shape"),
        (np.float64(1), "shape"),
        (np.zeros((0, 3)), "no data"),
    ],
)
def test_npy_that_holds_no_points(clustr, array, words):
    np.save("t.npy", array)
    assert words in clustr.error("linkage t.npy")


def test_published_npy_files(clustr, public_data):
    for path in sorted(public_data("formats/npy").rglob("*.npy")):
        data = path.read_bytes().replace(b"2L,", b"2, ")  # which NumPy reads with a warning
        Path("copy.npy").write_bytes(data)
        clustr.assert_reads(path, np.load("copy.npy"))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (",a,b,c\na,0,5,1\nb,5,0,2\nc,1,2,0\n", "abc"),
        ("Road miles\n\ntown;a;b;c\na;0;5,0;1\nb;5;0;2\nc;1;2;0\n", "abc"),
        ("a,b,c\n0,5,1\n5,0,2\n1,2,0\n", "abc"),
        ('"a" "b" "c"\n"a" 0 5 1\n"b" 5 0 2\n"c" 1 2 0\n', "abc"),
        ('"7" "8" "9"\n"7" 0 5 1\n"8" 5 0 2\n"9" 1 2 0\n', "789"),
        (",7,8,9\n7,0,5,1\n8,5,0,2\n9,1,2,0\n", "789"),
        ("zone,7,8,9\n7,0,5,1\n8,5,0,2\n9,1,2,0\n", "789"),
        ("    3\na  0 5 1\nb  5 0 2\nc  1 2 0\n", "abc"),
        ("3\na\nb 5\nc 1 2\n", "abc"),
        ("a,0\nb,5,0\nc,1,2,0\n", "abc"),
        (",a,b,c\na,0,,\nb,5,0,\nc,1,2,0\n", "abc"),
        (",a,b,c\na,-,,\nb,5,-,\nc,1,2,-\n", "abc"),
        (",a,b,c\na,,,\nb,5,NA,NA\nc,1,2,NA\n", "abc"),
        ("  a b\nb 5\nc 1 2\n", "abc"),
        ("0 5 1\n5 0 2\n1 2 0\n", "012"),
        ("0 5 1\n#note\n5 0 2\n1 2 0\n", "012"),
        ("0 inf 1\ninf 0 2\n1 2 0\n", "012"),
        ("0\n5 0\n1 2 0\n", "012"),
        ("5\n1 2\n", "012"),
        (",a,b,c\na,0,5,1\nb,,0,2\nc,,,0\n", "abc"),
        (",a,b,c\na,,5,1\nb,,,2\nc,,,\n", "abc"),
        (",a,b,c\na,-,5,1\nb,NA,-,2\n", "abc"),
        (",b,c\na,5,1\nb,,2\n", "abc"),
        ("3\na 5 1\nb 2\nc\n", "abc"),
        ("a,b,c\n,5,1\n,,2\n,,\n", "abc"),
        ("0,5,1\n,0,2\n,,0\n", "012"),
        (",5,1\n,,2\n", "012"),
        ("0 5 1\n0 2\n0\n", "012"),
        ("NaN 5 1\nNaN NaN 2\nNaN NaN NaN\n", "012"),
    ],
)
def test_distances_in_many_forms(clustr, write, text, names):
    tree = clustr.table("linkage --input distances --mst -", write("d.csv", text))
    a, b, c = names
    assert tree.to_numpy().tolist() == [[a, c, "1"], [b, c, "2"]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0 5 1\n5 0 2\n", "not a square"),
        ("0 5 1\n5 0\n1 2 0\n", "line 2"),
        ("0 5 1\n5 0 2\n1 3 0\n", "(1, 2)"),
        ("0 5 1\n5 0 -2\n1 -2 0\n", "line 2, column 3"),
        (",a,b,c\nb,0,5,1\na,5,0,2\nc,1,2,0\n", "one order"),
        ("1\n.1 1\n.2 .3 1\n", "similarities"),
        ("b 5\nc 1 2\n", "first item"),
        ("7,8,9\n,5,1\n,,2\n,,\n", "first row could be names"),
        ("7,,,\n8,5,,\n9,1,2,\n", "first column could be names"),
        ("a 5 1\nb 2\n", "last item"),
        ("1 .1 .2\n1 .3\n1\n", "similarities"),
        ("0 5 1 4\n0 2 4\n", "too few"),
        ("0 5 1\n5 0 2\n1 NA 0\n", "line 3, column 2"),
    ],
)
def test_bad_distances(clustr, write, text, words):
    assert words in clustr.error("linkage --input distances", write("d.csv", text))


def test_distances_agree_with_scipy_and_are_never_guessed(clustr, write, blobs):
    condensed = pdist(blobs[:40])
    np.save("condensed.npy", condensed)
    np.save("square.npy", np.asfortranarray(squareform(condensed)))
    np.save("swapped.npy", condensed.astype(">f8"))
    pd.DataFrame(squareform(condensed)).to_csv("square.csv")
    write(
        "half.txt",
        "".join(
            " ".join(map(str, row[: i + 1])) + "\n" for i, row in enumerate(squareform(condensed))
        ),
    )
    for name in ["condensed.npy", "square.npy", "swapped.npy", "square.csv", "half.txt"]:
        clustr("linkage --input distances --linkage z.npy", name)
        np.testing.assert_array_equal(np.load("z.npy"), hierarchy.single(condensed))
    for name in ["square.npy", "square.csv", "half.txt"]:
        assert "--input distances" in clustr.error("linkage", name)
    assert clustr("linkage square.csv --input points")["d"] == 40
