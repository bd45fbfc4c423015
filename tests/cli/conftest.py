"""Runs the command in a test's own folder."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


class Command:
    """Arguments are one string, split at spaces, and then any that may have spaces in them."""

    def __init__(self, *program):
        self.program = [str(word) for word in program]

    def words(self, line, *more):
        return [*self.program, *line.split(), *map(str, more)]

    def run(self, line, *more, **options):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.run(self.words(line, *more), timeout=120, **streams | options)

    def __call__(self, line, *more, **options):
        """The summary of a run that must succeed."""
        done = self.run(line, *more, "--json", **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def error(self, line, *more, code=1, **options):
        """The one message of a run that must fail."""
        done = self.run(line, *more, **options)
        lines = done.stderr.decode().splitlines()
        messages = [line for line in lines if line.startswith("clustr: error: ")]
        assert (done.returncode, len(messages)) == (code, 1), done.stderr
        return messages[0]

    def assert_reads(self, file, points, *options):
        """Only the same numbers in the same rows give the same tree and the same mean."""
        points = np.asarray(points, dtype=float).reshape(len(points), -1)
        np.save("expected.npy", points)
        self("linkage expected.npy --input points --linkage want.npy")
        summary = self("linkage --linkage got.npy", file, *options)
        assert (summary["n"], summary["d"]) == points.shape
        np.testing.assert_array_equal(np.load("got.npy"), np.load("want.npy"))
        self("kmeans -k 1 --centers got.npy", file, *options)
        np.testing.assert_allclose(np.load("got.npy")[0], points.mean(0), 1e-9, 1e-12)
        return summary

    def table(self, line, *more):
        """The CSV that a run prints, with every cell as text."""
        done = self.run(line, *more)
        assert done.returncode == 0, done.stderr
        Path("printed.csv").write_bytes(done.stdout)
        return pd.read_csv("printed.csv", dtype=str, keep_default_na=False)


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def clustr(build):
    return Command(build / "cli/clustr")


@pytest.fixture
def mpirun(build, root):
    """Gives the command that starts a program of the build on some ranks."""

    def start(ranks, program="cli/clustr-mpi"):
        if not (build / "cli/clustr-mpi").exists():
            pytest.skip("built without MPI")
        return Command(root / "tests/mpi/mpirun", "-n", ranks, build / program)

    return start


@pytest.fixture
def write():
    def write_file(name, content):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write_file


@pytest.fixture
def blobs():
    """Three clear groups in four columns, saved as blobs.npy."""
    rng = np.random.default_rng(1)
    points = rng.normal(size=(300, 4)) + 9 * np.eye(4)[np.arange(300) % 3] + 1
    np.save("blobs.npy", points)
    return points
