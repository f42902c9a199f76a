"""The types that keywords take, and the description that each keyword carries."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from typing import Any, Protocol, TypeAlias, get_args, get_type_hints, runtime_checkable


@runtime_checkable
class Frame(Protocol):
    """A pandas, Polars or Spark frame. None of those libraries need be imported to name it."""

    def join(self, *arguments: Any, **keywords: Any) -> Any: ...

    def drop(self, *arguments: Any, **keywords: Any) -> Any: ...


@runtime_checkable
class Scalar(Protocol):
    """A NumPy value, such as a `datetime64`."""

    def item(self, *arguments: Any) -> Any: ...


@runtime_checkable
class Trained(Protocol):
    """A `Model`, which this layer cannot import."""

    def to_sql(self, *arguments: Any, **keywords: Any) -> str: ...

    def save(self, path: Any) -> None: ...


PathName: TypeAlias = str | os.PathLike[str]
Table: TypeAlias = PathName | Sequence[PathName] | Frame
Tables: TypeAlias = Table | Sequence[Frame]
Names: TypeAlias = str | Iterable[str]
Length: TypeAlias = str | float | timedelta
Moment: TypeAlias = str | date | int | Scalar
Moments: TypeAlias = Moment | Iterable[Moment]
Share: TypeAlias = str | float
Pairs: TypeAlias = Mapping[str, str]


@dataclass(frozen=True)
class About:
    """What `help()` and `--help` say of a keyword."""

    section: str
    placeholder: str
    """What stands for its value. A FILE is found relative to a project file."""
    text: str
    many: bool = False
    """Whether the command line's option can be repeated."""


@cache
def keywords_of(group: type) -> dict[str, tuple[Any, About]]:
    """The type and description of each keyword in a group."""
    hints = get_type_hints(group, include_extras=True)
    return {name: get_args(hint) for name, hint in hints.items()}
