"""mpi4py communicators, under a real mpirun."""

import subprocess
import sys

import pytest


def test_on_three_ranks(root, build, child_environment):
    if not (build / "lib/mpi/libclustr-mpi.so.1").exists():
        pytest.skip("built without MPI")
    program = [sys.executable, "-m", "mpi4py", root / "tests/python/on_ranks.py"]
    command = [root / "tests/mpi/mpirun", "-n", "3", *program]
    done = subprocess.run(
        command, env=child_environment, capture_output=True, text=True, timeout=120
    )
    assert done.stdout == "all agree\n", done.stderr
