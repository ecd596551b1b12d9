"""A model's predictions for some rows, with or without the true values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from galaxy_fnn.tasks.base import Task

ROW_FIELDS = ("y_true", "y_pred", "probabilities", "bounds", "losses", "groups")


@dataclass(frozen=True)
class Predictions:
    task: Task
    y_pred: np.ndarray
    probabilities: np.ndarray | None = None  # a column for each class
    bounds: np.ndarray | None = None  # of prediction intervals, of shape (rows, 2, targets)

    @staticmethod
    def from_estimates(task: Task, estimates: np.ndarray, threshold: float = 0.5) -> "Predictions":
        probabilities = estimates if task.predicts_probabilities else None
        return Predictions(task, task.predict_labels(estimates, threshold), probabilities)

    def __len__(self) -> int:
        return len(self.y_pred)

    @property
    def estimates(self) -> np.ndarray:
        return self.y_pred if self.probabilities is None else self.probabilities

    def add_targets(self, y_true: np.ndarray, losses: np.ndarray | None = None) -> "LabeledPredictions":
        return LabeledPredictions(self.task, self.y_pred, self.probabilities, self.bounds, y_true=y_true, losses=losses)

    def format_columns(self) -> dict[str, Any]:
        """Return the columns of predictions.tsv."""
        task = self.task
        columns = task.format_columns(self.y_pred, "predicted_")
        if self.bounds is not None:
            columns |= task.format_columns(self.bounds[:, 0], "low_")
            columns |= task.format_columns(self.bounds[:, 1], "high_")
        if self.probabilities is not None:
            columns |= {f"p_{name}": p for name, p in zip(task.output_names, self.probabilities.T, strict=True)}
        return columns


@dataclass(frozen=True, kw_only=True)
class LabeledPredictions(Predictions):
    y_true: np.ndarray
    losses: np.ndarray | None = None  # each row's training loss
    groups: np.ndarray | None = None  # rows with one value are not independent

    @property
    def primary_metric(self) -> str:
        """The metric that `p_value` tests."""
        lacks_probabilities = self.task.predicts_probabilities and self.probabilities is None
        return "balanced_accuracy" if lacks_probabilities else self.task.primary_metric

    @property
    def headline_metrics(self) -> tuple[str, str]:
        return self.primary_metric, self.task.secondary_metric

    def get_units(self) -> np.ndarray:
        """Number the independent units from 0: the groups, or else the rows."""
        return np.arange(len(self)) if self.groups is None else np.unique(self.groups, return_inverse=True)[1]

    @classmethod
    def concatenate(cls, parts: Sequence["LabeledPredictions"], order: np.ndarray) -> "LabeledPredictions":
        """Row i of the result is row `order[i]` of the concatenated parts."""
        names = [name for name in ROW_FIELDS if getattr(parts[0], name) is not None]
        arrays: dict[str, Any] = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        return replace(parts[0], **arrays).take(order)

    def take(self, row_indices: np.ndarray) -> "LabeledPredictions":
        arrays: dict[str, Any] = {name: getattr(self, name) for name in ROW_FIELDS}
        return replace(self, **{name: array[row_indices] for name, array in arrays.items() if array is not None})

    def add_classes(self, labels: list[str]) -> "LabeledPredictions":
        """Add classes that occur on only one side, with a probability of 0."""
        if (task := self.task.add_classes(labels)) is self.task:
            return self
        probabilities = None if self.probabilities is None else np.pad(self.probabilities, ((0, 0), (0, len(labels))))
        return replace(self, task=task, probabilities=probabilities, losses=None)
