"""Runs commands as a user outside the checkout would type them."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CLUSTR_BUILD", ROOT / "build")).resolve()

# These builds test the plumbing, so they are made as cheap as can be.
QUICK = ["-Doptimization=0", "-Ddebug=false"]

# What would let a command find the checkout's own files.
HIDDEN = ("LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "PYTHONPATH", "GIT_DIR", "GIT_INDEX_FILE")


def attempt(command, folder, **variables):
    environment = {name: value for name, value in os.environ.items() if name not in HIDDEN}
    # The builds of one source in several folders share their objects, where there is ccache.
    environment |= {"CCACHE_NOHASHDIR": "1", "CCACHE_BASEDIR": str(folder)}
    environment |= {name: str(value) for name, value in variables.items()}
    return subprocess.run(
        command, shell=True, cwd=folder, env=environment, capture_output=True, text=True
    )


def run(command, folder, **variables):
    """Asserts success, and returns the output."""
    done = attempt(command, folder, **variables)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"no {program}")
