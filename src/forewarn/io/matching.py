"""Find a column whatever the case and spacing of its name."""

import re
import unicodedata
from collections.abc import Sequence

from forewarn.errors import InputError, listing

ESCAPED = r"^'([-=+@])"
"""Text that was written to a CSV file behind an apostrophe, so that no spreadsheet runs it."""


def plain(name: str) -> str:
    """A name without its case, spaces and joining marks."""
    return re.sub(r"[\s_.\-]+", "", unicodedata.normalize("NFC", name)).casefold() or name


def matching(name: str, columns: Sequence[str]) -> str | None:
    """The column that `name` means."""
    if name in columns:
        return name
    found = [column for column in columns if plain(column) == plain(name)]
    if len(found) > 1:
        raise InputError(f"{name!r} could be any of the columns {listing(found)}. Spell it exactly.")
    return found[0] if found else None
