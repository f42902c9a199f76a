"""Findings of every kind, made from simulated predictions."""

import numpy as np

from forewarn.campaigns.default_rule import default_rule
from forewarn.evaluation.backtest import Entry, HeldOut, assess
from forewarn.evaluation.drift import Drift, profile, shifts
from forewarn.findings import records as account
from forewarn.findings.summary import Findings
from forewarn.fitted.predictors import Step, probabilities
from forewarn.fitted.rule import Economics, Rule

KINDS = ("churn", "exit", "table", "multiclass", "evaluate", "total", "backtest")
NOISE = {"baseline": 1.1, "stepwise": 0.4, "additive": 0.33, "boosted": 0.31, "blend": 0.3}
CUTOFFS = np.datetime64("2024-03-01", "us") + np.arange(9) * np.timedelta64(30, "D")


def findings(kind, rows=3000, word="purchase"):
    """`word` appears wherever the user's own text can."""
    random = np.random.default_rng(0)
    on_log = kind not in ("table", "multiclass")
    held_out, entries = {"multiclass": _classes, "total": _amounts}.get(kind, _binary)(
        random, kind, rows, word
    )
    rule = (
        None if kind in ("multiclass", "total") else default_rule(held_out.labels, entries[-1].probabilities)
    )
    if kind == "exit":
        rule = Rule(economics=Economics(0.3, 120, 5, 2))
    subject = account.Subject(
        kind={"evaluate": "churn", "backtest": "churn", "multiclass": "table"}.get(kind, kind),
        outcome=f"no {word} within the next 30 days" if on_log else f"{word} = Yes",
        population=f"customers with a {word} in the last 90 days" if on_log else f"rows of {word}.csv",
        held_out="the 2 latest cutoffs, which no choice has seen" if on_log else "a fifth of the rows",
    )
    backtest = assess(held_out, entries, chosen="blend", baseline="baseline", rule=rule)
    reading = _reading(word, on_log)
    if kind == "evaluate":
        return Findings(
            "evaluate", subject, reading, backtest, rule, drift=_drift(random, word), training=backtest
        )
    if kind == "backtest":
        rounds = tuple(account.Round(part.name, part.name, part) for part in backtest.by_cutoff)
        return Findings("backtest", subject, reading, backtest, rule, rounds=rounds)
    groups = (account.Group(word, 0.7, 0.4), account.Group("others", 0.3, 0.1))
    drivers = (account.TopicDriver(word, 1.0, "by level", f"{word} 40%, others 10%.", word, groups),)
    return Findings("train", subject, reading, backtest, rule, _search(random, word, on_log), drivers=drivers)


def _amounts(random, _kind, rows, _word):
    expected = random.lognormal(3, 1, rows)
    actual = random.gamma(random.poisson(expected / 30), 30)
    entries = [
        Entry("baseline", expected * random.lognormal(0, 0.5, rows), 3),
        Entry("blend", expected, 9, 0 * expected, 2.5 * expected, later={90: 3 * expected}),
    ]
    return HeldOut(actual, amounts=True, horizon_days=30, later={90: np.full(rows, np.nan)}), entries


def _binary(random, kind, rows, word):
    risk = random.normal(-2.5 if kind == "exit" else -0.8, 1.5, rows)
    labels = random.random(rows) < probabilities(risk)
    entries = [
        Entry(name, probabilities(risk + random.normal(0, noise, rows)), 3 + 9 * place)
        for place, (name, noise) in enumerate(NOISE.items())
    ]
    days = np.where(labels, 30 * random.beta(1, 1 + 2 * probabilities(risk)), np.inf)
    if kind == "table":
        entries[0] = Entry("baseline", np.full(rows, labels.mean()), 0)
        return HeldOut(labels, days_to_outcome=np.floor(days / 4)), entries
    held_out = HeldOut(
        labels,
        customers=np.arange(rows) // 2,
        cutoffs=CUTOFFS[-2:][np.arange(rows) % 2],
        days_to_outcome=days if kind == "exit" else None,
        silent_days=None if kind == "exit" else 90 * probabilities(risk + random.normal(-0.5, 1, rows)),
        segments=random.choice([word, "monthly", "yearly"], rows) if kind == "evaluate" else None,
        horizon_days=30,
        worth=random.lognormal(3, 1, rows) if kind == "exit" else None,
    )
    return held_out, entries


def _classes(random, _kind, rows, word):
    risk = random.normal([1, 0, 0, -1, -3], 1.5, (rows, 5))
    labels = random.multinomial(1, probabilities(risk)).argmax(axis=1)
    entries = [
        Entry("baseline", np.tile(np.bincount(labels, minlength=5) / rows, (rows, 1)), 0),
        Entry("blend", probabilities(risk), 20),
    ]
    return HeldOut(labels, classes=(word, "upgraded", "paused", "left", "refunded")), entries


def _reading(word, on_log):
    columns = (
        account.ColumnUse("customer_id", "identifier"),
        account.ColumnUse(word, "left out", f"always {word}"),
        *(account.ColumnUse(f"{word}_{number}", "number") for number in range(2 if on_log else 30)),
    )
    basics = (f"{word}.csv", 120_400, 120_000, {f"no {word}": 400}, columns, (f"Each {word} is activity.",))
    if not on_log:
        return account.Reading(*basics)
    uses = ["training"] * 3 + ["dropped", "training", "training", "refit only", "backtest", "backtest"]
    periods = tuple(
        account.Period(str(cutoff), str(cutoff + np.timedelta64(30, "D")), use, 1500, 540)
        for cutoff, use in zip(CUTOFFS, uses)
    )
    events, outages = {word: 20_000, "visit": 100_000}, (("2024-06-02", "2024-06-20"),)
    return account.Reading(*basics, "2024-01-01", "2024-11-26", 2100, events, periods, outages)


def _search(random, word, on_log):
    def driver(place, effect):
        far, near = 7 * (place + 1), 7 * (place % 3 == 2)
        step = Step(word, (0.5, 3.5, 8.5), tuple((random.normal(size=4) / (place + 1)).tolist()), 0.0)
        reading = f"{word} count from {far} to {near} days ago"
        window = (far, near) if on_log else None
        return account.Driver(f"{word}_count_{far}d_{near}d", reading, effect, window, step, (0, 14))

    ranked = tuple(driver(place, 34 / (place + 1)) for place in range(10))
    signed = tuple(driver(place, (-0.7) ** place) for place in range(6))
    sizes, trees = np.arange(1, 15), np.arange(1, 401)
    fit, loss = 9000 + 2000 / sizes, 0.45 + 0.2 * np.exp(-trees / 50)
    curves = (tuple(curve.tolist()) for curve in (fit, 0.1 / sizes**2, fit + 55 * sizes))
    trials = tuple(
        account.Trial({"num_leaves": 15, word: 0.05}, score, 200, score > 0.465, score < 0.452)
        for score in (0.458, 0.47, 0.455, 0.451, 0.468, 0.453)
    )
    return account.Search(
        blend={"stepwise": 0.2, "additive": 0.3, "boosted": 0.5},
        stepwise=account.StepwiseSearch(240, 6, "cv", 13_000, *curves, signed),
        additive=account.StumpSearch(260, tuple(loss.tolist()), tuple((loss + trees / 4e4).tolist()), ranked),
        boosted=account.BoostedSearch("log_loss", 5, trials, ranked),
        derived=() if on_log else (account.DerivedTrial("response codes", 12, 0.451, 0.46, True),),
    )


def _drift(random, word):
    names = [f"{word}_{number}" for number in range(4)]
    before = {name: profile(random.normal(5, 1, 2000)) for name in names}
    now = {name: random.normal(5 + place / 4, 1, 2000) for place, name in enumerate(names)}
    return Drift(0.31, 0.37, shifts(before, now, {name: f"mean {name} amount" for name in names}))
