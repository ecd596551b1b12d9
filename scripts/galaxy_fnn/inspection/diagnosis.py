"""Diagnose training from the loss curves and the residuals."""

from collections.abc import Callable

import numpy as np

from galaxy_fnn.errors import Message
from galaxy_fnn.model import ModelMetadata
from galaxy_fnn.tasks.predictions import LabeledPredictions
from galaxy_fnn.training.records import MemberResult

MIN_EPOCHS = 8
MAX_NEIGHBOR_ROWS, MAX_NEIGHBOR_CELLS, NEIGHBOR_COUNT = 1_000, 2_000_000, 3


def diagnose_training(
    metadata: ModelMetadata,
    members: list[MemberResult],
    x: np.ndarray,
    row_indices: np.ndarray,
    predictions: LabeledPredictions,
) -> list[Message]:
    """`predictions` are for the rows of `x` at `row_indices`. A symptom counts if most members have it."""
    config = metadata.get_member_config(0)
    members = members[: config.members]

    def holds_for_most(has_symptom: Callable[[MemberResult], object]) -> bool:
        return sum(len(m.history) >= MIN_EPOCHS and bool(has_symptom(m)) for m in members) > len(members) / 2

    if config.loss == "perceptron":  # it either converges or not, whatever its learning rate
        return []
    diagnostics = []
    is_stochastic = any(layer.is_stochastic for layer in metadata.architecture.hidden_layers.values())
    overfits_by_design = len(members) > 1 and config.keep == "best"
    if holds_for_most(lambda member: _has_unstable_loss(member, is_stochastic)):
        diagnostics.append(Message("learning_rate_too_high", learning_rate=config.learning_rate))
    elif holds_for_most(_has_slow_progress):
        diagnostics.append(Message("learning_rate_too_low", learning_rate=config.learning_rate))
    elif not overfits_by_design and holds_for_most(_find_overfitting_epoch):
        epoch = int(np.median([epoch for member in members if (epoch := _find_overfitting_epoch(member))]))
        hint = Message("hint_best_epoch_kept" if config.keep == "best" else "hint_keep_best_epoch")
        diagnostics.append(Message("overfitting", epoch=epoch, hint=hint))
    elif _has_correlated_residuals(x, row_indices, predictions):
        diagnostics.append(Message("underfitting"))
    return diagnostics


def _get_relative_losses(member: MemberResult) -> np.ndarray:
    """Return the training losses, from before the first epoch, as fractions of the initial loss."""
    losses = [member.initial_loss, *(epoch.loss for epoch in member.history)]
    return np.asarray(np.divide(losses, max(abs(member.initial_loss), 1e-12)))


def _has_unstable_loss(member: MemberResult, is_stochastic: bool) -> bool:
    losses = _get_relative_losses(member)
    increases = np.maximum(np.diff(losses), 0)
    return bool(losses[2:].max() > losses[0] + 1 or increases.mean() > (0.08 if is_stochastic else 0.025))


def _has_slow_progress(member: MemberResult) -> bool:
    """The loss is still above half its initial value, and is constant or falls as steadily as at the start."""
    losses = _get_relative_losses(member)
    decrease, middle = losses[1] - losses[-1], losses[len(losses) // 2]
    is_monotonic = (np.diff(losses[1:]) <= 1e-6).mean() > 0.9
    return bool(is_monotonic and losses[0] - losses[-1] < 0.5 and middle - losses[-1] >= 0.3 * decrease - 1e-6)


def _find_overfitting_epoch(member: MemberResult) -> int | None:
    if member.history[0].val_loss is None:
        return None
    val_losses, losses = np.array([(epoch.val_loss, epoch.loss) for epoch in member.history]).T
    best, tail = int(val_losses.argmin()), slice(-max(1, len(losses) // 10), None)
    increase = val_losses[tail].mean() - val_losses[best]
    has_risen = increase > max(0.2 * abs(val_losses[best]), 0.05 * abs(member.initial_loss))
    return best + 1 if has_risen and losses[tail].mean() < losses[best] - 0.2 * abs(losses[best]) else None


def _has_correlated_residuals(x: np.ndarray, row_indices: np.ndarray, predictions: LabeledPredictions) -> bool:
    """Whether residuals are both large and predictable from those of the nearest neighbors."""
    sample_size = max(50, min(MAX_NEIGHBOR_ROWS, MAX_NEIGHBOR_CELLS // x.shape[1]))
    sample = np.arange(0, len(row_indices), len(row_indices) // sample_size + 1)
    if len(sample) < 30:
        return False
    x, predictions = x[row_indices[sample]].astype(float), predictions.take(sample)
    y_true = predictions.task.to_dense(predictions.y_true).astype(float)
    residuals, squared_norms = np.nan_to_num(y_true - predictions.estimates), (x**2).sum(axis=1)
    distances = squared_norms[:, None] + squared_norms - 2 * x @ x.T
    distances[distances <= 1e-9 * squared_norms.max()] = np.inf  # a row itself, and its duplicates
    neighbors = residuals[np.argpartition(distances, NEIGHBOR_COUNT, axis=1)[:, :NEIGHBOR_COUNT]].mean(axis=1)
    correlation = (residuals * neighbors).sum() / np.sqrt((residuals**2).sum() * (neighbors**2).sum() + 1e-300)
    is_large = (residuals**2).mean() > 0.1 * np.nan_to_num(y_true - predictions.task.baseline).var(axis=0).mean()
    return bool(is_large and correlation > max(0.45, 4.5 / np.sqrt(len(sample))))
