import numpy as np
import polars as pl
import pytest
from samples import FEW, QUICK, accounts, same_scores, table_model
from sklearn.metrics import log_loss, roc_auc_score

import forewarn as fw


def test_roles_are_worked_out_and_can_be_overridden():
    def roles(model):
        return {use.name: use.role for use in model.results.findings.reading.columns}

    assert roles(table_model()) == {
        "churned": "target",
        "account_id": "identifier",
        "plan": "category",
        "age": "number",
        "city": "category",
        "spend": "number",
        "joined": "date",
    }
    assert (
        roles(fw.train(accounts(), target="churned", roles={"age": "category"}, **FEW))["age"] == "category"
    )


def test_the_figures_on_a_test_file_are_those_of_its_scores():
    test = accounts(1500, seed=1)
    model = fw.train(accounts(), target="churned", test=test, **QUICK)
    truth, chances = test["churned"] == "Yes", model.score(test)["probability"]
    assert model.results.auc == pytest.approx(roc_auc_score(truth, chances), abs=1e-9)
    assert model.results.backtest.model().log_loss == pytest.approx(log_loss(truth, chances), abs=1e-9)
    assert model.results.auc > 0.78


def test_order_of_rows_and_columns_changes_nothing():
    mixed = accounts().sample(fraction=1, shuffle=True, seed=0).select(reversed(accounts().columns))
    model = fw.train(mixed.to_pandas(), target="churned", **QUICK)
    same_scores(model.score(accounts()), table_model().score(accounts()), "account_id")


@pytest.mark.parametrize("model", ["auto", "stepwise", "additive", "boosted"])
def test_unique_or_constant_levels_with_random_labels_score_as_chance(model):
    rng = np.random.default_rng(0)
    table = pl.DataFrame(
        {"unique": [f"u{n}" for n in range(1000)], "same": "x", "y": rng.integers(0, 2, 1000)}
    )
    roles = {"unique": "category", "same": "category"}
    options = QUICK if model in ("auto", "boosted") else {"folds": 2}
    assert fw.train(table, target="y", roles=roles, model=model, **options).results.auc == pytest.approx(
        0.5, abs=0.1
    )


@pytest.mark.parametrize(("name", "options"), [("customer_id", {}), ("who", {"group": "who"})])
def test_a_customer_is_never_on_both_sides(name, options):
    rng, owner = np.random.default_rng(0), np.repeat(np.arange(200), 5)
    table = pl.DataFrame(
        {
            name: owner,
            "street": [f"s{n}" for n in owner],
            "noise": rng.random(1000),
            "y": rng.integers(0, 2, 200)[owner],
        }
    )
    results = fw.train(table, target="y", **options, **QUICK).results
    assert results.auc == pytest.approx(0.5, abs=0.2)
    assert results.backtest.customers == 40


@pytest.mark.parametrize(
    "leak",
    [
        pl.col("churned").replace({"Yes": "closed", "No": "open"}),
        (pl.col("churned") == "Yes") * 100 + pl.col("age") / 7,
    ],
)
def test_a_column_that_gives_the_outcome_away_stops_the_run(leak):
    table = accounts().with_columns(state=leak)
    with pytest.raises(fw.InputError, match=r"Likely leak: 'state'.*drop='state'.*keep='state'"):
        fw.train(table, target="churned")
    kept = fw.train(table, target="churned", keep="state", **QUICK)
    assert kept.results.auc == 1
    assert kept.score(table)["probability"].is_finite().all()
    assert fw.train(table, target="churned", drop="state", **FEW).results.auc < 0.95


def test_time_holds_out_the_latest_rows():
    late = pl.col("joined") >= pl.col("joined").quantile(0.8, "higher").cast(pl.Date)
    model = fw.train(accounts(), target="churned", time="joined", **FEW)
    held = accounts().filter(late)
    assert model.results.backtest.rows == len(held)
    assert model.results.backtest.base_rate == pytest.approx((held["churned"] == "Yes").mean())


def test_weights_shift_the_probabilities():
    weight = pl.when(pl.col("churned") == "Yes").then(5).otherwise(1)
    model = fw.train(accounts().with_columns(w=weight), target="churned", weight="w", **QUICK)
    table = accounts(5000, seed=1).with_columns(w=weight)  # calibration holds on new rows, not on its own
    chances = model.score(table.drop("w"))["probability"]
    truth = table["churned"] == "Yes"
    assert np.average(chances, weights=table["w"]) == pytest.approx(
        np.average(truth, weights=table["w"]), abs=0.03
    )


def test_time_to_event_is_reported_and_is_no_feature():
    table = accounts().with_columns(
        days=pl.when(pl.col("churned") == "Yes").then(pl.col("age") % 7).otherwise(np.inf)
    )
    model = fw.train(table, target="churned", time_to_event="days", **FEW)
    assert "days" not in model.features
    assert model.results.backtest.timeliness is not None


def test_several_classes_with_one_rarer_than_the_folds(tmp_path):
    tier = (
        pl.when(pl.int_range(pl.len()) < 2)
        .then(pl.lit("rare"))
        .otherwise(pl.col("churned") + (pl.col("age") > 50).cast(str))
    )
    table = accounts().with_columns(tier=tier).drop("churned")
    fw.train(table, target="tier", trials=0, compare=True).save(tmp_path / "m")
    model = fw.load(tmp_path / "m")
    scores = model.score(table)
    assert scores.columns == ["account_id", *(f"probability_{name}" for name in model.classes)]
    assert len(model.classes) == 5
    np.testing.assert_allclose(scores.drop("account_id").sum_horizontal(), 1)
    assert model.results.backtest.model().log_loss < 0.7 * model.results.backtest.model("baseline").log_loss
    assert model.evaluate(table).auc > 0.8
    with pytest.raises(fw.InputError, match="two classes"):
        fw.train(table, target="tier", model="stepwise")


def test_compare_adds_the_slower_models_and_codes_are_judged():
    results = fw.train(accounts(), target="churned", compare=True, **QUICK).results
    names = " | ".join(results.models["name"])
    for name in (
        "baseline",
        "ridge on all",
        "stepwise, 2",
        "additive, top",
        "boosted without response codes",
    ):
        assert name in names
    codes = results.findings.search.derived[0]
    assert codes.kind == "response codes"
    assert codes.loss_with < codes.loss_without


def test_a_category_counts_as_one_input_and_sentences_name_only_the_file(tmp_path):
    accounts().select("plan", "city", "churned").write_csv(tmp_path / "a.csv")
    results = fw.train(tmp_path / "a.csv", target="churned", **FEW, size=4).results
    assert results.backtest.model().features == 2
    assert "like those of a.csv." in results.summary()


def test_short_class_names_head_the_confusion_matrix():
    assert '<th scope="col">basic</th>' in fw.train(accounts(), target="plan", **QUICK).results.to_html()


def test_the_report_says_whether_the_saved_model_was_refitted():
    tested = fw.train(accounts(), target="churned", test=accounts(200, seed=1), **FEW)
    assert "refitted with those rows" in table_model().results.to_html()
    assert "refitted with those rows" not in tested.results.to_html()


def test_rows_without_a_target_are_counted():
    table = accounts().with_columns(pl.when(pl.int_range(pl.len()) >= 7).then("churned"))
    reading = fw.train(table, target="churned", **FEW).results.findings.reading
    assert (reading.rows_read, reading.rows_used, reading.left_out) == (600, 593, {"no target": 7})


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (accounts().head(10), {}, "too little to learn from"),
        (accounts().filter(churned="No"), {}, "too little to learn from"),
        (accounts().select("account_id", "churned"), {}, "no column to learn from"),
        (accounts(), {"weight": "spend"}, "blank or infinite"),
        (accounts().with_columns(w=pl.col("churned").eq("No") * 1.0), {"weight": "w"}, "zero wherever"),
        (accounts(), {"group": "plan"}, "'plan' has only 3 values"),
        (accounts().rename({"account_id": "control"}), {}, "own column 'control'"),
        (accounts(), {"horizon": "7d"}, "horizon= does not apply to a table"),
        (accounts(), {"positive": "Maybe"}, "'Maybe' is not in column"),
        (accounts(), {"budget": "soon"}, "budget= cannot be"),
    ],
)
def test_bad_tables(table, options, message):
    with pytest.raises(fw.InputError, match=message):
        fw.train(table, target="churned", **options)


def test_a_category_enters_the_stepwise_model_once_and_with_the_right_sign():
    model = fw.train(accounts(3000), target="churned", model="stepwise", size="all")
    drivers = model.results.findings.search.stepwise.drivers
    plans = [driver for driver in drivers if driver.name.startswith("plan")]
    assert [(driver.name, driver.effect > 0.3) for driver in plans] == [("plan (r)", True)]
