"""Find the inputs whose effect on a number is plainly linear, so that it can be continued beyond their range."""

import numpy as np

MAX_INPUTS, MAX_ROWS, MIN_ROWS_PER_INPUT, MIN_DISTINCT_VALUES = 200, 5_000, 5, 5
MIN_T_STATISTIC = 5.0
# A cubic may explain this fraction of what the line explains, or this many times the residual variance.
MAX_CURVATURE_FRACTION, MAX_CHANCE_CURVATURE = 0.01, 9.0


def fit_trend(x: np.ndarray, y: np.ndarray, numeric_count: int) -> np.ndarray:
    """Return least-squares slopes of shape (inputs, targets), with 0 wherever a slope is uncertain or curved.

    Only the first `numeric_count` inputs can get a slope. The others are covariates.
    """
    slopes = np.zeros((x.shape[1], y.shape[1]))
    for target, values in enumerate(y.T):
        rows = np.flatnonzero(~np.isnan(values))
        if x.shape[1] <= min(MAX_INPUTS, len(rows) / MIN_ROWS_PER_INPUT):
            rows = rows[:: len(rows) // MAX_ROWS + 1]
            slopes[:, target] = _fit_target_slopes(x[rows].astype(float), values[rows].astype(float), numeric_count)
    return slopes


def _fit_target_slopes(x: np.ndarray, y: np.ndarray, numeric_count: int) -> np.ndarray:
    deviations = np.maximum(x.std(axis=0), 1e-9)
    z, y = (x - x.mean(axis=0)) / deviations, y - y.mean()
    inverse = np.linalg.inv(z.T @ z + 1e-6 * np.eye(z.shape[1]))
    coefficients = inverse @ (z.T @ y)
    residuals = y - z @ coefficients
    variance = residuals @ residuals / (len(y) - z.shape[1] - 1)

    def is_straight(curve: np.ndarray, line: np.ndarray) -> bool:
        return bool(curve @ curve <= max(MAX_CURVATURE_FRACTION * (line @ line), MAX_CHANCE_CURVATURE * variance))

    is_certain = coefficients**2 > MIN_T_STATISTIC**2 * variance * inverse.diagonal()
    slopes = np.zeros(z.shape[1])
    for index in np.flatnonzero(is_certain[:numeric_count]):
        curve = _fit_cubic(z[:, index], residuals)
        residuals = residuals - curve
        if is_straight(curve, coefficients[index] * z[:, index]) and len(np.unique(x[:, index])) >= MIN_DISTINCT_VALUES:
            slopes[index] = coefficients[index] / deviations[index]
    # Ramsey's RESET test: if the inputs act through one curve, as through a floor at zero, no effect is linear.
    fitted = z @ coefficients
    return slopes if is_straight(_fit_cubic(fitted / (fitted.std() or 1), residuals), fitted) else 0 * slopes


def _fit_cubic(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    powers = np.vander(values, 4)
    return np.asarray(powers @ np.linalg.lstsq(powers, y)[0])
