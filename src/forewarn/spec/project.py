"""A TOML project file. Its top level is for `train`, and each other command has a section."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from forewarn.errors import InputError
from forewarn.spec import groups
from forewarn.spec.checking import checked, part
from forewarn.spec.commands import COMMANDS, Train
from forewarn.spec.types import PathName, keywords_of

DEFAULT_MODEL = "model.forewarn"
_INPUTS = ("data", "tables")
_REPEAT_TRAINING = ("train", "backtest", "features", "encode")
"""These commands take all of the top level that they can. The others take only how the input is read."""


def resolved(command: str, given: Mapping[str, Any], data: Any = None) -> dict[str, Any]:
    """The checked keywords of a command, over those of its project file. The input is under "data"."""
    spec = checked(given, COMMANDS[command], command) | ({} if data is None else {"data": data})
    if "config" not in spec:
        return spec
    saved = Project(spec.pop("config")).keywords(command)
    # One rule replaces another whole, as does one outcome.
    for rivals in (keywords_of(groups.Flagging), ("predict", "labels", "target")):
        if spec.keys() & set(rivals) - {"gain", "cost", "annoyance"}:
            saved = {
                name: value for name, value in saved.items() if name not in rivals or _goes_with(name, spec)
            }
    return saved | spec


def _goes_with(name: str, spec: Mapping[str, Any]) -> bool:
    return "save_rate" in spec and name in ("gain", "cost", "annoyance")


class Project:
    def __init__(self, path: PathName) -> None:
        self.path = Path(path)
        try:
            top = tomllib.loads(self.path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"Cannot read the project file {self.path}: {reason}.") from None
        self._sections = {name: top.pop(name) for name in COMMANDS if isinstance(top.get(name), dict)}
        self._top = top | self._sections.pop("train", {})

    @property
    def model(self) -> str:
        """The file that `train` writes."""
        return str(self._located(self._expanded(self._top.get("out", DEFAULT_MODEL), "out")))

    def keywords(self, command: str) -> dict[str, Any]:
        top = self._checked(self._top, Train, "")
        sections = {
            name: self._checked(section, COMMANDS[name], f"{name}.", expand=name == command)
            for name, section in self._sections.items()
        }
        if command in _REPEAT_TRAINING:
            shared = {
                name: value
                for name, value in part(top, COMMANDS[command]).items()
                if name != "out" or command == "train"
            }
        else:
            # Training's `until` keeps newer data aside, which is the very data that these commands want.
            reading = part(top, groups.LogReading, groups.Customers) if command != "sql" else {}
            shared = {name: value for name, value in reading.items() if name not in ("until", "where")}
            if "target" in top:
                shared = part(shared, groups.Files)
        return shared | ({"data": top["data"]} if "data" in top else {}) | sections.get(command, {})

    def _checked(
        self, section: dict[str, Any], group: type, prefix: str, expand: bool = True
    ) -> dict[str, Any]:
        """Another command's section is checked too, but may name variables that are not set now."""
        section = {k: self._expanded(v, prefix + k) for k, v in section.items()} if expand else dict(section)
        inputs = {name: section.pop(name) for name in _INPUTS if name in section}
        if len(inputs) > 1:
            raise InputError(f"{self.path} has both '{prefix}data' and '{prefix}tables'. Keep one.")
        spec = checked(section, group, prefix[:-1] or "train", lambda key: f"'{prefix}{key}' in {self.path}")
        files = {name for name in spec if keywords_of(group)[name][1].placeholder == "FILE"}
        spec |= {name: self._located(spec[name]) for name in files}
        if "tables" in inputs:
            return spec | {"data": self._tables(inputs["tables"], f"{prefix}tables")}
        return spec | {name: self._located(source) for name, source in inputs.items()}

    def _tables(self, tables: Any, key: str) -> Any:
        if not isinstance(tables, dict):
            raise InputError(f"'{key}' in {self.path} must be sections such as [tables.usage].")
        return {name: self._described(table, f"{key}.{name}") for name, table in tables.items()}

    def _described(self, table: Any, key: str) -> Any:
        if not isinstance(table, dict):
            return self._located(table)
        rest = dict(table)
        source = rest.pop("source" if "source" in rest else "data", None)
        if source is None:
            raise InputError(f"'{key}' in {self.path} has no 'source'. Give it the table's file.")
        if "via" in rest:
            rest["via"] = self._described(rest["via"], f"{key}.via")
        return Section(self.path, key, self._located(source), rest)

    def _expanded(self, value: Any, key: str) -> Any:
        """With each `${NAME}` read from the environment."""

        def variable(match: re.Match[str]) -> str:
            if match[1] not in os.environ:
                raise InputError(f"'{key}' in {self.path} uses ${{{match[1]}}}, which is not set. Set it.")
            return os.environ[match[1]]

        if isinstance(value, dict):
            return {name: self._expanded(item, f"{key}.{name}") for name, item in value.items()}
        if isinstance(value, list):
            return [self._expanded(item, key) for item in value]
        return re.sub(r"\$\{(\w+)\}", variable, value) if isinstance(value, str) else value

    def _located(self, source: Any) -> Any:
        """A path is relative to the project file, and a URL stays as it is."""
        if isinstance(source, list):
            return [self._located(item) for item in source]
        if not isinstance(source, str) or "://" in source:
            return source
        return str(self.path.parent / Path(source).expanduser())


@dataclass(frozen=True, repr=False)
class Section:
    """One of a project file's tables, before it becomes `Events`, `Link` or `Subscriptions`."""

    path: Path
    key: str
    source: Any
    keywords: dict[str, Any]
