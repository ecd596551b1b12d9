"""Tasks in which each row has exactly one class. `y` is one column of indices into `classes`."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pyarrow as pa
from pydantic import model_validator

from galaxy_fnn import limits
from galaxy_fnn.calibration import Calibration
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.io.parsing import find_levels, normalize_key, normalize_text
from galaxy_fnn.io.table import Table
from galaxy_fnn.options.exchange import ImportOptions
from galaxy_fnn.options.resolution import ResolvedConfig
from galaxy_fnn.tasks.base import TargetSummary, Task, ValidationOutputs, parse_names
from galaxy_fnn.tasks.classification import ClassificationTask, get_sort_key, validate_class_count

MIN_CLASS_ROWS = 5


class SingleLabelTask(ClassificationTask):
    """The base of the binary and multiclass tasks."""

    @model_validator(mode="after")
    def _validate_single_label(self) -> Self:
        if len(self.names) != 1 or len(self.classes) < 2:
            raise ValueError(f"expected 1 target and at least 2 classes; got {self.names!r} and {self.classes!r}")
        return self

    @classmethod
    def _count_classes(cls, table: Table, names: list[str]) -> tuple[dict[str, int], bool]:
        """Return the row count of each class, sorted by label, and whether letter case distinguishes them."""
        if len(names) > 1:
            raise UserError("several_class_columns", task=cls.name, columns=names)
        column = table.parse_categories(names[0])
        if len(column.spellings) // 4 > limits.MAX_CLASSES:  # refuse before the slow merging
            validate_class_count(len(column.spellings), names[0])
        keep_case = column.is_case_sensitive()
        merged = column.merge_spellings(keep_case)
        validate_class_count(len(merged.spellings), names[0])
        if len(merged.spellings) < 2:
            raise UserError("constant_target", column=names[0], value=merged.spellings[0])
        counts = dict(zip(merged.spellings, merged.count_spellings().tolist(), strict=True))
        return {label: counts[label] for label in sorted(counts, key=get_sort_key)}, keep_case

    @classmethod
    def _from_class_count(cls, count: int, first_class: int, options: ImportOptions) -> Self:
        classes = parse_names(options.classes, count, "classes", "class") or [
            str(first_class + n) for n in range(count)
        ]
        return cls(names=parse_names(options.target, 1, "target", "target") or ["target"], classes=classes)

    def get_class_keys(self) -> list[str]:
        return [normalize_key(label, self.keep_case) for label in self.classes]

    def read_targets(self, table: Table, names: Sequence[str]) -> tuple[np.ndarray, list[str]]:
        """Unseen labels take the indices after those of `classes`."""
        keys = self.get_class_keys()
        column = table.parse_categories(names[0], keys)
        indices = find_levels(column.spellings, keys, self.keep_case)
        unseen: dict[str, tuple[int, str]] = {}
        for position, spelling in enumerate(column.spellings):
            if indices[position] < 0:
                entry = len(keys) + len(unseen), normalize_text(spelling)
                indices[position] = unseen.setdefault(normalize_key(spelling, self.keep_case), entry)[0]
        return column.map_spellings(indices, np.nan)[:, None], [label for _, label in unseen.values()]

    def check_training_targets(self, y: np.ndarray) -> list[Message]:
        counts = np.bincount(self.get_strata(y), minlength=len(self.classes))
        rare = [label for label, count in zip(self.classes, counts, strict=True) if count < MIN_CLASS_ROWS]
        return [Message("rare_classes", limit=MIN_CLASS_ROWS, classes=rare)] if rare else []

    def check_test_targets(self, y: np.ndarray, unseen: list[str], role: str) -> list[Message]:
        if unseen and not self.get_known_mask(y).any():
            raise UserError("test_labels_unknown", role=role, labels=unseen, classes=self.classes)
        return [Message("unseen_classes", labels=unseen)] if unseen else []

    def validate_positive_class(self, label: str) -> None:
        if find_levels([label], self.get_class_keys(), self.keep_case) != [1]:
            super().validate_positive_class(label)

    def get_known_mask(self, y: np.ndarray) -> np.ndarray:
        return y[:, 0] < len(self.classes)

    def get_strata(self, y: np.ndarray) -> np.ndarray:
        return y[:, 0].astype(int)

    def get_class_mask(self, y: np.ndarray, index: int) -> np.ndarray:
        return np.asarray(y[:, 0] == index)

    def get_likelihoods(self, y_true: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        return np.take_along_axis(probabilities, self.get_strata(y_true)[:, None], axis=1).ravel()

    def compute_mean(self, y: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        totals = np.bincount(self.get_strata(y), weights, len(self.classes))
        return np.asarray(totals / totals.sum())

    def count_class_units(self, y: np.ndarray, units: np.ndarray) -> np.ndarray:
        pairs = np.unique(units * len(self.classes) + self.get_strata(y))
        return np.unique(pairs % len(self.classes), return_counts=True)[1]

    @property
    def outcome_count(self) -> int:
        return len(self.classes)

    def to_dense(self, y: np.ndarray) -> np.ndarray:
        return np.asarray(y == np.arange(len(self.classes)))

    def add_classes(self, labels: list[str]) -> Task:
        if not labels:
            return self
        baseline = self.baseline + [0.0] * len(labels) if self.baseline else []
        return MulticlassTask(
            names=self.names, classes=self.classes + labels, keep_case=self.keep_case, baseline=baseline
        )

    def format_columns(self, y: np.ndarray, prefix: str, unseen: Sequence[str] = ()) -> dict[str, Any]:
        indices = pa.array(y[:, 0], from_pandas=True).cast(pa.int64())
        return {prefix + self.names[0]: pa.array([*self.classes, *unseen], pa.string()).take(indices)}


class MulticlassTask(SingleLabelTask):
    name = "multiclass"
    has_sparse_targets = True
    default_output_index = None

    @classmethod
    def from_table(cls, table: Table, names: list[str], positive: str | None) -> Self:
        counts, keep_case = cls._count_classes(table, names)
        if len(counts) >= 10 and max(counts.values()) == 1:
            raise UserError("target_is_id", column=names[0], values=list(counts))
        return cls(names=names, classes=list(counts), keep_case=keep_case)

    @classmethod
    def from_network(cls, output_count: int, first_class: int, options: ImportOptions) -> Self:
        if output_count == 1:
            raise UserError("outputs_unsuited_to_task", count=output_count, task=cls.name, expected="binary")
        return cls._from_class_count(output_count, first_class, options)

    def fit_calibration(
        self, config: ResolvedConfig, outputs: ValidationOutputs, summary: TargetSummary
    ) -> Calibration:
        calibration = super().fit_calibration(config, outputs, summary)
        if not (summary.is_balanced and calibration.offsets):
            return calibration
        weights = 1 / np.maximum(calibration.smooth_probabilities(summary.mean), 1 / summary.unit_count)
        return calibration.model_copy(update={"decision_weights": weights.tolist()})

    def decode_outputs(self, outputs: Any, ops: Any) -> Any:
        """One-versus-rest sigmoids do not sum to 1 by themselves."""
        return (outputs + 1e-300) / ops.sum(outputs + 1e-300, axis=1, keepdims=True)

    def predict_labels(self, estimates: np.ndarray, threshold: float) -> np.ndarray:
        return np.asarray(estimates.argmax(axis=1)[:, None], float)

    def get_confidences(self, y_true: np.ndarray, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return probabilities.max(axis=1), probabilities.argmax(axis=1) == y_true[:, 0]

    def _read_scores(self, table: Table, names: list[str]) -> None:
        return None  # one column cannot hold the probabilities of several classes

    def _describe_decision(self, threshold: float) -> str:
        return "the largest wins"
