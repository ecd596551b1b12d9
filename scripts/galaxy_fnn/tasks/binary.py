"""Binary classification. The positive class has the index 1, and the network has one output."""

import re
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from galaxy_fnn.calibration import PSEUDO_COUNT
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.io.parsing import TRUE_WORDS, find_levels, normalize_key
from galaxy_fnn.io.table import Table
from galaxy_fnn.options.exchange import ImportOptions
from galaxy_fnn.tasks.base import TargetSummary
from galaxy_fnn.tasks.multiclass import SingleLabelTask

POSITIVE_LABEL = re.compile(
    "|".join(TRUE_WORDS) + r"|\+|pos|positive|cases?|patients?|disease[d]?|ill|sick|affected|infected|tumou?r|cancer"
    r"|malignant|abnormal|impaired|dead|died|deceased|1:.*"
)
NEGATIVE_LABEL = re.compile(
    r"-|neg|negative|none|(healthy|normal)([ _-].*)?|(.*[ _-])?(controls?|normal)|ctrl|hc|well|benign|unaffected"
    r"|uninfected|wt|wild[ _-]?type|alive|living|survived|(no|non|not)[ _-].*|0:.*"
)


class BinaryTask(SingleLabelTask):
    name = "binary"
    default_output_index = 1

    @model_validator(mode="after")
    def _validate_two_classes(self) -> Self:
        if len(self.classes) != 2:
            raise ValueError(f"expected 2 classes; got {self.classes!r}")
        return self

    @classmethod
    def from_table(cls, table: Table, names: list[str], positive: str | None) -> Self:
        counts, keep_case = cls._count_classes(table, names)
        if len(counts) > 2:
            raise UserError("too_many_binary_classes", column=names[0], classes=list(counts))
        if positive:
            matches = [
                label for label in counts if normalize_key(label, keep_case) == normalize_key(positive, keep_case)
            ]
            if not matches:
                raise UserError("unknown_positive_class", value=positive, classes=list(counts))
        positive = matches[0] if positive else _infer_positive_class(counts)
        return cls(names=names, classes=sorted(counts, key=lambda label: label == positive), keep_case=keep_case)

    @classmethod
    def from_network(cls, output_count: int, first_class: int, options: ImportOptions) -> Self:
        if output_count != 1:
            raise UserError("outputs_unsuited_to_task", count=output_count, task=cls.name, expected="multiclass")
        return cls._from_class_count(2, 0, options)

    @property
    def output_count(self) -> int:
        return 1

    def describe_targets(self) -> Message:
        return Message(
            "binary_task", task=self.name, targets=self.names, negative=self.classes[0], positive=self.classes[1]
        )

    def select_threshold(self, summary: TargetSummary) -> float:
        """With balanced classes, a row is positive if its risk is above the prevalence."""
        if not summary.is_balanced:
            return 0.5
        return float((summary.mean[1] * summary.unit_count + PSEUDO_COUNT / 2) / (summary.unit_count + PSEUDO_COUNT))

    def validate_threshold_goal(self) -> None:
        return None

    def decode_outputs(self, outputs: Any, ops: Any) -> Any:
        return ops.concatenate([1 - outputs, outputs], axis=1)

    def predict_labels(self, estimates: np.ndarray, threshold: float) -> np.ndarray:
        return (estimates[:, 1:] > threshold).astype(float)

    def get_confidences(self, y_true: np.ndarray, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return probabilities[:, 1], self.get_class_mask(y_true, 1)

    def _read_scores(self, table: Table, names: list[str]) -> np.ndarray | None:
        if (scores := super()._read_scores(table, names)) is None:
            return None
        # A name such as p_ill says whose probability it is. Otherwise it is that of the positive class.
        label = re.sub(r"(?i)^(p|pr|prob|proba|probability|score)[ _.(:-]+|\)$", "", names[0])
        index = 0 if find_levels([label], self.get_class_keys(), self.keep_case) == [0] else 1
        table.add_diagnostic(Message("column_read_as_probability", column=names[0], label=self.classes[index]))
        return np.column_stack([1 - scores, scores] if index else [scores, 1 - scores])

    def describe_outputs(self, threshold: float) -> list[tuple[str, str, str]]:
        (name, column, _), positive = super().describe_outputs(threshold)
        return [(name, column, "the probability of the negative class"), positive]


def _infer_positive_class(counts: dict[str, int]) -> str:
    """`counts` has the row counts of two labels, in their sorted order."""
    (first, second), keys = counts, [normalize_key(label) for label in counts]
    if keys == ["1", "2"]:  # control and case, as in PLINK and R
        return second
    ranks = [bool(POSITIVE_LABEL.fullmatch(key)) - bool(NEGATIVE_LABEL.fullmatch(key)) for key in keys]
    if ranks[0] != ranks[1]:
        return first if ranks[0] > ranks[1] else second
    return first if counts[first] < counts[second] else second
