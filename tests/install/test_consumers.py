"""Programs outside the checkout build against an installed libclustr, and get the right answer."""

import re
import shutil

import pytest

from .shell import QUICK, ROOT, needs, run

EXPECTED = "linkage aababb\nkmeans aababb\nspectral aababb\n"
STRICT = "-Wall -Wextra -Wpedantic -Werror"
COMPILERS = {"c99": f"cc -x c -std=c99 {STRICT}", "c++11": f"c++ -x c++ -std=c++11 {STRICT}"}


@pytest.mark.parametrize("language", COMPILERS)
def test_shared(user, language):
    user(f"{COMPILERS[language]} main.c -o main $(pkg-config --cflags --libs clustr)")
    assert "[libclustr.so.1]" in user("readelf --dynamic main")
    assert user("./main") == EXPECTED


@pytest.mark.parametrize("language", COMPILERS)
def test_static(user, language):
    flags = "-static $(pkg-config --static --cflags --libs clustr)"
    user(f"{COMPILERS[language]} main.c -o main {flags}")
    assert "NEEDED" not in user("readelf --dynamic main")
    assert user("./main") == EXPECTED


@pytest.mark.parametrize("language", COMPILERS)
def test_every_header_is_installed_and_stands_alone_without_padding(user, language):
    headers = {path.name for path in (ROOT / "include/clustr").glob("*.h")} - {"mpi.h"}
    compile_input = f"{COMPILERS[language]} -Wpadded -fsyntax-only $(pkg-config --cflags clustr) -"
    assert "clustr.h" in headers
    for header in headers:
        user(f"echo '#include <clustr/{header}>' | {compile_input}")


def test_the_command_runs_from_the_prefix(prefix, user):
    version = user("pkg-config --modversion clustr").strip()
    assert version in user(f"'{prefix}/bin/clustr' --version")


@needs("mpirun")
def test_mpi_program(user):
    """The example includes nothing before <clustr/mpi.h>, so that stands alone too."""
    flags = "$(pkg-config --cflags --libs clustr-mpi)"
    user(f"{COMPILERS['c99']} '{ROOT}/examples/mpi_kmeans.c' -o main {flags}")
    assert user(f"'{ROOT}/tests/mpi/mpirun' -n 2 ./main") == "centres 0.5 and 100.5\n"


@needs("cmake")
def test_cmake(user):
    user("cmake -B build && cmake --build build")
    assert user("build/main") == EXPECTED


def test_meson_subproject(release, tmp_path):
    shutil.copytree(ROOT / "tests/install/consumer", tmp_path, dirs_exist_ok=True)
    shutil.copytree(release, tmp_path / "subprojects/libclustr")
    run(f"meson setup build --force-fallback-for=clustr {' '.join(QUICK)}", tmp_path)
    assert run("ninja -C build main >&2 && build/main", tmp_path) == EXPECTED


@pytest.mark.parametrize(
    ("compiler", "source"),
    [
        pytest.param("rustc --edition 2021 -Dwarnings", "rust/main.rs", marks=needs("rustc")),
        pytest.param(f"gfortran -std=f2018 {STRICT}", "fortran/main.f90", marks=needs("gfortran")),
    ],
    ids=["rust", "fortran"],
)
def test_other_language(user, compiler, source):
    user(f"{compiler} '{ROOT}/examples/{source}' -o main $(pkg-config --libs clustr)")
    assert "".join(re.findall(r"\d", user("./main"))) in ("00101", "11010")
