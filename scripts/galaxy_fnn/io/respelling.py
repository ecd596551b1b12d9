"""Respell the cells whose meaning depends on an option or on other rows, so that a part of a table means the same."""

import re
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from galaxy_fnn.io import dates
from galaxy_fnn.io.columns import contains_character, get_untyped_text, match_pattern
from galaxy_fnn.io.numbers import AMBIGUOUS_NUMBER, strip_notation
from galaxy_fnn.io.table import Table


def respell_table(table: Table, id_column: str | None) -> Table:
    """All columns of the result are text."""
    columns = {
        name: table.get_text(name) if name == id_column else _respell_column(table, name) for name in table.names
    }
    return replace(table, columns=columns)


def _respell_column(table: Table, name: str) -> pa.Array:
    text, notation = table.get_text(name), table.schema.notation
    starts_with_number = re.fullmatch(r"-?\d+(\.\d+)?", text[0].as_py())  # a quick way to rule out dates
    if not starts_with_number and match_pattern(text, dates.YEAR_LAST).any():
        order = notation.get_date_order(name)
        return dates.move_year_first(pc.utf8_trim_whitespace(text), order) if order else text
    if table.get_missing_codes(name):
        text = pc.if_else((table.parse_categories(name).codes < 0) & match_pattern(text, r"\S"), "NA", text)
    untyped = get_untyped_text(table.columns[name])
    has_point = not contains_character(untyped, b".") or notation.get_plain_mark(name) == "point"
    is_plain = has_point and not contains_character(untyped, b",")
    if is_plain and notation.mark_option != "point":
        return text
    mask = match_pattern(strip_notation(text), AMBIGUOUS_NUMBER)
    if not mask.any():
        return text
    table.validate_numbers(name, table.try_parse_numbers(name), hint=None)
    # 2.037 becomes 2037 if it means that, and otherwise 2.0370, which can only be a decimal.
    separator = "," if notation.get_mark(name) == "point" else r"\."
    is_thousands = match_pattern(untyped, separator)
    whole = pc.replace_substring_regex(text, r"[.,](\d{3})", r"\1")
    decimal = pc.replace_substring_regex(text, r"([.,]\d{3})", r"\10")
    return pc.if_else(mask, pc.if_else(is_thousands, whole, decimal), text)
