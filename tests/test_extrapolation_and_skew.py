"""Trends, skewed and non-negative data, and prediction intervals that fit each row."""

import numpy as np
import pandas as pd
import pytest

from galaxy_fnn.interval_widths import fit_width_terms
from galaxy_fnn.trend import fit_trend

pytestmark = pytest.mark.slow


def train_and_predict(fnn, table, test_table):
    """With the recommended network, at its lowest effort."""
    result = fnn("train", table=table, target="y", task="regression", test_table=test_table, effort="fast")
    return result, result.read_table()


def compute_coverage_by_fifth(predictions, order):
    is_covered = predictions.true_y.between(predictions.low_y, predictions.high_y)
    return is_covered.groupby(pd.qcut(np.asarray(order).argsort().argsort(), 5)).mean().tolist()


def test_only_a_certain_and_straight_effect_is_a_trend():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 2, (2000, 4))
    y = 3 * x[:, 0] + 2 * x[:, 1] ** 2 + 3 * np.tanh(4 * x[:, 2]) + rng.normal(0, 0.1, 2000)
    assert fit_trend(x, y[:, None], 4)[:, 0] == pytest.approx([3, 0, 0, 0], abs=0.1)


def test_a_sum_that_passes_through_a_floor_has_no_trend():
    x = np.random.default_rng(0).normal(size=(500, 6))
    assert not fit_trend(x, np.maximum(x.sum(axis=1, keepdims=True), -1), 6).any()
    assert fit_trend(x, x.sum(axis=1, keepdims=True), 6) == pytest.approx(1)


def test_constant_noise_rarely_gets_varying_widths():
    rngs = map(np.random.default_rng, range(60))
    terms = [fit_width_terms(r.normal(size=(300, 8)), r.normal(size=300), np.abs(r.normal(size=300))) for r in rngs]
    assert sum(map(bool, terms)) <= 7


def test_a_straight_line_continues(fnn):
    rng = np.random.default_rng(0)
    dose = rng.uniform(0, 10, 300)
    table = pd.DataFrame({"dose": dose, "y": 5 + 2 * dose + rng.normal(0, 0.5, 300)})
    _, predictions = train_and_predict(fnn, table, pd.DataFrame({"dose": [5, 15, 19, 30], "y": [15, 35, 43, 65]}))
    assert predictions.predicted_y.tolist() == pytest.approx([15, 35, 43, 65], abs=0.7)
    assert (predictions.input_check == "ok").tolist() == [True, False, False, False]
    assert (predictions.high_y - predictions.low_y).is_monotonic_increasing


def test_a_trend_in_dates_continues(fnn):
    days = np.arange(1000)
    table = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=1000)})
    table["y"] = 100 + 0.1 * days + 3 * np.sin(2 * np.pi * days / 365.25) + np.random.default_rng(0).normal(0, 2, 1000)
    result, _ = train_and_predict(fnn, table[:750], table[750:])
    assert result.metrics["mae"] < 1.2 * 2 * np.sqrt(2 / np.pi)  # the noise alone gives all but the first factor
    assert result.metrics["coverage"] > 0.85


def test_beyond_a_curve_the_interval_widens(fnn):
    rng = np.random.default_rng(0)
    a = rng.uniform(0, 1, 400)
    table = pd.DataFrame({"a": a, "y": a**2 + rng.normal(0, 0.02, 400)})
    result, predictions = train_and_predict(fnn, table, pd.DataFrame({"a": [0.5, 1.1, 1.2], "y": [0.25, 1.21, 1.44]}))
    widths = predictions.high_y - predictions.low_y
    assert widths[0] < 0.1
    assert widths[2] > 8 * widths[0]
    assert result.metrics["coverage"] == 1


def test_a_log_normal_target_is_learned_on_a_log_scale(fnn):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(6000, 3)), columns=list("abc"))
    means = np.exp(3 + 1.2 * table.a + 0.6 * table.b + 0.3**2 / 2)
    table["y"] = means * rng.lognormal(-(0.3**2) / 2, 0.3, 6000)
    _, predictions = train_and_predict(fnn, table[:3000], table[3000:])
    assert np.median(np.abs(predictions.predicted_y / means[3000:].to_numpy() - 1)) < 0.05
    assert predictions.low_y.min() >= 0
    assert compute_coverage_by_fifth(predictions, predictions.predicted_y) == pytest.approx([0.9] * 5, abs=0.05)


def test_costs_with_many_zeros_keep_their_mean(fnn):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(8000, 3)), columns=list("abc"))
    table["y"] = (rng.random(8000) < 0.8) * np.exp(4 + table.a + rng.normal(0, 0.8, 8000)).round(2)
    _, predictions = train_and_predict(fnn, table[:4000], table[4000:])
    assert predictions.predicted_y.mean() == pytest.approx(0.8 * np.exp(4 + (1 + 0.8**2) / 2), rel=0.12)
    assert predictions.low_y.min() >= 0
    assert compute_coverage_by_fifth(predictions, predictions.predicted_y) == pytest.approx([0.9] * 5, abs=0.05)


def test_intervals_follow_the_noise(fnn):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.uniform(0, 10, 8000), "b": rng.normal(size=8000)})
    table["y"] = table.b + rng.normal(0, 0.1 + 0.5 * table.a)
    _, predictions = train_and_predict(fnn, table[:4000], table[4000:])
    assert compute_coverage_by_fifth(predictions, table.a[4000:]) == pytest.approx([0.9] * 5, abs=0.05)


@pytest.mark.parametrize("effect", [lambda values: values, np.log], ids=["linear", "logarithmic"])
def test_skewed_columns_come_close_to_the_noise(fnn, effect):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.lognormal(0, 1.2, (1500, 3)), columns=list("abc"))
    table["y"] = effect(table) @ [1, -1, 0.5] + rng.normal(0, 0.5, 1500)
    result, _ = train_and_predict(fnn, table[:500], table[500:])
    assert result.metrics["rmse"] < 1.15 * 0.5


@pytest.mark.parametrize("offset", [0, -0.5])
def test_only_a_target_without_negative_values_is_bounded_at_zero(fnn, offset):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 2)), columns=list("ab"))
    table["y"] = np.maximum(0, 3 * table.a + rng.normal(size=400)) + offset
    _, predictions = train_and_predict(fnn, table[:300], table[300:])
    minimum = predictions[["predicted_y", "low_y"]].min(axis=None)
    assert minimum < offset if offset else minimum == 0
