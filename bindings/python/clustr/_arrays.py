"""Turns what users pass into views that the library can read, copying only where it must."""

import sys
from contextlib import suppress
from ctypes import c_int64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._library import Buffer, Choices, Sized

Reals = NDArray[np.float32 | np.float64]
Doubles = NDArray[np.float64]
Labels = NDArray[np.int64]
Edges = NDArray[np.void]

EDGE = np.dtype([("u", np.int64), ("v", np.int64), ("weight", np.float64)])

DOUBLES = Buffer("double", np.float64)
INT64S = Buffer("int64_t", np.int64)
EDGES = Buffer("clustr_edge", EDGE)

VALUE_TYPES = Choices("CLUSTR_", float64=0, float32=1)
INDEX_TYPES = Choices("CLUSTR_", int64=2, int32=3)

METRICS = Choices(
    "CLUSTR_",
    euclidean=0,
    sqeuclidean=1,
    cityblock=2,
    chebyshev=3,
    cosine=4,
    correlation=5,
    hamming=6,
)

# Looking up a dtype is much quicker than asking it for its name.
_VALUE_TYPE_OF = {np.dtype(name): value for name, value in VALUE_TYPES.items()}


class NotNumbersError(ValueError, TypeError):
    """A ValueError like all bad input; scikit-learn expects a TypeError here."""


class Matrix(Sized):
    c_name = "clustr_matrix"
    _fields_ = [
        ("data", c_void_p),
        ("rows", c_int64),
        ("columns", c_int64),
        ("type", c_int64),
        ("row_stride", c_int64),
        ("column_stride", c_int64),
    ]


class Csr(Sized):
    c_name = "clustr_csr"
    _fields_ = [
        ("rows", c_int64),
        ("offsets", c_void_p),
        ("columns", c_void_p),
        ("values", c_void_p),
        ("index_type", c_int64),
        ("value_type", c_int64),
    ]


def is_sparse(data: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(data))


def plain_array(argument: str, data: Any) -> NDArray[Any]:
    """np.asarray, but for the inputs that it would get wrong in silence."""
    if type(data) is np.ndarray:
        return data
    if is_sparse(data):
        raise ValueError(f"{argument} is sparse, which means a graph; points must be dense")
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        raise ValueError(f"{argument} has masked values; fill them or drop their rows")
    return np.asarray(data)


def _number(value: Any) -> float:
    if isinstance(value, str | bytes):
        raise ValueError("it is text")
    return float(value)


def _from_objects(argument: str, array: NDArray[np.object_]) -> Doubles:
    """Such as a data frame with columns of several types."""
    with suppress(TypeError, ValueError, OverflowError):
        if not any(issubclass(kind, str | bytes) for kind in set(map(type, array.flat))):
            return array.astype(np.float64)
    for index, value in np.ndenumerate(array):
        try:
            _number(value)
        except (TypeError, ValueError, OverflowError) as error:
            place = f"{argument}{list(index)} is {value!r}"
            raise NotNumbersError(f"{argument} must hold numbers, but {place}: {error}") from None
    raise NotNumbersError(f"{argument} must hold numbers, not arrays")


def as_reals(argument: str, data: ArrayLike) -> Reals:
    """An aligned array of float32 or float64, of any shape. Other numbers become float64."""
    array = plain_array(argument, data)
    if array.dtype in _VALUE_TYPE_OF:
        return array if array.flags.aligned else array.copy()
    if array.dtype.kind == "c":
        raise NotNumbersError(f"Complex data not supported: {argument} must be real")
    if array.dtype.kind not in "biufO":
        raise NotNumbersError(f"{argument} must hold numbers, not {array.dtype}")
    return _from_objects(argument, array) if array.dtype == object else array.astype(np.float64)


def as_doubles(argument: str, data: ArrayLike) -> Doubles:
    return np.asarray(as_reals(argument, data), np.float64, order="C")


def as_integers(argument: str, data: ArrayLike, count: int) -> Labels:
    array = plain_array(argument, data)
    if array.shape != (count,) or (count > 0 and array.dtype.kind not in "biu"):
        raise ValueError(
            f"{argument} must be {count} integers, but is {array.dtype} of shape {array.shape}"
        )
    return np.require(array, np.int64, ["C", "A"])


def as_edges(argument: str, data: ArrayLike) -> Edges:
    """From records such as mst() returns, or from a list of (u, v, weight)."""
    rows: Any = data
    if isinstance(rows, np.ndarray) and rows.dtype == EDGE:
        return np.require(rows.ravel(), EDGE, ["C", "A"])
    try:
        listed = [(u, v, weight) for u, v, weight in rows]
        edges = np.array(listed, EDGE)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{argument} must be a list of (u, v, weight): {error}") from None
    if edges[["u", "v"]].tolist() != [edge[:2] for edge in listed]:
        raise ValueError(f"the ids in {argument} must be integers")
    return edges


def room_for(k: int, n: int) -> int:
    """k if n rows allow it. Otherwise 0: the library will refuse it before it writes anything."""
    return k if 0 < k <= n else 0


def value_type(array: Reals) -> int:
    return _VALUE_TYPE_OF[array.dtype]


def matrix_of(argument: str, data: ArrayLike) -> Matrix:
    """A view of a 2-d array, which it keeps alive as its attribute `array`."""
    array = as_reals(argument, data)
    if array.ndim != 2:
        raise ValueError(
            f"{argument} has shape {array.shape}; it must be 2-d, with one point a row. "
            "Reshape your data with reshape(-1, 1) if it is one column"
        )
    (rows, columns), (row_stride, column_stride) = array.shape, array.strides
    if (row_stride == 0 and rows > 1) or (column_stride == 0 and columns > 1):
        array = array.copy()  # broadcast; to the library, a stride of zero means its default
        row_stride, column_stride = array.strides
    return Matrix(
        array=array,
        data=array.ctypes.data,
        rows=rows,
        columns=columns,
        type=value_type(array),
        row_stride=row_stride // array.itemsize,
        column_stride=column_stride // array.itemsize,
    )


def csr_of(argument: str, sparse: Any, columns: int | None = None) -> Csr:
    """A view of a SciPy sparse matrix, which must be square unless `columns` says otherwise."""
    if sparse.ndim != 2 or sparse.shape[1] != (sparse.shape[0] if columns is None else columns):
        raise ValueError(
            f"{argument} is sparse, which means a graph, but its shape {sparse.shape} is not square"
        )
    csr = sparse.tocsr()
    narrow = csr.indptr.dtype == csr.indices.dtype == np.int32
    index_type = "int32" if narrow else "int64"
    offsets = np.ascontiguousarray(csr.indptr, index_type)
    indices = np.ascontiguousarray(csr.indices, index_type)
    values = np.ascontiguousarray(as_reals(argument, csr.data))
    # The library takes the arrays' lengths from the offsets, so it cannot check them.
    if len(offsets) != csr.shape[0] + 1 or offsets[-1] > min(len(indices), len(values)):
        raise ValueError(f"the indptr of {argument} does not match its shape, indices and data")
    return Csr(
        arrays=(offsets, indices, values),
        rows=csr.shape[0],
        offsets=offsets.ctypes.data,
        columns=indices.ctypes.data,
        values=values.ctypes.data,
        index_type=INDEX_TYPES[index_type],
        value_type=value_type(values),
    )
