"""Show a function's keywords to `help()` and to notebooks, which cannot see into `Unpack`."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

from forewarn.spec.types import keywords_of

Function = TypeVar("Function", bound=Callable[..., Any])


def explained(group: type) -> Callable[[Function], Function]:
    """List the group's keywords in the function's signature and docstring."""

    def explain(function: Function) -> Function:
        own = [p for p in inspect.signature(function).parameters.values() if p.kind != p.VAR_KEYWORD]
        keywords, taken = keywords_of(group), {parameter.name for parameter in own}
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
            for name in keywords
            if name not in taken
        ]
        plain = [parameter.replace(annotation=parameter.empty) for parameter in own]
        function.__signature__ = inspect.Signature(plain + added)  # type: ignore[attr-defined]
        sections: dict[str, list[str]] = {}
        for name, (_, about) in keywords.items():
            line = textwrap.fill(
                f"{name}: {about.text}", 100, initial_indent="    ", subsequent_indent="        "
            )
            sections.setdefault(about.section, []).append(line)
        listed = ("\n".join([f"{section}:", *lines]) for section, lines in sections.items())
        function.__doc__ = "\n\n".join([inspect.cleandoc(function.__doc__ or ""), *listed])
        return function

    return explain
