"""The command's reader against pandas.read_csv. Each job loads a file and adds up its numbers."""

import ctypes
import os
from functools import partial
from typing import Any

import numpy as np

from ..model import Case, Data, Family, Job, Maker, Source, equal_within
from ..process import BUILD
from .ourselves import figure

ROWS_AT_ONCE = 100_000


def as_text(values: Any, headings: list[str], separator: str) -> Data:
    """What DataFrame.to_csv writes, every digit included."""
    line = separator.join(["%r"] * len(headings)) + "\n"
    parts = [separator.join(headings) + "\n"]
    for first in range(0, len(values), ROWS_AT_ONCE):
        rows = values[first : first + ROWS_AT_ONCE]
        parts.append(line * len(rows) % tuple(rows.ravel().tolist()))
    text = np.frombuffer("".join(parts).encode(), np.uint8)
    return {"text": text, "separator": np.array(separator)}


def table(source: Source) -> Data:
    values = source.random().normal(1, 1, (source.scaled(1_000_000), 10))
    return as_text(values, [f"x{column}" for column in range(10)], ",")


def edge_list(source: Source) -> Data:
    ends = source.random().integers(source.scaled(1_000_000), size=(source.scaled(10_000_000), 2))
    return as_text(ends, ["source", "target"], "\t")


def file_of(data: Data) -> str:
    """A file in memory: no disk is timed, and none is left behind."""
    descriptor = os.memfd_create("input")
    with os.fdopen(descriptor, "wb", closefd=False) as file:
        file.write(data["text"].data)
    return f"/proc/self/fd/{descriptor}"


def ours(data: Data, threads: int) -> Job:
    load = ctypes.CDLL(str(BUILD / "cli/libprobe.so")).probe_load
    load.argtypes, load.restype = (ctypes.c_char_p, ctypes.c_int64), ctypes.c_double
    return partial(load, file_of(data).encode(), threads)


def read_csv(data: Data, threads: int) -> Job:
    import pandas as pd

    path, separator = file_of(data), str(data["separator"])
    return lambda: float(pd.read_csv(path, sep=separator).sum(skipna=False).sum())


def case(name: str, make: Maker) -> Case:
    return Case(name, make, ours, {"pandas": read_csv}, figure, equal_within(1e-9))


CASES = [case("CSV 1Mx10", table), case("edge list 10M", edge_list)]
FAMILIES = [Family("loading", "The command's loading of text", "sum", CASES, charted=False)]
