"""The commands that follow scoring: `forecast` and `effect`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import forewarn as fw
from forewarn.cli.options import Data, Saved, as_keywords, model_file, output, source, with_options
from forewarn.cli.running import Run
from forewarn.spec.campaigns import Effect, Forecast
from forewarn.spec.project import resolved

if TYPE_CHECKING:
    import polars as pl

app = typer.Typer()
_Inputs = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[MODEL] [INPUT]", help="A model and today's data, or a table alone.", show_default=False
    ),
]


@app.command(epilog="Example: forewarn forecast churn.forewarn orders.csv --worth amount --by region")
@with_options(Forecast)
def forecast(model: Saved = None, data: Data = None, **options: Any) -> None:
    """Give the expected number of outcomes, and their worth, with an 80% interval."""
    with Run(options) as run:
        keywords = as_keywords("forecast", run.keywords)
        model = model_file(model, keywords)
        files = _files("forecast", keywords, model)
        found = fw.load(model).forecast(source(data), **keywords)
        if run.as_json:
            return run.show_figures(found.to_dict(), files)
    return _print(found.summary(), found.segments, files, found.by)


@app.command(epilog="Example: forewarn effect churn.forewarn orders.csv --scores 'scores/*.csv'")
@with_options(Effect)
def effect(inputs: _Inputs = None, **options: Any) -> None:
    """Compare those who were contacted with those who were held back."""
    with Run(options) as run:
        keywords = as_keywords("effect", run.keywords)
        given = resolved("effect", keywords).keys()
        if given & {"target", "treatment"} or not ("scores" in given or "config" in keywords):
            files = _files("effect", keywords, None)
            found = fw.effect(source(inputs), **keywords)
        else:
            model = model_file(inputs[0] if inputs else None, keywords)
            files = _files("effect", keywords, model)
            found = fw.load(model).effect(source(inputs and inputs[1:]), **keywords)
        if run.as_json:
            return run.show_figures(found.to_dict(), files)
    return _print(found.summary(), found.bands_in_words(), files)


def _files(command: str, keywords: dict[str, Any], model: str | None) -> dict[str, Path]:
    return {command: output(command, keywords, model)} if "out" in resolved(command, keywords) else {}


def _print(
    summary: str, details: "pl.DataFrame | None", files: dict[str, Path], heading: str | None = None
) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    from forewarn.findings.figures import amount

    typer.echo(summary)
    if details is not None:
        first, *others = (name.replace("_", " ").capitalize() for name in details.columns)
        table = Table(
            heading or first, *(Column(name, justify="right") for name in others), box=None, pad_edge=False
        )
        for row in details.iter_rows():
            table.add_row(*(cell if isinstance(cell, str) else amount(cell) for cell in row))
        Console(markup=False, highlight=False, emoji=False, width=160).print("", table)
    for path in files.values():
        typer.echo(f"Wrote {path}")
