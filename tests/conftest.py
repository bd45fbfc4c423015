"""Where the tests find the project, its build ($CLUSTR_BUILD) and public data."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def build(root):
    return Path(os.environ.get("CLUSTR_BUILD", root / "build")).resolve()


@pytest.fixture(scope="session")
def public_data(root):
    """Gives the path of a public data file, or skips the test where it is absent."""

    def find(name):
        path = Path(os.environ.get("CLUSTR_TEST_DATA", root.parent / "shared/data"), name)
        if not path.exists():
            pytest.skip(f"no public data: {name}")
        return path

    return find
