"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated, Any

import typer

import forewarn as fw
from forewarn.cli import campaigns
from forewarn.cli.options import Data, Saved, as_keywords, model_file, output, source, with_options
from forewarn.cli.running import Run
from forewarn.spec import commands, groups
from forewarn.spec.project import DEFAULT_MODEL, Project, resolved

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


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


@app.command(epilog="Example: forewarn demo saas")
@with_options(groups.Seed)
def demo(
    business: Annotated[str, typer.Argument(help="app, with one log, or saas, with subscriptions.")] = "app",
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")] = Path("forewarn-demo"),
    **options: Any,
) -> None:
    """Simulate a business, then train, report and score."""
    from forewarn.api.demo import FILES

    with Run(options) as run:
        run.keywords["business"] = business
        results = fw.demo(out, **run.keywords).results
        run.show_results(results, {kind: out / name for kind, name in FILES[business].items()})


@app.command(epilog="Example: forewarn train orders.csv --predict churn --horizon 30d --out churn.forewarn")
@with_options(commands.Train)
def train(data: Data = None, **options: Any) -> None:
    """Fit a model to a log or a table, backtest it, and write it with its report."""
    from forewarn.api.training import report_beside

    with Run(options) as run:
        keywords = as_keywords("train", run.keywords)
        out = keywords.setdefault(
            "out", Project(keywords["config"]).model if "config" in keywords else DEFAULT_MODEL
        )
        model = fw.train(source(data), **keywords)
        run.show_results(model.results, {"model": Path(out), "report": report_beside(out)})


@app.command(
    epilog="Example: forewarn score churn.forewarn orders.csv --top 200 --reasons 3 --out scores.csv"
)
@with_options(commands.Score)
def score(model: Saved = None, data: Data = None, **options: Any) -> None:
    """Write each customer's score, and whether they are flagged."""
    with Run(options) as run:
        keywords = as_keywords("score", run.keywords)
        model = model_file(model, keywords)
        out = output("score", keywords, model)
        run.show_figures(fw.load(model).score(source(data), **keywords), {"scores": out})


@app.command(epilog="Example: forewarn evaluate churn.forewarn orders.csv --by region")
@with_options(commands.Evaluate)
def evaluate(
    model: Saved = None,
    data: Data = None,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with status 3 if the verdict is retrain.")
    ] = False,
    **options: Any,
) -> None:
    """Judge a saved model on newer data whose outcomes are known."""
    with Run(options) as run:
        keywords = as_keywords("evaluate", run.keywords)
        model = model_file(model, keywords)
        loaded = fw.load(model)
        report = output("evaluate", keywords, model, Path(model).with_suffix(".evaluation.html"))
        run.show_results(results := loaded.evaluate(source(data), **keywords), {"report": report})
    if check and results.verdict == "retrain":
        raise typer.Exit(3)


@app.command(epilog="Example: forewarn backtest orders.csv --predict churn --horizon 30d --rounds 6")
@with_options(commands.Backtest)
def backtest(data: Data = None, **options: Any) -> None:
    """Walk forward through a log, training afresh for each round, and draw the result."""
    with Run(options) as run:
        keywords = as_keywords("backtest", run.keywords)
        report = output("backtest", keywords, default=Path("backtest.html"))
        run.show_results(fw.backtest(source(data), **keywords), {"report": report})


@app.command(
    epilog="Example: forewarn features orders.csv --at 2024-06-01 --windows 0,7,30 --out features.csv"
)
@with_options(commands.Features)
def features(data: Data = None, **options: Any) -> None:
    """Write a log's window features, with labels if there is an outcome."""
    with Run(options) as run:
        keywords = as_keywords("features", run.keywords)
        out = output("features", keywords)
        rows, columns = fw.window_features(source(data), **keywords)
        run.show_figures({"rows": rows, "columns": columns}, {"features": out})


@app.command(epilog="Example: forewarn encode customers.csv --target churned --out coded.csv")
@with_options(commands.Encode)
def encode(data: Data = None, **options: Any) -> None:
    """Write a table with response codes beside its columns."""
    with Run(options) as run:
        keywords = as_keywords("encode", run.keywords)
        files = {"table": (out := output("encode", keywords))}
        if "test" in (spec := resolved("encode", keywords)):
            beside = out.with_name(f"{out.stem}_test{out.suffix}")
            files["test"] = keywords["test_out"] = Path(spec.get("test_out", beside))
        shape = fw.encode(source(data), **keywords)
        rows, columns = shape[0] if "test" in files else shape
        run.show_figures({"rows": rows, "columns": columns}, files)


@app.command(
    epilog="Example: forewarn sql churn.forewarn --dialect postgres --table shop.orders --out score.sql"
)
@with_options(commands.Sql)
def sql(model: Saved = None, **options: Any) -> None:
    """Write the model as one SQL query."""
    with Run(options) as run:
        keywords = as_keywords("sql", run.keywords)
        model = model_file(model, keywords)
        out = output("sql", keywords, model) if "out" in resolved("sql", keywords) else None
        query, dbt = fw.load(model).to_sql(**keywords), resolved("sql", keywords).get("dbt")
        if dbt and not out:
            run.show_figures({}, {"dbt": Path(dbt)})
        else:
            run.show_query(query, out)


app.add_typer(campaigns.app)


def main() -> None:
    app(prog_name="forewarn")
