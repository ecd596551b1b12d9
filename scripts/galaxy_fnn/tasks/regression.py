"""Regression. `y` has one column of numbers for each target."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from galaxy_fnn import limits
from galaxy_fnn.calibration import Calibration, fit_conformal_errors, fit_mean_factors
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.interval_widths import WidthModel, fit_drifts, fit_width_terms
from galaxy_fnn.io.missing import convert_numeric_codes, find_isolated_values
from galaxy_fnn.io.table import Table
from galaxy_fnn.options.exchange import ImportOptions
from galaxy_fnn.options.resolution import ResolvedConfig
from galaxy_fnn.options.tasks import NONNEGATIVE_ACTIVATIONS
from galaxy_fnn.preprocessing.scaling import MAX_LOG, Scale, fit_log_scale, fit_scale, is_skewed
from galaxy_fnn.tasks.base import IntervalRows, TargetSummary, Task, ValidationOutputs, generate_names, parse_names
from galaxy_fnn.trend import fit_trend

SIGNIFICANT_DIGITS = 7  # of float32, in which networks compute
MIN_NONNEGATIVE_ROWS = 20


class RegressionTask(Task):
    name = "regression"
    primary_metric = "r2"
    secondary_metric = "mae"
    error_metric = "rmse"
    score_metric = "r2"

    scales: list[Scale] = []
    nonnegative_indices: list[int] = []  # of the targets that are never predicted below 0

    @classmethod
    def from_table(cls, table: Table, names: list[str], positive: str | None) -> Self:
        for name in names:
            values = table.parse_numbers(name, "hint_numeric_target")
            if np.nanmax(np.abs(values), initial=0) > limits.MAX_MAGNITUDE:
                raise UserError("target_value_too_large", column=name)
            mask = find_isolated_values(values) & ~np.isin(values, convert_numeric_codes(table.schema.real_values))
            if mask.any():
                raise table.create_cell_error("isolated_target", name, mask, median=np.nanmedian(values))
        return cls(names=names)

    @classmethod
    def from_network(cls, output_count: int, first_class: int, options: ImportOptions) -> Self:
        if options.classes:
            raise UserError("classes_for_regression")
        names = parse_names(options.target, output_count, "target", "output") or generate_names("target", output_count)
        return cls(names=names, scales=[Scale()] * output_count)

    def read_targets(self, table: Table, names: Sequence[str]) -> tuple[np.ndarray, list[str]]:
        return np.column_stack([table.parse_numbers(name, "hint_numeric_target") for name in names]), []

    def check_scored_targets(self, y: np.ndarray) -> list[Message]:
        zero_count = int((y == 0).sum())
        return [Message("mape_excludes_zeros", count=zero_count)] if zero_count else []

    @property
    def is_fitted(self) -> bool:
        return len(self.scales) == len(self.names)

    def select_scaling(self, config: ResolvedConfig, y: np.ndarray) -> str:
        """Keep the targets within the range of the output activation."""
        activation, low, high = config.output_activation, np.nanmin(y), np.nanmax(y)
        is_unscaled = config.scaling == "none" or config.loss == "poisson"
        is_above = activation == "sigmoid" and is_unscaled and high > 1
        is_below = activation in NONNEGATIVE_ACTIVATIONS and (is_unscaled or activation != "sigmoid") and low < 0
        if is_above or is_below:
            cause = "The Poisson loss" if config.loss == "poisson" else f"A {activation} output"
            raise UserError("targets_out_of_range", cause=cause, low=low, high=high)
        if is_unscaled:
            return "none"
        if activation in NONNEGATIVE_ACTIVATIONS:
            return "minmax" if activation == "sigmoid" else "positive"
        # The sparsity penalty of feature weighting assumes a loss near 1.
        has_feature_layer = any(layer.type == "features" for layer in config.layers)
        return "standard" if has_feature_layer or config.scaling == "shared" else config.scaling

    def fit(self, y: np.ndarray, scaling: str = "none") -> Self:
        """A trained network keeps its scales."""
        scales = self.scales or [fit_scale(np.sort(_get_known_values(column)), scaling, clip=False) for column in y.T]
        return super().fit(y).model_copy(update={"scales": scales})

    def apply_log_scales(self, y: np.ndarray) -> Self | None:
        scales = [
            fit_log_scale(column, "standard", clip=False) if is_skewed(column) else scale
            for scale, column in zip(self.scales, y.T, strict=True)
        ]
        return None if scales == self.scales else self.model_copy(update={"scales": scales})

    def get_log_scaled_names(self) -> list[str]:
        return [name for name, scale in zip(self.names, self.scales, strict=True) if scale.log_unit]

    def apply_lower_bounds(self, y: np.ndarray) -> Self:
        mask = ((y >= 0).sum(axis=0) >= MIN_NONNEGATIVE_ROWS) & ~(y < 0).any(axis=0)
        return self.model_copy(update={"nonnegative_indices": np.flatnonzero(mask).tolist()})

    def encode_targets(self, y: np.ndarray) -> np.ndarray:
        columns = [scale.transform(column) for scale, column in zip(self.scales, y.T, strict=True)]
        return np.column_stack(columns).astype(np.float32)

    def fit_calibration(
        self, config: ResolvedConfig, outputs: ValidationOutputs, summary: TargetSummary
    ) -> Calibration:
        """A mean on the logarithmic scale understates the mean in the target's units, so it gets a factor."""
        if not (len(outputs.y_true) and any(scale.log_unit for scale in self.scales)):
            return Calibration()
        factors = fit_mean_factors(outputs.y_true, outputs.estimates, outputs.sample_weight)
        return Calibration(mean_factors=np.where([scale.log_unit for scale in self.scales], factors, 1).tolist())

    def fit_intervals(self, calibration: Calibration, rows: IntervalRows) -> Calibration:
        widths, errors = [], []
        for scale, y_true, estimates in zip(self.scales, rows.y_true.T, rows.estimates.T, strict=True):
            y = scale.apply_log(y_true)
            is_known = ~np.isnan(y[rows.validation_indices])
            indices, centers = rows.validation_indices[is_known], scale.apply_log(estimates[is_known])
            x, absolute_errors = rows.x[indices], np.abs(y[indices] - centers)
            if rows.continues_trend:
                y = y - rows.x @ fit_trend(rows.x, y[:, None], rows.numeric_count)[:, 0].astype(np.float32)
            drifts = fit_drifts(rows.x[~np.isnan(y), : rows.numeric_count], y[~np.isnan(y)]) if len(indices) else []
            widths.append(WidthModel(terms=fit_width_terms(x, centers, absolute_errors), drifts=drifts))
            errors.append(fit_conformal_errors(absolute_errors / widths[-1].compute_factors(x, centers)))
        return calibration.model_copy(update={"widths": widths, "errors": errors})

    def compute_bounds(
        self, calibration: Calibration, level: float, x: np.ndarray, estimates: np.ndarray
    ) -> np.ndarray | None:
        if (margins := calibration.compute_margins(level)) is None:
            return None
        bounds, medians = np.empty((len(x), 2, len(margins))), estimates / (calibration.mean_factors or 1)
        for index, (scale, width) in enumerate(
            zip(self.scales, calibration.widths or [WidthModel()] * len(margins), strict=True)
        ):
            centers = scale.apply_log(medians[:, index])
            half_widths = np.hypot(margins[index] * width.compute_factors(x, centers), width.compute_drift(x))
            bounds[:, 0, index] = np.minimum(scale.invert_log(centers - half_widths), estimates[:, index])
            bounds[:, 1, index] = np.maximum(scale.invert_log(centers + half_widths), estimates[:, index])
        bounds = np.maximum(bounds, self._get_minimums())
        return np.stack([self.round_estimates(bounds[:, side]) for side in (0, 1)], axis=1)

    def _get_minimums(self) -> np.ndarray:
        return np.where(np.isin(range(len(self.names)), self.nonnegative_indices), 0, -np.finfo(float).max)

    def _get_spreads(self) -> np.ndarray:
        """In the targets' own units."""
        return np.array(
            [
                (scale.inverse_transform(1.0) - scale.inverse_transform(0.0)) if scale.log_unit else scale.spread
                for scale in self.scales
            ]
        )

    def decode_outputs(self, outputs: Any, ops: Any) -> Any:
        spreads, centers = np.array([(scale.spread, scale.center) for scale in self.scales]).T
        estimates = ops.add(ops.multiply(outputs, spreads), centers)
        if (log_units := np.array([scale.log_unit for scale in self.scales])).any():
            is_log = (log_units > 0).astype(float)
            exponentials = ops.sinh(ops.clip(ops.multiply(estimates, is_log), -MAX_LOG, MAX_LOG))
            estimates = ops.add(ops.multiply(exponentials, log_units), ops.multiply(estimates, 1 - is_log))
        return ops.maximum(estimates, self._get_minimums()) if self.nonnegative_indices else estimates

    def round_estimates(self, estimates: np.ndarray) -> np.ndarray:
        if not self.baseline:
            return super().round_estimates(estimates)
        columns = []
        for column, scale, mean in zip(estimates.T, self.scales, self.baseline, strict=True):
            magnitude = scale.log_unit or (scale.spread if scale.spread != 1 else abs(mean) or 1)
            decimals = SIGNIFICANT_DIGITS - int(np.floor(np.log10(magnitude)))
            columns.append(column.round(min(max(decimals, 0), 300)))
        return np.column_stack(columns)

    def describe_outputs(self, threshold: float) -> list[tuple[str, str, str]]:
        return [(f"predicted_{name}", name, "the prediction, in the target's own units") for name in self.names]

    def compute_distance(self, estimates: np.ndarray, reference: np.ndarray) -> float:
        """Several targets are compared in units of their spread."""
        spreads = self._get_spreads() if len(self.scales) > 1 else 1.0
        return super().compute_distance(estimates / spreads, reference / spreads)

    def compute_error(self, estimates: np.ndarray, y_true: np.ndarray) -> float:
        return self.compute_distance(estimates, y_true)


def _get_known_values(column: np.ndarray) -> np.ndarray:
    return np.zeros(1) if np.isnan(column).all() else column[~np.isnan(column)]
