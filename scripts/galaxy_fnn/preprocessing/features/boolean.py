"""Yes-or-no columns."""

from typing import Any

import numpy as np

from galaxy_fnn.io.parsing import Categories
from galaxy_fnn.io.table import Table
from galaxy_fnn.preprocessing.features.base import Grid, InputGroup, Values
from galaxy_fnn.preprocessing.features.scalar import ScalarEncoder


class BooleanEncoder(ScalarEncoder):
    label = "yes or no"
    unit = "1 for yes, 0 for no"
    value_group = InputGroup.INDICATOR

    @classmethod
    def recognizes(cls, column: Categories) -> bool:
        return column.is_boolean()

    def read_values(self, table: Table, name: str) -> np.ndarray:
        return table.parse_booleans(name)

    def _fit_state(self, sorted_values: np.ndarray, scaling: str) -> dict[str, Any]:
        return {}  # 0 and 1 are not scaled

    def describe_usage(self) -> str:
        return f"yes or no{self._describe_imputation()}"

    def format_value(self, value: float) -> str:
        return "yes" if value else "no"

    def create_grid(self, values: Values) -> Grid:
        levels = super().create_grid(values).coordinates
        return Grid(levels, levels, {level: self.format_value(level) for level in levels}, is_discrete=True)
