"""One spec, from Python, the command line and a project file."""

import inspect
import pydoc

import polars as pl
import pytest
from samples import FEW, accounts, day, log_model, same_scores, shop
from typer.testing import CliRunner

import forewarn as fw
from forewarn.cli.main import app
from forewarn.spec.commands import COMMANDS
from forewarn.spec.types import keywords_of

PROJECT = """
data = "${EXPORTS}/events.parquet"
predict = "churn"
horizon = "14d"
model = "stepwise"
folds = 2
max_features = 4
out = "churn.forewarn"

[score]
top = 20
out = "scores.csv"
"""


def run(command, status=0):
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "job/exports").mkdir(parents=True)
    shop().write_parquet(tmp_path / "job/exports/events.parquet")
    (tmp_path / "job/churn.toml").write_text(PROJECT)
    monkeypatch.setenv("EXPORTS", "exports")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "job/churn.toml"


def test_the_three_interfaces_give_one_model(project):
    run("train --config job/churn.toml")
    run("score --config job/churn.toml")
    written = pl.read_csv("job/scores.csv")
    assert written["flagged"].sum() == 20
    run(
        "train job/exports/events.parquet --predict churn --horizon 14d --model stepwise --folds 2 "
        "--max-features 4"
    )
    for model in (
        fw.load("model.forewarn"),
        fw.train(shop(), fw.Churn("14d"), **FEW),
        fw.train(config=project),
    ):
        same_scores(model.score(shop()), written)
    run("score --config job/churn.toml --threshold 0.999 --out few.csv")
    assert pl.read_csv("few.csv")["flagged"].sum() < 20


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("horizon", "horizn", r"'horizn' in .*churn.toml .* Did you mean 'horizon'"),
        ("top = 20", "top = [20]", r"'score.top' in .*churn.toml cannot be \[20\]"),
        ("EXPORTS", "NOT_SET", r"'data' in .* uses \$\{NOT_SET\}, which is not set"),
        ("folds = 2", "folds = ", r"Cannot read the project file .* line 6"),
        (
            'data = "${EXPORTS}/events.parquet"',
            'tables.a = {source = "x", tme = "t"}',
            r"'tables.a.tme' .* 'time'",
        ),
        (
            'data = "${EXPORTS}/events.parquet"',
            'tables.a = {source = "x", kind = "plans"}',
            r"'tables.a.kind'",
        ),
    ],
)
def test_a_mistake_is_named_with_its_key(project, old, new, message):
    project.write_text(PROJECT.replace(old, new))
    with pytest.raises(fw.InputError, match=message):
        fw.train(config=project)


def test_a_password_from_the_environment_is_not_saved(project):
    assert "exports" not in str(fw.train(config=project).fitted.keywords)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"keep": "nosuch"}, "'nosuch' is not a usable column"),
        ({"model": "stepwise", "trials": 3}, "is for the boosted model"),
        ({"model": "boosted", "size": 3}, "is for the stepwise model"),
        ({"folds": "two"}, "cannot be 'two'"),
        ({"seed": 1.5}, "cannot be 1.5"),
        ({"model": "forest"}, "Choose from 'auto'"),
        ({"roles": ["a"]}, "cannot be"),
        ({"weight": "amount"}, "does not apply to a log"),
        ({"horizon": "7d"}, "beside an outcome"),
        ({"maxfeatures": 3}, "Did you mean 'max_features'"),
    ],
)
def test_a_keyword_that_does_not_apply_or_fit_is_refused(keywords, message):
    with pytest.raises(fw.InputError, match=message):
        fw.train(shop(), fw.Churn("14d"), **keywords)


def test_a_pandas_column_may_be_named_by_its_number():
    table = accounts().to_pandas().set_axis(range(7), axis=1)
    assert fw.train(table, target=6, drop=[5], **FEW).results.auc > 0.7


@pytest.mark.parametrize(
    ("command", "function"),
    {
        "train": fw.train,
        "score": fw.Model.score,
        "evaluate": fw.Model.evaluate,
        "features": fw.window_features,
    }.items(),
)
def test_help_explains_every_keyword(command, function):
    page = " ".join(pydoc.render_doc(function, renderer=pydoc.plaintext).split())
    for name, (_, about) in keywords_of(COMMANDS[command]).items():
        assert f"{name}: {about.text}" in page
        assert name in inspect.signature(function).parameters


@pytest.mark.parametrize("command", COMMANDS)
def test_every_commands_help_has_an_example(command):
    assert f"Example: forewarn {command}" in run(f"{command} --help")


def test_rows_scores_just_those_customers_with_or_without_events():
    everyone = log_model().score(shop(), at=day(200))
    chosen = pl.DataFrame({"customer_id": [*everyone["customer_id"][::20], "newcomer"]})
    found = log_model().score(shop(), at=day(200), rows=chosen)
    assert set(found["customer_id"]) == set(chosen["customer_id"])
    same_scores(found.filter(pl.col("customer_id") != "newcomer"), everyone[::20])
    dated = log_model().score(shop(), rows=everyone[::20].select("customer_id", "cutoff"))
    same_scores(dated, everyone[::20])


@pytest.mark.parametrize(
    ("written", "in_python"),
    {
        "Leave it out with --drop 'a b', or --force.": "Leave it out with drop='a b', or force=True.",
        "Try --horizon 30d, or --top 5.": "Try horizon='30d', or top=5.",
        "Give --date-format, or --customers FILE.": "Give date_format=, or customers=FILE.",
        "Use --model boosted or --predict exit:NAME.": "Use model='boosted' or predict='exit:NAME'.",
        "--role is for the column '--x' in a--b.csv": "roles= is for the column '--x' in a--b.csv",
    }.items(),
)
def test_python_is_told_of_keywords(written, in_python):
    assert str(fw.InputError(written)) == in_python


def test_each_interface_is_told_in_its_own_spelling(project):
    assert "Give --horizon, the time" in run("train job/exports/events.parquet --predict churn", 2)
    with pytest.raises(fw.InputError, match="Give horizon=, the time"):
        fw.train(shop(), fw.Churn())
