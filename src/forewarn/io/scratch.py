"""Temporary files for work that is larger than memory."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable
from itertools import count
from pathlib import Path

import polars as pl

from forewarn.errors import InputError


class Scratch:
    """Its files go when it does."""

    def __init__(self) -> None:
        self._folder, self._numbers = Path(tempfile.mkdtemp(prefix="forewarn-")), count()
        weakref.finalize(self, _remove, self._folder, os.getpid())

    def keep(self, write: Callable[[Path], object]) -> Path:
        path = self._folder / str(next(self._numbers))
        try:
            write(path)
        except (OSError, pl.exceptions.PolarsError) as error:
            raise InputError(
                f"Cannot keep the log's parts in {self._folder.parent}: {error}. Set TMPDIR to a larger disk."
            ) from None
        return path


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # not a forked child
        shutil.rmtree(folder, ignore_errors=True)
