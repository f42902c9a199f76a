import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from samples import day, log_model, shop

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
    )
    bands = list(in_order([*scores.iter_slices(400), scores.clear()], room))
    expected = scores.sort("cutoff", "probability", "who", descending=[False, True, False])
    places = [(band.ahead + place, band.total) for band in bands for place in range(len(band.scores))]
    assert_frame_equal(pl.concat(band.scores for band in bands), expected)
    assert places == expected.select(pl.int_range(pl.len()).over("cutoff"), n=pl.len().over("cutoff")).rows()
    if room < 10**9 and digits == 9:
        assert max(len(band.scores) for band in bands) < 1000


@pytest.mark.parametrize("rule", [{"top": 150}, {"top": "40%"}, {}])
def test_streamed_scores_equal_those_in_memory(rule, tmp_path):
    options = {"at": [day(200), day(230)], "reasons": 2, "control": 0.3, "exclude": shop()[:9], **rule}
    expected = log_model().score(shop(), **options)
    counts = log_model().score(shop(), memory="200KB", out=tmp_path / "s.parquet", **options)
    assert_frame_equal(pl.read_parquet(tmp_path / "s.parquet"), expected)
    assert counts == {"rows": len(expected), **expected.select("flagged", "control").sum().row(0, named=True)}
