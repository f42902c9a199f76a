"""Models saved by each release open whole, and give the scores that they gave then."""

from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import forewarn as fw
from forewarn.fitted.file import FORMAT_VERSION

HERE = Path(__file__).parent
SAVED = sorted(HERE.glob("format-*/*.forewarn"))


def test_every_format_has_fixtures():
    assert {path.parent.name for path in SAVED} == {f"format-{n + 1}" for n in range(FORMAT_VERSION)}


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_saved_model_scores_as_it_did(path):
    model, expected = fw.load(path), pl.read_parquet(path.with_suffix(".scores.parquet"))
    customers = path.with_suffix(".customers.parquet")
    options = {"customers": customers} if customers.exists() else {}
    project = path.with_suffix(".toml")
    options |= {"config": project} if project.exists() else {"data": path.with_suffix(".input.parquet")}
    assert set(expected["use"]) == set(model.fitted.scorer.blends)
    for (use,), scores in expected.partition_by("use", as_dict=True, include_key=False).items():
        found = model.score(use=use, **options)
        key = scores.columns[0]
        assert_frame_equal(found.sort(key), scores.sort(key), rel_tol=0, abs_tol=1e-9)
    figure = f"{model.results.auc:.3f}" if model.classes else model.results.findings.subject.outcome
    assert figure in model.results.to_html()
