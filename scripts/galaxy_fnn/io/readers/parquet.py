"""Apache Parquet. As in a CSV file that pandas writes, its index comes first."""

import re
import uuid
from collections.abc import Iterator
from io import BufferedReader

import numpy as np
import pyarrow as pa

from galaxy_fnn.errors import UserError
from galaxy_fnn.io.columns import format_cells, is_typed, to_numpy
from galaxy_fnn.io.readers.base import Batch, Reader, ReadRequest, validate_column_count
from galaxy_fnn.io.sniffing import Layout, infer_orientation

BATCH_CELLS = 2_000_000


class ParquetReader(Reader):
    format_name = "Parquet"

    def __init__(self, file: BufferedReader, request: ReadRequest) -> None:
        from pyarrow.parquet import ParquetFile

        self.file, self.role = ParquetFile(file), request.role
        validate_column_count(self.file.metadata.num_columns, request.role)
        self.indexes = (self.file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        head = next(self.file.iter_batches(100), None)
        columns = self._convert_table(pa.table(head) if head else self.file.schema_arrow.empty_table(), 0)
        names = [re.sub(r"^__index_level_\d+__$", "", name) for name, _ in columns]
        first_column = format_cells(columns[0][1]).to_pylist() if columns else []
        transposed = infer_orientation(names, first_column, request.expectation)
        self.layout = Layout(names, has_header=True, first_data_row=0, diagnostics=[], transposed=transposed)

    @staticmethod
    def can_read(signature: bytes) -> bool:
        return signature.startswith(b"PAR1")

    def read_batches(self) -> Iterator[Batch]:
        offset = 0
        for batch in self.file.iter_batches(max(300, BATCH_CELLS // len(self.layout.names))):
            columns = [column for _, column in self._convert_table(pa.table(batch), offset)]
            yield Batch(columns, offset + 1 + np.arange(batch.num_rows))
            offset += batch.num_rows

    def _convert_table(self, table: pa.Table, row_offset: int) -> list[tuple[str, pa.Array]]:
        while any(pa.types.is_struct(column_type) for column_type in table.schema.types):
            table = table.flatten()
        columns = [
            (name, convert_array(column.combine_chunks(), name, self.role))
            for name, column in zip(table.column_names, table.columns, strict=True)
        ]
        # pandas stores an index of consecutive numbers as metadata only.
        ranges = [
            (str(index["name"]), pa.array(index["start"] + index["step"] * (row_offset + np.arange(len(table)))))
            for index in self.indexes
            if isinstance(index, dict) and index["name"] is not None
        ]
        return ranges + sorted(columns, key=lambda item: item[0] not in self.indexes)


def convert_array(array: pa.Array, name: str, role: str) -> pa.Array:
    """Keep numbers as they are, and spell all other values."""
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pa.types.is_decimal(array.type) or pa.types.is_float16(array.type):
        return array.cast(pa.float64())
    if pa.types.is_duration(array.type):
        return pa.array(to_numpy(array) / np.timedelta64(1, "s"))
    if is_typed(array):
        return array
    if isinstance(array.type, pa.BaseExtensionType) or pa.types.is_nested(array.type):
        return pa.array([_format_object(value, name, role) for value in array.to_pylist()], pa.string())
    try:
        return array.cast(pa.string()).fill_null("")
    except pa.ArrowException:
        raise UserError("unsupported_column_type", role=role, column=name, type=str(array.type)) from None


def _format_object(value: object, name: str, role: str) -> str:
    if value is None:
        return "NA"
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, list) and all(isinstance(item, str | int) for item in value):  # a list of labels
        return ",".join(map(str, value))
    raise UserError("unsupported_column_type", role=role, column=name, type=type(value).__name__)
