"""One ranked list of what moves the model in use, by topic, with what actually happened across each.

A topic's share is how far the predictions move when its columns are swapped with another row's. That works
for every kind of model and outcome, and costs one batch of predictions.
"""

import calendar
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from forewarn.findings.figures import amount, capitalised, percent
from forewarn.findings.records import TopicDriver
from forewarn.findings.words import Words
from forewarn.fitted.inputs.log import LogInputs
from forewarn.fitted.inputs.table import TableInputs
from forewarn.fitted.scorer import Scorer
from forewarn.outcomes.horizons import INTERVAL
from forewarn.scoring.reasons.own_names import OwnNames, column_readings
from forewarn.scoring.reasons.topics import SILENCES, Topic, plainness, topics_of
from forewarn.scoring.reasons.wording import SHARES, UNITLESS, unitless_words
from forewarn.training.examples import Examples
from forewarn.workflows.grouping import Grouping, Scale, by_level, by_range

_PREDICTIONS, _FEWEST_SHUFFLED, _MOST_SHUFFLED = 12_000, 60, 1_000
_MOST_ROWS, _MOST_DRIVERS, _MOST_SOURCES = 20_000, 30, 12
_MOST_LISTED = 4
_AWKWARD = 0.25
"""A column that is harder to read is shown only if this share of its pattern still outweighs the others."""


class _Column(NamedTuple):
    words: str
    scale: Scale = amount
    levels: Mapping[int, str] | None = None
    missing: str = "missing"
    plainness: float = 1.0
    is_wait: bool = False
    """Whether a larger value means fewer events, as the days since the last one does."""


def drivers_of(
    scorer: Scorer,
    examples: Examples,
    inputs: LogInputs | TableInputs,
    names: Mapping[str, str],
    words: Words,
) -> tuple[TopicDriver, ...]:
    """The largest topics of the default model, on a sample of the examples that it was fitted to."""
    use = scorer.default
    # With several horizons, the examples of the first come first.
    first = (
        np.flatnonzero(examples.base[INTERVAL] == examples.base[INTERVAL][0])
        if INTERVAL in examples.base
        else len(examples)
    )
    order = np.random.default_rng(0).permutation(first)[:_MOST_ROWS]
    readings = examples.readings
    topics = topics_of(inputs, scorer.derived, scorer.columns(use), readings, names)
    # A plain count can show a topic better than the columns of it that the model happens to read.
    kin = {topic.name: topic.sources for topic in topics_of(inputs, (), examples.candidates, readings, names)}
    sources = {
        topic.name: dict.fromkeys((*topic.sources[:_MOST_SOURCES], *kin.get(topic.name, ())[:_MOST_SOURCES]))
        for topic in topics
    }
    shown = (name for each in sources.values() for name in each if name in examples.base)
    sample = examples.only(list(dict.fromkeys([*scorer.base_columns(use), *shown])))[order]
    columns, described = scorer.complete(sample.base, use), _described(scorer, sample, inputs, names)
    moves = _movements(scorer, sample, columns, topics)
    # A log's weights level its seasons, and would hide the actual rates.
    outcomes = sample.labels, np.ones(len(sample)) if examples.on_log else sample.weights, sample.classes

    def grouped(name: str) -> tuple[_Column, Grouping]:
        column = described[name]
        if column.levels is None:
            return column, by_range(columns[name], column.scale, column.missing, *outcomes)
        return column, by_level(columns[name], column.levels, column.missing, *outcomes)

    def driver(topic: Topic, share: float) -> TopicDriver:
        def merit(found: tuple[_Column, Grouping]) -> float:
            column, grouping = found
            awkward = (grouping.direction == "mixed") + (column.is_wait and topic.counts_events)
            return grouping.strength * column.plainness * _AWKWARD**awkward

        column, grouping = max(map(grouped, sources[topic.name]), key=merit)
        direction, reading = grouping.direction, _reading(column.words, grouping, sample.classes, words)
        if column.is_wait and topic.counts_events:
            direction = {"raises": "lowers", "lowers": "raises"}.get(direction, direction)
        return TopicDriver(
            topic.name, share, direction, reading, column.words, grouping.groups, grouping.of_class
        )

    ranked = np.argsort(-moves, kind="stable")[:_MOST_DRIVERS]
    return tuple(driver(topics[place], float(moves[place] / moves.sum())) for place in ranked if moves[place])


def _movements(
    scorer: Scorer, sample: Examples, columns: Mapping[str, np.ndarray], topics: Sequence[Topic]
) -> np.ndarray:
    """The sample is in random order, so a row's neighbour is a random other row."""
    use, blocks = scorer.default, len(topics) + 1
    rows = min(int(np.clip(_PREDICTIONS // blocks, _FEWEST_SHUFFLED, _MOST_SHUFFLED)), len(sample))
    stacked = {name: np.tile(columns[name][:rows], (blocks, 1)) for name in scorer.columns(use)}
    for block, topic in enumerate(topics, 1):
        for name in topic.columns:
            stacked[name][block] = np.roll(stacked[name][0], 1)
    margins = scorer.log_odds({name: v.ravel() for name, v in stacked.items()}, blocks * rows, use)[use]
    # The log-odds of an unlikely outcome swing widely to no effect, so probabilities are compared.
    # Amounts stay as logarithms, or the few largest would decide.
    found = (sample.task.predictions(margins) if sample.classes else margins).reshape(blocks, -1)
    return np.asarray(np.abs(found[1:] - found[0]).mean(axis=1))


def _described(
    scorer: Scorer, sample: Examples, inputs: LogInputs | TableInputs, names: Mapping[str, str]
) -> dict[str, _Column]:
    """How each column is called, and how its values are written."""
    own, readings = OwnNames(names), sample.readings | {c.name: c.reading for c in scorer.derived}
    found = {name: _Column(words) for name, words in column_readings(inputs, readings, names).items()}
    on_log = isinstance(inputs, LogInputs)
    for feature in inputs.using(sample.base) if isinstance(inputs, LogInputs) else ():
        nouns, waits = (
            own.feature(feature).stream.nouns,
            feature.measure.startswith((*SILENCES, "gap_", "clumpiness")),
        )
        column = found[feature.name]._replace(
            missing="no value", plainness=plainness(feature, inputs), is_wait=waits
        )
        if feature.measure in UNITLESS:
            column = column._replace(words=unitless_words(feature, nouns), scale=None)
        found[feature.name] = (
            column._replace(scale=percent) if feature.measure in ("share", *SHARES) else column
        )
    for each in inputs.side_columns(sample.base) if isinstance(inputs, LogInputs) else inputs.columns:
        if each.part in ("weekday", "month"):
            parts = calendar.day_name if each.part == "weekday" else calendar.month_name[1:]
            found[each.name] = found[each.name]._replace(levels=dict(enumerate(parts, 1)))
        elif each.part == "days" and not on_log:
            found[each.name] = found[each.name]._replace(
                scale=lambda days: str(np.datetime64(int(days), "D"))
            )
    for name, levels in sample.levels.items():
        shown = {place: own.of(level) or level or "missing" for place, level in enumerate(levels)}
        found[name] = found[name]._replace(levels=shown)
    return found


def _reading(column: str, grouping: Grouping, classes: tuple[str, ...], words: Words) -> str:
    """Such as "Contract: Month-to-month 43%, One year 11%, Two year 2.8%", with what the figures are."""
    figure, opening = percent if classes else amount, capitalised(column)
    do, did = (
        (words.do, words.did)
        if (name := grouping.of_class) is None
        else (f"be in class {name}", f"were in class {name}")
    )
    if grouping.direction == "unclear":
        return f"{opening}: no clear pattern on its own."
    if grouping.direction == "by level":
        what = f"the share who {did}" if classes else "on average"
        few = len(grouping.groups) <= _MOST_LISTED
        # Two numbers in a row would read as one.
        each = [
            f"{group.label}{' gives' * group.label[-1:].isdigit()} {figure(group.rate)}"
            for group in (grouping.groups if few else grouping.ends)
        ]
        return f"{opening}: {', '.join(each) if few else 'from ' + ' down to '.join(each)} ({what})."
    if grouping.direction == "mixed":
        way, verb = "no steady direction", did
    else:
        rising = grouping.direction == "raises"
        effect = f"{'likelier' if rising else 'less likely'} to {do}"
        way = f"the higher, the {effect if classes else ('larger' if rising else 'smaller') + ' the amount'}"
        verb = ""
    first, last = grouping.ends
    start = f"{figure(first.rate)} {verb}".strip() if classes else f"on average {figure(first.rate)}"
    return f"{opening}: {way} ({start} at {first.label}, against {figure(last.rate)} at {last.label})."
