"""Score predictions: every metric with its interval and constant baseline, and one verdict from one test."""

import warnings
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from galaxy_fnn.metrics.intervals import Bootstrap
from galaxy_fnn.metrics.significance import compute_p_value
from galaxy_fnn.metrics.statistics import MetricValues, compute_mean, get_values
from galaxy_fnn.metrics.task_metrics import compute_task_metrics, compute_unresampled_metrics
from galaxy_fnn.tasks.predictions import LabeledPredictions, Predictions

SIGNIFICANCE_LEVEL = 0.05
USEFUL_GAIN = 0.2  # in the primary metric; an interval that reaches beyond it has not ruled out a useful model


class Split(StrEnum):
    """Which rows were scored. The values are those of metrics.tsv."""

    TEST = "test"
    CROSS_VALIDATION = "cross_validation"
    VALIDATION = "validation"
    TRAINING = "training"


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float = np.nan
    high: float = np.nan
    baseline: float = np.nan  # the value for always predicting the mean, or the most frequent class


@dataclass(frozen=True)
class Scores:
    predictions: LabeledPredictions
    metrics: dict[str, Estimate]
    split: Split
    p_value: float  # NaN on training rows

    @classmethod
    def compute(cls, predictions: LabeledPredictions, split: Split, variance_inflation: float = 1.0) -> "Scores":
        metrics, name = score_predictions(predictions), predictions.primary_metric
        if split == Split.TRAINING:
            return cls(predictions, metrics, split, np.nan)
        primary = metrics[name]
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            p_value = compute_p_value(predictions, variance_inflation)
        if not primary.value > primary.baseline:  # predictions that are correlated with the truth may still be far off
            p_value = max(p_value, 0.5)
        if p_value >= SIGNIFICANCE_LEVEL and primary.low > primary.baseline:  # the test knows better than the bootstrap
            metrics[name] = replace(primary, low=primary.baseline)
        return cls(predictions, metrics, split, p_value)

    @property
    def primary(self) -> Estimate:
        return self.metrics[self.predictions.primary_metric]

    @property
    def verdict(self) -> str:
        return decide_verdict(self.primary, self.p_value)


def decide_verdict(primary: Estimate, p_value: float) -> str:
    """Return the code of its message."""
    if np.isnan(p_value):
        return "verdict_untested"
    if p_value < SIGNIFICANCE_LEVEL:
        return "verdict_better" if primary.low > primary.baseline else "verdict_slightly_better"
    return "verdict_no_evidence" if primary.high < primary.baseline + USEFUL_GAIN else "verdict_too_few_rows"


def score_predictions(predictions: LabeledPredictions) -> dict[str, Estimate]:
    baselines, estimates = compute_point_estimates(_predict_baseline(predictions)), {}
    with np.errstate(all="ignore"):  # undefined metrics are NaN
        bootstrap = Bootstrap.resample(predictions, _compute_metrics)
        for name, values in _compute_metrics(predictions, np.ones((1, len(predictions)))).items():
            low, high = bootstrap.compute_interval(name, values)
            estimates[name] = Estimate(float(get_values(values)[0]), low, high, baselines.get(name, np.nan))
    unresampled = compute_unresampled_metrics(predictions.task, predictions)
    return estimates | {name: Estimate(value) for name, value in unresampled.items()}


def compute_point_estimates(predictions: LabeledPredictions) -> dict[str, float]:
    metrics = _compute_metrics(predictions, np.ones((1, len(predictions))))
    with np.errstate(all="ignore"):
        return {name: float(get_values(values)[0]) for name, values in metrics.items()}


def _compute_metrics(predictions: LabeledPredictions, counts: np.ndarray) -> MetricValues:
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        loss: MetricValues = {} if predictions.losses is None else {"loss": compute_mean(counts, predictions.losses)}
        return loss | compute_task_metrics(predictions.task, predictions, counts)


def _predict_baseline(predictions: LabeledPredictions) -> LabeledPredictions:
    task = predictions.task
    estimates = np.broadcast_to(task.baseline, (len(predictions), len(task.baseline)))
    probabilities = None if predictions.probabilities is None else estimates
    return Predictions(task, task.predict_labels(estimates, 0.5), probabilities).add_targets(predictions.y_true)
