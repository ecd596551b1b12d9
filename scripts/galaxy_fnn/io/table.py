"""A table in memory: select its columns, and parse each as text, numbers, booleans, categories or dates."""

import difflib
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.io import dates
from galaxy_fnn.io.columns import (
    MIXED_TYPE,
    contains_character,
    format_cells,
    get_typed_numbers,
    get_untyped_text,
    is_typed,
    match_pattern,
)
from galaxy_fnn.io.missing import convert_numeric_codes, find_numeric_codes, find_word_codes
from galaxy_fnn.io.numbers import ParsedNumbers, parse_numbers, parse_plain_numbers, parse_with_both_marks, wrap_numbers
from galaxy_fnn.io.parsing import (
    BOOLEANS,
    MISSING_VALUES,
    NUMERIC_MISSING_VALUES,
    Categories,
    normalize_key,
    normalize_name,
    parse_categories,
)
from galaxy_fnn.io.schema import Schema, StoredSchema


@dataclass(frozen=True)
class Table:
    schema: Schema
    columns: dict[str, pa.Array]
    line_numbers: np.ndarray  # of each row in the file

    def __len__(self) -> int:
        return len(self.line_numbers)

    @cached_property
    def names(self) -> list[str]:
        return list(self.columns)

    @property
    def role(self) -> str:
        return self.schema.role

    def take(self, row_indices: np.ndarray) -> "Table":
        """An index of -1 gives a row of missing values."""
        if len(row_indices) == len(self) and (row_indices == np.arange(len(self))).all():
            return self
        arrow_indices = pa.array(row_indices, mask=row_indices < 0)
        columns = {name: column.take(arrow_indices) for name, column in self.columns.items()}
        return Table(self.schema, columns, self.line_numbers[row_indices])

    def rename_columns(self, names: Sequence[str]) -> "Table":
        schema = replace(self.schema, source_names=dict(zip(names, self.names, strict=False)))
        return Table(schema, dict(zip(names, self.columns.values(), strict=False)), self.line_numbers)

    def create_stored_schema(self) -> StoredSchema:
        schema = self.schema
        return StoredSchema(
            names=self.get_used_names(),
            has_header=schema.has_header,
            transposed=schema.transposed,
            decimal_marks=schema.notation.get_all_marks(),
            missing_codes={name: sorted(codes) for name, codes in schema.missing_codes.items() if codes},
            real_values=sorted(schema.real_values),
        )

    def add_missing_codes(self, name: str, codes: Collection[str]) -> None:
        """Record in the schema what inference has found out about a column."""
        key, known = normalize_name(name), self.schema.missing_codes
        if codes:
            known.setdefault("", frozenset())
            known[key] = known.get(key, frozenset()) | frozenset(codes)

    def infer_missing_codes(self, name: str) -> ParsedNumbers:
        """Record the column's codes for missing values in the schema, and parse it as numbers without them."""
        parsed = self.try_parse_numbers(name)
        codes = {f"{code:.15g}" for code in find_numeric_codes(parsed.values)}
        if parsed.limit_mask is not None and not np.isnan(parsed.values).all():  # it is not all plain numbers
            codes.update(find_word_codes(self.parse_categories(name), parsed))
        if not (codes := codes - self.schema.real_values):
            return parsed
        self.add_missing_codes(name, codes)
        self.extend_diagnostic("missing_codes", columns=[name], codes=sorted(codes))
        return self.try_parse_numbers(name)

    def extend_diagnostic(self, code: str, **lists: list[str]) -> None:
        """All columns with the same `code` share one message."""
        message = next((message for message in self.schema.diagnostics if message.code == code), None)
        if message is None:
            self.schema.diagnostics.append(Message(code, role=self.role, **lists))
            return
        for field, items in lists.items():
            message.fields[field] += [item for item in items if item not in message.fields[field]]

    def add_diagnostic(self, diagnostic: Message) -> None:
        if diagnostic not in self.schema.diagnostics:
            self.schema.diagnostics.append(diagnostic)

    def describe_size(self) -> Message:
        schema = self.schema
        properties = [schema.format_name, "with a header" if schema.has_header else "no header"]
        if schema.notation.get_all_marks().get("") == "comma":
            properties.append("decimal comma")
        if schema.transposed:
            properties.append("samples in columns")
        return Message(
            "table_size", role=self.role, row_count=len(self), column_count=len(self.columns), properties=properties
        )

    # Selecting columns

    def find_column(self, name: str) -> str | None:
        """Return the column of this name or, failing that, the only one with the same normalized name."""
        if name in self.columns:
            return name
        matches = self._names_by_key.get(normalize_name(name), [])
        return matches[0] if len(matches) == 1 else None

    def find_columns(self, names: Sequence[str]) -> list[str]:
        """Return those of the columns that exist."""
        return [match for name in names if (match := self.find_column(name))]

    def select_columns(self, selection: Sequence[int | str], option: str) -> list[str]:
        """Resolve the names, numbers and ranges that the user gave for `option`."""
        return list(dict.fromkeys(name for item in selection for name in self._resolve_item(item, option)))

    def select_column(self, selection: Sequence[int | str], option: str) -> str | None:
        names = self.select_columns(selection, option)
        if len(names) > 1:
            raise UserError("several_columns_selected", option=option, columns=names)
        return names[0] if names else None

    def get_used_names(self) -> list[str]:
        """Return all but the nameless, empty columns that a trailing separator leaves."""
        return [name for name in self.names if not (name in self.schema.generated_names and self.is_empty(name))]

    def has_names_in_first_column(self, names: Sequence[str]) -> bool:
        """If so, the table was probably read in the wrong orientation."""
        return bool(pc.any(pc.is_in(self.get_text(self.names[0]), pa.array(names, pa.string()))).as_py())

    @cached_property
    def _names_by_key(self) -> dict[str, list[str]]:
        names_by_key: dict[str, list[str]] = {}
        for name in self.columns:
            names_by_key.setdefault(normalize_name(name), []).append(name)
        return names_by_key

    def _resolve_item(self, item: int | str, option: str) -> list[str]:
        if (index := self._find_index(item)) is not None:
            if self.names[index] in self.schema.duplicate_names and isinstance(item, str) and not item.isdigit():
                raise UserError("ambiguous_column_name", role=self.role, column=item, option=option)
            return [self.names[index]]
        text = str(item)
        if "," in text:
            return self.select_columns([name for part in text.split(",") if (name := part.strip())], option)
        for dash in re.finditer(r"[-:]", text):
            first, last = self._find_index(text[: dash.start()]), self._find_index(text[dash.end() :])
            if first is not None and last is not None and first <= last:
                return self.names[first : last + 1]
        hint = Message("hint_columns", names=self.names)
        if self.has_names_in_first_column([text]):
            hint = Message("hint_transposed")
        elif similar := difflib.get_close_matches(text[:100], self.names[:2000], 3):
            hint = Message("hint_similar_names", names=similar)
        raise UserError("column_not_found", option=option, value=text, role=self.role, count=len(self.names), hint=hint)

    def _find_index(self, item: int | str) -> int | None:
        if isinstance(item, str) and item.strip() and (name := self.find_column(item)) is not None:
            return self.names.index(name)
        number = re.fullmatch(r"\s*c?([0-9]{1,9})\s*", str(item))
        return int(number[1]) - 1 if number and 1 <= int(number[1]) <= len(self.names) else None

    # Parsing columns

    def get_text(self, name: str) -> pa.Array:
        return format_cells(self.columns[name])

    def is_empty(self, name: str) -> bool:
        head = replace(self, columns={name: self.columns[name][:100]})
        return not (head.parse_categories(name).spellings or self.parse_categories(name).spellings)

    def get_missing_codes(self, name: str) -> frozenset[str]:
        """Return the keys that mean "missing" in this column, besides the usual words."""
        codes, empty = self.schema.missing_codes, frozenset[str]()
        own = codes.get(normalize_name(name), empty) if len(codes) > 1 else empty
        return (codes.get("", empty) | own) - self.schema.real_values

    def parse_categories(self, name: str, levels: Collection[str] = ()) -> Categories:
        """`levels` are a model's keys for this column, which are values whatever they look like."""
        codes, real_values = self.get_missing_codes(name), self.schema.real_values
        text = self.get_text(name)
        if not levels and contains_character(text, b"+") and match_pattern(text, r"^\s*\++\s*$").any():
            levels = ["-", "--", "---"]  # the results of a test
        kept_keys = {level.casefold() for level in (*levels, *real_values) if level}
        words = (
            {word for word in MISSING_VALUES if normalize_key(word) not in kept_keys} if kept_keys else MISSING_VALUES
        )
        return parse_categories(
            text, lambda cell: cell.strip().lower() in words or bool(codes and normalize_key(cell) in codes)
        )

    def try_parse_numbers(self, name: str) -> ParsedNumbers:
        column, notation = self.columns[name], self.schema.notation
        source_name = self.schema.source_names.get(name, name)
        if is_typed(column):
            parsed = wrap_numbers(get_typed_numbers(column))
        else:
            text = get_untyped_text(column)
            plain = parse_plain_numbers(text, partial(notation.get_plain_mark, source_name))
            parsed = (
                parse_numbers(text, partial(notation.get_mark, source_name)) if plain is None else wrap_numbers(plain)
            )
            if column.type == MIXED_TYPE:
                typed = get_typed_numbers(column)
                parsed = replace(parsed, values=np.where(np.isnan(typed), parsed.values, typed))
        if not (codes := self.get_missing_codes(name)):
            return parsed
        values = np.where(np.isin(parsed.values, convert_numeric_codes(codes)), np.nan, parsed.values)
        invalid_mask = parsed.invalid_mask
        if invalid_mask.any():
            invalid_mask = invalid_mask & (self.parse_categories(name).codes >= 0)
        return replace(parsed, values=values, invalid_mask=invalid_mask)

    def parse_numbers(self, name: str, hint: str = "hint_correct_cell") -> np.ndarray:
        """Refuse a cell that is not a number, with the message whose code is `hint`."""
        return self.validate_numbers(name, self.try_parse_numbers(name), hint)

    def validate_numbers(self, name: str, parsed: ParsedNumbers, hint: str | None = "hint_correct_cell") -> np.ndarray:
        """Without a `hint`, cells that are not numbers are NaN."""
        if hint and parsed.invalid_mask.any():
            raise self.create_cell_error("invalid_number", name, parsed.invalid_mask, hint=Message(hint))
        if parsed.ambiguous_mask is not None and parsed.ambiguous_mask.any():
            cell = self.get_text(name)[int(parsed.ambiguous_mask.argmax())].as_py()
            readings = [values[0] for values in parse_with_both_marks(pa.array([cell]))]
            raise self.create_cell_error("ambiguous_decimal_mark", name, parsed.ambiguous_mask, readings=readings)
        if hint and parsed.limit_mask is not None and parsed.limit_mask.any():
            self.extend_diagnostic("detection_limits", columns=[name])
        return parsed.values

    def parse_booleans(self, name: str) -> np.ndarray:
        return self._parse_spellings(
            name, "invalid_boolean", lambda cells: [BOOLEANS.get(normalize_key(cell), np.nan) for cell in cells]
        )

    def parse_hours(self, name: str) -> np.ndarray:
        return self._parse_spellings(name, "invalid_time", lambda cells: list(map(dates.parse_hours, cells)))

    def parse_dates(self, name: str, training_order: str | None = None) -> tuple[np.ndarray, str | None]:
        """Return days since 1970, and whether the day or the month came first."""
        first, second = dates.extract_day_and_month(pc.utf8_trim_whitespace(self.get_text(name)))
        order = None
        if (first != second).any():
            order = self.schema.notation.get_date_order(self.schema.source_names.get(name, name))
            if not order and not training_order:
                raise self.create_cell_error("ambiguous_date_order", name, first != second)
            if not order and (order := training_order):
                self.add_diagnostic(Message("date_order_from_training", column=name, order=order.replace("_", " ")))
        return self._parse_spellings(
            name, "invalid_date", lambda cells: list(dates.parse_days(pa.array(cells, pa.string()), order))
        ), order

    def _parse_spellings(self, name: str, error_code: str, parse: Callable[[list[str]], list[float]]) -> np.ndarray:
        """Parse each distinct cell once. `parse` returns NaN for what it cannot read."""
        column = self.parse_categories(name)
        values = column.map_spellings(parse(column.spellings), np.nan)
        is_present = [spelling.strip().lower() not in NUMERIC_MISSING_VALUES for spelling in column.spellings]
        if (invalid_mask := np.isnan(values) & column.map_spellings(is_present, False)).any():
            raise self.create_cell_error(error_code, name, invalid_mask)
        return values

    def create_cell_error(self, code: str, name: str, invalid_mask: np.ndarray, **fields: Any) -> UserError:
        """Describe the first invalid cell of a column, and count the others."""
        index, other_count = int(invalid_mask.argmax()), int(invalid_mask.sum()) - 1
        cell = {"column": name, "line": int(self.line_numbers[index]), "value": self.get_text(name)[index].as_py()}
        return UserError(
            code,
            cell=Message("transposed_cell" if self.schema.transposed else "cell", role=self.role, **cell),
            others=Message("other_cells", count=other_count) if other_count else None,
            **cell,
            **fields,
        )
