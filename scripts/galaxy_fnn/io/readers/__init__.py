"""One reader for each file format, chosen by content, since Galaxy names every dataset `.dat`."""

import csv
import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader, FileIO
from pathlib import Path

import pyarrow as pa

from galaxy_fnn.errors import UserError
from galaxy_fnn.io.readers.arff import ArffReader
from galaxy_fnn.io.readers.base import Reader, ReadRequest
from galaxy_fnn.io.readers.delimited import DelimitedReader
from galaxy_fnn.io.readers.excel import ExcelReader
from galaxy_fnn.io.readers.parquet import ParquetReader

SIGNATURE_BYTES = 65_536

# The first reader that can read a file is used, so plain text comes last.
READERS: dict[str, type[Reader]] = {
    "parquet": ParquetReader,
    "excel": ExcelReader,
    "arff": ArffReader,
    "delimited": DelimitedReader,
}


@contextmanager
def open_reader(path: Path, request: ReadRequest) -> Iterator[Reader]:
    file: BufferedReader = BufferedReader(FileIO(path), SIGNATURE_BYTES)
    with file:
        signature = file.peek(SIGNATURE_BYTES)
        reader_class = next((reader for reader in READERS.values() if reader.can_read(signature)), None)
        if reader_class is None:
            raise UserError("unsupported_binary_file", role=request.role)
        try:
            yield reader_class(file, request)
        except UnicodeDecodeError:
            raise UserError("invalid_encoding", role=request.role) from None
        except (EOFError, zlib.error, gzip.BadGzipFile, csv.Error, pa.ArrowException) as error:
            raise UserError("corrupt_file", role=request.role, reason=str(error)) from None
