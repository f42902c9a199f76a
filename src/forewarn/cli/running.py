"""One command's run: its progress, its warnings, its output and its exit status."""

import json
import logging
import sys
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import typer

from forewarn.errors import InputError, InputWarning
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
        self._caught = self._context.enter_context(warnings.catch_warnings(record=True))
        warnings.simplefilter("always", InputWarning)
        if sys.stderr.isatty():
            self._show_progress()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self._progress.close()
        self._context.close()
        for warning in self._warnings():
            typer.echo(f"Warning: {warning}", err=True)
        if isinstance(error, InputError):
            typer.echo(f"Error: {error}", err=True)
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
        self._progress.close()
        if self.as_json:
            paths = {kind: str(path) for kind, path in files.items()}
            typer.echo(json.dumps(figures | {"files": paths, "warnings": self._warnings()}))
            return
        counts = ", ".join(f"{count:,} {name}" for name, count in figures.items())
        typer.echo(f"Wrote {', '.join(map(str, files.values()))}" + (f" ({counts})" if counts else ""))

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
        return [str(caught.message) for caught in self._caught if caught.category is InputWarning]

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
