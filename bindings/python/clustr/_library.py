"""Loads libclustr, and gives the means to declare its functions, structs and constants.

A test compares everything that is declared this way with the C headers.
"""

import ctypes
import functools
import math
import operator
from collections.abc import Callable
from ctypes import c_char_p, c_int32, c_size_t, c_void_p
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray


@functools.cache
def load(name: str) -> ctypes.CDLL:
    """The copy inside the package if there is one, and otherwise the system's."""
    if name != "clustr":
        load("clustr")  # first, so that the loader resolves its soname to the same copy
    soname = f"lib{name}.so.1"
    bundled = Path(__file__).with_name(soname)
    try:
        return ctypes.CDLL(str(bundled) if bundled.exists() else soname)
    except OSError as error:
        raise ImportError(f"cannot load lib{name}: {error}") from None


class Function:
    """A C function, looked up on first use. ctypes releases the GIL while it runs."""

    def __init__(
        self, name: str, arguments: list[Any], result: Any = c_int32, library: str = "clustr"
    ):
        self.name = name
        self.arguments = arguments
        self.result = result
        self.library = library

    @functools.cached_property
    def call(self) -> Callable[..., Any]:
        function = load(self.library)[self.name]
        function.argtypes = self.arguments
        function.restype = self.result
        return function


class Sized(ctypes.Structure):
    """A struct that starts with its own size. A subclass lists the fields that follow."""

    c_name: ClassVar[str]
    _fields_: ClassVar[list[tuple[str, Any]]] = [("size", c_size_t)]

    def __init__(self, **fields: Any):
        super().__init__(ctypes.sizeof(self), **fields)


class Buffer:
    """The type of an argument that is a contiguous array, or None for NULL."""

    def __init__(self, c_name: str, dtype: DTypeLike):
        self.c_name = c_name
        self.dtype = np.dtype(dtype)

    def from_param(self, array: NDArray[Any] | None) -> c_void_p | None:
        if array is None:
            return None
        if array.dtype != self.dtype or not array.flags.c_contiguous:
            raise TypeError(f"expected a contiguous array of {self.dtype}")
        return c_void_p(array.ctypes.data)


class Choices(dict[str, int]):
    """C constants that share a prefix, under the rest of their names in lower case."""

    def __init__(self, prefix: str, **values: int):
        super().__init__(values)
        self.prefix = prefix

    def value_of(self, argument: str, name: object) -> int:
        if not isinstance(name, str) or name not in self:
            raise ValueError(f"{argument} is {name!r}; it must be one of {', '.join(self)}")
        return self[name]

    def name_of(self, value: int) -> str:
        return next(name for name in self if self[name] == value)


def integer(argument: str, value: Any, least: int = -(2**63)) -> int:
    """A value for an int64_t, which ctypes would let wrap around. Give `least` where the library
    would read a smaller value as a request for its default."""
    try:
        number = operator.index(value)
    except TypeError:
        raise ValueError(f"{argument} is {value!r}; it must be an integer") from None
    if not -(2**63) <= number < 2**63:
        raise ValueError(f"{argument} is {number}; it must fit in a signed 64-bit integer")
    if number < least:
        raise ValueError(f"{argument} is {number}; it must be at least {least}")
    return number


def real(argument: str, value: object, least: float = -math.inf) -> float:
    """A value for a double."""
    if not isinstance(value, int | float | np.integer | np.floating):
        raise ValueError(f"{argument} is {value!r}; it must be a number")
    if value < least:
        raise ValueError(f"{argument} is {value}; it must be at least {least}")
    return float(value)


_version = Function("clustr_version", [], result=c_char_p)
__version__: str = _version.call().decode()
