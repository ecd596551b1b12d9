"""A trained model: its metadata and weights, and the forward pass of its ensemble."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from pydantic import NonNegativeFloat, PlainSerializer, PlainValidator, model_validator

from galaxy_fnn.calibration import Calibration
from galaxy_fnn.datasets.preprocessor import Preprocessor
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.interval_widths import PREDICTION
from galaxy_fnn.nn.architecture import Architecture
from galaxy_fnn.nn.backend import Tensor, keras, tf
from galaxy_fnn.nn.network import Network, build_network
from galaxy_fnn.nn.objective import apply_output_activation, compute_sample_losses
from galaxy_fnn.nn.weight_paths import get_variables_by_path
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.options.resolution import ResolvedConfig
from galaxy_fnn.tasks.predictions import LabeledPredictions, Predictions
from galaxy_fnn.training.records import Weights, rank_candidates

BLOCK_CELLS = 1_000_000
EAGER_BLOCK_COUNT = 3  # compiling pays only for a caller that needs more


def _load_config(value: Any) -> ResolvedConfig:
    return value if isinstance(value, ResolvedConfig) else ResolvedConfig.from_spec(ModelConfig.model_validate(value))


class ModelMetadata(Preprocessor):
    """All of a model but its weights."""

    config: Annotated[
        ResolvedConfig,
        PlainValidator(_load_config),
        PlainSerializer(lambda config: config.spec.get_applicable_values()),
    ]
    threshold: float
    level: float = 0.9  # of prediction intervals
    calibration: Calibration = Calibration()
    candidate_weights: list[NonNegativeFloat] = [1.0]  # a candidate with a weight of 0 has no members
    seed: int
    versions: dict[str, str]

    @model_validator(mode="after")
    def _validate_task(self) -> Self:
        if self.config.task != self.task.name or not self.task.is_fitted:
            raise ValueError(f"config.task={self.config.task!r} differs from {self.task.name!r}, or that is not fitted")
        if len(self.candidate_weights) != 1 + len(self.config.spec.alternatives) or not any(self.candidate_weights):
            raise ValueError("candidate_weights must have a value for each candidate, and one above 0")
        positions = [position for width in self.calibration.widths for position in width.positions]
        if not all(PREDICTION <= position < self.transformer.shape.width for position in positions):
            raise ValueError("the calibration refers to a position outside the inputs")
        sizes = {len(value) for _, value in self.calibration if isinstance(value, list)}
        if not sizes <= {0, self.task.output_count}:
            raise ValueError(f"the calibration must have a value for each of {self.task.output_count} outputs")
        return self

    @property
    def member_candidates(self) -> list[int]:
        """The index of each member's candidate."""
        return [index for index in rank_candidates(self.candidate_weights) for _ in range(self.config.members)]

    def get_member_config(self, member_index: int) -> ResolvedConfig:
        return self.config.candidates[self.member_candidates[member_index]]

    def get_architecture(self, member_index: int) -> Architecture:
        return Architecture(self.get_member_config(member_index).spec, self.transformer.shape, self.task.output_count)

    @property
    def architecture(self) -> Architecture:
        """That of the first member, whose candidate has the largest weight."""
        return self.get_architecture(0)

    @property
    def margins(self) -> np.ndarray | None:
        return self.calibration.compute_margins(self.level)

    def check_interval_level(self) -> list[Message]:
        if self.margins is None or not np.isnan(self.margins).any():
            return []
        count = min(map(len, self.calibration.errors))
        return [Message("dropped_intervals", level=100 * self.level, count=count, max_level=count / (count + 1))]

    def compute_outputs(self, logits: Tensor) -> Tensor:
        """Return estimates as a float64 tensor. An exported model ends in the same Keras operations."""
        calibration = self.calibration
        logits = keras.ops.cast(logits, "float64") / calibration.temperature
        if calibration.offsets:
            logits = keras.ops.add(logits, np.array(calibration.offsets))
        outputs = apply_output_activation(self.config, logits)
        estimates = calibration.smooth_probabilities(self.task.decode_outputs(outputs, keras.ops))
        return (
            keras.ops.multiply(estimates, np.array(calibration.mean_factors)) if calibration.mean_factors else estimates
        )

    def decode_logits(self, logits: np.ndarray, row_offset: int = 0) -> Predictions:
        estimates = self.compute_outputs(tf.constant(logits)).numpy()
        if (overflow_mask := ~np.isfinite(estimates).all(axis=1)).any():
            raise UserError("output_overflow", row=row_offset + int(overflow_mask.argmax()) + 1)
        estimates = self.task.round_estimates(estimates)
        predictions = Predictions.from_estimates(self.task, estimates, self.threshold)
        if weights := self.calibration.decision_weights:
            return replace(predictions, y_pred=self.task.predict_labels(estimates * weights, self.threshold))
        return predictions

    def add_bounds[P: Predictions](self, predictions: P, x: np.ndarray) -> P:
        bounds = self.task.compute_bounds(self.calibration, self.level, x, predictions.estimates)
        return replace(predictions, bounds=bounds)

    def compare_logits(self, logits: np.ndarray, y_true: np.ndarray) -> LabeledPredictions:
        y = self.task.encode_targets(np.where(np.isnan(y_true).all(axis=1, keepdims=True), 0, y_true))
        losses = compute_sample_losses(self.config, tf.constant(y), tf.constant(logits)).numpy()
        return self.decode_logits(logits).add_targets(y_true, losses)


@dataclass(frozen=True)
class Model:
    metadata: ModelMetadata
    member_weights: list[Weights]

    def copy_with(self, **changes: Any) -> "Model":
        """Change fields of the metadata. A value of None changes nothing."""
        changes = {name: value for name, value in changes.items() if value is not None}
        return Model(self.metadata.model_copy(update=changes), self.member_weights)

    def group_weights(self) -> dict[int, list[Weights]]:
        """Return the members' weights by the index of their candidate."""
        groups: dict[int, list[Weights]] = {}
        for index, weights in zip(self.metadata.member_candidates, self.member_weights, strict=True):
            groups.setdefault(index, []).append(weights)
        return groups

    def load_network(self, index: int) -> Network:
        network, weights = build_network(self.metadata.get_architecture(index), seed=0), self.member_weights[index]
        variables = get_variables_by_path(network.model)
        if {path: tuple(v.shape) for path, v in variables.items()} != {path: w.shape for path, w in weights.items()}:
            raise UserError("weights_do_not_fit", hint=Message("hint_choose_model"))
        for path, variable in variables.items():
            variable.assign(weights[path])
        return network


class Ensemble:
    """A model's members in Keras."""

    def __init__(self, model: Model) -> None:
        metadata, inputs = model.metadata, model.metadata.transformer.shape
        architectures = [Architecture(candidate.spec, inputs, 1) for candidate in metadata.config.candidates]
        layers = [layer for architecture in architectures for layer in architecture.summarize_layers().values()]
        self.input_width = inputs.width
        self.factors = [metadata.candidate_weights[index] for index in metadata.member_candidates]
        self.block_size = max(16, BLOCK_CELLS // max(layer.unit_count for layer in layers))
        self.networks = [model.load_network(index) for index in range(len(model.member_weights))]
        self._block_count = 0

    def average_logits(self, x: Tensor) -> Tensor:
        first, *others = (
            network.model(x) * factor for network, factor in zip(self.networks, self.factors, strict=True)
        )
        return sum(others, first) / sum(self.factors)

    @cached_property
    def compiled_average_logits(self) -> Any:
        signature = [tf.TensorSpec([None, self.input_width])]
        return tf.function(self.average_logits, input_signature=signature, autograph=False)

    def compute_logits(self, x: np.ndarray) -> np.ndarray:
        logits = []
        for block in self.iterate_blocks(x):
            self._block_count += 1
            function = self.compiled_average_logits if self._block_count > EAGER_BLOCK_COUNT else self.average_logits
            logits.append(function(block).numpy())
        return np.concatenate(logits)

    def iterate_blocks(self, x: np.ndarray) -> Iterator[Tensor]:
        return (tf.constant(x[start : start + self.block_size]) for start in range(0, len(x), self.block_size))
