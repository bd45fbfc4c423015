"""Passes the library's progress reports to Python, and Python's exceptions back as a cancel."""

import sys
import threading
from collections.abc import Callable
from ctypes import CFUNCTYPE, c_char_p, c_double, c_int32, py_object
from typing import Any

Progress = bool | Callable[[str, float], object] | None

PROGRESS_CALLBACK = CFUNCTYPE(c_int32, py_object, c_char_p, c_double)

BAR_WIDTH = 20


def _draw_bar(stage: str, fraction: float) -> None:
    bar = "#" * round(fraction * BAR_WIDTH)
    _redraw(f"[{bar:<{BAR_WIDTH}}] {fraction:4.0%} {stage}")


def _redraw(line: str) -> None:
    print(f"\r{line:<79}", end="" if line else "\r", file=sys.stderr, flush=True)


class Watcher:
    """Watches one library call at a time, and raises afterwards what interrupted it.

    Python handles a signal only when it next runs code, which during a call is on entry to
    `report`, ahead of any try block. So KeyboardInterrupt escapes into ctypes, which hands it to
    sys.unraisablehook. The watcher takes from there whatever escapes from a callback that has it
    as an argument, and cancels at the next report.
    """

    def __init__(self) -> None:
        self.listener: Callable[[str, float], object] | None = None
        self.error: BaseException | None = None
        self.host_hook = sys.unraisablehook

    def listen(self, progress: Progress) -> None:
        if not (progress is None or isinstance(progress, bool) or callable(progress)):
            raise ValueError(f"progress is {progress!r}; it must be True or a function")
        self.listener = _draw_bar if progress is True else progress or None

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        gets_signals = threading.current_thread() is threading.main_thread()
        self.host_hook = sys.unraisablehook
        try:
            if gets_signals:
                sys.unraisablehook = self._catch
            result = function(*arguments)
        finally:
            if gets_signals:
                sys.unraisablehook = self.host_hook
            error, self.error = self.error, None
            if self.listener is _draw_bar:
                _redraw("")
        if error:
            raise error
        return result

    def report(self, stage: bytes, fraction: float) -> bool:
        if self.listener and not self.error:
            try:
                self.listener(stage.decode(), fraction)
            except BaseException as error:
                self.error = error
        return self.error is not None

    def _catch(self, escaped: "sys.UnraisableHookArgs") -> None:
        trace = escaped.exc_traceback
        if trace and any(local is self for local in trace.tb_frame.f_locals.values()):
            self.error = escaped.exc_value
        else:
            self.host_hook(escaped)


# Its `user` argument is the Watcher.
report_to_watcher = PROGRESS_CALLBACK(Watcher.report)
