"""Trees as arrays, against LightGBM's own predictions."""

import subprocess
import sys
from pathlib import Path

import lightgbm
import numpy as np
import pytest
from msgspec.structs import replace

from forewarn.fitted.tree_text import trees_from_texts

NAMES = ["a", "b", "unused", "c"]


def grown(seed, width=4, rounds=12, **settings):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(600, 4)).round(1).astype(np.float32)
    y = np.digitize(
        x[:, 0] + x[:, 1] * x[:, 3] + rng.normal(size=600), [0, 1][: settings.get("num_class", 2) - 1]
    )
    x[:, 2], x[rng.random(600) < 0.2 + 0.3 * (y > 0), 1] = 0, np.nan
    settings = {"objective": "binary", "verbosity": -1, "num_threads": 1, "min_data_in_leaf": 3} | settings
    return lightgbm.train(settings, lightgbm.Dataset(x[:, :width], y), rounds)


def trees_of(*boosters):
    return trees_from_texts(NAMES, [booster.model_to_string() for booster in boosters])


def awkward_rows(trees, rows=5_000):
    """Values on each split and just beside it, and missing ones in columns that training saw whole."""
    edges = trees.thresholds[np.abs(trees.thresholds) > 1e-30]
    near = [edges, np.nextafter(edges, np.float32(np.inf)), np.nextafter(edges.astype(float), np.inf)]
    return np.random.default_rng(0).choice(np.concatenate([*near, [np.nan, 0, 1e30] * 30]), (rows, 4))


@pytest.mark.parametrize(
    "settings",
    [{}, {"objective": "multiclass", "num_class": 3}, {"objective": "tweedie"}, {"min_data_in_leaf": 400}],
    ids=["binary", "classes", "amount", "no splits"],
)
def test_the_arrays_predict_as_lightgbm_does(settings):
    boosters = [grown(0, **settings), grown(1, width=2, **settings)]
    trees = trees_of(*boosters)
    x = awkward_rows(trees)
    each = [one.predict(x[:, : one.num_feature()].astype(np.float32), raw_score=True) for one in boosters]
    assert "unused" not in trees.columns
    found = trees.log_odds(dict(zip(NAMES, x.T)), len(x))
    np.testing.assert_allclose(found, np.mean(each, axis=0), rtol=0, atol=1e-12)


def test_contributions_add_up_to_the_log_odds():
    trees = trees_of(grown(0), grown(1))
    columns = dict(zip(NAMES, awkward_rows(trees).T))
    base, effects = trees.contributions(columns, 5_000)
    np.testing.assert_allclose(
        base + sum(effects.values()), trees.log_odds(columns, 5_000), rtol=0, atol=1e-12
    )


def test_the_contributions_of_single_splits_are_lightgbms_shapley_values():
    booster = grown(0, rounds=40, num_leaves=2)
    trees = trees_of(booster)
    x = awkward_rows(trees, 50).astype(np.float32)
    base, effects = trees.contributions(dict(zip(NAMES, x.T)), len(x))
    expected = dict(zip([*NAMES, "base"], booster.predict(x, pred_contrib=True).T))
    assert len(effects) > 1
    for name, effect in (effects | {"base": np.full(len(x), base)}).items():
        np.testing.assert_allclose(effect, expected[name], atol=1e-12)


def test_trees_that_the_arrays_cannot_describe_are_refused():
    with pytest.raises(ValueError, match="plain numeric splits"):
        trees_of(grown(0, zero_as_missing=True))


@pytest.mark.parametrize("field", ["roots", "reads", "left", "right"])
def test_a_position_outside_the_arrays_is_refused(field):
    trees = trees_of(grown(0))
    with pytest.raises(ValueError, match="point outside"):
        replace(trees, **{field: getattr(trees, field) + 10_000})


def test_scoring_imports_no_learner():
    stem = Path(__file__).parent / "format-1/table"
    code = f"""
import sys, forewarn as fw
fw.load({f"{stem}.forewarn"!r}).score({f"{stem}.input.parquet"!r}, use="boosted", reasons=2)
print(*{{"lightgbm", "sklearn"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
