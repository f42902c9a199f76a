"""The one exception, and the one warning, for a problem with the user's input."""

import re
import sys
import warnings
from collections.abc import Iterable
from traceback import walk_stack

_SINGULAR = {"columns": "column", "roles": "role", "cutoffs": "cutoff", "names": "name"}
"""Keywords whose option is repeated once for each value."""
_SWITCHES = ("force", "compare", "counts", "features_only", "flagged_only")
_QUOTED, _NUMBER = r"'[^']*'|\"[^\"]*\"", r"\d(?:[\w%:,.-]*[\w%])?"
_VALUE = rf"{_QUOTED}|{_NUMBER}|[A-Z][A-Z]+\b(?!=)|[a-z]+:[\w.]*\w|(?:stepwise|additive|boosted)\b"
_OPTION = re.compile(rf"(?<![^\s(])--([a-z]+(?:-[a-z]+)*)( (?:{_VALUE}))?")


def flag(keyword: str) -> str:
    """The command line's spelling of a keyword."""
    return "--" + _SINGULAR.get(keyword, keyword).replace("_", "-")


class Interface:
    """Messages are written with the command line's options, and are respelled unless it is in use."""

    command_line = False


def respelled(message: str) -> str:
    """`--drop 'age'` becomes `drop='age'`, and `--date-format` becomes `date_format=`."""

    def as_keyword(match: re.Match[str]) -> str:
        option, value = match[1].replace("-", "_"), match[2] or ""
        keyword = next((name for name, singular in _SINGULAR.items() if singular == option), option)
        if keyword in _SWITCHES:
            return f"{keyword}=True{value}"
        plain = re.fullmatch(r" (['\"].*|\d*\.?\d+|[A-Z]+)|", value)
        return f"{keyword}={value[1:] if plain else repr(value[1:])}"

    return message if Interface.command_line else _OPTION.sub(as_keyword, message)


class InputError(ValueError):
    """A problem with the input. Its message gives the offending value, where it is, and the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(respelled(message))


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
    warnings.warn(respelled(message), InputWarning, stacklevel=depth + 2)
