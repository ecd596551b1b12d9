"""What training takes and returns, as plain arrays."""

from dataclasses import dataclass, field

import numpy as np

from galaxy_fnn.preprocessing.shape import InputShape

type Weights = dict[str, np.ndarray]  # by Keras's paths


@dataclass(frozen=True)
class TrainingData:
    x: np.ndarray  # (rows, inputs.width), float32
    y: np.ndarray  # encoded targets, float32
    sample_weight: np.ndarray  # (rows,), float32 with a mean of 1
    inputs: InputShape
    output_count: int

    def take(self, row_indices: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.x.take(row_indices, axis=0), self.y.take(row_indices, axis=0), self.sample_weight.take(row_indices)


@dataclass(frozen=True)
class EpochRecord:
    loss: float  # the mean over the epoch's batches, without penalties
    val_loss: float | None
    learning_rate: float
    gradient_norms: tuple[float, ...] = ()  # for each kernel, the root mean square over its weights and the steps


@dataclass
class MemberResult:
    """One trained network of an ensemble."""

    history: list[EpochRecord] = field(default_factory=list)
    kept_epoch: int = 0  # counted from 1
    weights: Weights = field(default_factory=dict)
    # Validation logits: at epochs that all members share if the best is kept, and otherwise those of the kept weights.
    checkpoints: list[np.ndarray] = field(default_factory=list)
    kept_logits: np.ndarray = field(default_factory=lambda: np.zeros(0))
    initial_loss: float = 0.0
    timed_out: bool = False

    @property
    def has_validation_rows(self) -> bool:
        return self.history[0].val_loss is not None


def rank_candidates(weights: list[float]) -> list[int]:
    """Return the indices of the candidates that have a weight, from the largest. Members are stored in this order."""
    return sorted((index for index, weight in enumerate(weights) if weight), key=lambda index: -weights[index])
