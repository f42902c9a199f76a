"""Check keywords against their types, once, whichever interface they came from."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import get_close_matches
from numbers import Integral, Real
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from forewarn.errors import InputError, flag, listing
from forewarn.spec.types import About, keywords_of

_NUMBERS: dict[type, type] = {int: Integral, float: Real}


def checked(
    given: Mapping[str, Any], group: type, work: str, spell: Callable[[str], str] = flag
) -> dict[str, Any]:
    """The keywords that are not None, in their plain form. `spell` names one in a message."""
    known, found = keywords_of(group), {}
    for name, value in given.items():
        if name not in known:
            close = get_close_matches(name, known, 1, 0.8)
            hint = f"Did you mean {close[0]!r}?" if close else "Leave it out."
            raise InputError(f"{spell(name)} does not apply to {work}. {hint}")
        kind, about = known[name]
        if value is None:
            continue
        found[name] = _plain(value, about)
        if not _fits(found[name], kind) and not _fits(value, kind):
            choices = [
                choice
                for member in get_args(kind)
                if get_origin(member) is Literal
                for choice in get_args(member)
            ]
            remedy = f"Choose from {listing(choices)}." if choices else f"It takes this: {about.text}"
            raise InputError(f"{spell(name)} cannot be {repr(value)[:60]}. {remedy}")
    return found


def check_only(spec: Mapping[str, Any], work: str, *groups: type) -> None:
    """Refuse a keyword that the command has, but not for this kind of work."""
    for name in spec:
        if name != "data" and not any(name in keywords_of(group) for group in groups):
            raise InputError(f"{flag(name)} does not apply to {work}. Leave it out.")


def part(spec: Mapping[str, Any], *groups: type) -> dict[str, Any]:
    """The keywords that these groups, or these dataclasses, have a place for."""
    names = {
        name for group in groups for name in getattr(group, "__dataclass_fields__", group.__annotations__)
    }
    return {name: value for name, value in spec.items() if name in names}


def _plain(value: Any, about: About) -> Any:
    """A repeatable name becomes a list, and a pandas column's number becomes its name."""
    value = list(value) if isinstance(value, Iterator) else value
    if about.placeholder not in ("COLUMN", "TYPE") or isinstance(value, Mapping):
        return value
    names = [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)
    names = [str(name) if _fits(name, int) else name for name in names]
    return names if about.many or len(names) != 1 else names[0]


def _fits(value: Any, kind: Any) -> bool:
    origin, members = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return any(_fits(value, member) for member in members)
    if origin is Literal:
        return isinstance(value, str) and value in members
    if kind in _NUMBERS:
        return isinstance(value, _NUMBERS[kind]) and not isinstance(value, bool)
    if not isinstance(value, origin or kind):
        return False
    if isinstance(value, Mapping) and members:
        return all(_fits(item, members[-1]) for item in value.values())
    if isinstance(value, Iterable) and members:
        return not isinstance(value, str) and all(_fits(item, members[0]) for item in value)
    return True
