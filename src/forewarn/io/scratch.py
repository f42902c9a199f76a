"""Temporary files. They hold customers' data, so they are removed even when the process is told to end."""

import os
import shutil
import signal
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import polars as pl

from forewarn.errors import InputError

_owners: dict[Path, int] = {}
"""The process that made each temporary path. A forked child must leave its parent's alone."""


class Scratch:
    """A temporary folder that is removed when this object is no longer used."""

    def __init__(self) -> None:
        with _needing_room():
            self._folder, self._numbers = Path(tempfile.mkdtemp(prefix="forewarn-")), count()
        weakref.finalize(self, remove, mark_temporary(self._folder))

    def keep(self, write: Callable[[Path], object], suffix: str = "") -> Path:
        """Let `write` fill a new file in the folder, and return its path."""
        path = self._folder / f"{next(self._numbers)}{suffix}"
        with _needing_room():
            write(path)
        return path


def mark_temporary(path: Path) -> Path:
    """Have a path removed on SIGTERM, unless the calling program handles that signal itself."""
    _owners[path] = os.getpid()
    in_main = threading.current_thread() is threading.main_thread()
    if in_main and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, _terminate)
    return path


def remove(path: Path) -> None:
    """Remove a file or folder that this process marked as temporary."""
    if _owners.get(path) == os.getpid():
        shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(missing_ok=True)
        _owners.pop(path, None)


def _terminate(number: int, _frame: object) -> None:
    for path in list(_owners):
        remove(path)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # the first process of a container outlives that signal


@contextmanager
def _needing_room() -> Iterator[None]:
    try:
        yield
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"Cannot write a temporary file: {error}. Set TMPDIR to a writable folder with more room."
        ) from None
