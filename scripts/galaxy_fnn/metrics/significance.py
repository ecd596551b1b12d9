"""Test a task's primary metric against the constant baseline, by permuting out-of-sample labels.

Given the predictions, each primary metric rises with one sum over the rows, of label terms times prediction terms.
Permutations therefore only need that sum.
"""

from functools import singledispatch

import numpy as np
from scipy.special import stdtr

from galaxy_fnn.metrics.statistics import compute_midranks
from galaxy_fnn.tasks.base import Task
from galaxy_fnn.tasks.classification import ClassificationTask
from galaxy_fnn.tasks.predictions import LabeledPredictions
from galaxy_fnn.tasks.regression import RegressionTask

MAX_PERMUTED_CELLS = 2_000_000
MIN_PERMUTATIONS, MIN_COUNTED_PERMUTATIONS, MAX_PERMUTATIONS = 40, 999, 9_999
MIN_GROUPS_FOR_SIGN_FLIPS = 10


def compute_variance_inflation(input_count: int) -> float:
    """Return the factor by which cross-validation raises the statistic's variance above that of the permutations.

    Each pair of rows counts twice, since either helps to predict the other. With many inputs that doubles the
    variance, and with one it changes little. docs/statistics.md has the simulation that checks this interpolation.
    """
    return 1 + input_count / (input_count + 10)


def compute_p_value(predictions: LabeledPredictions, variance_inflation: float = 1.0) -> float:
    """One-sided. With groups, their mean labels are permuted among them, apart from the differences within each."""
    labels, scores = (_center_columns(terms) for terms in compute_test_terms(predictions.task, predictions))
    observed, rng = float(np.vdot(labels, scores)), np.random.default_rng(0)
    count = int(np.clip(MAX_PERMUTED_CELLS // labels.size, MIN_PERMUTATIONS, MAX_PERMUTATIONS))
    if predictions.groups is None:
        null = _permute_labels(labels, scores, np.zeros(len(labels)), count, rng)
    else:
        null = _permute_groups(labels, scores, predictions.get_units(), count, rng)
    null *= np.sqrt(variance_inflation)
    if (spread := np.sqrt(np.mean(null**2))) <= 1e-12:
        return 1.0
    if count >= MIN_COUNTED_PERMUTATIONS:
        return float((1 + np.count_nonzero(null >= observed - 1e-9 * spread)) / (1 + count))
    return max(float(stdtr(count, -observed / spread)), 1 / (1 + MAX_PERMUTATIONS))  # a sum of many rows is normal


@singledispatch
def compute_test_terms(task: Task, predictions: LabeledPredictions) -> tuple[np.ndarray, np.ndarray]:
    """Return label terms, with NaN where one is missing, and prediction terms: a row for each row."""
    raise NotImplementedError(f"no test is registered for task.name={task.name!r}")


@compute_test_terms.register
def _compute_regression_terms(task: RegressionTask, predictions: LabeledPredictions) -> tuple[np.ndarray, np.ndarray]:
    spreads = np.nan_to_num(np.nanstd(predictions.y_true, axis=0))
    spreads[spreads == 0] = np.inf
    return predictions.y_true / spreads, predictions.y_pred / spreads


@compute_test_terms.register
def _compute_class_terms(task: ClassificationTask, predictions: LabeledPredictions) -> tuple[np.ndarray, np.ndarray]:
    """For ROC AUC or, without probabilities, balanced accuracy."""
    labels = task.to_dense(predictions.y_true).astype(float)
    frequencies = np.nan_to_num(np.nanmean(labels, axis=0))
    if predictions.probabilities is None:
        is_single_label = task.get_strata(predictions.y_true) is not None
        scores = task.to_dense(predictions.y_pred).astype(float)
        divisors = frequencies if is_single_label else frequencies * (1 - frequencies)
    else:
        scores = np.column_stack([compute_midranks(column) for column in predictions.probabilities.T]) / len(labels)
        divisors = frequencies * (1 - frequencies)
    return labels / np.where(divisors > 0, divisors, np.inf), scores


def _center_columns(terms: np.ndarray) -> np.ndarray:
    return np.asarray(np.nan_to_num(terms - np.nanmean(terms, axis=0, dtype=float)))


def _permute_labels(
    labels: np.ndarray, scores: np.ndarray, blocks: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return the statistic for `count` permutations, each within the `blocks`, which are sorted."""
    if not blocks.any() and labels.size * count > MAX_PERMUTED_CELLS:
        return np.array([np.vdot(labels.take(rng.permutation(len(labels)), axis=0), scores) for _ in range(count)])
    orders = np.argsort(blocks + rng.random((count, len(labels))), axis=1)
    return np.asarray(labels[orders].reshape(count, -1) @ scores.ravel())


def _permute_groups(
    labels: np.ndarray, scores: np.ndarray, groups: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    labels, scores, groups, starts = labels[order], scores[order], groups[order], sizes.cumsum() - sizes
    label_means, score_sums = np.add.reduceat(labels, starts) / sizes[:, None], np.add.reduceat(scores, starts)
    between = _permute_labels(label_means, score_sums, np.zeros(len(sizes)), count, rng)
    differences = labels - label_means[groups]
    if len(sizes) < MIN_GROUPS_FOR_SIGN_FLIPS:  # a few sites or batches, whose rows are exchangeable
        return np.asarray(between + _permute_labels(differences, scores, groups, count, rng))
    # Visits of one subject are correlated in time, so they are not permuted; the sign of their joint term is.
    terms = np.add.reduceat((differences * scores).sum(axis=1), starts)
    return np.asarray(between + [rng.choice([-1.0, 1.0], len(terms)) @ terms for _ in range(count)])
