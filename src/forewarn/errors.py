"""The one exception, and the one warning, for a problem with the user's input."""

import sys
import warnings
from collections.abc import Iterable
from traceback import walk_stack

_SINGULAR = {"columns": "column", "roles": "role", "cutoffs": "cutoff", "names": "name"}
"""Keywords whose option is repeated once for each value."""


def flag(keyword: str) -> str:
    """The command line's spelling of a keyword."""
    return "--" + _SINGULAR.get(keyword, keyword).replace("_", "-")


class InputError(ValueError):
    """Its message gives the offending value, where it is, and the remedy."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quoted names for a message: 'a', 'b' and 3 more."""
    quoted = [repr(str(name)) for name in names]
    rest = len(quoted) - most
    return ", ".join(quoted[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def check_choice(option: str, value: object, choices: Iterable[str]) -> None:
    allowed = list(choices)
    if value not in allowed:
        raise InputError(f"{option} cannot be {value!r}. Choose from {listing(allowed, 30)}.")


class InputWarning(UserWarning):
    """The input can be used, but part of it is odd, or unlike what the model was trained on."""


def warn(message: str) -> None:
    """At the user's own line, however deep the call."""
    modules = [frame.f_globals.get("__name__", "") for frame, _ in walk_stack(sys._getframe())]
    depth = max(place for place, module in enumerate(modules) if module.startswith("forewarn."))
    warnings.warn(message, InputWarning, stacklevel=depth + 2)
