"""The one thing to do with a model: use it or not after training, and keep or retrain it later."""

import math
from typing import NamedTuple

from forewarn.evaluation.backtest import Backtest, ModelResult
from forewarn.evaluation.uncertainty import Z_95
from forewarn.findings.figures import amount, counted, fixed, percent
from forewarn.findings.records import Findings
from forewarn.findings.words import Words, words_for

FEW_OUTCOMES, _TOO_FEW_OUTCOMES = 30, 10
_SURE, _LIKELY = 2.33, 1.64
"""The standard errors that chance exceeds, in one direction, once in 100 and once in 20 times."""
_NOTABLE_LOSS, _LEAST_NOTABLE_LOSS = 0.1, 0.05
"""A fall in quality matters from this share of the model's lead over chance, and of a perfect model's."""
_FAR_OFF_ODDS, _FAR_OFF_TOTAL, _SURELY_OFF = 1.5, 1.25, 3
_NARROW_LEAD = 0.02
_HEADLINES = {
    "keep": "Keep this model.",
    "retrain": "Train it again.",
    "unclear": "It is unclear whether to keep it.",
}


class Verdict(NamedTuple):
    advice: str
    """use, doubt or avoid for a new model; keep, unclear or retrain for a saved one on newer data."""
    headline: str
    reason: str


def verdict(findings: Findings) -> Verdict:
    words = words_for(findings.subject)
    if findings.training is None:
        return _on_a_new_model(findings, words)
    advice, reason = _on_a_saved_model(findings.training, findings.backtest, findings.seen_in_training, words)
    if advice != "retrain" and findings.lately:
        advice, reason = _lately(findings.training, findings.lately, words) or (advice, reason)
    return Verdict(advice, _HEADLINES[advice], reason)


def beats_chance(backtest: Backtest, name: str | None = None) -> bool:
    model = backtest.model(name)
    if model.quality_interval:
        return model.quality_interval[0] > backtest.chance
    # There is no interval for a perfect ranking, or where the rows are too few to name a best model.
    return backtest.best is not None and (model.quality or 0) > backtest.chance


def rarer_outcomes(backtest: Backtest) -> float:
    """The number of rows with the rarer of two outcomes, which bounds how much the figures can tell."""
    rate = backtest.base_rate
    return backtest.rows * (min(rate, 1 - rate) if len(backtest.classes) == 2 else 1)


def bias(backtest: Backtest, words: Words) -> str:
    """A sentence if the predictions were far too low or too high, which a good ranking can hide."""
    expected, actual = backtest.mean_probability, backtest.base_rate
    if expected is None or actual <= 0 or (backtest.classes and actual == 1):
        return ""
    low, high = sorted((expected, actual))
    noise = (backtest.bias_margin or 0) / Z_95
    if backtest.classes:
        noise = max(noise, math.sqrt(expected * (1 - expected) / backtest.rows))
        near = high * (1 - low) < _FAR_OFF_ODDS * low * (1 - high)
    else:
        near = high < _FAR_OFF_TOTAL * low
    if near or high - low < _SURELY_OFF * noise:
        return ""
    way = "low" if expected < actual else "high"
    if not backtest.classes:
        found = f"it expected {amount(expected)} per {words.unit}, and the average was {amount(actual)}"
        return f"Its amounts ran too {way}: {found}."
    found = f"it expected {percent(expected)} to {words.do}, and {percent(actual)} did"
    return f"Its probabilities ran too {way}: {found}."


def _on_a_new_model(findings: Findings, words: Words) -> Verdict:
    backtest, rival = findings.backtest, findings.backtest.rival
    ranks = (
        f"It {'tells the classes apart' if backtest.by_class else f'ranks {words.units}'} better than chance"
    )
    if backtest.model().quality is None:
        reason = f"Every tested {words.unit} had the same outcome, so the ranking cannot be judged."
        return Verdict("avoid", "It could not be tested.", reason)
    if not beats_chance(backtest):
        return Verdict("avoid", "Do not rely on it yet.", "It has not been shown to beat chance.")
    if rarer_outcomes(backtest) < _TOO_FEW_OUTCOMES:
        return Verdict("doubt", "Do not rely on it yet.", f"{ranks}, but the test was too small to be sure.")
    if backtest.decision and (backtest.decision.profit or 0) < 0:
        return Verdict("avoid", "Do not rely on it yet.", f"{ranks}, but its list would have lost money.")
    if rival is None or backtest.lead_interval is None:
        return Verdict("use", "Worth using.", f"{ranks}.")
    low, high = backtest.lead_interval
    baseline = f"a simple baseline, which looks only at {findings.subject.baseline}."
    if low > 0:
        narrowly = "a little " if (low + high) / 2 < _NARROW_LEAD * (1 - backtest.chance) else ""
        return Verdict("use", "Worth using.", f"{ranks}, and {narrowly}better than {baseline}")
    if high < 0:
        reason = f"{ranks}, but worse than {baseline} Score with --use baseline."
        return Verdict("doubt", "The simple baseline did better.", reason)
    reason = f"{ranks}, but not measurably better than {baseline}"
    return Verdict("use", "Worth using, though a simple rule does about as well.", reason)


class _Fall(NamedTuple):
    """How far the ranking has fallen since training."""

    notable: bool
    standard_errors: float
    figures: str

    @property
    def clear(self) -> bool:
        return self.notable and self.standard_errors > _SURE


def _fall(then: Backtest, now: Backtest) -> _Fall:
    before, today = then.model(now.chosen), now.model()
    figures = f"({now.measure} {fixed(today.quality)}, against {fixed(before.quality)})"
    if before.quality is None or today.quality is None or now.best is None:
        return _Fall(False, 0.0, figures)
    fall, noise = before.quality - today.quality, math.hypot(_standard_error(before), _standard_error(today))
    least = max(_NOTABLE_LOSS * (before.quality - now.chance), _LEAST_NOTABLE_LOSS * (1 - now.chance))
    return _Fall(fall > least, fall / max(noise, 1e-9), figures)


def _on_a_saved_model(then: Backtest, now: Backtest, seen: bool, words: Words) -> tuple[str, str]:
    """Drift plays no part: a feature can move without harm, and a model can decay while none moves."""
    if seen:
        return "unclear", f"It was trained on most of these {words.units}. Give it newer ones."
    if now.model().quality is None:
        return "unclear", f"Every {words.unit} here had the same outcome, so the ranking cannot be judged."
    fall, off, ranks = _fall(then, now), bias(now, words), f"It ranks {words.units}"
    if fall.clear:
        return "retrain", f"{ranks} clearly worse than in training {fall.figures}. {off}".strip()
    if off:
        return "retrain", off
    if rarer_outcomes(now) < FEW_OUTCOMES:
        few = counted(rarer_outcomes(now), words.unit) + (" with the rarer outcome" * (len(now.classes) == 2))
        return "unclear", f"With only {few}, a change would not show. Evaluate again when there are more."
    if fall.notable and fall.standard_errors > _LIKELY:
        reason = f"{ranks} worse than in training {fall.figures}, but that may be chance."
        return "unclear", f"{reason} Evaluate again when more outcomes are known."
    if not beats_chance(now):
        return "unclear", f"Here it has not been shown to beat chance {fall.figures}."
    how = "about as well as" if fall.standard_errors > -_SURE else "better than"
    level = "" if now.by_class else ", and its predictions are not far off overall"
    return (
        "keep",
        f"{ranks} {'not measurably worse than' if fall.notable else how} in training {fall.figures}{level}.",
    )


def _lately(then: Backtest, lately: Backtest, words: Words) -> tuple[str, str] | None:
    """A change that the earlier dates hide. A shift in level alone may be a season."""
    fall, dates = _fall(then, lately), f"the latest {counted(lately.cutoffs, 'date')}"
    if fall.clear:
        return "retrain", f"On {dates} it ranks {words.units} clearly worse than in training {fall.figures}."
    if off := bias(lately, words):
        return "unclear", f"{off} That is only on {dates}, and may be a season. Evaluate again later."
    return None


def _standard_error(model: ModelResult) -> float:
    low, high = model.quality_interval or (0.0, 0.0)
    return (high - low) / (2 * Z_95)
