"""The command as a Unix program: usage, files, pipes, signals; and names that stay text."""

import contextlib
import os
import pty
import re
import resource
import signal
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.usefixtures("blobs")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "linkage, kmeans or spectral"),
        ("kmeans -k 2", "name a file"),
        ("kmeans blobs.npy", "-k"),
        ("kmeans blobs.npy -k", "needs a value"),
        ("kmeans blobs.npy -k 0", "'0'"),
        ("kmeans blobs.npy -k 2.5", "'2.5'"),
        ("kmeans blobs.npy -k 2 --height 1", "--height is not an option"),
        ("kmeans blobs.npy -k 2 -x", "-x is not an option"),
        ("kmeans blobs.npy -k 2 --threads 99999", "threads"),
        ("linkage blobs.npy --metric manhattan", "cityblock"),
        ("linkage blobs.npy -k 2 --height 1", "not both"),
        ("linkage blobs.npy --labels l.csv", "-k or --height"),
        ("linkage blobs.npy -k 2 --labels l.xlsx", ".npy or .csv"),
        ("linkage blobs.npy --plot p.png", ".svg"),
        ("linkage blobs.npy -k 2 --labels ./blobs.npy", "overwrite the input"),
        ("linkage blobs.npy --mst a.csv --linkage a.csv", "same file"),
        ("linkage blobs.npy --mst - --linkage -", "standard output"),
        ("linkage blobs.npy --encoding nonesuch", "iconv"),
    ],
)
def test_mistakes_of_usage(clustr, line, words):
    assert words in clustr.error(line, code=2)


def test_an_option_that_the_input_cannot_use(clustr, write):
    write("g.edges", "1 2\n")
    assert "--metric is for points" in clustr.error("linkage g.edges --metric cosine", code=2)
    assert "needs points" in clustr.error("kmeans g.edges -k 1")


@pytest.mark.parametrize("command", ["linkage", "kmeans", "spectral"])
def test_every_option_is_documented(clustr, root, command):
    options = re.findall(r"^  (--[a-z-]+)", clustr.run(f"{command} --help").stdout.decode(), re.M)
    assert "--labels" in options
    for page in ["cli/clustr.1", "docs/command.md"]:
        text = (root / page).read_text().replace("\\-", "-")
        assert [option for option in options if not re.search(option + r"\b", text)] == []


def test_version(clustr):
    assert re.fullmatch(rb"clustr \d+\.\d+\.\d+\n", clustr.run("--version").stdout)


def test_paths_that_cannot_be_used(clustr):
    assert "No such file" in clustr.error("linkage absent.csv")
    assert "directory" in clustr.error("linkage .")
    assert "cannot write no/z.npy" in clustr.error("linkage absent.csv --linkage no/z.npy")


def test_a_failed_write_leaves_the_old_file(clustr, write):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    write("z.csv", "old")
    assert "cannot write z.csv" in clustr.error(
        "linkage blobs.npy --linkage z.csv", preexec_fn=limit
    )
    assert Path("z.csv").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["blobs.npy", "z.csv"]


def test_files_that_the_shell_has_opened_are_not_replaced(clustr, write):
    with Path(write("log", "old\n")).open("a") as log:
        clustr("linkage blobs.npy --mst /dev/stderr", stderr=log)
    assert Path("log").read_text().startswith("old\nsource,")
    with Path(write("t.csv", "1\n2\n")).open() as table:
        assert "overwrite" in clustr.error("linkage - -k 1 --labels t.csv", stdin=table, code=2)


def test_what_is_bound_to_fail_does_so_before_any_output(clustr, write):
    np.save("long.npy", np.arange(50001.0))
    write("long.edges", "".join(f"{i} {i + 1}\n" for i in range(50000)))
    for line, words in [
        ("long.npy --cophenetic c.npy", "50000"),
        ("long.edges --cophenetic c.npy", "50000"),
        ("blobs.npy --truth-file absent.csv", "No such file"),
    ]:
        assert words in clustr.error(f"linkage {line} -k 2 --labels l.csv")
        assert not Path("l.csv").exists()


def test_a_replaced_file_keeps_its_mode_and_links(clustr, write):
    Path(write("z.csv", "old")).chmod(0o600)
    Path("link.csv").symlink_to("z.csv")
    clustr("linkage blobs.npy --linkage link.csv")
    assert Path("z.csv").read_text().startswith("left,")
    assert Path("z.csv").stat().st_mode & 0o777 == 0o600


def test_a_full_disk_and_a_closed_pipe(clustr):
    with Path("/dev/full").open("wb") as full:
        assert "No space" in clustr.error("linkage blobs.npy", stdout=full)
    reader, writer = os.pipe()
    os.close(reader)
    assert "Broken pipe" in clustr.error("linkage blobs.npy --mst -", stdout=writer)
    os.close(writer)


def test_progress_on_a_terminal_and_ctrl_c(clustr):
    np.save("slow.npy", np.random.default_rng(0).random((300000, 24), np.float32))
    screen, terminal = pty.openpty()
    words = clustr.words("linkage slow.npy --method tiles --threads 1 --linkage z.npy")
    with subprocess.Popen(
        words, stderr=terminal, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        os.close(terminal)
        shown = os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
    with contextlib.suppress(OSError):
        while more := os.read(screen, 4096):
            shown += more
    os.close(screen)
    assert process.returncode == -signal.SIGINT
    assert re.fullmatch(rb"(\r\[[# ]+\] +\d+% .*?\x1b\[K)+\r\x1b\[K", shown)
    assert sorted(path.name for path in Path().iterdir()) == ["blobs.npy", "slow.npy"]


def test_names_stay_text_in_every_output(clustr):
    names = ["<b>&", "=1+1", 'a,"b"', "e'f (g):h", "-2", "\x1b[31m\\"]
    pd.DataFrame(np.arange(36).reshape(6, 6) ** 2, names, [*names[:4], "x", names[5]]).to_csv(
        "t.csv"
    )
    labels = clustr.table("linkage t.csv -k 2 --labels - --newick t.nwk --plot t.svg")
    assert list(labels["name"]) == [name.replace("=", "'=") for name in names]
    assert set(names[:5]) <= {node.text for node in ET.parse("t.svg").iter()}
    quoted = re.findall(r"'((?:[^']|'')*)'", Path("t.nwk").read_text())
    assert {'a,"b"', "e''f (g):h"} <= set(quoted)
    assert clustr("kmeans t.csv -k 2 --centers c.csv")["columns"] == [*names[:4], "x", names[5]]
    assert list(pd.read_csv("c.csv"))[:3] == ["<b>&", "'=1+1", 'a,"b"']
    assert b"\x1b" not in clustr.run("kmeans t.csv -k 2").stdout


def test_a_line_end_does_not_hide_a_formula(clustr, write):
    write("t.csv", 'n,x\n"\n=1+1",1\nb,2\n')
    assert clustr.table("kmeans t.csv -k 1 --labels -")["name"][0] == "'\n=1+1"


def test_names_are_bytes_unless_an_encoding_is_given(clustr, write):
    write("t.csv", "nom,côté\nthéo,1\nzoé,2\n".encode("latin-1"))
    assert b"th\xe9o,0" in clustr.run("linkage t.csv -k 1 --labels - --plot t.svg").stdout
    assert "th\ufffdo" in {node.text for node in ET.parse("t.svg").iter()}
    assert clustr("linkage t.csv --encoding latin1")["columns"] == ["côté"]
    assert "line 1 is not valid UTF-8" in clustr.error("linkage t.csv --encoding UTF-8")
