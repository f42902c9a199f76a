"""A project file's tables, as the objects that Python would be given."""

import dataclasses
from difflib import get_close_matches
from typing import Any

from forewarn.errors import InputError, listing
from forewarn.logs.tables import Events, Link
from forewarn.spec.project import Section
from forewarn.subscriptions.schema import Subscriptions

_KINDS: dict[str, type] = {"events": Events, "subscriptions": Subscriptions}


def as_objects(data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    return {name: _built(table) if isinstance(table, Section) else table for name, table in data.items()}


def _built(section: Section, kind: type | None = None) -> Any:
    keywords, place = dict(section.keywords), f"in {section.path}"
    kind = kind or _KINDS.get(str(stated := keywords.pop("kind", "events")))
    if kind is None:
        raise InputError(f"'{section.key}.kind' {place} cannot be {stated!r}. Choose from {listing(_KINDS)}.")
    known = [field.name for field in dataclasses.fields(kind)]
    for key in keywords.keys() - set(known):
        close = get_close_matches(key, known, 1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The keys are {listing(known, 20)}."
        raise InputError(f"'{section.key}.{key}' {place} is not a key of {kind.__name__}. {hint}")
    if isinstance(keywords.get("via"), Section):
        keywords["via"] = _built(keywords["via"], Link)
    if kind is Link and "on" not in keywords:
        raise InputError(f"'{section.key}' {place} has no 'on'. Give the column that links the two tables.")
    return kind(section.source, **keywords)
