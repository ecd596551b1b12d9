"""95% confidence intervals, from a bootstrap of the independent units: groups where there are any, otherwise rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from galaxy_fnn.metrics.definitions import find_metric
from galaxy_fnn.metrics.statistics import MetricValues, Proportion, get_values
from galaxy_fnn.tasks.predictions import LabeledPredictions

MIN_RESAMPLES, MAX_RESAMPLES, MAX_RESAMPLED_CELLS = 200, 1000, 4_000_000
MIN_UNITS = 3
MIN_SAMPLED_GROUPS = 100
MIN_CLASS_UNITS = 10  # below this, a bootstrap misses much of a class's variation
UNDEFINED = np.nan, np.nan

type Interval = tuple[float, float]


@dataclass(frozen=True)
class Bootstrap:
    deviations: dict[str, np.ndarray]  # of each resample from the estimate, by metric
    unit_count: int
    class_unit_counts: np.ndarray  # the units that have each class, or each value of each label
    has_groups: bool

    @classmethod
    def resample(
        cls, predictions: LabeledPredictions, compute: Callable[[LabeledPredictions, np.ndarray], MetricValues]
    ) -> "Bootstrap":
        """A large table is represented by a sample of its units, and deviations shrink with the root of the ratio."""
        rng, output_count = np.random.default_rng(0), predictions.task.output_count
        units = predictions.get_units()
        row_indices = _sample_units(units, max(2_000, MAX_RESAMPLED_CELLS // MIN_RESAMPLES // output_count), rng)
        sample = predictions.take(row_indices)
        sampled_units, unit_count = sample.get_units(), int(units.max()) + 1
        size = int(sampled_units.max()) + 1
        resample_count = int(np.clip(MAX_RESAMPLED_CELLS // (len(sample) * output_count), MIN_RESAMPLES, MAX_RESAMPLES))
        draws = rng.integers(size, size=(resample_count, size)) + size * np.arange(resample_count)[:, None]
        counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)[:, sampled_units]
        deviations = {}
        for name, metric in compute(sample, np.vstack([np.ones(len(sample)), counts])).items():
            values = get_values(metric)
            deviations[name] = (values[1:][np.isfinite(values[1:])] - values[0]) * np.sqrt(size / unit_count)
        class_unit_counts = predictions.task.count_class_units(predictions.y_true, units)
        return cls(deviations, unit_count, class_unit_counts, predictions.groups is not None)

    def compute_interval(self, name: str, metric: np.ndarray | Proportion) -> Interval:
        """`metric` holds the estimate on all rows."""
        value, deviations = float(get_values(metric)[0]), self.deviations[name]
        if isinstance(metric, Proportion) and not self.has_groups:
            return _compute_wilson_interval(value, float(metric.trials[0]), ndtri(0.975))
        if self.unit_count < MIN_UNITS or len(deviations) < 2 or not np.isfinite(value):
            return UNDEFINED
        # Student's t, and the bootstrap's variance made unbiased, as in Hesterberg's expanded percentile interval.
        quantile = stdtrit(self.unit_count - 1, 0.975) * np.sqrt(self.unit_count / (self.unit_count - 1))
        definition = find_metric(name)
        if definition and (definition.is_bounded or isinstance(metric, Proportion)):
            trials = float(metric.trials[0]) if isinstance(metric, Proportion) else np.inf
            return self._compute_bounded_interval(value, deviations, definition.minimum, trials, quantile)
        low, high = value + np.quantile(deviations, [ndtr(-quantile), ndtr(quantile)])
        if definition and definition.is_error and low > 0:  # a small sample tends to lack the rare large errors
            high = max(high, value**2 / low)
        return (float(low), float(high)) if high - low > 1e-9 * abs(value) else UNDEFINED

    def _compute_bounded_interval(
        self, value: float, deviations: np.ndarray, minimum: float, trials: float, quantile: float
    ) -> Interval:
        """A Wilson interval at the sample size that has the bootstrap's variance, so that it never has zero width."""
        fraction = min(1.0, max(0.0, (value - minimum) / (1 - minimum)))
        variance, counts = deviations.var() / (1 - minimum) ** 2, self.class_unit_counts
        balanced_size = len(counts) / np.mean(1 / counts) if len(counts) else self.unit_count
        balanced_size = min(balanced_size, self.unit_count)
        if variance < 1e-12 or fraction in (0, 1):
            size = balanced_size / 2
        else:
            size = fraction * (1 - fraction) / variance
            if len(counts) and counts.min() < MIN_CLASS_UNITS and np.isinf(trials):
                size = min(size, balanced_size)
        low, high = _compute_wilson_interval(fraction, min(size, trials), quantile)
        return minimum + low * (1 - minimum), minimum + high * (1 - minimum)


def _compute_wilson_interval(fraction: float, size: float, quantile: float) -> Interval:
    center = (fraction * size + quantile**2 / 2) / (size + quantile**2)
    margin = quantile * np.sqrt(fraction * (1 - fraction) * size + quantile**2 / 4) / (size + quantile**2)
    return float(np.clip(center - margin, 0, 1).round(12)), float(np.clip(center + margin, 0, 1).round(12))


def _sample_units(units: np.ndarray, max_rows: int, rng: np.random.Generator) -> np.ndarray:
    """Return the rows of some whole units or, if those would be too few, some rows of every unit."""
    if len(units) <= max_rows:
        return np.arange(len(units))
    unit_count = int(units.max()) + 1
    if (sampled_count := unit_count * max_rows // len(units)) < MIN_SAMPLED_GROUPS:
        return rng.choice(len(units), max_rows, replace=False)
    return np.flatnonzero(rng.permutation(unit_count)[units] < sampled_count)
