"""What all tasks with classes share."""

import re
from abc import abstractmethod
from typing import Self

import numpy as np
from pydantic import model_validator

from galaxy_fnn import limits
from galaxy_fnn.calibration import PSEUDO_COUNT, Calibration, compute_prior_logits, fit_temperature
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.io.table import Table
from galaxy_fnn.options.resolution import ResolvedConfig
from galaxy_fnn.tasks.base import TargetSummary, Task, ValidationOutputs

MIN_PROBABILITY = 1e-15


class ClassificationTask(Task):
    primary_metric = "roc_auc"
    secondary_metric = "accuracy"
    error_metric = "log_loss"
    score_metric = "accuracy"
    predicts_probabilities = True

    classes: list[str]
    keep_case: bool = False

    @model_validator(mode="after")
    def _validate_classes(self) -> Self:
        if not self.classes:
            raise ValueError("classes must not be empty")
        return self

    @property
    def output_names(self) -> list[str]:
        return self.classes

    def describe_targets(self) -> Message:
        if self.classes == self.names:
            return super().describe_targets()
        return Message("task_with_classes", task=self.name, targets=self.names, classes=self.classes)

    @abstractmethod
    def get_class_mask(self, y: np.ndarray, index: int) -> np.ndarray:
        """Return a mask of the rows that belong to the class at `index`."""

    @abstractmethod
    def get_confidences(self, y_true: np.ndarray, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the probabilities whose calibration is checked, and whether each event occurred."""

    @abstractmethod
    def get_likelihoods(self, y_true: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """Return the probabilities that were given to the true labels."""

    @property
    def outcome_count(self) -> int:
        """The number of outcomes over which a probability is spread."""
        return 2

    def fit_calibration(
        self, config: ResolvedConfig, outputs: ValidationOutputs, summary: TargetSummary
    ) -> Calibration:
        """Logits are scaled about the class frequencies, which also undoes class balancing."""
        if config.output_activation == "step":
            return Calibration()
        is_softmax, has_rows = config.output_activation == "softmax", len(outputs.y_true) > 0
        prior, training_prior = (
            compute_prior_logits(mean, summary.unit_count, is_softmax)[-self.output_count :]
            for mean in (summary.mean, summary.training_mean)
        )
        temperature = 1.0
        if has_rows and (config.calibration != "none" or summary.is_balanced):
            indicators = self.to_dense(outputs.y_true)[:, -self.output_count :]
            temperature = fit_temperature(
                outputs.logits - training_prior, indicators, outputs.sample_weight, is_softmax, prior
            )
        # Without validation rows, as on a truth table, the network's own outputs are the subject.
        smoothing = PSEUDO_COUNT / (summary.unit_count + PSEUDO_COUNT) if has_rows else 0.0
        return Calibration(
            temperature=temperature,
            offsets=(prior - training_prior / temperature).tolist(),
            smoothing=smoothing,
            floor=smoothing / self.outcome_count,
        )

    def read_predictions(
        self, table: Table, names: list[str], threshold: float | None
    ) -> tuple[np.ndarray, np.ndarray | None, list[str]]:
        probability_columns = table.find_columns([f"p_{label}" for label in self.classes])
        probabilities = None
        if len(probability_columns) == len(self.classes):
            probabilities = read_probabilities(table, probability_columns)
        if (scores := self._read_scores(table, names)) is not None:
            return self.predict_labels(scores, 0.5 if threshold is None else threshold), scores, []
        if probabilities is not None and threshold is not None:
            return self.predict_labels(probabilities, threshold), probabilities, []
        y_pred, unseen = self.read_targets(table, names)
        if unseen and not self.get_known_mask(y_pred).any():
            raise UserError("predicted_labels_unknown", labels=unseen, classes=self.classes)
        return y_pred, probabilities, unseen

    def _read_scores(self, table: Table, names: list[str]) -> np.ndarray | None:
        """Read the predicted columns as probabilities, if they hold fractions rather than labels."""
        has_fractions = any((table.try_parse_numbers(name).values % 1 > 0).any() for name in names)
        return read_probabilities(table, names) if has_fractions else None

    def describe_outputs(self, threshold: float) -> list[tuple[str, str, str]]:
        meaning = f"the probability; {self._describe_decision(threshold)}"
        return [(f"p_{label}", label if label in self.names else self.names[0], meaning) for label in self.classes]

    def _describe_decision(self, threshold: float) -> str:
        return f"positive above {threshold:.6g}"

    def find_output(self, name: str) -> int:
        return self._find_output(name, self.keep_case)

    def compute_error(self, estimates: np.ndarray, y_true: np.ndarray) -> float:
        return float(-np.nanmean(np.log(np.maximum(self.get_likelihoods(y_true, estimates), MIN_PROBABILITY))))


def read_probabilities(table: Table, names: list[str]) -> np.ndarray:
    columns = [table.parse_numbers(name) for name in names]
    for name, values in zip(names, columns, strict=True):
        if (invalid_mask := ~((values >= 0) & (values <= 1))).any():
            raise table.create_cell_error("invalid_probability", name, invalid_mask)
    return np.column_stack(columns)


def validate_class_count(count: int, column: str) -> None:
    if count > limits.MAX_CLASSES:
        raise UserError("too_many_classes", column=column, count=count, limit=limits.MAX_CLASSES)


def get_sort_key(label: str) -> tuple[int, float, str, str]:
    """Sort 2 before 10, and "stage 2" before "stage 10"."""
    if re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", label):
        return 0, float(label), "", label
    return 1, 0.0, re.sub(r"[0-9]+", lambda number: number[0].zfill(20), label.casefold()), label
