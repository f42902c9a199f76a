"""Measure a campaign from its score files, and the later data that shows what the flagged went on to do."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from msgspec.structs import replace

from forewarn.campaigns.arms import Experiment
from forewarn.campaigns.balance import check_balance
from forewarn.campaigns.effect import Effect
from forewarn.campaigns.from_table import filled
from forewarn.columns.dates import format_time
from forewarn.columns.tables import read_classes, read_keys, read_numbers
from forewarn.errors import InputError, warn
from forewarn.features.attributes import customer_column
from forewarn.findings.figures import counted
from forewarn.fitted.inputs.table import TableInputs
from forewarn.io.matching import matching
from forewarn.io.options import FileOptions
from forewarn.io.raw import RawTable
from forewarn.logs.history import History
from forewarn.logs.reading import Log
from forewarn.outcomes.definitions import Target
from forewarn.outcomes.labelling import label
from forewarn.scoring.exclusions import flagged_rows, read_mark
from forewarn.scoring.logs import SnapshotReader
from forewarn.scoring.worth import UsualTotal, table_worth

_MOST_UNKNOWN = 0.05
_OUTCOMES = {"key": pl.String, "outcome": pl.Float64}


def first_flags(files: Sequence[RawTable], customer: str, dated: bool) -> pl.DataFrame:
    """Each flagged customer's first flag. A later one may depend on what the first contact did."""
    flags = pl.concat(_flags(scores, customer, dated) for scores in files).drop_nulls("key")
    if flags.is_empty():
        raise InputError(f"Nobody is flagged in {files[0].source}. Give the scores of a campaign.")
    if len(switched := flags.filter(pl.col("control").n_unique().over("key") > 1)["key"].unique()):
        warn(
            f"{counted(len(switched), 'customer')} were held back in some scores and not in others, which "
            "makes an effect look smaller. Keep --control and --seed the same throughout a campaign."
        )
    return flags.sort("cutoff", maintain_order=True).unique("key", keep="first", maintain_order=True)


def effect_on_log(log: Log, reader: SnapshotReader, flags: pl.DataFrame, force: bool) -> Effect:
    target, worth = reader.inputs.target, reader.worth
    if target.kind == "labels":
        raise InputError(
            "This model's outcome is not in its log. Join your labels to the flagged rows of the scores, and "
            "give that table with --target, --treatment control and --control true."
        )
    # All that happens after a contact counts, however soon.
    target, end = replace(target, lead=0), log.census.labelled_until
    due = flags.filter(pl.col("cutoff") + target.horizon <= end)
    if due.is_empty():
        needed = format_time(flags["cutoff"][0] + target.horizon)
        raise InputError(
            f"It is too soon to tell: the log ends at {format_time(end)}, and must run to {needed}."
        )
    waiting = len(flags) - len(due)
    notes = [f"Left out {counted(waiting, 'customer')} whose horizon has not ended yet."] * bool(waiting)
    histories = (History(part) for part in log.parts())
    found = pl.concat(pl.concat(_outcomes(history, target, due, reader)) for history in histories)
    money = f"total {worth.name}" if isinstance(worth, UsualTotal) else None
    return _effect(
        due,
        found,
        target.reading.replace("within the next", "within"),
        worth.name if worth else None,
        money,
        notes,
        force,
    )


def effect_on_table(
    raw: RawTable,
    inputs: TableInputs,
    classes: tuple[str, ...],
    flags: pl.DataFrame,
    worth: str | None,
    options: FileOptions,
    force: bool,
) -> Effect:
    if classes:
        places = read_classes(raw, inputs.target, classes=classes)[0]
        outcomes, outcome = np.where(places < 0, np.nan, places), f"{inputs.target} = {classes[1]}"
    else:
        outcomes, outcome = read_numbers(raw, inputs.target, options), inputs.target
    found = pl.DataFrame(
        {"key": read_keys(raw, inputs.identifiers[0]), "outcome": outcomes}, nan_to_null=True
    )
    if worth:
        found = found.with_columns(worth=pl.Series(table_worth(raw, worth, options), nan_to_null=True))
    found = found.drop_nulls(list(_OUTCOMES)).unique("key", keep="first")
    return _effect(flags, found, outcome, worth, None, [], force)


def _flags(scores: RawTable, customer: str, dated: bool) -> pl.DataFrame:
    if not matching("control", scores.frame.columns):
        raise InputError(
            f"{scores.source} has no column 'control', so nobody was held back to compare with. Score with "
            "--control 10%, and leave those customers alone."
        )
    if dated:
        flagged, flags = flagged_rows(scores, customer)
    else:
        flagged = scores.filter(read_mark(scores, "flagged"))
        flags = read_keys(flagged, customer_column(flagged, customer)).to_frame("key").with_columns(cutoff=0)

    def numbers(*names: str) -> pl.Series:
        found = next(filter(None, (matching(name, flagged.frame.columns) for name in names)), None)
        return pl.Series(
            read_numbers(flagged, found) if found else np.full(len(flags), np.nan), nan_to_null=True
        )

    return flags.with_columns(
        control=read_mark(flagged, "control"),
        score=numbers("probability", "expected"),
        worth=numbers("worth"),
    )


def _outcomes(
    history: History, target: Target, flags: pl.DataFrame, reader: SnapshotReader
) -> list[pl.DataFrame]:
    """What those of a log's part did in the horizon after their flag."""
    found, worth = [], reader.worth
    for (cutoff,), flagged in flags.group_by("cutoff"):
        everyone = label(history, target, [cutoff], reader.contracts)
        labelled = everyone[history.keys(everyone.snapshots).is_in(flagged["key"].implode()).to_numpy()]
        snapshots = labelled.snapshots
        columns = {"key": history.keys(snapshots), "outcome": labelled.labels.astype(float)}
        if worth:
            columns["worth"] = worth.at(history, snapshots)
        if isinstance(worth, UsualTotal):
            columns["money"] = worth.after(history, snapshots)
        found.append(pl.DataFrame(columns, nan_to_null=True))
    return found


def _effect(
    flags: pl.DataFrame,
    found: pl.DataFrame,
    outcome: str,
    worth_name: str | None,
    money_name: str | None,
    notes: list[str],
    force: bool,
) -> Effect:
    """`found` has each customer's outcome and may have their worth and the money that they brought."""
    rows = flags.join(found, "key", suffix=" found", maintain_order="left")
    if unknown := len(flags) - len(rows):
        if unknown > _MOST_UNKNOWN * len(flags) and not force:
            raise InputError(
                f"The data has no outcome for {unknown:,} of the {len(flags):,} flagged customers, such as "
                f"{flags.join(found, 'key', 'anti')['key'][0]!r}. Give all the data that was scored, "
                "and what came since. To compare the rest, give --force."
            )
        notes = [*notes, f"Left out {counted(unknown, 'customer')} with no outcome in the data."]
    # The scores hold the worth from before the contact, which today's table may not.
    known = rows["worth" if rows["worth"].count() or not worth_name else "worth found"]
    worth = known.fill_null(0).to_numpy() if known.count() else None
    outcomes, scores = rows["outcome"].to_numpy(), rows["score"]
    money: np.ndarray | None
    if money_name:
        money = rows["money"].to_numpy()
    elif (money := None if worth is None else worth * outcomes) is not None:
        money_name = f"{worth_name or 'worth'} of those with that outcome"
    arms = 1 - rows["control"].to_numpy().astype(np.int64)
    covariate = filled(scores.to_numpy()) if scores.count() else None
    experiment = Experiment(("control", "contacted"), arms, outcomes, covariate, money, worth)
    effect = Effect(experiment, outcome, money_name, notes)
    traits = {name: [each] for name, each in (("score", covariate), ("worth", worth)) if each is not None}
    check_balance(experiment, traits, "Hold customers back with --control, not by choice.", force)
    return effect
