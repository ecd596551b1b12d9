"""Train a spec's candidate networks on the same folds, drop the poor ones early, and weight the rest."""

from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np

from galaxy_fnn.options.resolution import ResolvedConfig
from galaxy_fnn.splitting import Fold
from galaxy_fnn.training.ensemble import TrainingQueue
from galaxy_fnn.training.out_of_fold import ValidationRows, compute_out_of_fold_logits, compute_row_losses
from galaxy_fnn.training.records import MemberResult, TrainingData, rank_candidates

SCREENING_FOLDS = 2
WEIGHT_STEPS = 10  # weights are multiples of one over this
# On few rows, weights are pulled towards (best loss / own loss) ** PRIOR_EXPONENT, as if by PRIOR_ROWS more rows.
PRIOR_EXPONENT, PRIOR_ROWS = 8, 10
MAX_WEIGHTING_CELLS, MIN_WEIGHTING_ROWS = 20_000, 2_000


@dataclass(frozen=True)
class Portfolio:
    weights: list[float]  # of each candidate; 0 if it was dropped
    members: list[MemberResult]  # of the candidates in the order of `rank_candidates`
    logits_by_part: list[np.ndarray]  # for each part of the validation rows, with epochs and weights chosen without it


def train_portfolio(
    config: ResolvedConfig, data: TrainingData, folds: list[Fold], rows: ValidationRows, seed: int, **options: Any
) -> Portfolio:
    """`options` are the keyword arguments of `TrainingQueue`."""
    fold_indices, warm_start = range(len(folds)), options.get("warm_start")

    def select_weights(candidate_indices: list[int], row_indices: np.ndarray, logits: list[np.ndarray]) -> np.ndarray:
        """A warm start keeps its model's weights, since its members may have trained on these rows."""
        if warm_start:
            return np.take(warm_start.candidate_weights, candidate_indices)
        return fit_candidate_weights(config, data, row_indices, logits)

    with TrainingQueue(config, data, folds, seed, **options) as queue:
        first_count = SCREENING_FOLDS if len(queue.candidate_indices) > 1 else len(folds)
        members = queue.train_members(queue.candidate_indices, fold_indices[:first_count])
        kept = list(members)
        if len(folds) > first_count:
            indices = np.concatenate([fold.validation_indices for fold in folds[:first_count]])
            logits = [np.concatenate([member.kept_logits for member in own]) for own in members.values()]
            kept = np.compress(select_weights(kept, indices, logits) > 0, kept).tolist()
        remaining = queue.train_members(kept, fold_indices[first_count:])
    members = {index: members[index] + remaining[index] for index in kept}
    by_candidate = [compute_out_of_fold_logits(config, data, folds, own, rows) for own in members.values()]
    weights = np.zeros(len(config.candidates))
    weights[kept] = select_weights(
        kept, rows.indices, [rows.merge_parts(parts, data.output_count) for parts in by_candidate]
    )
    logits_by_part = []
    for (_, others), logits_of_part in zip(rows.iterate_parts(), zip(*by_candidate, strict=True), strict=True):
        own_weights = select_weights(kept, rows.indices[others], [a[others] for a in logits_of_part])
        logits_by_part.append(np.tensordot(own_weights.astype(np.float32), logits_of_part, 1))
    kept_members = [member for index in rank_candidates(weights.tolist()) for member in members[index]]
    return Portfolio(weights.tolist(), kept_members, logits_by_part)


def fit_candidate_weights(
    config: ResolvedConfig, data: TrainingData, row_indices: np.ndarray, logits: list[np.ndarray]
) -> np.ndarray:
    """Minimize the loss of the weighted mean of `logits`, by moving one step of weight at a time."""
    unit_vectors = np.eye(len(logits), dtype=int)
    if len(logits) == 1 or not len(row_indices):
        return np.asarray(unit_vectors[0], float)
    step = len(row_indices) // max(MIN_WEIGHTING_ROWS, MAX_WEIGHTING_CELLS // data.output_count) + 1
    row_indices, stacked = row_indices[::step], np.array([array[::step] for array in logits])

    def compute_losses(weights: np.ndarray) -> np.ndarray:
        mixtures = np.tensordot(weights.astype(np.float32), stacked, 1)
        return np.asarray(compute_row_losses(config, data, row_indices, mixtures).mean(axis=1, dtype=float))

    losses = compute_losses(unit_vectors)
    scale = max(abs(losses.min()), 1e-12)
    prior = (1 + (losses - losses.min()) / scale) ** -PRIOR_EXPONENT
    prior /= prior.sum()
    moves = [first - second for first, second in permutations(unit_vectors, 2)]
    counts = WEIGHT_STEPS * unit_vectors[losses.argmin()]
    for _ in range(3 * WEIGHT_STEPS):
        neighbors = np.array([counts, *(counts + move for move in moves if (counts + move).min() >= 0)])
        penalties = PRIOR_ROWS / len(row_indices) * ((neighbors / WEIGHT_STEPS - prior) ** 2).sum(axis=1)
        if not (best := (compute_losses(neighbors / WEIGHT_STEPS) / scale + penalties).argmin()):
            break
        counts = neighbors[best]
    return np.asarray(counts / WEIGHT_STEPS)
