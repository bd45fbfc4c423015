"""The command's reader against pandas, NumPy and SciPy. Each job loads a file, and is scored by the
sum of the numbers that it got."""

import ctypes
import gzip
import io
import os
import weakref
from functools import partial
from typing import Any

import numpy as np
from scipy import io as scipy_io
from scipy import sparse
from scipy.spatial.distance import cdist

from ..model import Case, Contender, Data, Family, Job, Maker, Source, equal_within
from ..process import BUILD

ROWS_AT_ONCE = 100_000

# From cli/options.h.
UNKNOWN, DISTANCES = 0, 2


def as_file(content: bytes) -> Data:
    return {"file": np.frombuffer(content, np.uint8)}


def as_text(header: str, line: str, values: Any) -> Data:
    """`line` is the format of a row."""
    parts = [f"{header}\n"]
    for first in range(0, len(values), ROWS_AT_ONCE):
        rows = values[first : first + ROWS_AT_ONCE]
        parts.append(f"{line}\n" * len(rows) % tuple(rows.ravel().tolist()))
    return as_file("".join(parts).encode())


def as_csv(values: Any, cell: str) -> Data:
    d = values.shape[1]
    return as_text(",".join(f"x{column}" for column in range(d)), ",".join([cell] * d), values)


def as_npy(array: Any) -> Data:
    np.save(file := io.BytesIO(), array)
    return as_file(file.getvalue())


def _measurements(source: Source, n: int) -> Any:
    return source.random().normal(10, 20, (source.scaled(n), 10))


def table(n: int, cell: str) -> Maker:
    """With %r, it is what DataFrame.to_csv writes: up to 17 digits."""
    return lambda source: as_csv(_measurements(source, n), cell)


def named_table(source: Source) -> Data:
    """As R's write.csv has it, but with a comma in each name."""
    values = _measurements(source, 1_000_000)
    header = '""' + "".join(f',"x{column}"' for column in range(10))
    return as_text(header, '"Site %d, east"' + ",%.15g" * 10, np.c_[range(len(values)), values])


def gzipped_table(source: Source) -> Data:
    return as_file(gzip.compress(table(300_000, "%.6g")(source)["file"].tobytes(), 6))


def edge_list(edges: int, line: str) -> Maker:
    def make(source: Source) -> Data:
        ends = source.random().integers(source.scaled(edges // 10), size=(source.scaled(edges), 2))
        return as_text("source\ttarget", line, ends)

    return make


def matrix_market(source: Source) -> Data:
    n = source.scaled(500_000)
    matrix = sparse.random_array((n, n), density=min(1, 10 / n), format="csc", rng=source.random())
    scipy_io.mmwrite(file := io.BytesIO(), matrix)
    return as_file(file.getvalue())


def distance_matrix(source: Source) -> Data:
    X = _measurements(source, 2_000)
    return as_csv(cdist(X, X), "%.6g")


def fortran_integers(source: Source) -> Data:
    """Floats are mapped and not read, so only other types take any time."""
    return as_npy(_measurements(source, 1_000_000).astype(np.int32, order="F"))


def file_of(data: Data) -> str:
    """A file in memory: no disk is timed, and none is left behind."""
    descriptor = os.memfd_create("input")
    with os.fdopen(descriptor, "wb", closefd=False) as file:
        file.write(data["file"].data)
    return f"/proc/{os.getpid()}/fd/{descriptor}"


def ours(data: Data, threads: int, form: int) -> Job:
    probe, path = ctypes.CDLL(str(BUILD / "cli/libprobe.so")), file_of(data).encode()
    probe.probe_load.argtypes = ctypes.c_char_p, ctypes.c_int64, ctypes.c_int64
    probe.probe_load.restype, probe.probe_sum.restype = ctypes.c_void_p, ctypes.c_double

    def job() -> Any:
        loaded = ctypes.c_void_p(probe.probe_load(path, form, threads))
        add_up = partial(probe.probe_sum, loaded)
        weakref.finalize(add_up, probe.probe_free, loaded)
        return add_up

    return job


def read_csv(data: Data, threads: int, **options: Any) -> Job:
    import pandas as pd

    return partial(pd.read_csv, file_of(data), **options)


def read_and_number(data: Data, threads: int) -> Job:
    import pandas as pd

    read = read_csv(data, threads, sep="\t")
    return lambda: pd.factorize(read().to_numpy().ravel())[0]


def loadtxt(data: Data, threads: int) -> Job:
    return partial(np.loadtxt, file_of(data), delimiter=",", skiprows=1)


def mmread(data: Data, threads: int) -> Job:
    path = file_of(data)
    return lambda: scipy_io.mmread(path, spmatrix=False).tocsr().data


def load_as_floats(data: Data, threads: int) -> Job:
    path = file_of(data)
    return lambda: np.load(path, mmap_mode="r").astype(np.float64, order="C")


def total(data: Data, result: Any) -> float:
    return float(result() if callable(result) else np.asarray(result).sum())


def case(name: str, make: Maker, form: int = UNKNOWN, **peers: Contender) -> Case:
    return Case(name, make, partial(ours, form=form), peers, total, equal_within(1e-9))


CASES = [
    case("CSV 1Mx10, 17 digits", table(1_000_000, "%r"), pandas=read_csv),
    case("CSV 1Mx10, 2 decimals", table(1_000_000, "%.2f"), pandas=read_csv),
    case("CSV 1Mx10, quoted names", named_table, pandas=partial(read_csv, index_col=0)),
    case("CSV 300kx10, gzipped", gzipped_table, pandas=partial(read_csv, compression="gzip")),
    case("distance matrix 2k", distance_matrix, DISTANCES, pandas=read_csv, NumPy=loadtxt),
    case("edge list 10M", edge_list(10_000_000, "%d\t%d"), pandas=partial(read_csv, sep="\t")),
    case("edge list 2M, named", edge_list(2_000_000, "user%d\tuser%d"), pandas=read_and_number),
    case("Matrix Market 5M", matrix_market, SciPy=mmread),
    case(".npy 1Mx10, int32, Fortran order", fortran_integers, NumPy=load_as_floats),
]
SMALL_CASES = [
    case("CSV 3kx10, 17 digits", table(3_000, "%r"), pandas=read_csv, NumPy=loadtxt),
    case("CSV 3kx10, 2 decimals", table(3_000, "%.2f"), pandas=read_csv, NumPy=loadtxt),
]

FAMILIES = [
    Family("loading", "The command's loading of files", "sum", CASES, cappable=False),
    Family("loading-small", "Loading small files", "sum", SMALL_CASES, cappable=False),
]
