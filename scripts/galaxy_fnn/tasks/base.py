"""The interface of a task.

Targets (`y`) have the shape (rows, columns), with NaN for missing values; each task says what the columns are.
Estimates have one column for each of `output_names`: numbers in the targets' units, or probabilities.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import model_validator

from galaxy_fnn.calibration import Calibration
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.io.parsing import normalize_key
from galaxy_fnn.io.table import Table
from galaxy_fnn.options.exchange import ImportOptions
from galaxy_fnn.options.resolution import ResolvedConfig
from galaxy_fnn.stored import StoredModel


@dataclass(frozen=True)
class ValidationOutputs:
    """A model's uncalibrated outputs on rows that it did not train on. There may be none."""

    y_true: np.ndarray
    logits: np.ndarray
    estimates: np.ndarray
    sample_weight: np.ndarray  # the user's, without class balancing


@dataclass(frozen=True)
class IntervalRows:
    """All rows that a model was fitted to, and its out-of-fold estimates for some."""

    x: np.ndarray  # the inputs that are not embedded
    numeric_count: int
    y_true: np.ndarray
    validation_indices: np.ndarray
    estimates: np.ndarray  # without `Calibration.mean_factors`
    continues_trend: bool


@dataclass(frozen=True)
class TargetSummary:
    """Of all rows that a model was fitted to."""

    mean: np.ndarray  # as estimates, with the user's weights
    training_mean: np.ndarray  # with the weights that the loss had
    unit_count: int  # independent groups or rows
    is_balanced: bool


class Task(StoredModel):
    """The targets of one model. Instances are immutable: `fit` returns a fitted copy."""

    name: ClassVar[str]  # the value of --task
    primary_metric: ClassVar[str]  # leads reports, and is what `p_value` tests
    secondary_metric: ClassVar[str]  # stands beside it in scores by subgroup
    error_metric: ClassVar[str]  # ranks models
    score_metric: ClassVar[str]  # a more familiar metric, shown beside it
    predicts_probabilities: ClassVar[bool] = False
    has_sparse_targets: ClassVar[bool] = False  # `y` is one column of output indices, as in Keras's sparse losses
    default_output_index: ClassVar[int | None] = 0  # the estimate to explain or plot; None for the predicted one

    names: list[str]  # of the target columns
    baseline: list[float] = []  # the constant estimate, from the training rows; empty for an imported network

    @model_validator(mode="after")
    def _validate_baseline(self) -> Self:
        if not self.names or len(self.baseline) not in (0, len(self.output_names)):
            raise ValueError(f"names={self.names!r} must not be empty, and baseline must have a value for each output")
        return self

    # Reading targets

    @classmethod
    @abstractmethod
    def from_table(cls, table: Table, names: list[str], positive: str | None) -> Self:
        """Create the task for the target columns `names`. `positive` is the user's choice of positive class."""

    @classmethod
    @abstractmethod
    def from_network(cls, output_count: int, first_class: int, options: ImportOptions) -> Self:
        """Create the task for an imported network."""

    @abstractmethod
    def read_targets(self, table: Table, names: Sequence[str]) -> tuple[np.ndarray, list[str]]:
        """Return `y`, and the labels in the table that this task does not have."""

    def describe_targets(self) -> Message:
        return Message("task", task=self.name, targets=self.names)

    def check_training_targets(self, y: np.ndarray) -> list[Message]:
        return []

    def check_test_targets(self, y: np.ndarray, unseen: list[str], role: str) -> list[Message]:
        """`y` and `unseen` come from `read_targets`."""
        return []

    def check_scored_targets(self, y: np.ndarray) -> list[Message]:
        return []

    def validate_positive_class(self, label: str) -> None:
        """Refuse a positive class other than the one that a trained model has."""
        raise UserError("positive_class_is_fixed")

    def get_known_mask(self, y: np.ndarray) -> np.ndarray:
        """Return a mask of the rows whose target the model can predict."""
        return np.asarray(~np.isnan(y).all(axis=1))

    def get_strata(self, y: np.ndarray) -> np.ndarray | None:
        """Return each row's class index, if every row has exactly one."""
        return None

    # Training

    @property
    def output_names(self) -> list[str]:
        return self.names

    @property
    def output_count(self) -> int:
        """The number of units in the network's output layer."""
        return len(self.output_names)

    @property
    def is_fitted(self) -> bool:
        return True

    def select_scaling(self, config: ResolvedConfig, y: np.ndarray) -> str:
        return "none"

    def fit(self, y: np.ndarray, scaling: str = "none") -> Self:
        """`y` has the training rows only."""
        return self.model_copy(update={"baseline": np.nan_to_num(self.compute_mean(y)).tolist()})

    def apply_log_scales(self, y: np.ndarray) -> Self | None:
        """Return a fitted task with its skewed targets on a logarithmic scale, if it has any."""
        return None

    def get_log_scaled_names(self) -> list[str]:
        return []

    def apply_lower_bounds(self, y: np.ndarray) -> Self:
        return self

    def compute_mean(self, y: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Return the mean of the known targets, as estimates."""
        weights = np.ones(len(y)) if weights is None else weights
        with np.errstate(invalid="ignore"):
            return np.asarray(weights @ np.nan_to_num(y) / (weights @ ~np.isnan(y)))

    def count_class_units(self, y: np.ndarray, units: np.ndarray) -> np.ndarray:
        """Return the number of units that have each class that occurs. It limits how precise a metric can be."""
        return np.zeros(0)

    def encode_targets(self, y: np.ndarray) -> np.ndarray:
        """Return `y` as the loss takes it."""
        return y.astype(np.float32)

    def to_dense(self, y: np.ndarray) -> np.ndarray:
        """Return `y` in the form of estimates."""
        return y

    @abstractmethod
    def fit_calibration(
        self, config: ResolvedConfig, outputs: ValidationOutputs, summary: TargetSummary
    ) -> Calibration: ...

    def fit_intervals(self, calibration: Calibration, rows: IntervalRows) -> Calibration:
        return calibration

    def compute_bounds(
        self, calibration: Calibration, level: float, x: np.ndarray, estimates: np.ndarray
    ) -> np.ndarray | None:
        """Return prediction intervals, of shape (rows, 2, targets)."""
        return None

    def select_threshold(self, summary: TargetSummary) -> float:
        return 0.5

    def validate_threshold_goal(self) -> None:
        """Refuse to tune a threshold, unless the task has exactly one."""
        raise UserError("threshold_goal_unsupported")

    # Predicting

    def decode_outputs(self, outputs: Any, ops: Any) -> Any:
        """Turn activated outputs into estimates, with `keras.ops` only, since an exported model does the same."""
        return outputs

    def round_estimates(self, estimates: np.ndarray) -> np.ndarray:
        """Drop the digits that are only noise, so that metrics and labels follow from what is written."""
        return estimates.astype(np.float32)

    def predict_labels(self, estimates: np.ndarray, threshold: float) -> np.ndarray:
        """Return predictions in the form of `y`. A probability equal to `threshold` is negative."""
        return estimates

    def read_predictions(
        self, table: Table, names: list[str], threshold: float | None
    ) -> tuple[np.ndarray, np.ndarray | None, list[str]]:
        """Read another tool's predictions, any probabilities, and the predicted labels that this task does not have."""
        return self.read_targets(table, names)[0], None, []

    def add_classes(self, labels: list[str]) -> "Task":
        """Return the task by which to score targets that include the unseen `labels`."""
        return self

    def format_columns(self, y: np.ndarray, prefix: str, unseen: Sequence[str] = ()) -> dict[str, Any]:
        """Return `y` as table columns, in the user's units and labels. `unseen` comes from `read_targets`."""
        return {prefix + name: column for name, column in zip(self.names, y.T, strict=True)}

    @abstractmethod
    def describe_outputs(self, threshold: float) -> list[tuple[str, str, str]]:
        """Return the name, target column and meaning of each estimate, for description.tsv."""

    # Inspecting

    def find_output(self, name: str) -> int:
        return self._find_output(name, keep_case=False)

    def _find_output(self, name: str, keep_case: bool) -> int:
        keys = [normalize_key(output, keep_case) for output in self.output_names]
        if normalize_key(name, keep_case) not in keys:
            raise UserError("unknown_output", value=name, choices=self.output_names)
        return keys.index(normalize_key(name, keep_case))

    def compute_distance(self, estimates: np.ndarray, reference: np.ndarray) -> float:
        """Return the mean over the outputs of the root mean squared difference."""
        return float(np.nanmean(np.sqrt(np.nanmean((estimates - reference) ** 2, axis=0))))

    @abstractmethod
    def compute_error(self, estimates: np.ndarray, y_true: np.ndarray) -> float:
        """Return the error that permutation importance measures."""


def parse_names(selection: list[int | str], count: int, option: str, noun: str) -> list[str]:
    """Parse the `count` names, or none, that the user gave for an imported network."""
    parts = selection if len(selection) == count else ",".join(map(str, selection)).split(",")
    names = [name for part in parts if (name := str(part).strip())]
    if names and not len(names) == len(set(map(normalize_key, names))) == count:
        raise UserError("wrong_name_count", count=count, noun=noun, option=option, names=names)
    return names


def generate_names(prefix: str, count: int) -> list[str]:
    return [prefix] if count == 1 else [f"{prefix}_{number}" for number in range(1, count + 1)]
