"""Keywords mirror the command line's options. Each layer takes its own, and a leftover is an error."""

import inspect
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any, TypeVar

from msgspec.structs import asdict

from forewarn.errors import InputError
from forewarn.io.options import NO_OPTIONS, FileOptions
from forewarn.logs.reading import origin_of

Result = TypeVar("Result")
_LISTS = ("drop", "keep", "carry", "columns")


class Options:
    def __init__(self, given: dict[str, Any]) -> None:
        self._left = {name: value for name, value in given.items() if value is not None}
        self._known: set[str] = set()
        for name in _LISTS:
            if name in self._left:
                self._left[name] = (
                    [self._left[name]] if isinstance(self._left[name], str) else list(self._left[name])
                )

    def __contains__(self, name: str) -> bool:
        return name in self._left

    def pop(self, name: str, default: Any = None) -> Any:
        self._known.add(name)
        return self._left.pop(name, default)

    def take(self, function: Callable[..., Any], but: tuple[str, ...] = ()) -> dict[str, Any]:
        """Those that `function` has parameters for."""
        names = [name for name in inspect.signature(function).parameters if name not in but]
        self._known.update(names)
        return {name: self._left.pop(name) for name in names if name in self._left}

    def call(self, function: Callable[..., Result], **fixed: Any) -> Result:
        return function(**self.take(function, but=tuple(fixed)), **fixed)

    def file_options(self, saved: FileOptions = NO_OPTIONS) -> FileOptions:
        return FileOptions(**asdict(saved) | self.take(FileOptions))

    def reading(self, saved: FileOptions = NO_OPTIONS) -> dict[str, Any]:
        """The keywords of `read_events`."""

        return asdict(self.file_options(saved)) | self.take(origin_of, but=("source", "like"))

    def finish(self, work: str) -> None:
        for name in self._left:
            close = get_close_matches(name, self._known, 1, 0.8)
            hint = f" Did you mean {close[0]!r}?" if close else " Leave it out."
            raise InputError(f"--{name.replace('_', '-')} does not apply to {work}.{hint}")
