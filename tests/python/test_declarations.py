"""The package's structs, prototypes and constants are those of the C headers.

The C compiler is the judge: it checks assertions that are written from the declarations.
"""

import ctypes
import importlib
import pkgutil
import re
import subprocess

import pytest

import clustr
from clustr._arrays import EDGE
from clustr._library import Buffer, Choices, Function, Sized

SCALARS = {
    ctypes.c_int32: "int32_t",
    ctypes.c_int64: "int64_t",
    ctypes.c_uint64: "uint64_t",
    ctypes.c_double: "double",
    None: "void",
}
POINTER_CLASS = 5  # what __builtin_classify_type gives for any pointer


def declared(kind):
    modules = pkgutil.iter_modules(clustr.__path__, "clustr.")
    values = (
        each for _, name, _ in modules for each in vars(importlib.import_module(name)).values()
    )
    return list({id(each): each for each in values if isinstance(each, kind)}.values())


def target_of(python_type):
    """The C type that a pointer is declared to point to, if it is declared."""
    if isinstance(python_type, Buffer):
        return python_type.c_name
    target = getattr(python_type, "_type_", "")
    return getattr(target, "c_name", SCALARS.get(target))


def agrees(c_type, python_type):
    """A C condition that holds if the two types agree."""

    def same(other):
        return f"__builtin_types_compatible_p({c_type}, {other})"

    if python_type in SCALARS:
        return same(SCALARS[python_type])
    if target := target_of(python_type):
        return f"{same(f'{target} *')} || {same(f'const {target} *')}"
    return f"__builtin_classify_type(({c_type})0) == {POINTER_CLASS}"


def struct_conditions(name, size, fields):
    yield f"sizeof({name}) == {size}"
    for field, offset, python_type in fields:
        yield f"offsetof({name}, {field}) == {offset}"
        yield agrees(f"__typeof__((({name} *)0)->{field})", python_type)


@pytest.fixture
def complaints(root):
    """What the compiler says against a list of conditions."""

    def compile_assertions(conditions):
        source = "#include <clustr/clustr.h>\ntypedef int MPI_Fint;\n"
        source += "".join(f'_Static_assert({each}, "{each}");\n' for each in conditions)
        command = ["cc", "-fsyntax-only", "-I", root / "include", "-x", "c", "-"]
        return subprocess.run(command, input=source, capture_output=True, text=True).stderr

    return compile_assertions


@pytest.fixture(scope="module")
def prototypes(root):
    """Each public function's types: its result's, and then its arguments'."""
    text = "".join(path.read_text() for path in (root / "include/clustr").glob("*.h"))
    found = re.findall(r"^CLUSTR_API\s([^(]*?)(\w+)\(([^)]*)\);", text, re.MULTILINE)
    return {
        name: [
            " ".join(each.split()) for each in [result, *re.findall(r"([^,]+?)\b\w+,", f"{rest},")]
        ]
        for result, name, rest in found
    }


@pytest.mark.parametrize("struct", Sized.__subclasses__(), ids=lambda each: each.c_name)
def test_struct(struct, complaints):
    fields = [(name, getattr(struct, name).offset, kind) for name, kind in struct._fields_]
    assert complaints(struct_conditions(struct.c_name, ctypes.sizeof(struct), fields)) == ""


def test_edge_record(complaints):
    scalar = {"i": ctypes.c_int64, "f": ctypes.c_double}
    fields = [(name, offset, scalar[kind.kind]) for name, (kind, offset) in EDGE.fields.items()]
    assert complaints(struct_conditions("clustr_edge", EDGE.itemsize, fields)) == ""


@pytest.mark.parametrize("function", declared(Function), ids=lambda each: each.name)
def test_prototype(function, prototypes, complaints):
    ours, theirs = [function.result, *function.arguments], prototypes[function.name]
    assert len(ours) == len(theirs)
    assert complaints(map(agrees, theirs, ours)) == ""


def test_constants(complaints):
    conditions = [
        f"{choices.prefix}{name.upper()} == {value}"
        for choices in declared(Choices)
        for name, value in choices.items()
    ]
    assert len(conditions) > 10
    assert complaints(conditions) == ""


@pytest.mark.parametrize(
    ("c_type", "python_type"),
    [
        ("int64_t", ctypes.c_double),
        ("int64_t", ctypes.c_void_p),
        ("double *", Buffer("int64_t", "int64")),
        ("const clustr_csr *", ctypes.POINTER(clustr._arrays.Matrix)),
    ],
)
def test_a_mismatch_is_noticed(c_type, python_type, complaints):
    assert "assertion failed" in complaints([agrees(c_type, python_type)])
