"""Fit a model's uncertainty on validation rows: a temperature, prediction intervals and a threshold."""

import math
from bisect import bisect_left
from typing import Any

import numpy as np
from pydantic import PositiveFloat

from galaxy_fnn.interval_widths import WidthModel
from galaxy_fnn.stored import StoredModel

MAX_STORED_ERRORS = 999
TEMPERATURES = np.geomspace(1 / 4, 16, 241)
MAX_CALIBRATION_CELLS = 50_000
PSEUDO_COUNT = 2  # rows of uniform probabilities that are mixed into every prediction, as in Laplace's rule


class Calibration(StoredModel):
    temperature: PositiveFloat = 1.0  # logits are divided by it
    offsets: list[float] = []  # and these are added
    smoothing: float = 0.0  # the part of each probability that is replaced by `floor`
    floor: float = 0.0
    decision_weights: list[float] = []  # multiply the probabilities before the largest is chosen
    # The rest have an entry for each regression target.
    mean_factors: list[PositiveFloat] = []  # multiply the estimates
    widths: list[WidthModel] = []
    errors: list[list[float]] = []  # sorted absolute validation errors, divided by the factors of `widths`

    def smooth_probabilities(self, probabilities: Any) -> Any:
        return probabilities * (1 - self.smoothing) + self.floor if self.smoothing else probabilities

    def compute_margins(self, level: float) -> np.ndarray | None:
        """Return the conformal quantile of each target's errors: NaN with too few rows for `level`."""
        if not self.errors:
            return None
        ranks = [math.ceil((len(errors) + 1) * level - 1e-9) for errors in self.errors]
        return np.array([[*errors, np.nan][rank - 1] for errors, rank in zip(self.errors, ranks, strict=True)])


def fit_conformal_errors(errors: np.ndarray) -> list[float]:
    """Sort one target's errors, and thin them to at most MAX_STORED_ERRORS quantiles."""
    errors = np.sort(errors)
    if len(errors) > MAX_STORED_ERRORS:
        ranks = np.arange(1, MAX_STORED_ERRORS + 1) * (len(errors) + 1) / (MAX_STORED_ERRORS + 1)
        errors = errors[np.ceil(ranks).astype(int) - 1]
    return list(errors.tolist())


def fit_mean_factors(y_true: np.ndarray, estimates: np.ndarray, sample_weight: np.ndarray) -> np.ndarray:
    """Return the factors that give each target's estimates the mean of its known values."""
    true_sums, sums = sample_weight @ np.nan_to_num(y_true), sample_weight @ (estimates * ~np.isnan(y_true))
    return np.asarray(np.divide(true_sums, sums, out=np.ones(len(sums)), where=(sums > 0) & (true_sums > 0)))


def compute_prior_logits(frequencies: np.ndarray, row_count: int, is_softmax: bool) -> np.ndarray:
    frequencies = np.clip(np.nan_to_num(frequencies), 0.5 / (row_count + 1), 1 - 0.5 / (row_count + 1))
    return np.asarray(np.log(frequencies if is_softmax else frequencies / (1 - frequencies)))


def fit_temperature(
    logits: np.ndarray, indicators: np.ndarray, sample_weight: np.ndarray, is_softmax: bool, offsets: Any = 0.0
) -> float:
    """Return the temperature t that minimizes the log loss of `logits` / t + `offsets`.

    `indicators` is 0, 1 or NaN for each logit. As in Platt scaling, they are smoothed by the weight of one row, so that
    a few rows that all happen to be predicted correctly do not lead to certainty.
    """
    sample = slice(None, None, len(logits) // max(2_000, MAX_CALIBRATION_CELLS // logits.shape[1]) + 1)
    logits, indicators, sample_weight = logits[sample].astype(float), indicators[sample], sample_weight[sample]
    offsets = np.broadcast_to(offsets, logits.shape)
    if not is_softmax:  # each sigmoid is a softmax over no and yes
        known_mask = ~np.isnan(indicators)
        sample_weight = np.broadcast_to(sample_weight[:, None], logits.shape)[known_mask]
        logits, offsets = (np.pad(array[known_mask][:, None], ((0, 0), (1, 0))) for array in (logits, offsets))
        indicators = indicators[known_mask][:, None] == [0, 1]
    smoothing = 1 / (len(logits) + 2)
    targets = (1 - smoothing) * indicators + smoothing / logits.shape[1]

    def compute_slope(temperature: float) -> float:
        """Of the loss with respect to the temperature, up to a positive factor."""
        calibrated = logits / temperature + offsets
        probabilities = np.exp(calibrated - np.logaddexp.reduce(calibrated, axis=1, keepdims=True))
        return float(sample_weight @ ((targets - probabilities) * logits).sum(axis=1))

    return float(TEMPERATURES[min(bisect_left(TEMPERATURES.tolist(), 0.0, key=compute_slope), len(TEMPERATURES) - 1)])


def fit_threshold(is_positive: np.ndarray, probabilities: np.ndarray, metric: str) -> float:
    """Return the midpoint of the two probabilities between which `metric`, f1 or balanced_accuracy, is highest."""
    values, indices = np.unique(probabilities.astype(float), return_inverse=True)
    if len(values) < 2 or is_positive.all() or not is_positive.any():
        return 0.5
    false_negatives, true_negatives = (np.bincount(indices, mask).cumsum()[:-1] for mask in (is_positive, ~is_positive))
    positives, negatives = is_positive.sum(), (~is_positive).sum()
    true_positives = positives - false_negatives
    if metric == "f1":
        scores = 2 * true_positives / (positives + true_positives + negatives - true_negatives)
    else:
        scores = true_positives / positives + true_negatives / negatives
    return float(values[scores.argmax() :][:2].mean())
