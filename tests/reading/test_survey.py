"""Surveys of a log's partitions, merged as Spark merges them, against one survey of all its rows."""

from copy import deepcopy

import polars as pl
import pytest

from forewarn.io.options import NO_OPTIONS
from forewarn.io.raw import numbered
from forewarn.logs.intake.survey import Survey
from forewarn.logs.schema import Request

ROWS = 120


def ending(usual, last):
    return [usual] * (ROWS - 1) + [last]


# In most columns, one row alone settles the matter.
LOG = pl.DataFrame(
    {
        "user": "a",
        "date": ending("01/02/2024", "03/25/2024"),
        "amount": ending("1.234", "1,5"),
        "quantity": ending(None, 3),
        "branch": ending("12", "007"),
        "size": ending("40", "XL"),
        "shipped": ending("NA", "2024-03-01"),
        "note": ending("2024-03-01", "late"),
        "date_paid": ending(0, 20240301),
        "empty": ending("", None),
        "token": [f"t{row}" for row in range(ROWS)],
        "page": [f"p{row % 60}" for row in range(ROWS)],
    }
)


def blank_survey(whole=False):
    return Survey(numbered(LOG.clear(), "log"), Request("user", "date"), NO_OPTIONS, whole)


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("rows", [50, 60, ROWS - 1])
def test_merged_and_batched_surveys_give_the_schema_of_the_whole(rows, backwards):
    whole, batched, merged = blank_survey(whole=True), blank_survey(), blank_survey()
    whole.add(numbered(LOG, "log"))
    for part in [*(LOG.reverse() if backwards else LOG).iter_slices(rows), LOG.clear()]:
        batched.add(numbered(part, "log"))
        own = blank_survey()
        own.add(numbered(part, "log"))
        merged.merge(deepcopy(own))
    schema = whole.schema()
    assert merged.schema() == batched.schema() == schema
    assert (schema.values, schema.texts) == (("amount", "quantity"), ("branch", "note", "page", "size"))
    assert schema.spellings == {"date": "month first", "amount": "decimal comma"}
    assert len(merged.notes) == len(whole.notes) == 1
