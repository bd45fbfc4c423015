"""Each way of installing the Python package gives one that holds the library and works."""

import shlex
import shutil
import sys
import zipfile

import pytest

from .shell import QUICK, run

PYTHON = shlex.quote(sys.executable)
OPTIONS = " ".join(["--quiet --no-deps", *(f"-Csetup-args={each}" for each in QUICK)])

PROGRAM = """
import sys, clustr
print(*clustr.cut(clustr.linkage([[0], [1], [9]]), 2))
print(clustr.KMeans(2).fit([[0], [1], [9]]).inertia_)
print(*{line.split()[-1] for line in open("/proc/self/maps") if "libclustr" in line})
print(*{"scipy", "sklearn"} & sys.modules.keys())
"""


def assert_installs(requirement, folder, place):
    site = place / "site"
    run(f"{PYTHON} -m pip install {OPTIONS} --target '{site}' '{requirement}'", folder)
    output = run(f"{PYTHON} -c {shlex.quote(PROGRAM)}", place, PYTHONPATH=site)
    assert output.splitlines() == ["0 0 1", "0.5", f"{site}/clustr/libclustr.so.1", ""]


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(f"{PYTHON} -m pip wheel {OPTIONS} --wheel-dir '{folder}' .", clone)
    (path,) = folder.glob("*.whl")
    return path


def test_wheel(wheel, tmp_path):
    assert_installs(wheel, tmp_path, tmp_path)


def test_wheel_is_for_this_platform_and_holds_just_the_typed_package(wheel):
    names = [name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name]
    assert "-linux_" in wheel.name
    assert "clustr/py.typed" in names
    assert "clustr/libclustr-mpi.so.1" in names or not shutil.which("mpicc")
    assert [name for name in names if not name.startswith("clustr/")] == []


def test_folder(clone, tmp_path):
    assert_installs(".", clone, tmp_path)


def test_git(clone, tmp_path):
    assert_installs(f"git+file://{clone}", tmp_path, tmp_path)
