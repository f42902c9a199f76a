"""One command's run: its progress, its warnings, its output and its exit status."""

import io
import json
import logging
import os
import re
import sys
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import typer

from forewarn.errors import InputError, InputWarning, Interface
from forewarn.progress import LOGGER

if TYPE_CHECKING:
    from forewarn.api.results import Results


class Run:
    """`keywords` are the options that were given, as Python takes them."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.as_json = bool(options.pop("json", False))
        self.keywords = {name: value for name, value in options.items() if value is not None}
        self._progress, self._context = ExitStack(), ExitStack()

    def __enter__(self) -> Self:
        for stream in (sys.stdout, sys.stderr):  # Windows gives redirected output a legacy code page
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(
                    encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace"
                )
        if threads := re.match(r"[1-9]\d*", os.environ.get("OMP_NUM_THREADS", "")):
            os.environ.setdefault("POLARS_MAX_THREADS", threads[0])
        Interface.command_line = True
        self._context.callback(setattr, Interface, "command_line", False)
        self._caught = self._context.enter_context(warnings.catch_warnings(record=True))
        warnings.simplefilter("always", InputWarning)
        if sys.stderr.isatty():
            self._show_progress()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self._progress.close()
        self._context.close()
        for warning in self._warnings():
            _tell(f"Warning: {warning}")
        if isinstance(error, InputError):
            _tell(f"Error: {error}")
            raise typer.Exit(2)
        if isinstance(error, KeyboardInterrupt):
            typer.echo("Stopped.", err=True)
            raise typer.Exit(130)

    def show_results(self, results: "Results", files: dict[str, Path]) -> None:
        self._progress.close()
        if self.as_json:
            return self.show_figures(results.to_dict(), files)
        from forewarn.cli.printing import print_findings

        print_findings(results.findings)
        return self.show_figures({}, files)

    def show_figures(self, figures: dict[str, Any], files: dict[str, Path]) -> None:
        from forewarn.io.locations import cloud_url

        self._progress.close()
        paths = {kind: cloud_url(path) or str(path) for kind, path in files.items()}
        if self.as_json:
            typer.echo(json.dumps(figures | {"files": paths, "warnings": self._warnings()}))
            return
        counts = ", ".join(f"{count:,} {name}" for name, count in figures.items())
        typer.echo(f"Wrote {', '.join(paths.values())}" + (f" ({counts})" if counts else ""))

    def show_query(self, query: str, out: Path | None) -> None:
        from forewarn.io.outputs import atomic

        self._progress.close()
        if out is not None:
            with atomic(out) as draft:
                draft.write_text(query.rstrip() + "\n", encoding="utf-8")
        if out is None and not self.as_json:
            typer.echo(query.rstrip())
        else:
            self.show_figures({"sql": query} if self.as_json else {}, {"sql": out} if out else {})

    def _warnings(self) -> list[str]:
        messages = (str(caught.message) for caught in self._caught if caught.category is InputWarning)
        return list(dict.fromkeys(messages))

    def _show_progress(self) -> None:
        from rich.console import Console
        from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

        columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
        progress = self._progress.enter_context(
            Progress(*columns, console=Console(stderr=True), transient=True)
        )
        task = progress.add_task("Starting")

        class Stages(logging.Handler):
            def emit(self, record: logging.LogRecord) -> None:
                progress.update(task, description=record.getMessage())

        LOGGER.addHandler(handler := Stages())
        LOGGER.setLevel(logging.INFO)
        self._progress.callback(LOGGER.removeHandler, handler)


def _tell(message: str) -> None:
    """Print to standard error. Escape codes in the user's data are shown, and not obeyed."""
    typer.echo(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda code: repr(code[0])[1:-1], message), err=True)
