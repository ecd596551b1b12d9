"""A column is an Arrow array: of text, of numbers that the file stores as numbers, or of a mixture of both."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# In a mixed column, `text` spells every cell, and `number` is null where the cell is not stored as a number.
MIXED_TYPE = pa.struct([("text", pa.string()), ("number", pa.float64())])
MAX_EXACT_INTEGER = 2**53


def to_numpy(array: pa.Array) -> np.ndarray:
    return np.asarray(array.to_numpy(zero_copy_only=False))


def match_pattern(text: pa.Array, pattern: str) -> np.ndarray:
    return to_numpy(pc.match_substring_regex(text, pattern).fill_null(False))


def contains_character(text: pa.Array, character: bytes) -> bool:
    """A quick test on the array's bytes. For a slice, it may also see the cells around it."""
    data = text.buffers()[2]
    return data is not None and character in data.to_pybytes()


def is_typed(column: pa.Array) -> bool:
    return bool(pa.types.is_floating(column.type) or pa.types.is_integer(column.type))


def format_cells(column: pa.Array) -> pa.Array:
    """Return the spelling of each cell. Whole numbers have neither decimals nor an exponent."""
    if column.type == MIXED_TYPE:
        column = column.flatten()[0]
    elif pa.types.is_floating(column.type):
        values = to_numpy(column).astype(float)
        is_whole = (np.abs(values) < MAX_EXACT_INTEGER) & (values == np.trunc(values))
        whole_numbers = pa.array(np.where(is_whole, values, 0).astype(np.int64))
        fractions = pc.if_else(is_whole | np.isnan(values), None, column)
        column = pc.if_else(is_whole, whole_numbers.cast(pa.string()), fractions.cast(pa.string()))
    return column.cast(pa.string()).fill_null("")


def get_untyped_text(column: pa.Array) -> pa.Array:
    """Return the cells that the file stores as text, and "" for the others."""
    if column.type == MIXED_TYPE:
        text, numbers = column.flatten()
        return pc.if_else(numbers.is_valid(), "", text).fill_null("")
    return pa.repeat("", len(column)) if is_typed(column) else column.fill_null("")


def get_typed_numbers(column: pa.Array) -> np.ndarray:
    """Return the cells that the file stores as numbers, and NaN for the others."""
    if column.type == MIXED_TYPE:
        return to_numpy(column.flatten()[1])
    return to_numpy(column).astype(float, copy=False) if is_typed(column) else np.full(len(column), np.nan)


def concatenate_columns(parts: list[pa.Array]) -> pa.Array:
    if len({part.type for part in parts}) > 1:
        parts = [
            pa.StructArray.from_arrays(
                [format_cells(part), pa.array(get_typed_numbers(part), from_pandas=True)], fields=list(MIXED_TYPE)
            )
            for part in parts
        ]
    return pa.concat_arrays(parts)
