"""The statistics that metrics are computed from, for many bootstrap resamples at once.

`counts` has the shape (resamples, rows), and says how often each row was drawn. A row of ones gives the plain metric,
so an estimate and its bootstrap interval share one formula. scikit-learn would need a call for each resample.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Proportion:
    """A metric that gets a Wilson interval."""

    successes: np.ndarray
    trials: np.ndarray


type MetricValues = dict[str, np.ndarray | Proportion]  # by name, with one value for each resample


def get_values(metric: np.ndarray | Proportion) -> np.ndarray:
    return np.asarray(metric.successes / metric.trials) if isinstance(metric, Proportion) else metric


def compute_mean(counts: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.asarray(counts @ values / counts.sum(axis=1))


class Residuals:
    """One regression target. `bounds` are the low and high ends of its prediction intervals."""

    def __init__(self, counts: np.ndarray, y_true: np.ndarray, y_pred: np.ndarray, bounds: np.ndarray | None) -> None:
        self.counts, self.y_true, self.y_pred, self.bounds = counts, y_true, y_pred, bounds
        self.errors = y_pred - y_true

    def compute_ranks(self, values: np.ndarray) -> np.ndarray:
        """Return mid-ranks, centered on zero."""
        order, starts, tie_groups = _group_ties(values)
        sizes = np.add.reduceat(self.counts[:, order], starts, axis=1)
        ranks: np.ndarray = sizes.cumsum(axis=1) - sizes / 2 - self.counts.sum(axis=1, keepdims=True) / 2
        return ranks[:, tie_groups]


@dataclass(frozen=True)
class ClassCounts:
    """Of one class."""

    correct: np.ndarray
    actual: np.ndarray
    predicted: np.ndarray


class Confusion:
    """As `ClassCounts`, with a column for each class."""

    def __init__(
        self, counts: np.ndarray, y_true: np.ndarray, y_pred: np.ndarray, class_count: int, has_positive_class: bool
    ) -> None:
        self.correct, self.actual, self.predicted = (
            np.array([np.bincount(classes, weights, class_count + 1)[:class_count] for weights in counts])
            for classes in (np.where(y_true == y_pred, y_true, class_count), y_true, y_pred)
        )
        self.has_positive_class = has_positive_class

    def get_class_counts(self, index: int) -> ClassCounts:
        return ClassCounts(self.correct[:, index], self.actual[:, index], self.predicted[:, index])


class RocCounts:
    """True and false positives of one class, as the threshold falls through each distinct score, from none to all."""

    def __init__(self, counts: np.ndarray, is_positive: np.ndarray, scores: np.ndarray) -> None:
        order, starts, _ = _group_ties(-scores)
        totals = (np.add.reduceat((counts * mask)[:, order], starts, axis=1) for mask in (is_positive, ~is_positive))
        self.true_positives, self.false_positives = (np.pad(total.cumsum(axis=1), ((0, 0), (1, 0))) for total in totals)


@dataclass(frozen=True)
class Likelihoods:
    counts: np.ndarray
    values: np.ndarray  # the probability that was given to each row's true class


def compute_calibration_curve(
    confidences: np.ndarray, outcomes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the mean confidence, observed frequency and size of each nonempty tenth of the probability scale."""
    bins = np.minimum((confidences * 10).astype(int), 9)
    sizes = np.bincount(bins)
    mask = sizes > 0
    return (
        np.bincount(bins, confidences)[mask] / sizes[mask],
        np.bincount(bins, outcomes)[mask] / sizes[mask],
        sizes[mask],
    )


def compute_midranks(values: np.ndarray) -> np.ndarray:
    _, starts, tie_groups = _group_ties(values)
    return np.asarray((starts + np.diff(starts, append=len(values)) / 2)[tie_groups])


def _group_ties(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the sorting order, where each group of equal values starts in it, and each row's group."""
    order = np.argsort(values)
    is_start = np.diff(values[order], prepend=np.nan) != 0
    groups = np.empty(len(values), int)
    groups[order] = is_start.cumsum() - 1
    return order, np.flatnonzero(is_start), groups
