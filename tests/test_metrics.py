"""Metrics against scikit-learn and SciPy."""

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from scipy import stats
from sklearn import metrics as sk

from galaxy_fnn.metrics.scoring import score_predictions
from galaxy_fnn.tasks import TASKS
from galaxy_fnn.tasks.predictions import Predictions


def score_estimates(task_name, y_true, estimates, names=("y",), classes=()):
    fields = {"classes": list(classes)} if classes else {}
    task = TASKS[task_name](names=list(names), **fields).fit(y_true)
    return score_predictions(Predictions.from_estimates(task, estimates).add_targets(y_true))


def assert_metrics(metrics, expected):
    assert {name: metrics[name].value for name in expected} == pytest.approx(expected)
    for name in expected:
        assert metrics[name].low <= metrics[name].value <= metrics[name].high, name


@pytest.mark.parametrize("names", [["y"], ["y", "z"]])
def test_regression(names):
    y_true = default_rng(0).normal(9, 2, (200, len(names))).round(1)  # rounding makes ties
    y_pred = (y_true + default_rng(1).normal(size=y_true.shape)).round(1)
    expected = {
        "r2": sk.r2_score(y_true, y_pred),
        "rmse": sk.root_mean_squared_error(y_true, y_pred),
        "mae": sk.mean_absolute_error(y_true, y_pred),
        "mape": sk.mean_absolute_percentage_error(y_true, y_pred),
        "spearman": np.mean([stats.spearmanr(*pair).statistic for pair in zip(y_true.T, y_pred.T, strict=True)]),
    }
    metrics = score_estimates("regression", y_true, y_pred, names)
    assert_metrics(metrics, expected)
    assert metrics["rmse"].baseline == pytest.approx(y_true.std(axis=0).mean())


def test_binary():
    y_true = default_rng(0).integers(2, size=300)
    p = np.clip(0.3 * y_true + default_rng(1).uniform(0, 0.7, 300), 0.05, 0.95).round(1)
    y_pred = p > 0.5
    expected = {
        "accuracy": sk.accuracy_score(y_true, y_pred),
        "balanced_accuracy": sk.balanced_accuracy_score(y_true, y_pred),
        "precision": sk.precision_score(y_true, y_pred),
        "recall": sk.recall_score(y_true, y_pred),
        "specificity": sk.recall_score(y_true, y_pred, pos_label=0),
        "f1": sk.f1_score(y_true, y_pred),
        "mcc": sk.matthews_corrcoef(y_true, y_pred),
        "roc_auc": sk.roc_auc_score(y_true, p),
        "average_precision": sk.average_precision_score(y_true, p),
        "log_loss": sk.log_loss(y_true, p),
    }
    metrics = score_estimates("binary", y_true[:, None].astype(float), np.column_stack([1 - p, p]), classes="ny")
    assert_metrics(metrics, expected)
    wilson = stats.binomtest(int((y_true == y_pred).sum()), 300).proportion_ci(method="wilson")
    assert (metrics["accuracy"].low, metrics["accuracy"].high) == pytest.approx(tuple(wilson))
    assert metrics["accuracy"].baseline == max(y_true.mean(), 1 - y_true.mean())


def test_multiclass_with_a_class_that_is_never_predicted():
    y_true = default_rng(0).integers(4, size=300)
    p = (default_rng(1).uniform(size=(300, 4)) + 0.4 * np.eye(4)[y_true]) * [1, 1, 1, 0.01]
    p /= p.sum(axis=1, keepdims=True)
    y_pred = p.argmax(axis=1)
    precision, recall, f1, _ = sk.precision_recall_fscore_support(y_true, y_pred, average="macro", zero_division=0)
    expected = {"precision": precision, "recall": recall, "f1": f1} | {
        "accuracy": sk.accuracy_score(y_true, y_pred),
        "accuracy_b": sk.recall_score(y_true, y_pred, average=None)[1],
        "mcc": sk.matthews_corrcoef(y_true, y_pred),
        "roc_auc": sk.roc_auc_score(y_true, p, multi_class="ovr"),
        "log_loss": sk.log_loss(y_true, p),
    }
    assert_metrics(score_estimates("multiclass", y_true[:, None].astype(float), p, classes="abcd"), expected)


def test_multilabel():
    y_true = default_rng(0).integers(2, size=(200, 3))
    p = 0.3 * y_true + default_rng(1).uniform(0.01, 0.69, y_true.shape)
    expected = {
        "accuracy": sk.accuracy_score(y_true, p > 0.5),
        "mean_label_accuracy": 1 - sk.hamming_loss(y_true, p > 0.5),
        "f1": sk.f1_score(y_true, p > 0.5, average="macro"),
        "roc_auc": sk.roc_auc_score(y_true, p),
        "log_loss": sk.log_loss(y_true.ravel(), p.ravel()),
    }
    assert_metrics(score_estimates("multilabel", y_true.astype(float), p, "abc", "abc"), expected)


@pytest.mark.parametrize("row_count", [500, 100_000])
def test_bootstrap_interval_has_the_width_that_theory_gives(row_count):
    y_true, errors = default_rng(0).normal(size=(2, row_count, 1))
    mae = score_estimates("regression", y_true, y_true + errors)["mae"]
    assert mae.high - mae.low == pytest.approx(2 * 1.96 * np.abs(errors).std() / np.sqrt(row_count), rel=0.15)


def test_exactly_the_threshold_is_negative():
    task = TASKS["binary"](names=["y"], classes=["n", "y"])
    assert task.predict_labels(np.array([[0.5, 0.5], [0.49, 0.51]]), 0.5).ravel().tolist() == [0, 1]


def test_external_predictions_are_joined_by_id(fnn):
    y_true = pd.DataFrame({"id": list("abcd"), "kind": ["x", "y", "x", "y"]})
    y_pred = pd.DataFrame({"id": list("dcba"), "predicted": ["y", "y", "y", "x"]})
    assert fnn("evaluate", table=y_true, predictions=y_pred).metrics["accuracy"] == 0.75


def test_external_probabilities_are_ranked(fnn):
    result = fnn("evaluate", table=b"y\n0\n0\n1\n1\n", predictions=b"score\n0.1\n0.4\n0.35\n0.8\n")
    assert result.metrics[["roc_auc", "accuracy"]].tolist() == [0.75, 0.75]
