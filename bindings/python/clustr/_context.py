"""Runs library calls: threads, progress, ranks, and statuses as exceptions."""

import os
import weakref
from ctypes import (
    POINTER,
    c_char_p,
    c_int32,
    c_int64,
    c_void_p,
    create_string_buffer,
    py_object,
)
from types import TracebackType
from typing import Any, TypeVar

from ._library import Choices, Function, Sized, integer
from ._progress import PROGRESS_CALLBACK, Progress, Watcher, report_to_watcher

T = TypeVar("T")


class ConvergenceError(RuntimeError):
    """An eigensolver did not reach its tolerance."""


class ContextOptions(Sized):
    c_name = "clustr_context_options"
    _fields_ = [
        ("threads", c_int64),
        ("max_isa", c_int64),
        ("executor", c_void_p),
        ("communicator", c_void_p),
        ("allocator", c_void_p),
        ("progress", PROGRESS_CALLBACK),
        ("progress_user", py_object),
    ]


STATUSES = Choices("CLUSTR_", invalid=1, too_large=2, out_of_memory=3, not_converged=5)
THREADS = Choices("CLUSTR_THREADS_", auto=-1)
ISAS = Choices("CLUSTR_ISA_", best=0, baseline=10, neon=20, avx2=30, avx512=40)

EXCEPTIONS = {
    STATUSES["invalid"]: ValueError,
    STATUSES["too_large"]: ValueError,
    STATUSES["out_of_memory"]: MemoryError,
    STATUSES["not_converged"]: ConvergenceError,
}

MAX_ISA = ISAS.value_of("CLUSTR_MAX_ISA", os.environ.get("CLUSTR_MAX_ISA") or "best")

_create = Function("clustr_context_create", [POINTER(ContextOptions), POINTER(c_void_p)])
_create_on_ranks = Function(
    "clustr_mpi_context_create_fint",
    [c_int32, POINTER(ContextOptions), POINTER(c_void_p)],
    library="clustr-mpi",
)
_check = Function("clustr_context_options_check", [POINTER(ContextOptions), c_char_p, c_int64])
_destroy = Function("clustr_context_destroy", [c_void_p], result=None)
_message = Function("clustr_context_message", [c_void_p], result=c_char_p)


def _exception(status: int, message: bytes) -> Exception:
    return EXCEPTIONS.get(status, RuntimeError)(message.decode(errors="replace"))


class Context:
    """A clustr_context in this process. Get one from open_context(), in a `with` statement."""

    # To count the allowed CPUs the library reads the cgroup's files, which costs more than a small
    # job. So contexts are kept, by threads and CPU affinity; an idle one holds a few hundred bytes.
    idle: dict[tuple[int, int], "Context"] = {}

    ranks = 1

    def __init__(self, threads: int, affinity: int):
        self.key = threads, affinity
        self.watcher = Watcher()
        self.handle = c_void_p()
        options = ContextOptions(
            threads=threads, max_isa=MAX_ISA, progress=report_to_watcher, progress_user=self.watcher
        )
        if status := self._create(options):
            message = create_string_buffer(256)
            _check.call(options, message, len(message))
            raise _exception(
                status, message.value or b"no memory for a context, or comm is unusable"
            )
        self.destroy = weakref.finalize(self, _destroy.call, self.handle)
        self.destroy.atexit = False  # a daemon thread may still be in a call

    def _create(self, options: ContextOptions) -> int:
        return int(_create.call(options, self.handle))

    def call(self, function: Function, *arguments: Any) -> None:
        """Calls a function that takes the context first and returns a status."""
        if status := self.watcher.run(function.call, self.handle, *arguments):
            raise _exception(status, _message.call(self.handle))

    def gather(self, value: T) -> list[T]:
        """Every rank's value."""
        return [value]

    def __enter__(self) -> "Context":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.watcher.listen(None)
        Context.idle[self.key] = self


class RankContext(Context):
    """A context over the ranks of an mpi4py communicator.

    The library agrees on its own failures. One in Python would leave the other ranks waiting, so
    the ranks compare notes before each call and at the end.
    """

    def __init__(self, threads: int, comm: Any):
        if not hasattr(comm, "py2f"):
            raise ValueError(f"comm is {comm!r}; it must be an mpi4py communicator")
        self.comm = comm
        self.failed = False
        super().__init__(threads, 0)
        self.ranks = comm.Get_size()

    def _create(self, options: ContextOptions) -> int:
        return int(_create_on_ranks.call(self.comm.py2f(), options, self.handle))

    def call(self, function: Function, *arguments: Any) -> None:
        self.gather(None)
        super().call(function, *arguments)

    def gather(self, value: T) -> list[T]:
        faults, values = zip(*self.comm.allgather((None, value)), strict=True)
        for fault in filter(None, faults):
            self.failed = True
            raise fault
        return list(values)

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        try:
            if error is None:
                self.gather(None)
            elif not self.failed:
                plain = ValueError if isinstance(error, ValueError) else RuntimeError
                self.comm.allgather((plain(str(error) or repr(error)), None))
        finally:
            self.destroy()


def open_context(threads: int | None = 1, progress: Progress = None, comm: Any = None) -> Context:
    """A context for the calls in one `with` statement. Check and convert arguments inside it: with
    a communicator, an exception there is then raised on every rank."""
    default = THREADS["auto"] if comm is None else 1
    count = default if threads is None else integer("threads", threads)
    if comm is None:
        key = count, len(os.sched_getaffinity(0))
        context = Context.idle.pop(key, None) or Context(*key)
    else:
        context = RankContext(count, comm)
    context.watcher.listen(progress)
    return context
