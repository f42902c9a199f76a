"""Lists, worth, amounts and horizons, against slow and obvious references."""

import msgspec
import numpy as np
import pytest
from sklearn import metrics as reference

from forewarn.evaluation.backtest import Backtest, Entry, HeldOut, assess
from forewarn.fitted.rule import Economics, Rule


def judge(held_out, entry, baseline=None, rule=None):
    entries = [entry] if baseline is None else [entry, Entry("baseline", baseline, 2)]
    found = assess(
        held_out, entries, chosen="m", baseline=None if baseline is None else "baseline", rule=rule
    )
    assert msgspec.json.decode(msgspec.json.encode(found), type=Backtest) == found
    return found


def spending(seed, rows=2000):
    random = np.random.default_rng(seed)
    expected = random.lognormal(2, 1, rows)
    return random, random.gamma(2 * random.poisson(expected / 20), 10), expected


def slow_gini(actual, scores):
    def area(order):
        return (np.cumsum(actual[order]) / actual.sum()).mean() - (len(actual) + 1) / (2 * len(actual))

    return area(np.argsort(-scores)) / area(np.argsort(-actual))


def test_lists_are_drawn_up_at_each_cutoff():
    random = np.random.default_rng(0)
    chances, rival, worth = random.random((3, 2, 300))
    labels = random.random((2, 300)) < chances
    cutoffs = np.repeat(np.array(["2024-01-01", "2024-02-01"], "datetime64[us]"), 300)
    held_out = HeldOut(labels.ravel(), cutoffs=cutoffs, worth=worth.ravel())
    found = judge(held_out, Entry("m", chances.ravel(), 1), rival.ravel(), Rule(top=30))

    def top(values, scores, size):
        return np.take_along_axis(values, np.argsort(-scores)[:, :size], 1).sum()

    assert [(each.size, each.of_rule) for each in found.lists] == [
        (n, n == 30) for n in (10, 20, 30, 50, 100)
    ]
    lost = labels * worth
    for each in found.lists:
        size = int(each.size)
        assert each.caught == pytest.approx(top(labels, chances * worth, size) / 2)
        assert each.baseline_caught == pytest.approx(top(labels, rival * worth, size) / 2)
        assert each.random_caught == pytest.approx(labels.mean() * size)
        assert each.worth_caught == pytest.approx(top(lost, chances * worth, size) / lost.sum())
        assert each.baseline_worth == pytest.approx(top(lost, rival * worth, size) / lost.sum())
        assert each.random_worth == pytest.approx(size / 300)
        assert each.worth_by_money == pytest.approx(each.worth_caught)
        assert each.worth_by_probability == pytest.approx(top(lost, chances, size) / lost.sum())


@pytest.mark.parametrize(
    "rule",
    [
        Rule(threshold=0.6),
        Rule(threshold=0.6, cap=0.1),
        Rule(share=0.2),
        Rule(economics=Economics(0.5, cost=0.2)),
    ],
)
def test_a_baseline_that_equals_the_model_has_the_same_lists_under_every_rule(rule):
    chances, worth, luck = np.random.default_rng(0).random((3, 600))
    cutoffs = np.repeat(np.array(["2024-01-01", "2024-02-01"], "datetime64[us]"), 300)
    found = judge(
        HeldOut(luck < chances, cutoffs=cutoffs, worth=worth), Entry("m", chances, 1), chances, rule
    )
    (ruled,) = (each for each in found.lists if each.of_rule)
    assert ruled.caught == pytest.approx(found.decision.caught / 2)
    for each in found.lists:
        assert (each.baseline_caught, each.baseline_worth) == pytest.approx((each.caught, each.worth_caught))


def test_lists_of_a_sample_are_of_all_customers():
    chances = np.linspace(1, 0, 1000)
    found = judge(HeldOut(chances > 0.9, sample_share=0.1), Entry("m", chances, 1), rule=Rule(top=2000))
    ruled = next(each for each in found.lists if each.of_rule)
    assert (ruled.size, ruled.caught, ruled.random_caught) == pytest.approx((2000, 1000, 200))
    assert found.each_time(found.decision.flagged) == pytest.approx(2000)


def test_figures_of_amounts_agree_with_references():
    random, actual, expected = spending(0)
    entry = Entry("m", 1.2 * expected, 1, low=0 * expected, high=2 * expected)
    found = judge(HeldOut(actual, amounts=True), entry, expected * random.lognormal(0, 1, len(actual)))
    model = found.model()
    assert model.explained == pytest.approx(reference.d2_tweedie_score(actual, 1.2 * expected, power=1.5))
    assert model.gini == pytest.approx(slow_gini(actual, expected))
    assert model.total_error == pytest.approx(1.2 * expected.sum() / actual.sum() - 1)
    assert model.coverage == pytest.approx((actual <= 2 * expected).mean())
    assert 0 < found.lead_interval[0] < model.gini - found.model("baseline").gini < found.lead_interval[1]
    assert (model.auc, found.decision, found.classes) == (None, None, ())


def test_the_interval_of_the_gini_is_as_wide_as_its_spread():
    models = [
        judge(HeldOut(actual, amounts=True), Entry("m", expected, 1)).model()
        for _, actual, expected in map(spending, range(100))
    ]
    widths = [np.ptp(model.gini_interval) for model in models]
    assert np.mean(widths) == pytest.approx(2 * 1.96 * np.std([model.gini for model in models]), rel=0.2)


@pytest.mark.parametrize("actual", [[0, 0, 0], [5, 5, 5], [-3, 0, 0]])
def test_amounts_that_do_not_vary_have_no_ranking(actual):
    model = judge(HeldOut(actual, amounts=True), Entry("m", [0, 1, 2], 1)).model()
    assert (model.gini, model.explained) == (None, None)


def test_each_horizon_is_judged_on_the_rows_that_know_it():
    random = np.random.default_rng(0)
    hazard = random.random(1000) / 100
    days = random.exponential(1 / hazard)
    chance = {horizon: 1 - np.exp(-hazard * horizon) for horizon in (30, 90, 180)}
    later = {90: np.where(np.arange(1000) < 600, days < 90, np.nan), 180: np.full(1000, np.nan)}
    entry = Entry("m", chance[30], 1, later={90: chance[90], 180: chance[180]})
    first, second, third = judge(HeldOut(days < 30, horizon_days=30, later=later), entry).horizons
    assert first.figures.auc == pytest.approx(reference.roc_auc_score(days < 30, hazard))
    assert second.figures.auc == pytest.approx(reference.roc_auc_score(days[:600] < 90, hazard[:600]))
    assert second.highest_actual == pytest.approx((days < 90)[np.argsort(-hazard[:600])[:60]].mean())
    assert (third.figures.rows, third.figures.base_rate, third.highest_actual) == (0, None, None)
    assert third.figures.mean_probability == pytest.approx(chance[180].mean())
