"""Past a limit, or with a header that promises too much, the refusal takes little memory."""

import gzip
import io
import os
import resource

import numpy as np
import pytest

MARKET = b"%%MatrixMarket matrix coordinate real general\n"
MEMORY_CAP = 200 << 20


def gzipped(start, filler, mebibytes):
    """Members of a gzip file are read as one, so a vast file is quick to make."""
    return gzip.compress(start) + gzip.compress(filler * (1 << 20)) * mebibytes


def npy_header(descr, shape):
    header = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return file.getvalue()


@pytest.fixture
def capped(build):
    """Options for a run in little memory, unless it has AddressSanitizer, which needs terabytes."""
    if b"__asan_init" in (build / "cli/clustr").read_bytes():
        return {}
    return {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP)),
        "env": os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    }


CASES = {
    "line.csv": (gzipped(b"x\n1\n", b"1", 4000), "line 3 is longer than the limit"),
    "quote.csv": (gzipped(b'x\n1\n"', b"\n", 4000), "never closed"),
    "cells.csv": (gzipped(b"1,2\n", b",", 15), "line 2: it has more cells than the limit"),
    "number.csv": (b"1\n2\n0." + b"1" * 400, "length of a number"),
    "columns.npy": (gzipped(npy_header("|u1", (1, 1 << 30)), b"\0", 1024), "past the limit"),
    "header.npy": (b"\x93NUMPY\2\0\xff\xff\xff\x7f{", "too long"),
    "rows.npy": (npy_header("<f8", (10**11, 10)), "promises"),
    "rows.npy.gz": (gzip.compress(npy_header("<f8", (10**11, 10))), "promises"),
    "bytes.npy": (npy_header("<f8", (2**62, 2**62)), "promises"),
    "entries.mtx": (MARKET + b"3 3 999999999999\n1 2 1\n", "promises 999999999999 entries"),
    "vertices.mtx": (MARKET + b"2000000000 2000000000 1\n1 2 1\n", "promises 2000000000 vertices"),
    "ids.mtx": (MARKET + b"2147483648 2147483648 1\n1 2 1\n", "to 2147483647"),
    "values.mtx": (MARKET.replace(b"coordinate", b"array") + b"1000000 1000000\n1\n", "promises"),
    "vertices.graph": (b"2000000000 1\n2\n1\n", "promises 2000000000 vertices"),
}


@pytest.mark.parametrize("name", CASES)
def test_refusal_in_little_memory(clustr, write, capped, name):
    content, words = CASES[name]
    assert words in clustr.error("linkage --threads 2", write(name, content), **capped)


def test_a_file_too_large_for_memory(clustr, write, capped):
    if not capped:
        pytest.skip("memory cannot be capped under AddressSanitizer")
    write("t.csv.gz", gzipped(b"x\n", b"1\n", 100))
    assert "out of memory" in clustr.error("linkage t.csv.gz --threads 2", **capped)
