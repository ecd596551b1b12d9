"""Scaling of one column of numbers, in float64."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from galaxy_fnn.stored import StoredModel

# Scaled values are clipped to this distance from the training range, so that a column with almost
# no variance in training (a border pixel) cannot dominate the others later.
CLIP_MARGIN = 10.0
UNSCALED_BOUND = 1e30  # fits in float32, with room for sums


MIN_SKEWNESS, MIN_SKEWED_VALUES = 1.0, 10
MAX_LOG = 300.0


class Scale(StoredModel):
    log_unit: float = 0.0  # if set, asinh(value / log_unit) is scaled: a logarithm that is linear around zero
    center: float = 0.0
    spread: float = 1.0
    bounds: tuple[float, float] = (-UNSCALED_BOUND, UNSCALED_BOUND)

    def transform(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(np.clip((self.apply_log(values) - self.center) / self.spread, *self.bounds))

    def apply_log(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(np.arcsinh(values / self.log_unit)) if self.log_unit else values

    def invert_log(self, values: Any) -> Any:
        return np.sinh(np.clip(values, -MAX_LOG, MAX_LOG)) * self.log_unit if self.log_unit else values

    def inverse_transform(self, values: Any) -> Any:
        return self.invert_log(values * self.spread + self.center)


def compute_quantile(sorted_values: np.ndarray, fraction: float) -> float:
    """Equal to numpy.quantile, but thirty times as fast, which matters on wide tables."""
    position = fraction * (len(sorted_values) - 1)
    lower = float(sorted_values[int(position)])
    upper = float(sorted_values[min(int(position) + 1, len(sorted_values) - 1)])
    return lower + (upper - lower) * (position % 1)


def fit_scale(sorted_values: np.ndarray, method: str, clip: bool = True) -> Scale:
    """`sorted_values` are the training values, without NaN."""
    low, high = float(sorted_values[0]), float(sorted_values[-1])
    if method == "none":
        return Scale()
    if high - low <= 1e-14 * abs(high):  # constant up to rounding: there is nothing to learn, so it is always 0
        return Scale(center=low, bounds=(0.0, 0.0)) if clip else Scale(center=low)
    if method == "standard":
        center, spread = float(sorted_values.mean()), float((sorted_values / (high - low)).std()) * (high - low)
    elif method == "minmax":
        center, spread = low, high - low
    elif method == "positive":
        center, spread = 0.0, float(np.abs(sorted_values).mean())
    else:
        center = compute_quantile(sorted_values, 0.5)
        spread = compute_quantile(sorted_values, 0.75) - compute_quantile(sorted_values, 0.25)
        if spread <= 1e-9 * (high - low):
            spread = (high - low) / 2
    return _create_clipped_scale(center, spread, low, high) if clip else Scale(center=center, spread=spread)


def is_skewed(values: np.ndarray) -> bool:
    """Whether the known values are never negative, and have a long upper tail."""
    values = values[~np.isnan(values)]
    if len(np.unique(values[:: len(values) // 5_000 + 1])) < MIN_SKEWED_VALUES or values.min() < 0:
        return False
    deviations = (values - values.mean()) / np.ptp(values)
    return bool(np.mean(deviations**3) > MIN_SKEWNESS * deviations.std() ** 3)


def fit_log_scale(values: np.ndarray, method: str, clip: bool) -> Scale:
    """`values` are skewed. Where there are zeros, the small values stay close to them."""
    values = np.sort(values[~np.isnan(values)])
    unit = compute_quantile(values[values > 0], 0.01 if values[0] else 0.25)
    scale = fit_scale(Scale(log_unit=unit).apply_log(values), method, clip)
    return scale.model_copy(update={"log_unit": unit})


def fit_shared_scale(columns: Iterable[np.ndarray]) -> Scale:
    """Fit one standard scale to all columns, so that pixels stay comparable and low-variance ones stay small."""
    means, variances, lows, highs = np.array([(c.mean(), c.var(), c.min(), c.max()) for c in columns]).T
    center, spread = float(means.mean()), float(np.sqrt(variances.mean() + means.var())) or 1.0
    return _create_clipped_scale(center, spread, lows.min(), highs.max())


def _create_clipped_scale(center: float, spread: float, low: float, high: float) -> Scale:
    bounds = (low - center) / spread - CLIP_MARGIN, (high - center) / spread + CLIP_MARGIN
    return Scale(center=center, spread=spread, bounds=bounds)
