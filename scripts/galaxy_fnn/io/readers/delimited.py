"""Delimited text in UTF-8, UTF-16 or Windows-1252, plain or compressed with gzip."""

import csv
import gzip
import io
import re
from collections.abc import Iterator
from typing import Any

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from galaxy_fnn import limits
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.io.readers.base import Batch, Reader, ReadRequest, validate_column_count
from galaxy_fnn.io.sniffing import (
    ALIGNED,
    HEAD_ROWS,
    SEPARATORS,
    collapse_spaces,
    is_comment,
    sniff_layout,
    sniff_separator,
)
from galaxy_fnn.io.writing import ESCAPED_FORMULA

HEAD_CHARACTERS, ENCODING_SAMPLE_BYTES = 2_000_000, 16_000_000
BATCH_CHARACTERS, BATCH_CHARACTERS_PER_COLUMN = 8_000_000, 3_000
BINARY_SIGNATURES = (b"\x89HDF", b"\x89PNG", b"%PDF")

csv.field_size_limit(limits.MAX_LINE_LENGTH)


class DelimitedReader(Reader):
    buffer: str  # text that was read for sniffing, and is not yet parsed
    separator: str
    quote = '"'
    is_quoted = True
    lines_read = 0

    def __init__(self, file: io.BufferedReader, request: ReadRequest) -> None:
        stream: Any = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        self.stream, self.role = io.TextIOWrapper(stream, encoding=_detect_encoding(stream)), request.role
        self.skipped_lines: list[int] = []
        self._sniff_layout(request)

    @staticmethod
    def can_read(signature: bytes) -> bool:
        return not signature.startswith(BINARY_SIGNATURES)

    def read_batches(self) -> Iterator[Batch]:
        size = max(BATCH_CHARACTERS, BATCH_CHARACTERS_PER_COLUMN * len(self.layout.names))
        text, self.buffer = self.buffer + self.stream.read(size), ""
        while text:
            yield self._parse_batch(self._complete_last_row(text, self.is_quoted))
            text = self.stream.read(size)
        if self.skipped_lines:
            self.layout.diagnostics.append(Message("skipped_comments", role=self.role, lines=self.skipped_lines))

    def _sniff_layout(self, request: ReadRequest) -> None:
        head = self._read_head()
        separator = sniff_separator(head)
        self.separator, self.is_aligned, self.has_semicolons = separator[0], separator == ALIGNED, separator == ";"
        self.format_name = f"{SEPARATORS[separator]}-separated text"
        if self.is_aligned:
            head = [collapse_spaces(line) for line in head]
        # Galaxy's tabular files have no quoting, so there an unpaired quote is an ordinary character.
        self.is_quoted = self.separator != "\t" or _has_valid_quotes(head)
        if self.is_quoted:
            reader = csv.reader(head, delimiter=self.separator, skipinitialspace=self.separator in ",;")
            rows, end_lines = map(list, zip(*((row, reader.line_num) for row in reader), strict=True))
        else:
            rows, end_lines = [line.rstrip("\n").split("\t") for line in head], list(range(1, len(head) + 1))
        rows = [[re.sub(ESCAPED_FORMULA, r"\1", cell) if cell[:1] == "'" else cell for cell in row] for row in rows]
        self.layout = sniff_layout(rows, request.header, request.expectation, self.role)
        self.lines_read = [0, *end_lines][self.layout.first_data_row]
        self.buffer = "".join(head[self.lines_read :])
        self.has_space_before_quotes = self.separator != " " and f'{self.separator} "' in self.buffer

    def _prepare_text(self, text: str) -> str:
        if self.has_space_before_quotes:
            return text.replace(f'{self.separator} "', f'{self.separator}"')
        return collapse_spaces(text) if self.is_aligned else text

    def _read_line(self) -> str:
        line = self.stream.readline(limits.MAX_LINE_LENGTH)
        if len(line) == limits.MAX_LINE_LENGTH:
            raise UserError("line_too_long", role=self.role, limit=limits.MAX_LINE_LENGTH)
        return line

    def _read_head(self) -> list[str]:
        head: list[str] = []
        size = 0
        while len(head) < HEAD_ROWS and (size < HEAD_CHARACTERS or len(head) < 6) and (line := self._read_line()):
            validate_column_count(max(map(line.count, "\t;,")) + 1, self.role)
            head.append(line)
            size += len(line)
        text = "".join(head)
        if not text.strip():
            raise UserError("empty_file", role=self.role)
        if re.match(r'\s*(\{\s*"|<(!doctype|html|\?xml)|%PDF)', text, re.IGNORECASE) or "\0\0" in text:
            raise UserError("not_a_table", role=self.role, start=text.lstrip()[:100])
        return io.StringIO(self._complete_last_row(text, is_quoted=text.count('"') > 1)).readlines()

    def _complete_last_row(self, text: str, is_quoted: bool) -> str:
        parts = [text] if text.endswith("\n") else [text, self._read_line()]
        quote_count = sum(part.count('"') for part in parts) if is_quoted else 0
        while quote_count % 2 and len(parts) < 200 and (line := self._read_line()):
            parts.append(line)
            quote_count += line.count('"')
        return "".join(parts)

    def _parse_batch(self, text: str) -> Batch:
        skipped_indices, invalid_rows = [], []

        def handle_invalid_row(row: arrow_csv.InvalidRow) -> str:
            is_blank = not row.text.replace(self.separator, "").strip()
            if not (is_blank or row.text.startswith("#") or (row.actual_columns == 1 and is_comment(row.text))):
                invalid_rows.append(row)
                return "error"
            skipped_indices.append(row.number - 1)
            if not is_blank:
                self.skipped_lines.append(self.lines_read + row.number)
            return "skip"

        text = self._prepare_text(text)
        content = text.encode() if text.endswith("\n") else text.encode() + b"\n"
        names = [str(index) for index in range(len(self.layout.names))]
        try:
            parsed = arrow_csv.read_csv(
                pa.BufferReader(content),
                arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
                arrow_csv.ParseOptions(
                    delimiter=self.separator,
                    quote_char=self.quote if self.is_quoted else False,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=handle_invalid_row,
                ),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid:
            raise self._create_row_error(invalid_rows) from None
        columns = [part.chunk(0) if part.num_chunks == 1 else part.combine_chunks() for part in parsed.columns]
        if "'" in text and re.search(r"'[=+@-]", text):
            columns = [pc.replace_substring_regex(column, ESCAPED_FORMULA, r"\1") for column in columns]
        row_count = parsed.num_rows + len(skipped_indices)
        batch = Batch(columns, self.lines_read + 1 + np.delete(np.arange(row_count), skipped_indices))
        if self.is_quoted and '"' in text and content.count(b"\n") > row_count:
            self._validate_closed_quotes(batch)
        self.lines_read += content.count(b"\n")
        return batch

    def _create_row_error(self, invalid_rows: list[arrow_csv.InvalidRow]) -> UserError:
        if not invalid_rows:
            return UserError("unclosed_quote", role=self.role)
        row = invalid_rows[0]
        cause = "cause_short_row" if row.actual_columns < row.expected_columns else "cause_long_row"
        return UserError(
            "ragged_row",
            role=self.role,
            line=self.lines_read + row.number,
            cell_count=row.actual_columns,
            column_count=row.expected_columns,
            text=row.text,
            cause=Message(cause, separator=SEPARATORS[self.separator]),
        )

    def _validate_closed_quotes(self, batch: Batch) -> None:
        """An unclosed quote makes the following rows part of one cell."""
        embedded_row = rf"\n([^\n]*{re.escape(self.separator)}){{{min(len(batch.columns) - 1, 20)}}}"
        for column in batch.columns:
            index = pc.index(pc.match_substring_regex(column, embedded_row), True).as_py()
            if index >= 0:
                line = int(batch.line_numbers[index])
                raise UserError("quote_spans_rows", role=self.role, line=line, value=column[index].as_py())


def _detect_encoding(stream: Any) -> str:
    sample = stream.read(ENCODING_SAMPLE_BYTES)
    while len(sample) >= ENCODING_SAMPLE_BYTES and sample[-1] >= 0x80 and (more := stream.read(2)):
        sample += more  # so as not to end within a character
    stream.seek(0)
    # A table is not prose, so no decoding is rejected for looking chaotic.
    match = charset_normalizer.from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100).best()
    return "utf-8-sig" if match is None or "utf_8" in match.could_be_from_charset else match.encoding


def _has_valid_quotes(lines: list[str]) -> bool:
    try:
        list(csv.reader(lines, delimiter="\t", strict=True))
    except csv.Error:
        return False
    return True
