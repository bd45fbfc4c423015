"""The ABI gate passes on this build, and fails on each kind of break."""

import re
import shutil

import pytest

from .shell import BUILD, ROOT, attempt, needs, run

LIBRARY = BUILD / "lib/libclustr.so.1"


def functions_in(headers):
    text = "".join(path.read_text() for path in headers)
    return set(re.findall(r"^CLUSTR_API\s[^(]*?(\w+)\(", text, re.MULTILINE))


def dynamic(library, tag):
    return re.findall(rf"\({tag}\).*\[(.*)\]", run(f"readelf --dynamic '{library}'", ROOT))


@pytest.mark.parametrize(
    "library", [LIBRARY, BUILD / "lib/mpi/libclustr-mpi.so.1"], ids=["core", "mpi"]
)
def test_exports_are_the_functions_in_the_headers_and_all_versioned(library):
    is_mpi = library != LIBRARY
    if is_mpi and not library.exists():
        pytest.skip("built without MPI")
    headers = (ROOT / "include/clustr").glob("*.h")
    declared = functions_in(path for path in headers if (path.name == "mpi.h") == is_mpi)
    symbols = run(f"nm --dynamic --defined-only --format=just-symbols '{library}'", ROOT).split()
    exported = [symbol.partition("@@") for symbol in symbols if not symbol.startswith("CLUSTR_")]
    assert {name for name, _, _ in exported} == declared
    assert all(version.startswith("CLUSTR_1") for _, _, version in exported)
    assert dynamic(library, "SONAME") == [library.name]


def test_the_core_links_only_what_it_says():
    allowed = r"ld-linux|lib(c|m|pthread|openblas|lapacke?|blas|arpack)\.so"
    assert [name for name in dynamic(LIBRARY, "NEEDED") if not re.match(allowed, name)] == []


def test_the_static_library_keeps_to_its_prefixes():
    symbols = run("nm --extern-only --defined-only --format=just-symbols lib/libclustr.a", BUILD)
    assert "clustr_version" in symbols
    assert re.findall(r"(?m)^(?!clu_|clustr_)\w+$", symbols) == []


@needs("abidiff")
def test_this_build_keeps_the_recorded_abi():
    run("scripts/abi check", ROOT)


@pytest.fixture
def gate(tmp_path):
    """Runs the gate on a library whose context code is compiled again after an edit to a file."""
    for folder in ("include", "lib", "scripts", "tests/install/baseline"):
        shutil.copytree(ROOT / folder, tmp_path / folder)

    def run_after_edit(file, old, new, flags="-g"):
        text = (tmp_path / file).read_text()
        assert old in text
        (tmp_path / file).write_text(text.replace(old, new))
        shutil.copy(BUILD / "lib/libclustr.a", tmp_path)
        run(
            "ar d libclustr.a exec_context.c.o && "
            f"cc {flags} -D_GNU_SOURCE -Iinclude -Ilib -fPIC -shared lib/exec/context.c "
            "-o changed.so -Wl,-soname,libclustr.so.1,--version-script=lib/clustr.map "
            "-Wl,--whole-archive libclustr.a -Wl,--no-whole-archive",
            tmp_path,
        )
        return attempt("scripts/abi check changed.so", tmp_path)

    return run_after_edit


@needs("abidiff")
class TestTheGate:
    def test_passes_a_change_to_a_private_struct(self, gate):
        opening = "struct clustr_context {"
        assert gate("lib/exec/context.h", opening, opening + " int added;").returncode == 0

    def test_passes_a_new_function(self, gate):
        added = "int clustr_added(void) { return 1; }\nvoid clustr_context_destroy"
        assert gate("lib/exec/context.c", "void clustr_context_destroy", added).returncode == 0

    @pytest.mark.parametrize(
        ("file", "old", "new", "named"),
        [
            ("include/clustr/context.h", "int64_t threads;", "int64_t added, threads;", "added"),
            ("include/clustr/context.h", "int64_t threads;", "int32_t threads;", "threads"),
            ("include/clustr/context.h", "ISA_AVX2 = 30", "ISA_AVX2 = 31", "CLUSTR_ISA_AVX2"),
            ("lib/exec/context.c", "void clustr_context_destroy", "void gone", "context_destroy"),
        ],
        ids=["moved field", "retyped field", "constant", "removed function"],
    )
    def test_fails_on_a_break(self, gate, file, old, new, named):
        verdict = gate(file, old, new)
        assert verdict.returncode != 0
        assert named in verdict.stdout

    def test_fails_without_debug_information(self, gate):
        verdict = gate("lib/exec/context.c", "", "", flags="-s")
        assert verdict.returncode != 0
        assert "no debug information" in verdict.stderr
