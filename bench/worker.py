"""The process that holds one contender, and runs its job each time the harness asks."""

import os
import re
import resource
import sys
import time
from multiprocessing.connection import Client
from pathlib import Path
from typing import Any

import numpy as np

from .families import FAMILIES
from .model import OURS, Job

# A short job is repeated for this long in each turn: the first calls wake threads and fill caches.
TURN_SECONDS = 0.1


def megabytes(field: str) -> float:
    kibibytes = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return int(kibibytes) * 1024 / 1e6


def timed(job: Job, comm: Any) -> tuple[float, Any]:
    """On ranks, the time is the slowest rank's."""
    if comm:
        comm.Barrier()
    start = time.perf_counter()
    result = job()
    seconds = time.perf_counter() - start
    return max(comm.allgather(seconds)) if comm else seconds, result


def take_turn(job: Job, comm: Any) -> tuple[list[float], float, Any]:
    """The times of some runs, and the first one's peak memory and result."""
    Path("/proc/self/clear_refs").write_text("5")  # resets VmHWM
    before = megabytes("VmRSS")
    seconds, result = timed(job, comm)
    times, peak = [seconds], megabytes("VmHWM") - before
    while sum(times) < TURN_SECONDS:
        times.append(timed(job, comm)[0])
    return times, peak, result


def serve(address: str) -> None:
    harness = Client(address)
    harness.send(os.getpid())
    family, case_name, name, folder, threads, memory_cap = harness.recv()
    resource.setrlimit(resource.RLIMIT_DATA, (memory_cap, memory_cap))
    case = next(case for case in FAMILIES[family].cases if case.name == case_name)
    comm = None
    if case.on_ranks and name == OURS:
        from mpi4py import MPI

        comm = MPI.COMM_WORLD
    data = {path.stem: np.load(path) for path in Path(folder).glob("*.npy")}
    job = case.contenders()[name](data, threads)
    harness.send("ready")
    while True:
        wants_score = harness.recv()
        times, peak, result = take_turn(job, comm)
        harness.send((times, peak))
        if wants_score:
            harness.send(float(case.score(data, result)))
        del result


if __name__ == "__main__":
    serve(sys.argv[1])
