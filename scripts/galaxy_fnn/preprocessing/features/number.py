"""Numeric columns."""

from dataclasses import replace

import numpy as np

from galaxy_fnn.errors import Message
from galaxy_fnn.io.missing import NUMERIC_CODES, is_evident_code
from galaxy_fnn.io.numbers import ParsedNumbers
from galaxy_fnn.io.parsing import BOOLEANS, normalize_key
from galaxy_fnn.io.table import Table
from galaxy_fnn.preprocessing.features.base import Feature
from galaxy_fnn.preprocessing.features.scalar import ScalarEncoder


class NumberEncoder(ScalarEncoder):
    label = "numbers"
    option = "numeric"
    unit = "the number"
    needs_text = False

    coerces_text: bool = False  # to missing values

    @classmethod
    def create_feature(cls, table: Table, name: str) -> Feature:
        parsed = table.infer_missing_codes(name)
        if np.isnan(parsed.values).all():
            raise table.create_cell_error("invalid_number", name, parsed.invalid_mask, hint=Message("hint_not_numeric"))
        encoder = cls(name=name, coerces_text=True)
        return Feature(
            encoder, _coerce_text(table, name, parsed), "coerced_to_missing" if parsed.invalid_mask.any() else ""
        )

    def read_values(self, table: Table, name: str) -> np.ndarray:
        parsed = table.try_parse_numbers(name)
        if self.coerces_text:
            return self._drop_codes(table, name, _coerce_text(table, name, parsed))
        if parsed.invalid_mask.any() and {self.low, self.high} <= {0, 1}:  # 0 and 1 in training may now be no and yes
            column = table.parse_categories(name)
            flags = column.map_spellings(
                [BOOLEANS.get(normalize_key(cell), np.nan) for cell in column.spellings], np.nan
            )
            values = np.where(parsed.invalid_mask, flags, parsed.values)
            parsed = replace(parsed, values=values, invalid_mask=parsed.invalid_mask & np.isnan(flags))
        return self._drop_codes(table, name, table.validate_numbers(name, parsed))

    def _drop_codes(self, table: Table, name: str, values: np.ndarray) -> np.ndarray:
        """A code that training did not have is recognized by the training range, and not by the rows beside it."""
        outside = NUMERIC_CODES.intersection(values[(values < self.low) | (values > self.high)].tolist())
        codes = [code for code in sorted(outside) if is_evident_code(code, self.low, self.high)]
        if not (codes := [code for code in codes if f"{code:.15g}" not in table.schema.real_values]):
            return values
        table.extend_diagnostic("missing_codes", columns=[name], codes=[f"{code:.15g}" for code in codes])
        return np.where(np.isin(values, codes), np.nan, values)

    def describe_usage(self) -> str:
        return ("number, on a log scale" if self.scale.log_unit else "number") + self._describe_imputation()


def _coerce_text(table: Table, name: str, parsed: ParsedNumbers) -> np.ndarray:
    values = table.validate_numbers(name, parsed, hint=None)
    return values if parsed.limit_mask is None else np.where(parsed.limit_mask, np.nan, values)
