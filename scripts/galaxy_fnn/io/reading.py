"""Read a file as a table of samples: batch by batch for prediction, or whole for training."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from galaxy_fnn import limits
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.io.columns import concatenate_columns, format_cells, to_numpy
from galaxy_fnn.io.footer import count_footer_rows
from galaxy_fnn.io.ids import is_id_name
from galaxy_fnn.io.missing import parse_code_list
from galaxy_fnn.io.notation import Columns, Notation
from galaxy_fnn.io.numbers import parse_plain_numbers
from galaxy_fnn.io.prefetch import prefetch_items
from galaxy_fnn.io.readers import open_reader
from galaxy_fnn.io.readers.base import Batch, Reader, ReadRequest
from galaxy_fnn.io.schema import Schema, StoredSchema
from galaxy_fnn.io.sniffing import Expectation
from galaxy_fnn.io.table import Table
from galaxy_fnn.io.transposing import transpose_batches
from galaxy_fnn.options.tables import TableOptions

FOOTER_CONTEXT_ROWS, FOOTER_CONTEXT_COLUMNS = 30, 50


@dataclass(frozen=True)
class TableFile:
    path: Path
    role: str
    options: TableOptions
    expectation: Expectation = field(default_factory=Expectation)
    stored: StoredSchema | None = None

    def read_batches(self) -> Iterator[Table]:
        """Yield the file's rows in order. All batches share one schema."""
        with open_reader(self.path, self._create_request()) as reader:
            layout = reader.layout
            header_names, batches = layout.names, self._drop_footer(_drop_blank_rows(reader, self.role), reader)
            names = header_names
            if layout.transposed:
                header_names, batches = transpose_batches(header_names, list(batches), layout.has_header, self.role)
                id_names = [name for name in self.options.id if isinstance(name, str) and name not in header_names]
                names = [[*id_names, "sample"][0] if layout.has_header else "row", *header_names[1:]]
            names, generated_names, duplicate_names = make_unique_names(names)
            if duplicate_names:
                duplicates = sorted(duplicate_names)
                layout.diagnostics.append(Message("duplicate_names_numbered", role=self.role, names=duplicates))
            if (first := next(batches, None)) is None:
                raise UserError("no_rows", role=self.role)
            notation = Notation(
                dict(zip(names, first.columns, strict=True)),
                self._read_columns,
                self.options.decimal,
                self.options.date_order,
                has_semicolons=reader.has_semicolons,
                stored_marks=self.stored.decimal_marks if self.stored else {},
            )
            schema = Schema(
                self.role,
                reader.format_name,
                layout.has_header or layout.transposed,
                layout.transposed,
                header_names,
                notation,
                generated_names,
                duplicate_names,
                layout.diagnostics,
                missing_codes={"": parse_code_list(self.options.missing)},
                real_values=parse_code_list(self.options.not_missing),
            )
            schema = schema.inherit_codes(self.stored) if self.stored else schema
            for columns, line_numbers in chain([first], batches):
                yield Table(schema, dict(zip(names, columns, strict=True)), line_numbers)

    def read_table(self, selection: Collection[int | str] = (), keep_text: bool = False) -> Table:
        """Read the whole file. To save memory, plain numbers lose their spelling, except in the `selection`."""
        chunks: dict[str, list[pa.Array]] = {}
        line_numbers, byte_count = [], 0
        for batch in prefetch_items(self.read_batches()):
            if not chunks:
                text_names = set(batch.names) if keep_text else _find_text_columns(batch, selection)
            for name, column in batch.columns.items():
                chunks.setdefault(name, []).append(column if name in text_names else _compact_column(batch, name))
                byte_count += chunks[name][-1].nbytes
            line_numbers.append(batch.line_numbers)
            limits.require_memory(byte_count, Message("memory_for_reading", role=self.role))
        schema = batch.schema
        del batch
        # A column that turned out not to be all plain numbers needs the spelling of its earlier cells too.
        if names := [name for name, parts in chunks.items() if len({part.type for part in parts}) > 1]:
            batches = [[batch[name] for name in names] for batch in self._read_columns()]
            chunks |= dict(zip(names, map(list, zip(*batches, strict=True)), strict=True))
        columns = {name: concatenate_columns(chunks.pop(name)) for name in list(chunks)}
        release_memory()
        return Table(schema, columns, np.concatenate(line_numbers))

    def _read_columns(self) -> Iterator[Columns]:
        return (batch.columns for batch in self.read_batches())

    def _create_request(self) -> ReadRequest:
        transposed = self.options.transposed or bool(self.stored and self.stored.transposed)
        expectation = self.expectation._replace(transposed=transposed)
        return ReadRequest(self.role, self.options.header, self.options.sheet, expectation)

    def _drop_footer(self, batches: Iterator[Batch], reader: Reader) -> Iterator[Batch]:
        last = next(batches, None)
        if last is None:
            return
        for batch in batches:
            if len(batch.line_numbers) < FOOTER_CONTEXT_ROWS:
                columns = [concatenate_columns([*pair]) for pair in zip(last.columns, batch.columns, strict=True)]
                last = Batch(columns, np.concatenate([last.line_numbers, batch.line_numbers]))
            else:
                yield last
                last = batch
        tails = (format_cells(column[-FOOTER_CONTEXT_ROWS:]) for column in last.columns[:FOOTER_CONTEXT_COLUMNS])
        rows = [list(row) for row in zip(*(tail.to_pylist() for tail in tails), strict=True)]
        if count := count_footer_rows(rows, self._read_footer_context):
            labels = [next((cell for cell in row if cell.strip()), "") for row in rows[-count:]]
            reader.layout.diagnostics.append(Message("skipped_footer", role=self.role, labels=labels))
            last = Batch([column[:-count] for column in last.columns], last.line_numbers[:-count])
        yield last

    def _read_footer_context(self) -> list[pa.Array]:
        with open_reader(self.path, self._create_request()) as reader:
            batches = [batch.columns[:FOOTER_CONTEXT_COLUMNS] for batch in _drop_blank_rows(reader, self.role)]
        return [pa.concat_arrays([*map(format_cells, chunks)]) for chunks in zip(*batches, strict=True)]


def release_memory() -> None:
    """Return freed cells to the operating system; Arrow would keep them throughout training."""
    pa.default_memory_pool().release_unused()


def make_unique_names(header_names: list[str]) -> tuple[list[str], frozenset[str], frozenset[str]]:
    """Return distinct names, those of them that were generated, and those that the header repeats."""
    names: dict[str, None] = {}
    duplicate_counts: Counter[str] = Counter()
    generated_names = set()
    for number, name in enumerate(header_names, 1):
        base = candidate = name or f"column_{number}"
        while candidate in names:
            duplicate_counts[base] += 1
            candidate = f"{base} ({duplicate_counts[base] + 1})"
        names[candidate] = None
        if not name:
            generated_names.add(candidate)
    return list(names), frozenset(generated_names), frozenset(duplicate_counts)


def _find_text_columns(batch: Table, selection: Collection[int | str]) -> set[str]:
    """Find the columns whose spelling may matter: possible ids, and those that the user or a model selects."""
    names = {batch.names[0], *filter(is_id_name, batch.names)}
    for item in selection:
        with suppress(UserError):  # the option's own lookup will report it
            names.update(batch.select_columns([item], "target"))
    return names


def _compact_column(batch: Table, name: str) -> pa.Array:
    """Convert a column of plain numbers, unless it holds codes such as 012, whose spelling is their identity."""
    text = batch.columns[name]
    if text.type != pa.string():
        return text
    values = parse_plain_numbers(text, partial(batch.schema.notation.get_plain_mark, name))
    if values is None or np.isinf(values).any():
        return text
    if not (values[:50] % 1 > 0).any():
        is_padded = to_numpy(pc.starts_with(text, "0")) & ((values >= 1) | (to_numpy(pc.binary_length(text)) > 8))
        if is_padded.any() or (np.abs(values) >= 1e15).any():
            return text
    return pa.array(values.copy())  # smaller than Arrow's buffer


def _drop_blank_rows(reader: Reader, role: str) -> Iterator[Batch]:
    """Drop empty rows, and the repeated headers of concatenated files."""
    header, header_lines = reader.layout.names, []
    for columns, line_numbers in reader.read_batches():
        keep_mask = np.ones(len(line_numbers), bool)
        keep_mask[_find_equal_rows(columns, [""] * len(header))] = False
        if len(header) > 1 and any(header):  # in a single column, a class may have the header's name
            header_indices = _find_equal_rows(columns, header)
            keep_mask[header_indices] = False
            header_lines += line_numbers[header_indices].tolist()
        if keep_mask.all():
            yield Batch(columns, line_numbers)
        elif keep_mask.any():
            yield Batch([column.filter(keep_mask) for column in columns], line_numbers[keep_mask])
    if header_lines:
        reader.layout.diagnostics.append(Message("skipped_repeated_headers", role=role, lines=header_lines))


def _find_equal_rows(columns: list[pa.Array], cells: list[str]) -> np.ndarray:
    row_indices = np.arange(len(columns[0]))
    for column, cell in zip(columns, cells, strict=True):
        text = pc.utf8_trim_whitespace(format_cells(column.take(row_indices)))
        row_indices = row_indices[to_numpy(pc.equal(text, cell))]
        if not len(row_indices):
            break
    return row_indices
