"""Every metric: its name in metrics.tsv, its description and its formula. To add one, write one more function here.

The type of its argument says what it is computed from, and it returns one value for each resample, or None if it does
not apply. The definitions are scikit-learn's, and the tests compare with it. Reports list the metrics in this order.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_type_hints

import numpy as np

from galaxy_fnn.metrics.statistics import (
    ClassCounts,
    Confusion,
    Likelihoods,
    MetricValues,
    Proportion,
    Residuals,
    RocCounts,
    compute_mean,
)
from galaxy_fnn.tasks.classification import MIN_PROBABILITY

type Formula = Callable[[Any], np.ndarray | Proportion | None]


@dataclass(frozen=True)
class Metric:
    label: str
    description: str
    is_percentage: bool = False
    has_unit: bool = False  # that of the target
    is_error: bool = False  # lower is better
    minimum: float = -np.inf  # of a score whose maximum is 1
    statistics_type: type | None = None
    formula: Formula | None = None

    @property
    def is_bounded(self) -> bool:
        return bool(np.isfinite(self.minimum))


METRICS: dict[str, Metric] = {}


def register_metric(name: str, label: str, description: str, **properties: Any) -> Callable[[Formula], Formula]:
    def register(formula: Formula) -> Formula:
        statistics_type = next(iter(get_type_hints(formula).values()))
        METRICS[name] = Metric(label, description, **properties, statistics_type=statistics_type, formula=formula)
        return formula

    return register


def find_metric(name: str) -> Metric | None:
    """Also for a name with a class or target after it, such as f1_ill."""
    return METRICS.get(name) or next((metric for key, metric in METRICS.items() if name.startswith(f"{key}_")), None)


def apply_formulas(statistics: object) -> MetricValues:
    """Compute all metrics that take this type of statistics."""
    return {
        name: values
        for name, metric in METRICS.items()
        if metric.formula
        and metric.statistics_type is type(statistics)
        and (values := metric.formula(statistics)) is not None
    }


@register_metric("r2", "R²", "Fraction of the variance explained; 1 is perfect.")
def compute_r2(residuals: Residuals) -> np.ndarray:
    counts, centered = residuals.counts, residuals.y_true - residuals.y_true.mean()
    variance = compute_mean(counts, centered**2) - compute_mean(counts, centered) ** 2
    r2 = 1 - compute_mean(counts, residuals.errors**2) / variance
    return np.where(variance > 1e-12 * np.mean(centered**2), r2, np.nan)


@register_metric("rmse", "RMSE", "Typical error, with large errors counting more.", has_unit=True, is_error=True)
def compute_rmse(residuals: Residuals) -> np.ndarray:
    return np.asarray(np.sqrt(compute_mean(residuals.counts, residuals.errors**2)))


@register_metric("mae", "MAE", "Average size of an error.", has_unit=True, is_error=True)
def compute_mae(residuals: Residuals) -> np.ndarray:
    return compute_mean(residuals.counts, np.abs(residuals.errors))


@register_metric("mape", "MAPE", "Average error, relative to the true value.", is_percentage=True, is_error=True)
def compute_mape(residuals: Residuals) -> np.ndarray:
    mask = residuals.y_true != 0  # a percentage of zero is undefined
    return compute_mean(residuals.counts[:, mask], np.abs(residuals.errors[mask] / residuals.y_true[mask]))


@register_metric("spearman", "Rank correlation", "1 if the rows are put in the right order.")
def compute_spearman(residuals: Residuals) -> np.ndarray:
    a, b = residuals.compute_ranks(residuals.y_true), residuals.compute_ranks(residuals.y_pred)
    ab, aa, bb = (np.einsum("ij,ij,ij->i", residuals.counts, *pair) for pair in ((a, b), (a, a), (b, b)))
    return np.asarray(ab / np.sqrt(aa * bb))


@register_metric("coverage", "Coverage", "True values inside their prediction interval.", is_percentage=True, minimum=0)
def compute_coverage(residuals: Residuals) -> Proportion | None:
    if residuals.bounds is None or np.isnan(residuals.bounds).any():
        return None
    is_covered = (residuals.bounds[:, 0] <= residuals.y_true) & (residuals.y_true <= residuals.bounds[:, 1])
    return Proportion(residuals.counts @ is_covered, residuals.counts.sum(axis=1))


@register_metric("accuracy", "Accuracy", "Rows that are entirely correct.", is_percentage=True, minimum=0)
def compute_accuracy(confusion: Confusion) -> Proportion:
    return Proportion(confusion.correct.sum(axis=1), confusion.actual.sum(axis=1))


METRICS["mean_label_accuracy"] = Metric(
    "Accuracy per label", "Single labels that are correct.", is_percentage=True, minimum=0
)


@register_metric(
    "balanced_accuracy",
    "Balanced accuracy",
    "Accuracy with all classes weighted equally.",
    is_percentage=True,
    minimum=0,
)
def compute_balanced_accuracy(confusion: Confusion) -> np.ndarray:
    return np.asarray(np.nanmean(confusion.correct / confusion.actual, axis=1))


@register_metric("precision", "Precision", "Predictions of a class that are correct.", is_percentage=True, minimum=0)
def compute_precision(counts: ClassCounts) -> Proportion:
    return Proportion(counts.correct, counts.predicted)


@register_metric("recall", "Recall", "Rows of a class that are found.", is_percentage=True, minimum=0)
def compute_recall(counts: ClassCounts) -> Proportion:
    return Proportion(counts.correct, counts.actual)


@register_metric(
    "specificity", "Specificity", "Negative rows that are predicted negative.", is_percentage=True, minimum=0
)
def compute_specificity(confusion: Confusion) -> Proportion | None:
    return Proportion(confusion.correct[:, 0], confusion.actual[:, 0]) if confusion.has_positive_class else None


@register_metric("f1", "F1", "Precision and recall in one; 1 is perfect.", minimum=0)
def compute_f1(counts: ClassCounts) -> np.ndarray:
    return np.asarray(2 * counts.correct / (counts.actual + counts.predicted))


@register_metric("mcc", "MCC", "1 is perfect, and 0 is chance.", minimum=-1)
def compute_mcc(confusion: Confusion) -> np.ndarray:
    actual, predicted, total = confusion.actual, confusion.predicted, confusion.actual.sum(axis=1)
    covariance = confusion.correct.sum(axis=1) * total - (actual * predicted).sum(axis=1)
    variances = (total**2 - (predicted**2).sum(axis=1)) * (total**2 - (actual**2).sum(axis=1))
    return np.asarray(np.nan_to_num(covariance / np.sqrt(variances)))


@register_metric("roc_auc", "ROC AUC", "1 is a perfect ranking, and 0.5 is chance.", minimum=0)
def compute_roc_auc(roc: RocCounts) -> np.ndarray:
    area = np.trapezoid(roc.true_positives, roc.false_positives)
    return np.asarray(area / (roc.true_positives[:, -1] * roc.false_positives[:, -1]))


@register_metric("average_precision", "Average precision", "Area under the precision-recall curve.", minimum=0)
def compute_average_precision(roc: RocCounts) -> np.ndarray:
    precisions = (roc.true_positives / np.maximum(roc.true_positives + roc.false_positives, 1))[:, 1:]
    return np.asarray((np.diff(roc.true_positives) * precisions).sum(axis=1) / roc.true_positives[:, -1])


@register_metric("log_loss", "Log loss", "Error of the probabilities; lower is better.", is_error=True)
def compute_log_loss(likelihoods: Likelihoods) -> np.ndarray:
    return compute_mean(likelihoods.counts, -np.log(np.maximum(likelihoods.values, MIN_PROBABILITY)))


METRICS["calibration_error"] = Metric(
    "Calibration error", "Difference between probabilities and outcomes.", is_error=True
)
METRICS["scaled_rmse"] = Metric("Scaled RMSE", "RMSE in standard deviations of each target.", is_error=True)
