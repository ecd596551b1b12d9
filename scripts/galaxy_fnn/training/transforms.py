"""Decide whether skewed columns and targets go on a logarithmic scale, by cross-validating a ridge regression."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from galaxy_fnn.calibration import fit_mean_factors
from galaxy_fnn.nn.initializers import clip_array_smoothly
from galaxy_fnn.nn.ridge import MAX_ROWS, fit_ridge
from galaxy_fnn.preprocessing.features.base import Feature
from galaxy_fnn.preprocessing.transformer import ColumnTransformer
from galaxy_fnn.tasks.base import Task

MIN_ROWS, MAX_FEATURES, MAX_OUTPUTS = 30, 500, 50
# Gains are in the mean absolute error. A network learns a mild curve by itself, and a logarithmic target magnifies its
# largest errors, so the target needs the larger gain.
MIN_COLUMN_GAIN, MIN_TARGET_GAIN, MIN_T_STATISTIC = 0.05, 0.25, 3.0


@dataclass(frozen=True)
class Encoding:
    transformer: ColumnTransformer
    task: Task


def select_encoding(
    plain: Encoding, features: Sequence[Feature], y: np.ndarray, row_indices: np.ndarray, scaling: str | None
) -> Encoding:
    """Return `plain` unless a logarithm is clearly better. Without `scaling`, the columns stay as they are."""
    if len(row_indices) < MIN_ROWS or len(features) > MAX_FEATURES or plain.task.output_count > MAX_OUTPUTS:
        return plain
    transformers, tasks = [plain.transformer], [plain.task]
    if scaling and (transformer := plain.transformer.apply_log_scales(features, row_indices, scaling)):
        transformers.append(transformer)
    if task := plain.task.apply_log_scales(y[row_indices]):
        tasks.append(task)
    encodings = [Encoding(transformer, task) for transformer in transformers for task in tasks]
    if len(encodings) == 1:
        return plain
    sample = row_indices[:: len(row_indices) // MAX_ROWS + 1]
    values = [feature.values[sample] for feature in features]
    errors = []
    for encoding in encodings:
        x = encoding.transformer.transform(values)[:, : plain.transformer.shape.dense_count].astype(float)
        if not x.shape[1]:
            return plain
        variants = [_compute_row_errors(encoding.task, inputs, y[sample]) for inputs in (x, clip_array_smoothly(x))]
        errors.append(min(variants, key=np.mean))
    best = 0
    for index in range(1, len(encodings)):
        min_gain = MIN_COLUMN_GAIN if encodings[index].task is encodings[best].task else MIN_TARGET_GAIN
        if _is_clearly_smaller(errors[index], errors[best], min_gain):
            best = index
    return encodings[best]


def _compute_row_errors(task: Task, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return each row's out-of-fold error, in a unit that does not depend on the target's scale."""
    truth = task.to_dense(y).astype(float)
    encoded = task.to_dense(task.encode_targets(y)).astype(float)
    encoded = np.where(np.isnan(encoded), np.nan_to_num(task.compute_mean(task.encode_targets(y))), encoded)
    outputs = np.clip(encoded - fit_ridge(x, encoded).residuals, encoded.min(axis=0), encoded.max(axis=0))
    if task.predicts_probabilities:
        return np.asarray(np.nansum((outputs - truth) ** 2, axis=1))
    estimates = task.decode_outputs(outputs, np)
    if task.get_log_scaled_names():
        estimates *= fit_mean_factors(truth, estimates, np.ones(len(truth)))
    spreads = np.nan_to_num(truth - task.baseline).std(axis=0)
    return np.asarray(np.nansum(np.abs(estimates - truth) / np.maximum(spreads, 1e-300), axis=1))


def _is_clearly_smaller(errors: np.ndarray, reference: np.ndarray, min_gain: float) -> bool:
    gains = reference - errors
    return bool(gains.mean() > max(min_gain * reference.mean(), MIN_T_STATISTIC * gains.std() / np.sqrt(len(gains))))
