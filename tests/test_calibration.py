import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from galaxy_fnn.calibration import Calibration, fit_conformal_errors, fit_temperature, fit_threshold
from galaxy_fnn.metrics.statistics import compute_calibration_curve
from helpers import assert_error, make_classification_table, make_regression_table

TRAINING = {"layers": "none", "epochs": 30, "learning_rate": 0.05}


def test_conformal_margin_equals_arithmetic_on_paper():
    # Of 19 errors 1 to 19, the 90% margin is the ceil(20 x 0.9) = 18th.
    calibration = Calibration(errors=[fit_conformal_errors(np.arange(19.0, 0, -1))])
    assert [calibration.compute_margins(level).item() for level in (0.5, 0.9, 0.95)] == [10, 18, 19]
    assert np.isnan(calibration.compute_margins(0.96).item())


def test_thinned_errors_keep_their_quantiles():
    errors = np.random.default_rng(0).normal(size=200_000)
    assert Calibration(errors=[fit_conformal_errors(np.abs(errors))]).compute_margins(0.9).item() == pytest.approx(
        1.645, abs=0.01
    )


def test_intervals_cover_new_rows_at_the_chosen_level(fnn):
    test = make_regression_table(3000, seed=1)
    trained = fnn.train(make_regression_table(3000), "y", TRAINING, test_table=test)
    inside = test.y.between(trained.read_table().low_y, trained.read_table().high_y).mean()
    assert inside == pytest.approx(0.9, abs=0.03)
    assert trained.metrics["coverage"] == pytest.approx(inside, abs=1e-3)
    half = fnn("predict", model=trained.model, table=test, level=0.5).read_table()
    assert test.y.between(half.low_y, half.high_y).mean() == pytest.approx(0.5, abs=0.05)


def test_a_known_temperature_is_recovered():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (20_000, 3))
    classes = (rng.random((20_000, 1)) > softmax(logits, axis=1).cumsum(axis=1)).sum(axis=1, keepdims=True)
    labels = rng.random(logits.shape) < expit(logits)
    assert fit_temperature(3 * logits, classes == np.arange(3), np.ones(20_000), is_softmax=True) == pytest.approx(
        3, rel=0.08
    )
    assert fit_temperature(logits / 2, labels, np.ones(20_000), is_softmax=False) == pytest.approx(0.5, rel=0.08)


def test_calibration_improves_an_overconfident_network(fnn):
    train, test = (make_regression_table(300, seed).assign(y=lambda t: t.a + np.roll(t.b, 1) > 0) for seed in (0, 1))
    spec = {"layers": "64:relu,64:relu", "epochs": 200, "learning_rate": 0.01, "keep": "last"}
    raw, calibrated = (
        fnn.train(train, "y", spec | {"calibration": arguments}, test_table=test).metrics
        for arguments in ("none", "temperature")
    )
    assert calibrated["log_loss"] < 0.95 * raw["log_loss"]
    assert calibrated["accuracy"] == raw["accuracy"]


def test_the_calibration_curve_equals_scikit_learn():
    confidences, draws = np.random.default_rng(0).random((2, 500))
    observed, means = calibration_curve(draws < confidences**2, confidences, n_bins=10, strategy="uniform")
    np.testing.assert_allclose(compute_calibration_curve(confidences, draws < confidences**2)[:2], (means, observed))


@pytest.mark.parametrize(("goal", "metric"), [("f1", sk.f1_score), ("balanced_accuracy", sk.balanced_accuracy_score)])
def test_no_threshold_beats_the_chosen_one(goal, metric):
    probability, draws = np.random.default_rng(0).random((2, 80))
    y_true = draws < probability**3
    best = max(metric(y_true, probability > threshold) for threshold in probability)
    assert metric(y_true, probability > fit_threshold(y_true, probability, goal)) == pytest.approx(best)


def test_a_chosen_threshold_is_stored_and_used(fnn):
    table = make_regression_table(600).assign(y=lambda t: t.a + np.roll(t.b, 1) > 2)
    trained = fnn.train(table, "y", TRAINING, threshold_goal="balanced_accuracy")
    predictions = fnn("predict", model=trained.model, table=table).read_table()
    assert trained.metadata.threshold < 0.3
    assert (predictions.predicted_y == (predictions.p_True > trained.metadata.threshold)).all()
    assert_error(
        fnn.get_error("train", table=make_classification_table(list("pqr")), target="y", threshold_goal="f1"),
        "threshold_goal_unsupported",
    )


def test_a_level_that_the_validation_rows_cannot_support_gives_no_interval(fnn):
    result = fnn("predict", model=fnn.train(make_regression_table()).model, table=make_regression_table(), level=0.999)
    assert result.get_fields("dropped_intervals")["count"] == 12
    assert result.read_table()[["low_y", "high_y"]].isna().all(axis=None)


def test_no_probability_is_more_certain_than_the_training_size_allows(fnn):
    table = make_classification_table(["p", "q"], 98)
    model = fnn.train(table, spec={"epochs": 100, "learning_rate": 0.1}).model
    probabilities = fnn("predict", model=model, table=table.assign(a=table.a * 9 - 20)).read_table().p_q
    assert (probabilities.min(), probabilities.max()) == pytest.approx((1 / 100, 99 / 100), abs=1e-4)


@pytest.mark.parametrize("spec", [None, {"epochs": 30}, TRAINING])
def test_balanced_classes_move_the_threshold_but_probabilities_mean_risk(fnn, spec):
    def simulate(seed):
        table = make_regression_table(1000, seed)
        return table.assign(y=np.random.default_rng(seed + 9).random(1000) < expit(1.5 * table.a - 3.2))

    flags = {"table": simulate(0), "target": "y", "balance": True, "test_table": simulate(1)}
    result = fnn("train", **flags) if spec is None else fnn.train(spec=spec, **flags)
    assert result.read_table().p_True.mean() == pytest.approx(simulate(0).y.mean(), abs=0.02)
    assert result.metadata.threshold == pytest.approx(simulate(0).y.mean(), abs=0.002)
    assert result.metrics["recall"] > 0.6


def test_balancing_several_classes_changes_the_decision_and_not_the_risk(fnn):
    table = make_regression_table(1000)
    table["y"] = pd.cut(table.a + np.roll(table.b, 1), [-9, -2, 2, 9], labels=["low", "middle", "upper"])
    result = fnn.train(table, spec=TRAINING, balance=True, test_table=table)
    assert result.read_table().p_low.mean() == pytest.approx((table.y == "low").mean(), abs=0.02)
    assert result.metrics["accuracy_low"] > 0.6
