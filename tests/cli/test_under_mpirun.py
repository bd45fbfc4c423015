"""clustr-mpi writes what clustr writes."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest


def assert_same(clustr, ranks, line, outputs):
    """Each output is written by the option that its name starts with."""
    line += "".join(f" --{Path(name).stem} {name}" for name in outputs.split())
    results = []
    for command in [clustr, ranks]:
        summary = command(line) | {"seconds": None, "read_seconds": None, "method": None}
        results.append([summary] + [Path(name).read_bytes() for name in outputs.split()])
        for name in outputs.split():
            Path(name).unlink()
    assert results[1] == results[0]


@pytest.fixture
def parts(blobs):
    """Uneven files, the first of them empty, with names and a missing value."""
    frame = pd.DataFrame(blobs, [f"p{i}" for i in range(300)], [*"abcd"])
    frame = frame.assign(w=1.0 + np.arange(300) % 4, kind=[*"xyz"] * 100)
    frame.iloc[200, 1] = np.nan
    for i, rows in enumerate([slice(0), slice(7), slice(7, 290), slice(290, 300)]):
        frame[rows].to_csv(f"{i}.csv")
    return "0.csv 1.csv 2.csv 3.csv --drop-missing --truth kind"


@pytest.mark.parametrize("ranks", [1, 2, 5])
def test_kmeans(clustr, mpirun, parts, ranks):
    line = f"kmeans {parts} -k 4 --weights w --standardize --silhouette"
    assert_same(clustr, mpirun(ranks), line, "labels.csv centers.csv distances.npy plot.svg")


def test_linkage(clustr, mpirun, parts):
    outputs = "labels.csv mst.csv newick.nwk plot.svg"
    assert_same(clustr, mpirun(3), f"linkage {parts} -k 3 --method disc", outputs)


def test_one_file_is_spread(clustr, mpirun, blobs):
    np.save("start.npy", blobs[:3])
    assert_same(clustr, mpirun(3), "kmeans blobs.npy --init start.npy", "labels.npy centers.npy")


@pytest.fixture
def cliques(write):
    """Three cliques in a ring, under names that each file meets in another order."""
    edges = [(i, j) for i in range(30) for j in range(i) if i % 3 == j % 3 or i < 3]
    np.random.default_rng(0).shuffle(edges)
    for part in range(3):
        write(
            f"{part}.edges",
            "".join(f"v{u} {v if v == 1 else f'v{v}'}\n" for u, v in edges[part::3]).replace(
                "v1 ", "1 "
            ),
        )
    entries = "".join(f"{u + 1} {v + 1}\n" for u, v in edges)
    write(
        "g.mtx",
        f"%%MatrixMarket matrix coordinate pattern symmetric\n31 31 {len(edges)}\n{entries}",
    )
    write("empty.edges", "")


@pytest.mark.usefixtures("cliques")
@pytest.mark.parametrize("files", ["empty.edges 0.edges 1.edges 2.edges", "g.mtx"])
def test_graphs(clustr, mpirun, files):
    assert_same(clustr, mpirun(4), f"linkage {files} -k 2", "labels.csv mst.csv")
    line = f"spectral {files} -k 3 --embedding e.csv --plot p.svg --labels"
    serial, shared = clustr(line, "serial.csv"), mpirun(4)(line, "shared.csv")
    assert Path("shared.csv").read_text() == Path("serial.csv").read_text()
    assert shared["eigenvalues"] == pytest.approx(serial["eigenvalues"], 1e-4, 1e-12)
    assert len(pd.read_csv("e.csv")) == shared["n"]


@pytest.mark.parametrize(
    ("text", "words"),
    [("1,2\n3,x\n5,6\n", "b.csv: line 2, column 2"), ("1,2,3.5\n", "b.csv has 3")],
)
def test_a_bad_file_on_one_rank_stops_all_with_one_message(mpirun, write, text, words):
    write("a.csv", "1,2\n3,4\n")
    write("b.csv", text)
    assert words in mpirun(3).error("kmeans a.csv a.csv b.csv -k 2 --labels l.csv")
    assert not Path("l.csv").exists()


def test_the_example(mpirun):
    assert mpirun(3, "examples/mpi_kmeans").run("").stdout == b"centres 1 and 101\n"
