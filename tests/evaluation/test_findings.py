import numpy as np
import pytest

from forewarn.evaluation.backtest import Entry, HeldOut, assess
from forewarn.findings import figures
from forewarn.findings.records import Reading, Subject
from forewarn.findings.summary import Findings, summary
from forewarn.fitted.rule import Economics, Rule

RANDOM = np.random.default_rng(0)
TRUTH, NOISE = RANDOM.random((2, 2000))
LABELS = RANDOM.random(2000) < TRUTH


def told(chances, baseline=None, labels=LABELS, threshold=0.5, economics=None, **known):
    entries = [Entry("blend", chances, 9), Entry("baseline", chances if baseline is None else baseline, 3)]
    rule = Rule(economics=economics) if economics else Rule(threshold=threshold)
    backtest = assess(HeldOut(labels, **known), entries, chosen="blend", baseline="baseline", rule=rule)
    subject = Subject("exit", "a cancellation within 7 days", "active customers", "the latest cutoff")
    return " ".join(summary(Findings("train", subject, Reading("log.csv", 0, 0, {}, ()), backtest, rule)))


@pytest.mark.parametrize(
    ("chances", "baseline", "verdict"),
    [
        (
            TRUTH,
            NOISE,
            "Worth using. It ranks customers better than chance, and better than a simple baseline",
        ),
        (TRUTH, TRUTH.round(2), "not measurably better than a simple baseline"),
        ((TRUTH + NOISE) / 2, TRUTH, "The simple baseline did better."),
    ],
)
def test_the_verdict_on_the_baseline_is_honest(chances, baseline, verdict):
    assert verdict in told(chances, baseline)


def test_the_list_is_set_beside_the_baselines_and_a_random_one():
    labels, chances = [1, 1, 0, 1, 0, 0, 0, 0] * 50, [0.9, 0.8, 0.7, 0.4, 0.3, 0.2, 0.1, 0.1] * 50
    text = told(chances, [0.9, 0.1, 0.8, 0.2, 0.7, 0.1, 0.1, 0.1] * 50, labels)
    assert "150 customers, and 100 of them left, which is 67% of all who did" in text
    assert "A random list as long would have held 56, and the simple baseline's 50." in text


def test_no_action_is_advised_on_noise():
    assert "Do not rely on it yet" in told(NOISE)
    assert "Contact" not in told(NOISE)
    assert "Contact those with a probability of at least 50%" in told(TRUTH)


def test_no_action_is_advised_where_the_rule_lost_money():
    money = Economics(save_rate=1, gain=10, cost=6)
    assert "Contact those with a positive expected profit" in told(TRUTH, economics=money)
    losing = told(TRUTH**0.1, economics=money)
    assert "Do not rely on it yet" in losing
    assert "the profit would have been -" in losing


def test_several_classes_are_held_against_chance_too():
    labels, guesses = np.arange(300) % 3, np.random.default_rng(1).dirichlet([1, 1, 1], 300)
    assert "not been shown to beat chance" in told(guesses, labels=labels)
    assert "beat chance" not in told((guesses + np.eye(3)[labels]) / 2, labels=labels)


def test_probabilities_that_are_far_off_are_pointed_out():
    assert "ran too low: it expected 25%" in told(TRUTH / 2)
    assert "ran too high" in told(TRUTH**0.3)
    assert "ran too" not in told(TRUTH * 0.95)
    assert "ran too" not in told([0.3, 0.1, 0.2, 0.2], labels=[1, 0, 1, 0])


def test_one_lucky_row_proves_nothing():
    text = told([0.9, 0.1, 0.2, 0.3], labels=[1, 0, 0, 0])
    assert "not been shown to beat chance" in text
    assert "With only 1 customer of the rarer outcome" in text


def test_a_rule_that_flags_no_one_is_pointed_out():
    assert "would have flagged no one" in told(TRUTH, threshold=1.0)


def test_the_warning_time_is_given():
    text = told([0.9, 0.1, 0.1], labels=[1, 1, 0], days_to_outcome=[1, 5.5, np.inf], horizon_days=7)
    assert "typically left 1 day after being scored; those that it missed, after 5.5 days." in text


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0%"), (0.00042, "0.042%"), (0.034, "3.4%"), (0.5, "50%"), (0.9996, "99.96%"), (1, "100%")],
)
def test_a_share_is_not_rounded_to_none_or_all(share, text):
    assert figures.percent(share) == text
