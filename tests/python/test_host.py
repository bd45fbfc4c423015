"""Living in a Python process: signals, progress, threads and fork."""

import multiprocessing
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import clustr

X = np.random.default_rng(1).random((3000, 8))
CALLS = {
    "linkage": lambda **options: clustr.linkage(X, **options),
    "k-means": lambda **options: clustr.KMeans(5, **options).fit(X).labels_,
    "spectral": lambda **options: clustr.SpectralClustering(3, **options).fit(X).labels_,
}

# Left alone, each of these calls would run for many minutes.
ENDLESS = """
import os, signal, sys, threading, numpy, clustr
X = numpy.random.default_rng(0).random((1_000_000, 24), numpy.float32)
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
threading.Timer(0.2, os.kill, (os.getpid(), signal.{signal})).start()
try:
    {call}
except BaseException as error:
    print(type(error).__name__, len(clustr.linkage(X[:9])), sys.unraisablehook.__name__)
"""


@pytest.mark.parametrize(
    ("call", "sent", "raised"),
    [
        ("clustr.linkage(X, method='tiles')", signal.SIGINT, "KeyboardInterrupt"),
        ("clustr.KMeans(2000, n_init=1000).fit(X)", signal.SIGINT, "KeyboardInterrupt"),
        ("clustr.linkage(range(10**5), max)", signal.SIGINT, "KeyboardInterrupt"),
        ("clustr.linkage(X, method='tiles', threads=1)", signal.SIGTERM, "SystemExit"),
    ],
)
def test_a_signal_ends_a_call(call, sent, raised, child_environment):
    """The signal comes from a Python thread, which can run only if the GIL is released."""
    command = [sys.executable, "-c", ENDLESS.format(call=call, signal=sent.name)]
    done = subprocess.run(
        command, env=child_environment, capture_output=True, text=True, timeout=30
    )
    assert (done.stdout, done.stderr) == (f"{raised} 8 unraisablehook\n", "")


@pytest.mark.parametrize("name", CALLS)
def test_progress_comes_on_the_calling_thread_and_only_to_that_call(name):
    reports = []
    result = CALLS[name](progress=lambda *report: reports.append((*report, threading.get_ident())))
    count = len(reports)
    assert_array_equal(CALLS[name](), result)
    assert len(reports) == count > 0
    for stage, fraction, thread in reports:
        assert stage and 0 <= fraction <= 1 and thread == threading.get_ident()


@pytest.mark.parametrize("name", CALLS)
def test_raising_in_progress_cancels(name):
    with pytest.raises(ZeroDivisionError):
        CALLS[name](progress=lambda stage, fraction: 1 / 0)


def test_the_bar_is_drawn_on_standard_error_and_then_wiped(capsys):
    clustr.linkage(X, progress=True)
    shown = capsys.readouterr()
    assert shown.out == ""
    assert "0% " in shown.err
    assert shown.err.split("\r")[-2].isspace()


def test_progress_may_call_the_library():
    inner = []
    outer = clustr.linkage(X, progress=lambda *_: inner.append(clustr.linkage(X[:20])))
    assert_array_equal(outer, clustr.linkage(X))
    assert_array_equal(inner[-1], clustr.linkage(X[:20]))


def run(name):
    return CALLS[name](threads=2)


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
@pytest.mark.parametrize("pool", [ThreadPoolExecutor, multiprocessing.get_context("fork").Pool])
def test_calls_in_threads_and_forked_children(pool):
    expected = [run(name) for name in CALLS] * 2
    with pool(3) as workers:
        for result, alone in zip(workers.map(run, [*CALLS] * 2), expected, strict=True):
            assert_array_equal(result, alone)
