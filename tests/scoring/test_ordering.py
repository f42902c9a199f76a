from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from samples import day, log_model, shop

from forewarn.scoring import ordering
from forewarn.scoring.ordering import in_order


@pytest.mark.parametrize("digits", [0, 1, 9])
@pytest.mark.parametrize("room", [1, 20_000, 10**9])
def test_bands_follow_a_plain_sort(room, digits):
    rng = np.random.default_rng(0)
    scores = pl.DataFrame(
        {
            "who": rng.permutation(5000),
            "cutoff": pl.Series([day(2), day(1)]).gather(rng.integers(0, 2, 5000)),
            "probability": rng.random(5000).round(digits),
        }
    ).with_columns(at_risk=pl.when(pl.col("who") > 50).then(pl.col("probability") * (1 + pl.col("who") % 3)))
    by = ["at_risk", "probability"]
    bands = list(in_order([*scores.iter_slices(400), scores.clear()], room, by))
    expected = scores.sort("cutoff", *by, "who", descending=[False, True, True, False], nulls_last=True)
    assert_frame_equal(pl.concat(bands), expected)
    if room < 10**9 and digits == 9:
        assert max(len(band) for band in bands) < 1000


@pytest.mark.parametrize("rule", [{"top": 150}, {"top": "40%", "per": "device", "worth": "amount"}, {}])
def test_streamed_scores_equal_those_in_memory(rule, tmp_path, monkeypatch):
    monkeypatch.setattr(ordering, "_through_disk", through_disk := Mock(wraps=ordering._through_disk))
    options = {"at": [day(200), day(230)], "reasons": 2, "control": 0.3, "exclude": shop()[:9], **rule}
    expected = log_model().score(shop(), **options)
    counts = log_model().score(shop(), memory="600KB", out=tmp_path / "s.parquet", **options)
    assert_frame_equal(pl.read_parquet(tmp_path / "s.parquet"), expected)
    through_disk.assert_called_once()
    excluded = len(log_model().score(shop(), at=options["at"])) - len(expected)
    marks = expected.select("flagged", "control").sum().row(0, named=True)
    marks["flagged but held back"] = len(expected.filter("flagged", "control"))
    assert counts == {"rows": len(expected), "excluded": excluded, **marks}
