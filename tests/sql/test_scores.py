"""Trees, classes, amounts, row statistics, and the columns beside the predictions."""

import dataclasses
from functools import cache

import lightgbm
import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace
from samples import accounts, table_model
from sql.engines import DuckDB
from sql.made_models import assert_same_scores, linear, model_of, numbers

import forewarn as fw
from forewarn.fitted.derived import Derived, Tally
from forewarn.fitted.predictors import Blend
from forewarn.fitted.row_summaries import STATISTICS
from forewarn.fitted.tree_text import trees_from_texts
from forewarn.sql.syntax import statements
from forewarn.sql.syntax.expressions import ENGINES
from forewarn.tasks.spread import Spread

NAMES = ["a", "b", "c"]


@cache
def forest(classes=2, rounds=55, leaves=6):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(900, 3)).round(1).astype(np.float32)
    y = np.digitize(x[:, 0] + x[:, 1] * x[:, 2] + rng.normal(size=900), np.arange(classes - 1))
    x[rng.random(900) < 0.1 + 0.2 * (y > 0), 1] = np.nan
    kind = {"objective": "multiclass", "num_class": classes} if classes > 2 else {"objective": "binary"}
    settings = kind | {"num_leaves": leaves, "min_data_in_leaf": 1, "verbosity": -1, "num_threads": 1}
    return trees_from_texts(
        NAMES, [lightgbm.train(settings, lightgbm.Dataset(x, y), rounds).model_to_string()]
    )


def with_trees(trees, classes, weights, **changes):
    fitted = model_of(numbers(NAMES), linear(NAMES)).fitted
    scorer = replace(fitted.scorer, trees=trees, blends={"blend": Blend(weights)}, default="blend", **changes)
    return fw.Model(replace(fitted, scorer=scorer, classes=classes))


def on_the_splits(trees, rows=300):
    """Values on each split, where rounding to float32 tips over, and a last bit to either side of that."""
    edges = trees.thresholds[(trees.reads >= 0) & (np.abs(trees.thresholds) > 1e-30)]
    halfway = (edges.astype(float) + np.nextafter(edges, np.float32(np.inf))) / 2
    near = [edges, halfway, np.nextafter(halfway, np.inf), np.nextafter(halfway, -np.inf)]
    values = np.random.default_rng(0).choice(
        np.concatenate([*near, [np.nan, 0] * (len(edges) // 4)]), (3, rows)
    )
    return pl.DataFrame({"id": range(rows), **dict(zip(NAMES, values))}).fill_nan(None)


def test_a_blend_with_values_on_the_splits(engine):
    model, rows = (
        with_trees(forest(), ("no", "yes"), {"additive": 0.4, "boosted": 0.7}),
        on_the_splits(forest()),
    )
    assert_same_scores(engine.export(model, rows), model.score(rows, force=True))


def test_several_classes_from_deep_trees(engine):
    trees = forest(3, rounds=2, leaves=150)
    model, rows = with_trees(trees, ("Low", "mid", "top"), {"boosted": 1.0}), on_the_splits(trees)
    assert_same_scores(engine.export(model, rows), model.score(rows, force=True))


def test_an_amount_with_its_interval(engine):
    spread = Spread((0.0, 0.5, 2.0, 4.0), (0.0, 0.0, 2.5, 1.0), (0.0, 2.0, 1.5, 9.0))
    model, rows = (
        with_trees(forest(), (), {"boosted": 1.0}, spreads={"blend": spread}),
        on_the_splits(forest()),
    )
    expected = model.score(rows, force=True)
    assert expected["expected"].max() == 4
    assert_same_scores(engine.export(model, rows), expected)


def test_row_statistics(engine):
    rng, names = np.random.default_rng(0), [f"v{number}" for number in range(7)]
    cells = rng.choice([0.1, 0.1, 2.0, -3.5, 7.0], (7, 80))
    cells[rng.random((7, 80)) < np.linspace(0, 1, 80)] = np.nan
    rows = pl.DataFrame({"id": range(80), **dict(zip(names, cells))}).fill_nan(None)
    derived = [Derived(f"row {kind}", kind, kind, tuple(names)) for kind in STATISTICS]
    if engine.dialect == "snowflake":
        with pytest.raises(fw.InputError, match="the mode of each row"):
            engine.export(
                model_of(numbers(names), linear(one.name for one in derived), derived=derived), rows
            )
        derived = [one for one in derived if one.kind != "mode"]
    model = model_of(numbers(names), linear(one.name for one in derived), derived=derived)
    assert_same_scores(engine.export(model, rows), model.score(rows, force=True))


def test_the_control_group_is_the_same(engine):
    keys = [
        "7",
        "007",
        "17850.0",
        "é",
        "Łódź 東京",
        "O'Brien",
        *(f"Ann{n}@Shop.com" for n in range(9)),
        "x" * 70,
        *(f"c{n}" for n in range(200)),
    ]
    if engine.dialect == "bigquery":  # its emulator casts only ASCII text to bytes
        keys = list(filter(str.isascii, keys))
    rows = pl.DataFrame({"id": keys, "a": np.linspace(-1, 1, len(keys))})
    model, options = model_of(numbers(["a"]), linear(["a"])), {"control": 0.3, "seed": 12}
    expected = model.score(rows, force=True, **options)
    assert 40 < expected["control"].sum() < 90
    assert_same_scores(engine.export(model, rows, **options), expected)


@pytest.mark.parametrize(
    "options",
    [
        {"top": "10%", "worth": "b"},
        {"top": 17},
        {"threshold": 0.48},
        {"save_rate": 0.2, "cost": 0.5, "annoyance": 0.1, "worth": "b"},
    ],
    ids=["share by worth", "top", "threshold", "profit"],
)
def test_the_same_customers_are_flagged(engine, options):
    if engine.dialect == "spark" and options.get("top") != "10%":
        pytest.skip("Spark is slow, and the rules differ only in arithmetic")
    rng = np.random.default_rng(0)
    worth = rng.choice([None, -1.0, 2.0, 5.0, 9.5, 40.0], 70).tolist()
    rows = pl.DataFrame(
        {"id": range(70), "a": rng.integers(-3, 4, 70), "b": pl.Series(worth, dtype=pl.Float64)}
    )
    model = model_of(numbers(["a"]), linear(["a"]))
    expected = model.score(rows, force=True, **options)
    assert 0 < expected["flagged"].sum() < 70
    assert_same_scores(engine.export(model, rows, **options), expected)


def test_the_reasons_of_a_table(engine):
    if engine.dialect == "bigquery":
        pytest.skip("The emulator rewrites decimals inside strings, such as 33.3 to 33.3e0")
    rows = accounts(200, seed=3).with_columns(pl.col("city").replace({"city 3": "Narnia", "city 6": None}))
    options = {"use": "additive", "reasons": 3}
    expected = table_model().score(rows, **options)
    assert expected["reason_2"].n_unique() > 10
    assert_same_scores(engine.export(table_model(), rows, **options), expected)


def test_the_reasons_of_trees_are_refused():
    with pytest.raises(fw.InputError, match=r"no reasons for trees.*stepwise"):
        table_model().to_sql("duckdb", "accounts", use="boosted", reasons=1)


def long_model():
    keys = np.arange(-1500, 1500) / 10
    tally = Tally(
        ("a",), keys, np.ones(3001, np.int32), np.random.default_rng(0).random((1, 3001), np.float32)
    )
    derived = Derived("a code", "", "code", ("a",))
    fitted = model_of(
        numbers(NAMES), linear(["a code", "b", "c"], 2), derived=[derived], tallies=[tally]
    ).fitted
    blends = {"additive": Blend({"additive": 1.0, "boosted": 0.5})}
    return fw.Model(replace(fitted, scorer=replace(fitted.scorer, trees=forest(rounds=400), blends=blends)))


def limited(monkeypatch, dialect, most):
    monkeypatch.setattr(statements, "PIECE_BYTES", 10_000)
    monkeypatch.setitem(ENGINES, dialect, dataclasses.replace(ENGINES[dialect], most_statement_bytes=most))


@pytest.mark.parametrize("engine", ["duckdb", "bigquery", "snowflake"], indirect=True)
def test_a_query_beyond_the_limit_becomes_several_statements(engine, monkeypatch):
    limited(monkeypatch, engine.dialect, 70_000)
    model, rows = long_model(), on_the_splits(forest()).with_columns(pl.col("a").round(1))
    parts = model.to_sql(engine.dialect, "events").split("\n;\n")
    assert max(len(part.encode()) for part in parts) <= 70_000
    for start in ("CREATE OR REPLACE TEMPORARY TABLE fw_seen", "INSERT INTO fw_seen", "TABLE fw_trees"):
        assert any(start in part for part in parts)
    assert_same_scores(engine.export(model, rows), model.score(rows, force=True))


def test_a_statement_that_cannot_be_split_is_refused(monkeypatch):
    limited(monkeypatch, "duckdb", 5_000)
    with pytest.raises(fw.InputError, match=r"duckdb allows 5,000.*stepwise"):
        DuckDB().export(long_model(), on_the_splits(forest()))
