import msgspec
import numpy as np
import pytest

from forewarn.evaluation.drift import Profile, profile, shifts


def shift(before, now):
    return shifts({"x": profile(before)}, {"x": now}, {})[0]


def test_the_index_is_the_population_stability_index():
    found = shift([0] * 50_000 + [1] * 50_000, [0] * 80_000 + [1] * 20_000)
    assert found.index == pytest.approx(0.3 * np.log(0.8 / 0.5) - 0.3 * np.log(0.2 / 0.5), rel=1e-3)
    assert (found.mean_before, found.mean_now, found.drifted) == pytest.approx((0.5, 0.2, True))


@pytest.mark.parametrize("rows", [0, 1, 5, 20, 100])
def test_small_samples_of_the_same_thing_have_not_drifted(rows):
    random = np.random.default_rng(rows)
    before = {"x": profile(random.normal(size=5000))}
    assert not any(shifts(before, {"x": random.normal(size=rows)})[0].drifted for _ in range(200))


@pytest.mark.parametrize("now", [0.0, np.nan], ids=["vanished", "missing"])
def test_a_column_that_stops_arriving_has_drifted(now):
    assert shift(np.random.default_rng(0).poisson(1, 2000), np.full(200, now)).drifted


@pytest.mark.parametrize("now", [0.0, 2.0])
def test_a_constant_can_drift_either_way(now):
    assert shift(np.ones(200), np.full(200, now)).drifted


def test_the_largest_shift_comes_first_with_its_reading():
    values = np.random.default_rng(0).normal(size=1000)
    found = shifts(dict.fromkeys("ab", profile(values)), {"a": values, "b": values + 1}, {"b": "spend"})
    assert [(each.reading, each.drifted) for each in found] == [("spend", True), ("a", False)]


@pytest.mark.parametrize("values", [[], [np.nan], [1, 2, np.inf, np.nan]])
def test_a_profile_survives_json(values):
    assert msgspec.json.decode(msgspec.json.encode(profile(values)), type=Profile) == profile(values)


def test_single_and_double_precision_of_the_same_values_have_not_drifted():
    values = np.tile([0.7, 0.9, 1.3], 500)
    assert shifts({"x": profile(values.astype(np.float32))}, {"x": values})[0].index == 0
