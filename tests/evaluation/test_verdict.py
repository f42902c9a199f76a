"""The verdict on a saved model, over seeded simulations in which the truth is known."""

from collections import Counter

import numpy as np
import pytest
from scipy.special import expit

from forewarn.evaluation.backtest import Entry, HeldOut, assess
from forewarn.findings.records import Findings, Reading, Subject
from forewarn.findings.verdict import verdict

SUBJECT = Subject("exit", "exit within 7 days", "customers", "newer data")


def period(random, rows, amounts, kept=1.0, shift=0.0):
    """The truth keeps a share of what the model knows, and moves by `shift`."""
    known, unknown = random.normal(0, 1.2, (2, rows))
    truth = kept * known + (1 - kept**2) ** 0.5 * unknown + shift - 1.5
    if amounts:
        labels, predicted = random.gamma(random.poisson(np.exp(truth + 1))), np.exp(known - 0.5)
    else:
        labels, predicted = random.random(rows) < expit(truth), expit(known - 1.5)
    return assess(HeldOut(labels, amounts=amounts), [Entry("m", predicted, 3)], chosen="m")


def verdicts(rows=1500, amounts=False, **change):
    found = Counter()
    for seed in range(40):
        random = np.random.default_rng(seed)
        then, now = period(random, 1000, amounts), period(random, rows, amounts, **change)
        findings = Findings("evaluate", SUBJECT, Reading("log", 0, 0, {}, ()), now, None, training=then)
        found[verdict(findings).advice] += 1
    return found


@pytest.mark.parametrize("amounts", [False, True])
@pytest.mark.parametrize(
    ("change", "right"),
    [({}, "keep"), ({"shift": 0.05}, "keep"), ({"kept": 0.5}, "retrain"), ({"shift": 0.9}, "retrain")],
)
def test_the_verdict_is_right_nine_times_in_ten(amounts, change, right):
    assert verdicts(amounts=amounts, **change)[right] >= 36


def test_a_few_rows_never_earn_keep_and_seldom_retrain():
    found = verdicts(rows=50)
    assert found["keep"] == 0
    assert found["unclear"] >= 36
