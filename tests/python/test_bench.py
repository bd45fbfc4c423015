"""The benchmark counts a time only for a result that it has checked."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

CONDENSED = [
    "linkage",
    "--input",
    "condensed 20k",
    "--size",
    "0.01",
    "--turns",
    "1",
    "--threads",
    "1",
]


@pytest.fixture(scope="module")
def bench(root):
    def run(*arguments):
        command = [sys.executable, "-m", "bench", *arguments]
        return subprocess.run(command, cwd=root, capture_output=True, text=True)

    return run


@pytest.fixture(scope="module")
def saved(bench, tmp_path_factory):
    path = tmp_path_factory.mktemp("bench") / "run.json"
    done = bench(*CONDENSED, "--json", path)
    assert done.returncode == 0, done.stderr
    return path


def test_a_run_gives_a_table_and_a_chart(bench, saved, tmp_path):
    outcomes = json.loads(saved.read_text())["rows"][0]["outcomes"]
    assert outcomes["libclustr"]["score"] == pytest.approx(outcomes["scipy"]["score"])
    assert "geometric mean" in bench("--show", saved, "--chart", tmp_path / "chart.svg").stdout
    assert len(ElementTree.parse(tmp_path / "chart.svg").findall("{*}circle")) == 1


def test_a_result_that_differs_from_the_peers_fails_the_run(bench, saved, tmp_path):
    run = json.loads(saved.read_text())
    for outcome in run["rows"][0]["outcomes"].values():
        outcome["score"] = outcome["score"] and outcome["score"] * 0.999999
    (tmp_path / "other.json").write_text(json.dumps(run))
    done = bench(*CONDENSED, "--reuse", tmp_path / "other.json")
    assert done.returncode == 1
    assert "not accepted" in done.stdout
    assert "geometric mean" not in done.stdout


def test_a_result_that_no_peer_checked_fails_the_run(bench, saved, tmp_path):
    run = json.loads(saved.read_text())
    for outcome in run["rows"][0]["outcomes"].values():
        outcome.update(score=None, seconds=None, fault="crashed")
    (tmp_path / "other.json").write_text(json.dumps(run))
    done = bench(*CONDENSED, "--reuse", tmp_path / "other.json")
    assert done.returncode == 1
    assert "no peer to check it" in done.stdout


def test_absent_data_is_skipped(bench):
    done = bench("linkage", "--input", "igea", "--threads", "1")
    assert done.returncode == 0
    assert "skipped, no points/igea.npy" in done.stderr
