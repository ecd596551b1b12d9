"""Workbooks: .xlsx, .xls and .ods. Numbers stay numbers; dates and booleans get their unambiguous spelling."""

import datetime
import re
import zipfile
from collections.abc import Iterator
from io import BufferedReader
from typing import Any

import numpy as np
import pyarrow as pa
import python_calamine as calamine

from galaxy_fnn import limits
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.io.columns import MAX_EXACT_INTEGER, MIXED_TYPE
from galaxy_fnn.io.readers.base import Batch, Reader, ReadRequest, validate_column_count
from galaxy_fnn.io.sniffing import HEAD_ROWS, sniff_layout
from galaxy_fnn.text import quote_value

UNCALCULATED_FORMULA = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</c>)')


class ExcelReader(Reader):
    def __init__(self, file: BufferedReader, request: ReadRequest) -> None:
        try:
            formula_count = _inspect_archive(file, request.role) if zipfile.is_zipfile(file) else 0
            file.seek(0)
            workbook = calamine.CalamineWorkbook.from_filelike(file)
            names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
            sheet = _select_sheet(workbook, names, request)
        except (calamine.CalamineError, zipfile.BadZipFile) as error:
            raise UserError("corrupt_workbook", role=request.role, reason=str(error)) from None
        self.format_name = f"workbook sheet {quote_value(sheet.name)}"
        self.rows = _read_rows(sheet, request.role)
        head = [[_format_cell(cell) for cell in row] for row in self.rows[:HEAD_ROWS]]
        self.layout = sniff_layout(head, request.header, request.expectation, request.role)
        if formula_count:
            self.layout.diagnostics.append(Message("uncalculated_formulas", role=request.role, count=formula_count))

    @staticmethod
    def can_read(signature: bytes) -> bool:
        return signature.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))

    def read_batches(self) -> Iterator[Batch]:
        start = self.layout.first_data_row
        if rows := self.rows[start:]:
            yield Batch([_convert_cells(cells) for cells in zip(*rows, strict=True)], start + 1 + np.arange(len(rows)))


def _inspect_archive(file: BufferedReader, role: str) -> int:
    """Refuse a workbook that would not fit in memory, and count the formulas that have no saved value."""
    archive = zipfile.ZipFile(file)
    if (size := sum(entry.file_size for entry in archive.infolist())) > limits.MAX_WORKBOOK_BYTES:
        raise UserError("workbook_too_large", role=role, size=size, limit=limits.MAX_WORKBOOK_BYTES)
    formula_count = 0
    for name in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            content = archive.read(name)
            formula_count += len(UNCALCULATED_FORMULA.findall(content))
            # The declared size includes cells that are only colored, so a large one is checked against the cells.
            declared = re.findall(rb'<dimension ref="[^"]*?([A-Z]+)(\d+)"', content[:4000])
            if not declared or _count_cells(declared) > limits.MAX_WORKBOOK_CELLS:
                _validate_cell_count(_count_cells(FILLED_CELL.findall(content)), role)
    return formula_count


def _count_cells(references: list[tuple[bytes, bytes]]) -> int:
    """Return the size of the range from A1 that holds all these column letters and row numbers."""
    letters = max((letters for letters, _ in references), key=lambda letters: (len(letters), letters), default=b"")
    width = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
    return int(width * max((int(number) for _, number in references), default=0))


def _validate_cell_count(count: int, role: str) -> None:
    if count > limits.MAX_WORKBOOK_CELLS:
        raise UserError("too_many_workbook_cells", role=role, limit=limits.MAX_WORKBOOK_CELLS)


def _select_sheet(workbook: Any, names: list[str], request: ReadRequest) -> Any:
    if request.sheet and len(names) > 1:
        key = request.sheet.strip().casefold()
        selected = [workbook.get_sheet_by_name(name) for name in names if name.casefold() == key]
        code = "sheet_not_found"
    else:
        sheets = [workbook.get_sheet_by_name(name) for name in names]
        counts = [[sum(cell != "" for cell in row) for row in sheet.to_python(nrows=30)] for sheet in sheets]
        tables = [sheet for sheet, own in zip(sheets, counts, strict=True) if sum(count > 1 for count in own) > 1]
        selected = tables or [sheet for sheet, own in zip(sheets, counts, strict=True) if any(own)] or sheets[:1]
        code = "ambiguous_sheet"
    if len(selected) != 1:
        raise UserError(code, role=request.role, value=request.sheet, choices=names)
    return selected[0]


def _read_rows(sheet: Any, role: str) -> list[list[Any]]:
    """A cell that is merged over several rows belongs to each of them."""
    last_row, last_column = sheet.end or (0, 0)
    _validate_cell_count((last_row + 1) * (last_column + 1), role)
    validate_column_count(last_column + 1, role)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    try:
        merged_ranges = sheet.merged_cell_ranges or []
    except calamine.CalamineError:  # calamine does not read those of .ods files
        merged_ranges = []
    for (top, left), (bottom, _) in merged_ranges:
        for row in rows[top + 1 : bottom + 1] if left <= last_column else ():
            row[left] = rows[top][left]
    return rows


def _is_number(cell: Any) -> bool:
    return type(cell) in (int, float)


def _format_cell(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < MAX_EXACT_INTEGER:
        return str(int(cell))
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell)


def _convert_cells(cells: tuple[Any, ...]) -> pa.Array:
    numbers = pa.array([cell if _is_number(cell) else None for cell in cells], pa.float64())
    if numbers.null_count == cells.count(""):
        return numbers
    text = pa.array([_format_cell(cell) for cell in cells], pa.string())
    if numbers.null_count == len(cells):
        return text
    return pa.StructArray.from_arrays([text, numbers], fields=list(MIXED_TYPE))
