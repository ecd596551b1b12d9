"""Dates, as days since 1970 and as their phase within the day, week and year."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from galaxy_fnn.io import dates
from galaxy_fnn.io.parsing import Categories
from galaxy_fnn.io.table import Table
from galaxy_fnn.preprocessing.features.base import Feature, Grid, InputDescription, InputGroup, Values
from galaxy_fnn.preprocessing.features.scalar import ScalarEncoder
from galaxy_fnn.preprocessing.scaling import fit_scale

PERIOD_NAMES = {1.0: "day", 7.0: "week", 365.2425: "year"}


class DateEncoder(ScalarEncoder):
    label = "dates"
    option = "dates"
    unit = "days since 1970-01-01"

    date_order: str | None = None
    periods: list[float] = []  # in days; each gives a sine and a cosine

    @classmethod
    def recognizes(cls, column: Categories) -> bool:
        return column.compute_match_fraction(dates.DATE) > 0.5

    @classmethod
    def create_feature(cls, table: Table, name: str) -> Feature:
        days, order = table.parse_dates(name)
        return Feature(cls(name=name, date_order=order), days)

    def read_values(self, table: Table, name: str) -> np.ndarray:
        return table.parse_dates(name, self.date_order)[0]

    def _fit_state(self, sorted_values: np.ndarray, scaling: str) -> dict[str, Any]:
        span = sorted_values[-1] - sorted_values[0]
        return {
            # Days since 1970 are not the user's unit, so they are scaled even if the user's numbers are not.
            "scale": fit_scale(sorted_values, "standard" if scaling == "none" else scaling),
            "periods": [period for period in PERIOD_NAMES if span > period and np.ptp(sorted_values % period) > 0],
        }

    def transform(self, values: Values, scaled: bool = True) -> Iterator[np.ndarray]:
        yield from super().transform(values, scaled)
        for period in self.periods:
            for function in (np.sin, np.cos):
                yield np.nan_to_num(function(2 * np.pi * np.asarray(values) / period))

    def inverse_transform(self, x: np.ndarray) -> None:
        return None

    def get_input_groups(self) -> list[InputGroup]:
        return super().get_input_groups() + [InputGroup.INDICATOR] * (2 * len(self.periods))

    def describe_inputs(self) -> Iterator[InputDescription]:
        yield from super().describe_inputs()
        for period in self.periods:
            for function in ("sin", "cos"):
                name = f"{self.name} {function} {PERIOD_NAMES.get(period, period)}"
                yield InputDescription(
                    self.name, name, f"{function}(2 pi x {self.unit} / {period}); 0 if it is missing"
                )

    def describe_usage(self) -> str:
        names = " and ".join(PERIOD_NAMES.get(period, "period") for period in self.periods)
        usage = f"date, with time of {names}" if names else "date"
        return usage + self._describe_imputation()

    def format_value(self, value: float) -> str:
        return str(np.datetime64(round(value * 86_400), "s")).replace("T", " ").removesuffix(" 00:00:00")

    def create_grid(self, values: Values) -> Grid:
        grid = super().create_grid(values)
        ticks = np.linspace(grid.coordinates[0], grid.coordinates[-1], 5)[1::2]
        return replace(grid, tick_labels={day: self.format_value(day).split()[0] for day in ticks})
