"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated, Any

import typer

import forewarn as fw
from forewarn.cli import options as groups
from forewarn.cli.options import with_options
from forewarn.cli.running import Run
from forewarn.errors import InputError
from forewarn.progress import announce

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

Data = Annotated[
    list[str],
    typer.Argument(metavar="INPUT", help="Files, a folder, a glob or a database URL.", show_default=False),
]
Saved = Annotated[str, typer.Argument(metavar="MODEL", help="A file that train wrote.", show_default=False)]
Table = Annotated[Path, typer.Option(metavar="FILE", help="A .csv or .parquet file.", show_default=False)]


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"forewarn {version('forewarn')}")
        raise typer.Exit


@app.callback()
def forewarn(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Predict who is about to leave or buy, from an event log or a table. Start with: forewarn demo"""


@app.command()
@with_options(groups.SEED, groups.JSON)
def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")] = Path("forewarn-demo"),
    **keywords: Any,
) -> None:
    """Simulate an app's log, then train, report and score."""
    from forewarn.api.demo import FILES

    with Run(keywords) as run:
        results = fw.demo(out, **run.keywords).results
        run.show_results(
            results, dict(zip(("log", "model", "report", "scores"), (out / name for name in FILES)))
        )


@app.command()
@with_options(
    groups.OUTCOME,
    groups.TABLE,
    groups.LOG,
    groups.VALUES,
    groups.DROP,
    groups.ROLES,
    groups.CUTOFFS,
    groups.WINDOWS,
    groups.CUSTOMERS,
    groups.AS_OF,
    groups.EFFORT,
    groups.RULE,
    groups.FILES,
    groups.SEED,
    groups.JSON,
)
def train(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model. Its report goes beside it.")] = Path(
        "model.forewarn"
    ),
    **keywords: Any,
) -> None:
    """Fit a model to a log or a table, backtest it, and write it with its report."""
    with Run(keywords) as run:
        run.check_outputs([out], data)
        if (report := out.with_suffix(".html")) == out:
            raise InputError(f"The report would overwrite the model {out}. End --out with .forewarn.")
        run.check_outputs([report], data)
        model = fw.train(_source(data), **run.keywords)
        model.save(out)
        announce("Drawing the report")
        model.results.save(report)
        run.show_results(model.results, {"model": out, "report": report})


@app.command()
@with_options(
    groups.AT,
    groups.USE,
    groups.CUSTOMERS,
    groups.RULE,
    groups.CAMPAIGN,
    groups.LOG,
    groups.FILES,
    groups.SEED,
    groups.JSON,
)
def score(model: Saved, data: Data, out: Table, **keywords: Any) -> None:
    """Write each customer's probability, and whether they are flagged."""
    with Run(keywords) as run:
        run.check_outputs([out], [model])
        counts = fw.load(model).score(_source(data), out=out, **run.keywords)
        run.show_figures(counts, {"scores": out})


@app.command()
@with_options(
    groups.USE, groups.LABELS, groups.CUTOFFS, groups.CUSTOMERS, groups.LOG, groups.FILES, groups.JSON
)
def evaluate(
    model: Saved,
    data: Data,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Also judge each segment.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The report. Default: MODEL.evaluation.html.")
    ] = None,
    **keywords: Any,
) -> None:
    """Judge a saved model on newer data whose outcomes are known."""
    with Run(keywords) as run:
        loaded = fw.load(model)
        report = out or Path(model).with_suffix(".evaluation.html")
        run.check_outputs([report], [model], data)
        results = loaded.evaluate(_source(data), by=by, **run.keywords)
        announce("Drawing the report")
        results.save(report)
        run.show_results(results, {"report": report})


@app.command()
@with_options(
    groups.AT,
    groups.WINDOWS,
    groups.OUTCOME,
    groups.LOG,
    groups.VALUES,
    groups.DROP,
    groups.FILES,
    groups.JSON,
)
def features(data: Data, out: Table, **keywords: Any) -> None:
    """Write a log's window features, with labels if there is an outcome."""
    with Run(keywords) as run:
        rows, columns = fw.window_features(_source(data), out=out, **run.keywords)
        run.show_figures({"rows": rows, "columns": columns}, {"features": out})


@app.command()
@with_options(groups.CODES, groups.DROP, groups.FILES, groups.SEED, groups.JSON)
def encode(
    data: Data,
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The outcome.")],
    out: Table,
    **keywords: Any,
) -> None:
    """Write a table with response codes beside its columns."""
    with Run(keywords) as run:
        files = {"table": out}
        if "test" in run.keywords:
            files["test"] = run.keywords.setdefault("test_out", out.with_name(f"{out.stem}_test{out.suffix}"))
        shape = fw.encode(_source(data), target, out=out, **run.keywords)
        rows, columns = shape[0] if "test" in files else shape
        run.show_figures({"rows": rows, "columns": columns}, files)


@app.command()
@with_options(groups.USE, groups.JSON)
def sql(
    model: Saved,
    dialect: Annotated[str, typer.Option(metavar="NAME", help="duckdb, postgres, sqlite or spark.")],
    table: Annotated[str, typer.Option(metavar="NAME", help="The table of events, or the wide table.")],
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="The cutoff. Default: the current date.")
    ] = None,
    customers: Annotated[str | None, typer.Option(metavar="NAME", help="The customer table.")] = None,
    features_only: Annotated[bool, typer.Option("--features-only", help="Stop at the features.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: standard output.")] = None,
    **keywords: Any,
) -> None:
    """Write the model as one SQL query."""
    with Run(keywords) as run:
        run.check_outputs([out] if out else [], [model])
        query = fw.load(model).to_sql(
            dialect, table, at, features_only=features_only, customers=customers, **run.keywords
        )
        run.show_query(query, out)


def _source(data: list[str]) -> str | list[str]:
    """A shell turns a glob into several names."""
    return data[0] if len(data) == 1 else data


def main() -> None:
    app(prog_name="forewarn")
