from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from features.reference import DAY
from features.small_logs import frame_of, random_rows
from msgspec.structs import replace
from sql.engines import DuckDB
from sql.made_models import assert_same_scores, linear, log_inputs, model_of

import forewarn as fw
from forewarn.columns.tables import TableColumn, infer_columns, table_values
from forewarn.features.attributes import AttributeSchema
from forewarn.features.measures import ANY, Feature
from forewarn.fitted.derived import Derived, Tally, keys_of
from forewarn.fitted.inputs.table import TableInputs
from forewarn.fitted.predictors import Step, Term
from forewarn.io.options import NO_OPTIONS
from forewarn.io.raw import numbered

pytestmark = pytest.mark.filterwarnings("ignore:The input looks unlike the training data")


def people(seed, rows, unseen=False):
    rng = np.random.default_rng(seed)

    def pick(*options, new):
        options = (*options, new) if unseen else options
        return [options[place] for place in rng.integers(len(options), size=rows)]

    return pl.DataFrame(
        {
            "id": range(rows),
            "country": pick("NA", "na", " FR ", "O'Brien", "12.0", "", None, new="Narnia"),
            "plan": pick("basic", "gold", new=None),
            "store": pick(17850.0, 123456789.0, 3.0, None, new=4.0),
            "member": pick(True, False, None, new=True),
            "price": pick(
                0.1,
                0.1 + 0.2,
                0.3,
                -1.4000000000000001,
                -0.9391138483157921,
                1e-7,
                25.0,
                None,
                float("inf"),
                new=0.7,
            ),
            "joined": pick(
                *(date(1969, 11, 3) + timedelta(997 * n) for n in range(19)), None, new=date(2024, 2, 29)
            ),
        }
    )


def tallied(base, *groups):
    """Derived columns and their tallies, with a different code for every key."""
    rng, derived, tallies = np.random.default_rng(0), [], []
    for sources in groups:
        keys, counts = np.unique(keys_of(base, sources), return_counts=True)
        codes = rng.random((1, len(keys) + 1), np.float32)
        tallies.append(Tally(sources, keys, np.append(counts, 0).astype(np.int32), codes))
        derived += [Derived(f"{sources} {kind}", kind, kind, sources) for kind in ("code", "count")]
    return derived, tallies


def table_inputs(columns):
    return TableInputs(NO_OPTIONS, tuple(columns), "y", ("id",))


def test_codes_steps_and_dates_with_unseen_and_missing_values(engine):
    raw = numbered(people(0, 60), "people")
    columns = infer_columns(raw, raw.frame.columns[1:], {"store": "integer code"})
    base = table_values(raw, columns)
    sources = [("country",), ("plan",), ("store",), ("member",), ("price",), ("country", "store")]
    derived, tallies = tallied(base, *sources)
    derived += [Derived("recurring", "", "recurring", ("price",), 7)]
    derived += [
        Derived(f"{c.name}={v}", "", "is", (c.name,), n) for c in columns for n, v in enumerate(c.levels)
    ]
    numbers = [column.name for column in columns if not column.categorical]
    terms = [*linear([*numbers, *(one.name for one in derived)]), Term("price", None, 0.4, 0.1)]
    steps = [
        Step("price", (0.1, 0.3), (0.5, -0.25, 0.125), -0.7),
        Step("joined month", tuple(map(float, range(1, 12))), tuple(np.sin(range(12)).tolist()), 0.3),
        Step("joined days", (), (0.2,), -0.2),
    ]
    model, fresh = (
        model_of(table_inputs(columns), terms, steps, derived, tallies),
        people(1, 300, unseen=True),
    )
    assert_same_scores(engine.export(model, fresh), model.score(fresh))


def test_a_model_beyond_the_limits_of_one_join_or_sum(engine):
    if engine.dialect in ("spark", "bigquery", "snowflake"):
        pytest.skip("This engine has neither limit")
    rng, names = np.random.default_rng(0), [f"v{number}" for number in range(70)]
    frame = pl.DataFrame({"id": range(20)} | {name: rng.integers(0, 5, 20) / 10 for name in names})
    derived, tallies = tallied({name: frame[name].to_numpy() for name in names}, *((name,) for name in names))
    steps = [Step(name, (0.25,), (rng.normal() / 50, 0.0), 0.0) for name in names * 15]
    inputs = table_inputs(TableColumn(name, name, "number") for name in names)
    model = model_of(inputs, linear((one.name for one in derived), 0.02), steps, derived, tallies)
    assert_same_scores(engine.export(model, frame), model.score(frame))


def test_too_many_columns_are_refused():
    names = [f"v{number}" for number in range(1_700)]
    model = model_of(table_inputs(TableColumn(name, name, "number") for name in names), linear(names))
    with pytest.raises(fw.InputError, match="needs 1,702 columns, and postgres allows 1,664"):
        model.to_sql("postgres", "wide")


def test_rows_without_an_identifier_keep_the_columns_that_are_read():
    frame = pl.DataFrame({"x": [3.0, 1.0, 2.0], "unread": 0})
    model = model_of(replace(table_inputs([TableColumn("x", "x", "number")]), identifiers=()), linear(["x"]))
    expected = frame.select("x", model.score(frame)["probability"])
    assert_same_scores(DuckDB().export(model, frame), expected)


def test_extreme_log_odds(engine):
    frame = pl.DataFrame({"id": [1, 2, 3], "x": [-1.0, 0.0, 1.0]})
    step = Step("x", (-0.5, 0.5), (-5000.0, 0.0, 5000.0), 0.0)
    model = model_of(table_inputs([TableColumn("x", "x", "number")]), steps=[step])
    assert_same_scores(engine.export(model, frame), model.score(frame))


@pytest.mark.parametrize("as_of", [None, "since"])
def test_a_customer_table(engine, as_of):
    events = frame_of(random_rows(3)).with_columns(pl.col("customer").str.slice(1).cast(int) + 12_345_678)
    customers = people(2, 72 if as_of else 24).with_columns(
        id=(pl.col("id") % 24 + 12_345_678).cast(float),
        since=pl.date(2024, 2, 27) + pl.duration(days=pl.col("id") // 24 + pl.col("id") % 4),
    )
    customers, log = pl.concat([customers, customers.head(5)]), fw.read_events(events)
    found = infer_columns(numbered(customers, "people"), ["plan", "country", "price", "joined"])
    columns = tuple(column for column in found if column.part in ("", "days"))
    features = [Feature(ANY, "count", 7 * DAY), Feature(ANY, "commonest", 2 * DAY, column="product")]
    inputs = log_inputs(log, fw.Churn("7d"), features, AttributeSchema("id", as_of, columns, "UTC"))
    # A snapshot with no row has the level -1, and one with no events has no commonest level.
    seen = {"plan": [-1, 0, 1], "country": [0, 1, 2], features[1].name: [np.nan, 0, 2, 3]}
    derived, tallies = tallied({name: np.array(keys) for name, keys in seen.items()}, *((n,) for n in seen))
    terms = linear([features[0].name, "price", *(one.name for one in derived)])
    steps = [Step("joined days", (5000.5, 12000.5), (0.3, 0.0, -0.4), 0.6)]
    model = model_of(inputs, terms, steps, derived, tallies)
    expected = model.score(log, at="2024-03-01", customers=customers)
    assert_same_scores(engine.export(model, events, customers, at="2024-03-01"), expected)
    with pytest.raises(fw.InputError, match=r"from a customer table.*customers"):
        model.to_sql(engine.dialect, "events")
