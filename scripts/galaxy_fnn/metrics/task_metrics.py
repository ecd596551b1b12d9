"""Which statistics each task's metrics are computed from, and how they are averaged over classes or targets."""

from collections.abc import Iterator, Sequence
from functools import singledispatch

import numpy as np

from galaxy_fnn.metrics.definitions import apply_formulas
from galaxy_fnn.metrics.statistics import (
    Confusion,
    Likelihoods,
    MetricValues,
    Proportion,
    Residuals,
    RocCounts,
    compute_calibration_curve,
    get_values,
)
from galaxy_fnn.tasks.base import Task
from galaxy_fnn.tasks.classification import ClassificationTask
from galaxy_fnn.tasks.multiclass import SingleLabelTask
from galaxy_fnn.tasks.multilabel import MultilabelTask
from galaxy_fnn.tasks.predictions import LabeledPredictions
from galaxy_fnn.tasks.regression import RegressionTask


@singledispatch
def compute_task_metrics(task: Task, predictions: LabeledPredictions, counts: np.ndarray) -> MetricValues:
    raise NotImplementedError(f"no metrics are registered for task.name={task.name!r}")


@singledispatch
def compute_unresampled_metrics(task: Task, predictions: LabeledPredictions) -> dict[str, float]:
    """Compute the metrics that resampling would bias, which therefore have no interval."""
    return {}


@compute_task_metrics.register
def _compute_regression_metrics(
    task: RegressionTask, predictions: LabeledPredictions, counts: np.ndarray
) -> MetricValues:
    by_target = []
    for index, (rows, y_true) in enumerate(_iterate_targets(predictions)):
        bounds = None if predictions.bounds is None else predictions.bounds[rows, :, index]
        by_target.append(apply_formulas(Residuals(counts[:, rows], y_true, predictions.y_pred[rows, index], bounds)))
    return _combine_outputs(task.names, by_target)


@compute_task_metrics.register
def _compute_class_metrics(task: SingleLabelTask, predictions: LabeledPredictions, counts: np.ndarray) -> MetricValues:
    y_true, positive = task.get_strata(predictions.y_true), task.default_output_index
    confusion = Confusion(counts, y_true, task.get_strata(predictions.y_pred), len(task.classes), positive is not None)
    by_class = [apply_formulas(confusion.get_class_counts(index)) for index in range(len(task.classes))]
    metrics = apply_formulas(confusion) | (_average_outputs(by_class) if positive is None else by_class[positive])
    if (probabilities := predictions.probabilities) is not None:
        ranked = np.unique(y_true).tolist() if positive is None else [positive]
        metrics |= _average_outputs(
            [apply_formulas(RocCounts(counts, y_true == k, probabilities[:, k])) for k in ranked]
        )
        likelihoods = task.get_likelihoods(predictions.y_true, probabilities).astype(float)
        metrics |= apply_formulas(Likelihoods(counts, likelihoods))
    for name, own in zip(task.classes, by_class, strict=True):
        metrics |= {f"accuracy_{name}": own["recall"], f"precision_{name}": own["precision"], f"f1_{name}": own["f1"]}
    return metrics


@compute_task_metrics.register
def _compute_label_metrics(task: MultilabelTask, predictions: LabeledPredictions, counts: np.ndarray) -> MetricValues:
    by_label = []
    for index, (rows, y_true) in enumerate(_iterate_targets(predictions)):
        own_counts, y_pred = counts[:, rows], predictions.y_pred[rows, index].astype(int)
        confusion = Confusion(own_counts, y_true.astype(int), y_pred, 2, has_positive_class=True)
        own = apply_formulas(confusion) | apply_formulas(confusion.get_class_counts(1))
        if predictions.probabilities is not None:
            probabilities = predictions.probabilities[rows, index].astype(float)
            own |= apply_formulas(RocCounts(own_counts, y_true == 1, probabilities))
            own |= apply_formulas(Likelihoods(own_counts, task.get_likelihoods(y_true, probabilities)))
        by_label.append(own)
    metrics = _combine_outputs(task.classes, by_label)
    is_correct = ((predictions.y_true == predictions.y_pred) | np.isnan(predictions.y_true)).all(axis=1)
    accuracy = Proportion(counts @ is_correct, counts.sum(axis=1))
    return {"accuracy": accuracy, "mean_label_accuracy": metrics.pop("accuracy")} | metrics


def _iterate_targets(predictions: LabeledPredictions) -> Iterator[tuple[np.ndarray | slice, np.ndarray]]:
    """Yield the rows in which each column of `y_true` is known, and its values there."""
    for column in predictions.y_true.T:
        mask = ~np.isnan(column)
        rows = slice(None) if mask.all() else mask
        yield rows, column[rows]


@compute_unresampled_metrics.register
def _compute_calibration_error(task: ClassificationTask, predictions: LabeledPredictions) -> dict[str, float]:
    if predictions.probabilities is None:
        return {}
    confidences, frequencies, sizes = compute_calibration_curve(
        *task.get_confidences(predictions.y_true, predictions.probabilities)
    )
    return {"calibration_error": float(np.average(np.abs(confidences - frequencies), weights=sizes))}


def _combine_outputs(names: Sequence[str], by_output: list[MetricValues]) -> MetricValues:
    """Return the averages, and with several outputs also each one's metrics."""
    if len(by_output) == 1:
        return by_output[0]
    return _average_outputs(by_output) | {
        f"{metric}_{name}": values for name, own in zip(names, by_output, strict=True) for metric, values in own.items()
    }


def _average_outputs(by_output: list[MetricValues]) -> MetricValues:
    """Return the macro average. A class that occurs but is never predicted counts as 0."""
    values = {name: np.array([get_values(own[name]) for own in by_output if name in own]) for name in by_output[0]}
    if "f1" in values:
        for name in ("precision", "recall"):
            values[name] = np.where(np.isnan(values["f1"]), np.nan, np.nan_to_num(values[name]))
    return {name: np.nanmean(array, axis=0) for name, array in values.items()}
