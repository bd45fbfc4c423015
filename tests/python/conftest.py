"""Makes `import clustr` use the libraries in $CLUSTR_BUILD."""

import ctypes
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CLUSTR_BUILD", ROOT / "build")).resolve()

# The package asks the loader for this soname, and gets the copy that is loaded already.
ctypes.CDLL(str(BUILD / "lib/libclustr.so.1"))


@pytest.fixture(scope="session")
def child_environment():
    """For another Python process that imports the same package and libraries."""
    return os.environ | {
        "PYTHONPATH": str(ROOT / "bindings/python"),
        "LD_LIBRARY_PATH": f"{BUILD / 'lib'}:{BUILD / 'lib/mpi'}",
    }
