"""The command line's options, made from the spec's keywords."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import typer

from forewarn.errors import InputError, flag
from forewarn.spec.commands import COMMANDS
from forewarn.spec.project import Project, resolved
from forewarn.spec.types import About, keywords_of

Command = Callable[..., None]
Data = Annotated[
    list[str] | None,
    typer.Argument(metavar="[INPUT]", help="Files, a folder, a glob or a database URL.", show_default=False),
]
Saved = Annotated[
    str | None, typer.Argument(metavar="[MODEL]", help="A file that train wrote.", show_default=False)
]

_JSON = About("Options", "", "Print the figures as one JSON object.")


def with_options(group: type) -> Callable[[Command], Command]:
    """The command gets the group's keywords, and --json, through its `**keywords`."""

    def extend(command: Command) -> Command:
        own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        keywords = keywords_of(group) | {"json": (bool | None, _JSON)}
        parameters = own + [_parameter(name, *keyword) for name, keyword in keywords.items()]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return extend


def as_keywords(command: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options as Python takes them: NAME=VALUE pairs as a dictionary, and numbers as numbers."""
    known = keywords_of(COMMANDS[command])
    return {name: _value(name, value, *known[name]) for name, value in options.items()}


def source(data: list[str] | None) -> str | list[str] | None:
    """A shell turns a glob into several names."""
    return data[0] if data and len(data) == 1 else data or None


def model_file(given: str | None, keywords: Mapping[str, Any]) -> str:
    if given is None and "config" not in keywords:
        raise InputError("Give the model's file, or a project file with --config.")
    return given or Project(keywords["config"]).model


def output(
    command: str, keywords: dict[str, Any], model: str | None = None, default: Path | None = None
) -> Path:
    """Settle the command's output among its keywords. It must not replace the model."""
    from forewarn.api.inputs.data import check_out

    out = keywords["out"] = resolved(command, keywords).get("out", default)
    if out is None:
        raise InputError("Give --out, the file to write.")
    check_out(out, {"data": model}, table=False)
    return Path(out)


def _parameter(name: str, kind: Any, about: About) -> inspect.Parameter:
    plain = next((each for each in (bool, int, float) if kind == each | None), str)
    option = typer.Option(
        flag(name),
        metavar=about.placeholder,
        help=about.text,
        rich_help_panel=about.section,
        show_default=False,
    )
    annotation = Annotated[(list[str] if about.many else plain) | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _value(name: str, value: Any, kind: Any, about: About) -> Any:
    members = [get_origin(member) or member for member in get_args(kind)]
    if isinstance(value, list) and (Mapping in members or dict in members):
        if str in members and len(value) == 1 and "=" not in value[0]:
            return value[0]
        if bad := [pair for pair in value if "=" not in pair]:
            raise InputError(
                f"{flag(name)} cannot be {bad[0]!r}. Write {about.placeholder}, with an equals sign."
            )
        return dict(pair.rpartition("=")[::2] for pair in value)
    if isinstance(value, str) and about.placeholder in ("RULE", "ROWS"):  # a number, or a word
        number = value.replace(".", "", 1).isdecimal()
        return (int(value) if value.isdecimal() else float(value)) if number else value
    return value
