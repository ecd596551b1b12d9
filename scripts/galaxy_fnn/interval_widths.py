"""How the width of a prediction interval varies from row to row. Conformal calibration then sets its overall size."""

from typing import Self

import numpy as np
from pydantic import model_validator

from galaxy_fnn.stored import StoredModel

PREDICTION = -1  # the position that stands for the prediction itself
MIN_ROWS, MAX_ROWS, MAX_INPUTS = 60, 10_000, 100
MAX_TERMS, MAX_KNOTS, ROWS_PER_KNOT = 5, 7, 150
QUANTILE, PENALTY, ITERATIONS = 0.9, 1.0, 30
DRIFT_BINS, DRIFT_FACTOR = 4, 3.0


class WidthTerm(StoredModel):
    """A piecewise-linear function of one input, or of the prediction, that adds to the log of the width."""

    position: int
    knots: list[float]
    values: list[float]

    @model_validator(mode="after")
    def _validate_lengths(self) -> Self:
        if not 0 < len(self.knots) == len(self.values):
            raise ValueError("knots and values must have the same, nonzero length")
        return self


class Drift(StoredModel):
    """Beyond an input's training range, the error may grow by `rate` for each unit of the input."""

    position: int
    low: float
    high: float
    rate: float


class WidthModel(StoredModel):
    """Of one target. `x` is encoded, and `centers` are predictions on the scale on which intervals are symmetric."""

    terms: list[WidthTerm] = []
    drifts: list[Drift] = []

    @property
    def positions(self) -> list[int]:
        return [term.position for term in self.terms] + [drift.position for drift in self.drifts]

    def compute_factors(self, x: np.ndarray, centers: np.ndarray) -> np.ndarray:
        logs = np.zeros(len(x))
        for term in self.terms:
            logs += np.interp(centers if term.position == PREDICTION else x[:, term.position], term.knots, term.values)
        return np.exp(logs)

    def compute_drift(self, x: np.ndarray) -> np.ndarray:
        """Return 0 for a row within the training range."""
        if not self.drifts:
            return np.zeros(len(x))
        lows, highs, rates = np.array([(drift.low, drift.high, drift.rate) for drift in self.drifts], np.float32).T
        values = x[:, [drift.position for drift in self.drifts]]
        return np.asarray((np.abs(values - np.clip(values, lows, highs)) * rates).max(axis=1))


def fit_width_terms(x: np.ndarray, centers: np.ndarray, errors: np.ndarray) -> list[WidthTerm]:
    """Fit a quantile regression of the log of the absolute `errors`, adding terms while they are significant."""
    if len(x) < MIN_ROWS or not errors.any():
        return []
    sample = slice(None, None, len(x) // MAX_ROWS + 1)
    columns = np.column_stack([x[sample, : x.shape[1] if x.shape[1] <= MAX_INPUTS else 0], centers[sample]])
    logs = np.log(errors[sample] + 0.01 * errors.mean())
    ranks = np.column_stack([_compute_rank_scores(column) for column in columns.T])
    curves = np.column_stack([_compute_rank_scores(np.abs(column)) for column in ranks.T])
    # With this chi-squared threshold, about one table of constant noise in 20 gets a term.
    threshold = 2 * np.log(20 * columns.shape[1])
    knots: dict[int, np.ndarray] = {}
    residuals, coefficients = logs, np.zeros(1)
    for _ in range(MAX_TERMS):
        scores = _compute_rank_scores(residuals)
        statistics = ((scores @ ranks) ** 2 + (scores @ curves) ** 2) / len(logs)
        statistics[list(knots)] = 0
        if statistics.max() < threshold:
            break
        index, knot_count = int(statistics.argmax()), min(MAX_KNOTS, 2 + len(logs) // ROWS_PER_KNOT)
        knots[index] = np.unique(np.quantile(columns[:, index], np.linspace(0.01, 0.99, knot_count)))
        steps = [np.clip((columns[:, [i]] - own[:-1]) / np.diff(own), 0, 1) for i, own in knots.items()]
        design = np.column_stack([np.ones(len(logs)), *steps])
        coefficients = _fit_quantile_regression(design, logs)
        residuals = logs - design @ coefficients
    increments = np.split(coefficients[1:], np.cumsum([len(own) - 1 for own in knots.values()]).astype(int))
    return [
        WidthTerm(
            position=PREDICTION if index == columns.shape[1] - 1 else index,
            knots=own.tolist(),
            values=[0.0, *own_increments.cumsum().tolist()],
        )
        for (index, own), own_increments in zip(knots.items(), increments, strict=False)
    ]


def fit_drifts(x: np.ndarray, y: np.ndarray) -> list[Drift]:
    """What an input does to `y` within its range, it may do again beyond it. `y` lacks any trend that is continued."""
    drifts = []
    for position, column in enumerate(x.T if x.shape[1] <= MAX_INPUTS else ()):
        low, high = float(column.min()), float(column.max())
        if low < high:
            sample = slice(None, None, len(x) // MAX_ROWS + 1)
            parts = np.array_split(y[sample][np.argsort(column[sample], kind="stable")], min(DRIFT_BINS, len(y)))
            effect = np.ptp([part.mean() for part in parts])
            drifts.append(Drift(position=position, low=low, high=high, rate=DRIFT_FACTOR * effect / (high - low)))
    return drifts


def _compute_rank_scores(values: np.ndarray) -> np.ndarray:
    """Return mid-ranks with a mean of 0 and a standard deviation of 1 (or 0)."""
    _, indices, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2 - len(values) / 2)[indices]
    return np.asarray(ranks / (ranks.std() or 1))


def _fit_quantile_regression(design: np.ndarray, y: np.ndarray) -> np.ndarray:
    """By iteratively reweighted least squares, with an L2 penalty on all but the first coefficient."""
    penalties = np.diag([0.0] + [PENALTY] * (design.shape[1] - 1))
    coefficients = np.pad([np.quantile(y, QUANTILE)], (0, design.shape[1] - 1))
    for _ in range(ITERATIONS):
        residuals = y - design @ coefficients
        weights = np.where(residuals > 0, QUANTILE, 1 - QUANTILE) / np.maximum(np.abs(residuals), 0.05)
        coefficients = np.linalg.solve((design.T * weights) @ design + penalties, design.T @ (weights * y))
    return coefficients
