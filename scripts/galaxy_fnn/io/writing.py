"""Write tab-separated tables, in which every text cell stays one cell of text, in Galaxy and in spreadsheets."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

# A spreadsheet evaluates a cell that starts with one of these signs, unless an apostrophe comes first.
FORMULA = r"^'*[=+@-]"
ESCAPED_FORMULA = r"^'('*[=+@-])"
MAY_NEED_ESCAPING = r"""^(['"=+@]|-[\d.]*[^\d.]|.*[\t\n\r])"""
SIGNED_NUMBER = r"^[+-]$|^[+-][$€£¥]?[\d.,][\d.,' ]*([eE][+-]?\d+)?\s?[%$€£¥]?$"


def write_table(path: Path, columns: Mapping[str, Any]) -> None:
    with path.open("wb") as file:
        write_header(file, list(columns))
        write_rows(file, list(columns.values()))


def write_header(file: IO[bytes], names: Sequence[str]) -> None:
    file.write(("\t".join(_format_cells(pa.array(names, pa.string())).to_pylist()) + "\n").encode())


def write_rows(file: IO[bytes], columns: Sequence[Any]) -> None:
    """Columns are arrays or lists; None and NaN become empty cells."""
    arrays = [column if isinstance(column, pa.Array) else pa.array(column, from_pandas=True) for column in columns]
    step = max(1, 5_000_000 // len(arrays))
    for start in range(0, len(arrays[0]), step):
        rows = pc.binary_join_element_wise(*(_format_cells(array.slice(start, step)) for array in arrays), "\t")
        lines = pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\n")
        file.writelines([lines[0].as_buffer(), b"\n"])


def _format_cells(array: pa.Array) -> pa.Array:
    text = array.cast(pa.string()).fill_null("")
    if pa.types.is_floating(array.type) or pa.types.is_integer(array.type):
        return text
    mask = pc.match_substring_regex(text, MAY_NEED_ESCAPING)
    return pc.replace_with_mask(text, mask, _escape_cells(text.filter(mask))) if pc.any(mask).as_py() else text


def _escape_cells(text: pa.Array) -> pa.Array:
    text = pc.replace_substring_regex(text, r"[\t\n\r]+", " ")  # Galaxy splits there, even within quotes
    is_formula = pc.and_not(pc.match_substring_regex(text, FORMULA), pc.match_substring_regex(text, SIGNED_NUMBER))
    text = pc.if_else(is_formula, pc.binary_join_element_wise("'", text, ""), text)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.starts_with(text, '"'), quoted, text)
