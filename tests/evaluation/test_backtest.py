import msgspec
import numpy as np
import pytest
from sklearn import metrics as reference

from forewarn.campaigns.default_rule import default_rule
from forewarn.errors import InputError
from forewarn.evaluation.backtest import Backtest, Entry, HeldOut, assess
from forewarn.evaluation.timeliness import Timing
from forewarn.fitted.rule import Economics, Rule

HALF = Rule(threshold=0.5)


def judge(held_out, chances, rule=HALF):
    backtest = assess(held_out, [Entry("m", chances, 1)], chosen="m", baseline=None, rule=rule)
    # JSON has no NaN, infinity or NumPy number, so this also shows that none is present.
    assert msgspec.json.decode(msgspec.json.encode(backtest), type=Backtest) == backtest
    return backtest


def simulated(rows=4000):
    random = np.random.default_rng(0)
    chances = random.beta(1, 2, rows)
    return random, random.random(rows) < chances, chances


def test_decisions_and_curves_agree_with_scikit_learn():
    random, y, chances = simulated()
    weights, flags = random.random(len(y)), chances >= 0.5
    backtest = judge(HeldOut(y, weights), chances)
    model, curves = backtest.model(), backtest.curves["m"]
    assert model.recall == pytest.approx(reference.recall_score(y, flags, sample_weight=weights))
    assert model.precision == pytest.approx(reference.precision_score(y, flags, sample_weight=weights))
    assert model.accuracy == pytest.approx(reference.accuracy_score(y, flags, sample_weight=weights))
    assert np.allclose(backtest.confusion, reference.confusion_matrix(y, flags, sample_weight=weights))
    assert np.trapezoid(curves.roc.y, curves.roc.x) == pytest.approx(model.auc, abs=0.002)
    assert np.interp(0.1, curves.gain.x, curves.gain.y) == pytest.approx(model.lift / 10, abs=0.005)
    assert len(curves.calibration.x) == 10
    assert curves.calibration.y == pytest.approx(curves.calibration.x, abs=0.07)


def test_a_near_copy_is_tied_and_a_weaker_model_is_not():
    random, y, chances = simulated()
    blurred = {"near": 0.01, "weak": 0.3}
    entries = [
        Entry(name, (chances + random.normal(0, sd, len(y))).clip(0, 1), 1) for name, sd in blurred.items()
    ]
    backtest = assess(HeldOut(y), [Entry("true", chances, 1), *entries], chosen="true", baseline="weak")
    assert [model.tied for model in backtest.models] == [True, True, False]
    assert 0 < backtest.lead_interval[0] < backtest.model().auc - backtest.model("weak").auc


def test_the_top_rule_applies_at_each_cutoff_and_one_class_there_is_no_error():
    cutoffs = np.array(["2024-02-01", "2024-01-01", "2024-02-01", "2024-01-01"], "datetime64[us]")
    backtest = judge(HeldOut([0, 1, 0, 0], cutoffs=cutoffs), [0.2, 0.9, 0.1, 0.8], Rule(top=1))
    found = [(part.name, part.flagged, part.precision, part.auc) for part in backtest.by_cutoff]
    assert found == [("2024-01-01", 1, 1, 1), ("2024-02-01", 1, 0, None)]


def test_profit_is_realised_from_outcomes():
    rule = Rule(economics=Economics(save_rate=0.5, gain=100, cost=10, annoyance=4))
    decision = judge(HeldOut([1, 0, 1, 0, 0]), [0.9, 0.8, 0.1, 0.1, 0.1], rule).decision
    assert (decision.caught, decision.needless, decision.missed) == (1, 1, 1)
    assert (decision.profit, decision.profit_contacting_all) == (40 - 14, 80 - 42)


def test_timeliness_counts_outcomes_by_day_and_censors_the_rest():
    held_out = HeldOut([1, 1, 1, 0, 0, 0], days_to_outcome=[0.5, 0, 2, np.inf, None, 3], horizon_days=3)
    found = judge(held_out, [0.9, 0.9, 0.1, 0.9, 0.1, 0.1]).timeliness
    assert [(band.start, band.outcomes, band.flagged["m"]) for band in found.bands] == [
        (0, 2, 2),
        (1, 0, 0),
        (2, 1, 0),
    ]
    assert found.models["m"] == Timing((0.5 + 0 + 3) / 3, (2 + 3 + 3) / 3, 0.25, 2)


def test_a_table_is_censored_at_its_largest_time():
    found = judge(HeldOut([1, 1, 0], days_to_outcome=[1, 4, np.inf]), [0.9, 0.1, 0.9]).timeliness
    assert (found.limit_days, found.models["m"].mean_flagged) == (4, 2.5)
    assert [band.outcomes for band in found.bands] == [0, 1, 0, 0, 1]


def test_churn_is_timed_by_silence():
    found = judge(HeldOut([1, 1, 1, 0], silent_days=[3, 40, 41, 1]), [0.1, 0.9, 0.9, 0.1]).timeliness
    filled = [
        (band.start, band.end, band.outcomes, band.flagged["m"]) for band in found.bands if band.outcomes
    ]
    assert filled == [(0, 7, 1, 0), (35, 42, 2, 2)]
    assert found.models["m"] == Timing(40.5, 2, 40.5, 3)


def test_many_cutoffs_and_segments_are_pooled_without_losing_rows():
    _, y, chances = simulated(500)
    segments = [None] * 100 + [f"shop {number}" for number in range(400)]
    backtest = judge(HeldOut(y, cutoffs=np.arange(500).astype("datetime64[D]"), segments=segments), chances)
    for parts in (backtest.by_cutoff, backtest.by_segment):
        assert (len(parts), sum(part.rows for part in parts)) == (24, 500)
    assert (backtest.by_segment[0].name, backtest.by_segment[0].rows) == ("(missing)", 100)


def test_several_classes_with_one_absent():
    chances = [[0.8, 0.1, 0.1], [0.3, 0.6, 0.1], [0.2, 0.7, 0.1], [0.1, 0.8, 0.1]]
    backtest = judge(HeldOut([0, 0, 1, 1], classes=("a", "b", "c")), chances)
    assert backtest.confusion == ((1, 1, 0), (0, 2, 0), (0, 0, 0))
    assert [(each.recall, each.auc) for each in backtest.by_class] == [(0.5, 1), (1, 1), (None, None)]
    assert (backtest.model().accuracy, backtest.decision) == (0.75, None)


def test_one_class_leaves_figures_undefined():
    backtest = judge(HeldOut([0, 0], days_to_outcome=[np.inf, np.inf]), [0.1, 0.2])
    assert (backtest.model().auc, backtest.model().precision, backtest.timeliness) == (None, None, None)


@pytest.mark.parametrize(
    ("held_out", "chosen", "message"),
    [
        (HeldOut([0, 1]), "other", "chosen cannot be 'other'"),
        (HeldOut([0, 1, 1]), "m", "2 probabilities of 'm' for 3 labels"),
        (HeldOut([0, 1], cutoffs=["soon", "later"]), "m", "dates or times"),
        (HeldOut([0, 1], days_to_outcome=[1, -2]), "m", "-2.0 at position 1"),
        (HeldOut([0, 1], classes=("a", "b", "c")), "m", "3 class names"),
    ],
)
def test_bad_input_is_named(held_out, chosen, message):
    with pytest.raises(InputError, match=message):
        assess(held_out, [Entry("m", [0.1, 0.2], 1)], chosen=chosen)


def test_the_default_rule_flags_as_many_as_have_a_rare_outcome():
    assert default_rule([1, 0, 0, 1, 0], [0.04, 0.012389, 0.01, 0.005, 0.001]) == Rule(threshold=0.0123)
    assert default_rule([1, 0, 0], [0.3, 0.2, 0.1], [1, 0.5, 1]) == Rule(threshold=0.3)
    assert default_rule([1, 1, 0], [0.9, 0.8, 0.1]) == HALF
    assert default_rule([1, 1, 0], [0.2, 0, 0]) == Rule(threshold=0.2)


def test_a_very_rare_outcome_gets_a_wider_net_down_to_twice_its_rate():
    labels = [1] + [0] * 999
    assert default_rule(labels, [0.4 - place / 2500 for place in range(1000)]) == Rule(threshold=0.392)
    assert default_rule(labels, [0.4] + [0.0005] * 999) == Rule(threshold=0.002)
    assert default_rule(labels, [0.9] + [0.1] * 999) == HALF
