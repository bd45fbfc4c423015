"""One copy of the project outside the checkout, and what is made from it."""

import os
import shutil

import pytest

from .shell import QUICK, ROOT, run

GIT = "git -c user.name=test -c user.email=test@example.org -c commit.gpgsign=false"


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    """A repository of the working tree as it is, with what is not committed yet."""
    folder = tmp_path_factory.mktemp("clone")
    run("git init --quiet", folder)
    run(f"git --work-tree='{ROOT}' add --all", folder)
    run(f"{GIT} commit --quiet --message copy && git checkout --quiet .", folder)
    return folder


@pytest.fixture(scope="session")
def release(clone, tmp_path_factory):
    """The unpacked archive of `meson dist`."""
    folder = tmp_path_factory.mktemp("release")
    run(f"meson setup build '{clone}' && meson dist -C build --no-tests --formats gztar", folder)
    (archive,) = folder.glob("build/meson-dist/*.tar.gz")
    run(f"mkdir source && tar -xf '{archive}' -C source --strip-components=1", folder)
    return folder / "source"


@pytest.fixture(scope="session")
def prefix(release, tmp_path_factory):
    """Installed from the archive. The build is gone, so that nothing can lean on it."""
    folder = tmp_path_factory.mktemp("prefix")
    options = " ".join([*QUICK, "-Dtests=disabled", "-Dexamples=false", "--libdir=lib"])
    run(f"meson setup build --prefix='{folder}' {options} && meson install -C build", release)
    shutil.rmtree(release / "build")
    return folder


@pytest.fixture
def user(prefix, tmp_path):
    """Runs a command beside the consumer, with the prefix known to pkg-config and the loader."""
    shutil.copytree(ROOT / "tests/install/consumer", tmp_path, dirs_exist_ok=True)
    packages = f"{prefix}/lib/pkgconfig:{os.environ.get('PKG_CONFIG_PATH', '')}"
    variables = {"PKG_CONFIG_PATH": packages, "LD_LIBRARY_PATH": prefix / "lib"}
    return lambda command: run(command, tmp_path, **variables)
