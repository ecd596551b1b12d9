"""Predict each validation row without the choices that it took part in.

The rows are cut into parts: the folds, or two halves if members share their validation rows. Each part is predicted at
the epoch that suits the other parts best. Calibration and thresholds are cross-fitted over the same parts.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from galaxy_fnn.nn.backend import tf
from galaxy_fnn.nn.objective import compute_sample_losses
from galaxy_fnn.options.resolution import ResolvedConfig
from galaxy_fnn.splitting import Fold, SplitConstraints
from galaxy_fnn.training.records import MemberResult, TrainingData


@dataclass(frozen=True)
class ValidationRows:
    indices: np.ndarray  # ascending, into the training data
    parts: np.ndarray

    @classmethod
    def from_folds(cls, folds: list[Fold], constraints: SplitConstraints) -> "ValidationRows":
        all_indices = np.concatenate([fold.validation_indices for fold in folds])
        indices, positions = np.unique(all_indices, return_index=True)
        if len(folds) > 1 and len(indices) == len(all_indices):
            return cls(indices, np.repeat(range(len(folds)), [len(f.validation_indices) for f in folds])[positions])
        own = constraints.take(indices)
        units = np.argsort(own.strata, kind="stable").argsort() if own.groups is None else own.groups
        return cls(indices, np.unique(units, return_inverse=True)[1] % 2)

    def iterate_parts(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the positions, among these rows, of each part and of all the others."""
        for part in np.unique(self.parts):
            yield np.flatnonzero(self.parts == part), np.flatnonzero(self.parts != part)

    def merge_parts(self, logits_by_part: list[np.ndarray], output_count: int) -> np.ndarray:
        """Take each row from its own part's array."""
        merged = np.zeros((len(self.indices), output_count), np.float32)
        for (own, _), logits in zip(self.iterate_parts(), logits_by_part, strict=True):
            merged[own] = logits[own]
        return merged


def compute_out_of_fold_logits(
    config: ResolvedConfig, data: TrainingData, folds: list[Fold], members: list[MemberResult], rows: ValidationRows
) -> list[np.ndarray]:
    """For each part, return the logits of all rows at the epoch that was selected without that part.

    A row's logits are the mean over the members that held it out.
    """
    checkpoint_count = max(len(member.checkpoints) for member in members)
    logits = np.zeros((checkpoint_count, len(rows.indices), data.output_count), np.float32)
    member_counts = np.zeros((len(rows.indices), 1), np.float32)
    for member, fold in zip(members, folds, strict=True):
        if member.checkpoints:
            positions = np.searchsorted(rows.indices, fold.validation_indices)
            padding = [member.checkpoints[-1]] * (checkpoint_count - len(member.checkpoints))  # it stopped earlier
            logits[:, positions] += np.array(member.checkpoints + padding)
            member_counts[positions] += 1
    if not checkpoint_count:
        return []
    logits /= member_counts
    if checkpoint_count == 1:
        return [logits[0] for _ in rows.iterate_parts()]
    losses = compute_row_losses(config, data, rows.indices, logits)
    return [logits[losses[:, others].sum(axis=1).argmin() if len(others) else -1] for _, others in rows.iterate_parts()]


def compute_row_losses(
    config: ResolvedConfig, data: TrainingData, row_indices: np.ndarray, logits: np.ndarray
) -> np.ndarray:
    """Return weighted losses of shape (variants, rows), for `logits` of shape (variants, rows, outputs)."""
    y, flat_logits = np.tile(data.y[row_indices], (len(logits), 1)), logits.reshape(-1, data.output_count)
    losses = compute_sample_losses(config, tf.constant(y), tf.constant(flat_logits)).numpy()
    return np.asarray(losses.reshape(len(logits), -1) * data.sample_weight[row_indices])
