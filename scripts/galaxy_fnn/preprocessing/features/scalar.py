"""What numbers, dates and booleans share: one scaled value, with missing values imputed and indicated."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np

from galaxy_fnn import limits
from galaxy_fnn.errors import UserError
from galaxy_fnn.preprocessing.features.base import FeatureEncoder, Grid, InputDescription, InputGroup, Values
from galaxy_fnn.preprocessing.scaling import Scale, compute_quantile, fit_scale

GRID_POINTS = 20
MIN_TOLERANCE, TOLERANCE_ROWS = 0.1, 30  # the range of a few rows understates that of their population


class ScalarEncoder(FeatureEncoder):
    unit: ClassVar[str]  # what the value means, for description.tsv
    value_group: ClassVar[InputGroup] = InputGroup.NUMERIC

    fill_value: float = 0.0
    has_missing_indicator: bool = False
    low: float = 0.0
    high: float = 0.0
    tolerance: float = 1.0  # the fraction of the range by which a value may lie outside it unflagged
    scale: Scale = Scale()

    def fit(self, values: Values, scaling: str) -> Self:
        missing_mask = np.isnan(values := np.asarray(values))
        sorted_values = np.zeros(1) if missing_mask.all() else np.sort(values[~missing_mask])
        low, high = float(sorted_values[0]), float(sorted_values[-1])
        if max(-low, high) > limits.MAX_MAGNITUDE:
            raise UserError("feature_value_too_large", column=self.name, value=max(low, high, key=abs))
        state = {
            "fill_value": compute_quantile(sorted_values, 0.5),
            "has_missing_indicator": bool(missing_mask.any()),
            "low": low,
            "high": high,
            "tolerance": float(np.clip(TOLERANCE_ROWS / len(sorted_values), MIN_TOLERANCE, 1)),
        }
        return self.model_copy(update=state | self._fit_state(sorted_values, scaling))

    def _fit_state(self, sorted_values: np.ndarray, scaling: str) -> dict[str, Any]:
        """Fit the fields that depend on the type."""
        return {"scale": fit_scale(sorted_values, scaling)}

    def transform(self, values: Values, scaled: bool = True) -> Iterator[np.ndarray]:
        missing_mask = np.isnan(values := np.asarray(values))
        imputed = np.where(missing_mask, self.fill_value, values) if missing_mask.any() else values
        yield self.scale.transform(imputed) if scaled else imputed
        if self.has_missing_indicator:
            yield missing_mask

    def inverse_transform(self, x: np.ndarray) -> np.ndarray | None:
        values: np.ndarray = self.scale.inverse_transform(x[:, self.positions[0]].astype(float))
        return np.where(x[:, self.positions[1]], np.nan, values) if self.has_missing_indicator else values

    def get_input_groups(self) -> list[InputGroup]:
        return [self.value_group, InputGroup.INDICATOR] if self.has_missing_indicator else [self.value_group]

    def get_scale(self) -> Scale:
        return self.scale

    def describe_inputs(self) -> Iterator[InputDescription]:
        yield InputDescription(self.name, self.name, f"{self.unit}; {self.fill_value:.15g} if it is missing")
        if self.has_missing_indicator:
            yield InputDescription(self.name, f"{self.name} missing", "1 if it is missing, else 0")

    def _describe_imputation(self) -> str:
        return "; missing values imputed with the median and indicated" if self.has_missing_indicator else ""

    def format_value(self, value: float) -> str:
        return f"{value:.15g}"

    def summarize_values(self, values: Values) -> tuple[int, str]:
        present = np.asarray(values)[~np.isnan(np.asarray(values))]
        return len(values) - len(present), self.format_value(present[0]) if len(present) else ""

    def find_anomalies(self, values: Values) -> dict[str, np.ndarray]:
        values, margin = np.asarray(values), max(self.tolerance * (self.high - self.low), 1e-9 * abs(self.high))
        anomalies = {"far outside the training range": (values < self.low - margin) | (values > self.high + margin)}
        if not self.has_missing_indicator:
            anomalies["missing value"] = np.isnan(values)
        return anomalies

    def get_reference_value(self) -> Values:
        return np.array([self.fill_value])

    def create_grid(self, values: Values) -> Grid:
        missing_mask = np.isnan(values := np.asarray(values))
        present = np.array([self.fill_value]) if missing_mask.all() else values[~missing_mask]
        quantiles = np.unique(np.quantile(present, np.linspace(0.02, 0.98, GRID_POINTS), method="nearest"))
        return Grid(quantiles, quantiles)
