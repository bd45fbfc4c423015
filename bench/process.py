"""Starts, pauses and ends the process of one contender."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("CLUSTR_BUILD", ROOT / "build")).resolve()

POLL_SECONDS = 0.2


class WorkerError(Exception):
    """The contender crashed, raised or ran out of time."""


def environment(threads: int, isa: str) -> dict[str, str]:
    libraries = [str(BUILD / "lib"), str(BUILD / "lib/mpi"), os.environ.get("LD_LIBRARY_PATH")]
    return os.environ | {
        "PYTHONPATH": f"{ROOT}:{ROOT / 'bindings/python'}",
        "LD_LIBRARY_PATH": ":".join(filter(None, libraries)),
        "CLUSTR_MAX_ISA": isa,
        **{f"{pool}_NUM_THREADS": str(threads) for pool in ("OMP", "OPENBLAS", "MKL")},
    }


class Worker:
    """Runs bench.worker, under mpirun if `ranks` is not 0. It is stopped between its turns, since
    idle BLAS and OpenMP threads spin."""

    def __init__(self, ranks: int, variables: dict[str, str]):
        self.ranks = ranks
        self.folder = tempfile.TemporaryDirectory()
        self.log = Path(self.folder.name, "log")
        address = str(Path(self.folder.name, "socket"))
        self.server = socket.socket(socket.AF_UNIX)
        self.server.bind(address)
        self.server.listen()
        self.links: list[Connection] = []
        self.pids: list[int] = []
        launcher = [str(ROOT / "tests/mpi/mpirun"), "-n", str(ranks)] if ranks else []
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*launcher, sys.executable, "-m", "bench.worker", address],
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def connect(self) -> None:
        while len(self.links) < max(self.ranks, 1):
            if wait([self.server], POLL_SECONDS):
                self.links.append(Connection(self.server.accept()[0].detach()))
                self.pids.append(self.links[-1].recv())
            elif self.process.poll() is not None:
                raise self._death()

    def send(self, message: object) -> None:
        """A process that has died since its last turn is reported by receive()."""
        for link in self.links:
            with suppress(ConnectionError):
                link.send(message)

    def receive(self, seconds: float) -> list[Any]:
        """A message from each rank."""
        try:
            if all(link.poll(seconds) for link in self.links):
                return [link.recv() for link in self.links]
        except (EOFError, ConnectionError):
            raise self._death() from None
        raise WorkerError(f"stopped at {seconds:.3g} s")

    def pause(self) -> None:
        self._signal(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal(signal.SIGCONT)

    def close(self) -> None:
        """May be called twice."""
        self._signal(signal.SIGKILL)
        self.pids = []
        self.process.terminate()
        self.process.wait()
        for link in self.links:
            link.close()
        self.server.close()
        self.folder.cleanup()

    def _signal(self, number: int) -> None:
        for pid in self.pids:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def _death(self) -> WorkerError:
        self.pids = []
        if (status := self.process.wait()) < 0:
            return WorkerError(f"crashed ({signal.Signals(-status).name})")
        lines = self.log.read_text(errors="replace").splitlines()
        errors = [line for line in lines if "Error" in line] or [f"exit status {status}"]
        return WorkerError(f"failed ({errors[-1].strip()[:100]})")
