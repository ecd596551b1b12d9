"""Clock times and durations, in days and as their phase within the day."""

from typing import Any

import numpy as np

from galaxy_fnn.io import dates
from galaxy_fnn.io.parsing import Categories
from galaxy_fnn.io.table import Table
from galaxy_fnn.preprocessing.features.base import Feature
from galaxy_fnn.preprocessing.features.date import DateEncoder


class TimeEncoder(DateEncoder):
    label = "times"
    option = ""
    unit = "days since midnight"

    @classmethod
    def recognizes(cls, column: Categories) -> bool:
        are_titers = all(spelling.strip().startswith("1:") for spelling in column.spellings[:100])
        return column.compute_match_fraction(dates.CLOCK_TIME) > 0.9 and not are_titers

    @classmethod
    def create_feature(cls, table: Table, name: str) -> Feature:
        encoder = cls(name=name)
        return Feature(encoder, encoder.read_values(table, name))

    def read_values(self, table: Table, name: str) -> np.ndarray:
        return np.asarray(table.parse_hours(name) / 24)

    def _fit_state(self, sorted_values: np.ndarray, scaling: str) -> dict[str, Any]:
        return super()._fit_state(sorted_values, scaling) | {"periods": [1.0] if sorted_values[-1] <= 1 else []}

    def describe_usage(self) -> str:
        return ("time of day" if self.periods else "duration") + self._describe_imputation()

    def format_value(self, value: float) -> str:
        hours, minutes = divmod(round(value * 24 * 60), 60)
        return f"{hours:02}:{minutes:02}"
