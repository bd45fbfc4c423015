"""Edge lists, Matrix Market and METIS."""

import gzip

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.linalg
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

MARKET = "%%MatrixMarket matrix coordinate real general\n"


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("g.edges", "1 2 5\n2 3 0.5\n", ""),
        ("g.edges", "My graph\n\n1\t2\t5\r\n3\t2\t0.5\r\n2\t1\t7\r\n", ""),
        ("g.EDGES.gz", gzip.compress(b"1,2,5\n2,3,0.5\n"), ""),
        ("g.edges", "1.0e+00 2.0e+00 5\n2.0 3 0.5\n", ""),
        ("g.txt", "# Nodes: 3 Edges: 2\n1 2 5\n2 3 0.5\n", ""),
        ("out.g", "% sym posweighted\n% 2 3 3\n1 2 5 1262304000\n2 3 0.5 1262304001\n", ""),
        ("g.csv", "Source,Target,Type,Id,Weight\n1,2,Undirected,0,5\n2,3,Undirected,1,0.5\n", ""),
        ("g.csv", ";weight;from;to\n0;5;1;2\n1;0,5;2;3\n", ""),
        ("g.csv", "a,year,b,km\n1,1999,2,5\n2,2001,3,0.5\n", "--input edges --columns a,b,km"),
        ("g.graph", "% a comment\n3 2 11\n9 2 5\n9 1 5 3 0.5\n9 2 0.5\n", ""),
        ("g.mtx", MARKET + "3 3 3\n1 2 2\n3 2 0.5\n1 2 3\n", ""),
        ("g.txt", MARKET.replace("general", "symmetric") + "% c\n3 3 2\n2 1 5\n3 2 .5\n", ""),
    ],
)
def test_one_graph_in_many_forms(clustr, write, name, text, options):
    tree = clustr.table(f"linkage --mst - {options}", write(name, text))
    assert tree.to_numpy().tolist() == [["2", "3", "0.5"], ["1", "2", "5"]]
    labels = clustr.table(f"spectral {name} -k 1 --labels - {options}")
    assert list(labels["vertex"]) == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("text", "vertices"),
    [
        ("900 7\n900 5000000000\n", ["7", "900", "5000000000"]),
        (
            "9223372036854775807 0\n18446744073709551615 0\n",
            ["18446744073709551615", "0", "9223372036854775807"],
        ),
        ("zed amy\namy 7\n7 007\n-1 7\n", ["zed", "amy", "007", "-1", "7"]),
        (
            'source,target\n"Lee, Ann",Apollo 11\n#tag,Apollo 11\n',
            ["Lee, Ann", "Apollo 11", "#tag"],
        ),
        ("#source target\na b\nb c\n", ["a", "b", "c"]),
        ("a b {}\nb c {}\n", ["a", "b", "c"]),
        ("1 2\n3 3\n", ["1", "2", "3"]),
    ],
)
def test_vertices_keep_their_own_names(clustr, write, text, vertices):
    for command in ["linkage", "spectral"]:
        labels = clustr.table(f"{command} -k 1 --labels -", write("g.edges", text))
        assert list(labels["vertex"]) == vertices


def test_a_first_edge_that_may_be_a_header_is_pointed_out(clustr, write):
    write("g.edges", "person friend\nann bob\nbob cy\n")
    assert "--header yes" in clustr("linkage g.edges")["notes"][0]
    assert clustr("linkage g.edges --header yes")["n"] == 3


def test_names_are_shared_between_files_and_blocks(clustr, write):
    lines = [f"v{i} v{i + 1}\n" for i in range(200000)]
    write("a.edges", "".join(lines[:150000]))
    write("b.edges", "".join(reversed(lines[150000:])))
    summary = clustr("linkage a.edges b.edges --threads 4")
    assert (summary["n"], summary["components"]) == (200001, 1)


def test_vertices_without_edges_are_listed(clustr, write):
    for name, text in [("g.graph", "4 1\n\n3\n2\n\n"), ("g.mtx", MARKET + "4 4 1\n2 3 1\n")]:
        clustr("spectral -k 1 --labels l.npy --embedding e.npy", write(name, text))
        assert np.load("l.npy").tolist() == [-1, 0, 0, -1]
        assert (np.load("e.npy")[:, 0] != 0).tolist() == [False, True, True, False]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("g.txt", "1 2\n2 3\n", "--input"),
        ("g.txt", "1 2 0.5\n2 3 1.5\n", "--input"),
        ("g.txt", "a b 1\nb c 2\n", "--input"),
        ("g.edges", "1 2 1\n2 3 -1\n3 4 1\n", "line 2, column 3"),
        ("g.edges", "1 2\n2\n3 4\n", "line 2"),
        ("g.edges", "a b\nb c 1\nc d 2\n", "line 1: it has 2 fields"),
        ("g.edges", "a b NA\nb c 1\nc d 2\n", "line 1, column 3"),
        ("g.edges", "1,2\n2,\n3,4\n", "line 2, column 2"),
        ("g.edges", "1 2 3 4\n2 3 4 5\n", "--columns"),
        ("g.edges", "1 2 {'weight': 3}\n2 3 {'weight': 4}\n", "--columns"),
        ("g.csv", "source,target,year\n1,2,1999\n", "--columns"),
        ("g.edges", "person,friend\nann,bob\nbob,cy\n", "--header"),
        ("out.g", "% bip unweighted\n1 1\n", "bipartite"),
        ("g.mtx", MARKET + "3 3 1\n1 2 1\n2 3 1\n", "promises 1 entries"),
        ("g.mtx", MARKET + "3 3 1\n1 4 1\n", "line 3, column 2"),
        ("g.mtx", MARKET + "3 3 2\n3 2 1\n2 3 5\n", "(2, 3)"),
        ("g.graph", "2 9\n2\n1\n", "promises 9 edges"),
        ("g.graph", "2 1 1\n2\n1 1\n", "line 2"),
    ],
)
def test_what_is_no_graph_is_named(clustr, write, name, text, words):
    assert words in clustr.error("spectral -k 1", write(name, text))


def assert_is_graph(clustr, path, matrix, *options):
    """The lightest forest, and the eigenvalues if the graph is small, are those of `matrix`."""
    matrix = sp.csr_array(matrix).maximum(sp.csr_array(matrix).T)
    summary = clustr("linkage", path, *options)
    assert summary["n"] == matrix.shape[0]
    assert summary["components"] == connected_components(matrix)[0]
    assert summary["mst_weight"] == pytest.approx(minimum_spanning_tree(matrix).sum())
    if matrix.shape[0] < 200 and summary["components"] == 1 < matrix.shape[0]:
        degrees = np.diag(matrix.sum(axis=1))
        expected = scipy.linalg.eigvalsh(degrees - matrix.toarray(), degrees)[:2]
        found = clustr("spectral -k 2", path, *options)["eigenvalues"]
        np.testing.assert_allclose(found, expected, 1e-4, 1e-12)


def test_published_edge_lists(clustr, public_data):
    for path in [*public_data("formats/snap").iterdir(), *public_data("formats/konect").iterdir()]:
        mark = "%" if path.parent.name == "konect" else "#"
        frame = pd.read_csv(path, sep=r"\s+", comment=mark, header=None)
        frame = frame.reindex(columns=[0, 1, 2], fill_value=1.0)
        ids, ends = np.unique(frame[[0, 1]].to_numpy(), return_inverse=True)
        frame[[0, 1]] = np.sort(ends.reshape(-1, 2))
        lightest = frame.groupby([0, 1], as_index=False).min()
        matrix = sp.csr_array((lightest[2], (lightest[0], lightest[1])), shape=(len(ids),) * 2)
        summary = clustr("linkage --input edges", path)
        assert (summary["n"], summary["edges"]) == (len(ids), len(frame))
        assert summary["mst_weight"] == pytest.approx(minimum_spanning_tree(matrix).sum())


def test_published_matrix_market_files(clustr, write, public_data):
    for path in sorted(public_data("formats/mtx").iterdir()):
        text = b"".join(line.lstrip(b" ") for line in path.read_bytes().splitlines(keepends=True))

        matrix = scipy.io.mmread(write("copy.mtx", text))
        dense = matrix.toarray() if sp.issparse(matrix) else matrix
        if not sp.issparse(matrix):
            clustr.assert_reads(path, dense, "--input", "points")
        if dense.shape[0] != dense.shape[1] or np.iscomplexobj(dense) or (dense < 0).any():
            assert "graph" in clustr.error("spectral -k 1", path)
        elif ((dense != dense.T) & (dense * dense.T > 0)).any():
            assert "symmetric" in clustr.error("spectral -k 1", path)
        elif sp.issparse(matrix):
            assert_is_graph(clustr, path, dense)
        else:
            assert clustr("spectral -k 1", path)["n"] == len(dense)


def test_published_metis_files(clustr, public_data):
    for path in sorted(public_data("formats/metis").iterdir()):
        lines = [line.split() for line in path.read_text().splitlines() if line[:1] != "%"]
        n, _, code, weights = map(int, lines[0] + ["0", "1"][len(lines[0]) - 2 :])
        matrix = np.zeros((n, n))
        for vertex, words in enumerate(lines[1 : n + 1]):
            numbers = np.array(words[weights * (code // 10) :], float).reshape(-1, 1 + code % 10)
            matrix[vertex, numbers[:, 0].astype(int) - 1] = numbers[:, -1] if code % 10 else 1
        if (matrix == matrix.T).all():
            assert_is_graph(clustr, path, matrix)
        else:
            assert "symmetric" in clustr.error("spectral -k 2", path)
