"""The interface of a file format."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BufferedReader
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from galaxy_fnn import limits
from galaxy_fnn.errors import UserError
from galaxy_fnn.io.sniffing import Expectation, Layout


@dataclass(frozen=True)
class ReadRequest:
    role: str  # how messages name the file: "table", "label file"
    header: str = "auto"
    sheet: str | None = None
    expectation: Expectation = field(default_factory=Expectation)


class Batch(NamedTuple):
    columns: list[pa.Array]  # see `io.columns`
    line_numbers: np.ndarray  # of each row in the file


class Reader(ABC):
    """The constructor reads enough of the file to set the attributes."""

    format_name: str
    layout: Layout
    has_semicolons = False  # as separators, which suggests decimal commas

    @abstractmethod
    def __init__(self, file: BufferedReader, request: ReadRequest) -> None: ...

    @staticmethod
    @abstractmethod
    def can_read(signature: bytes) -> bool:
        """Whether a file that starts with `signature` has this format."""

    @abstractmethod
    def read_batches(self) -> Iterator[Batch]:
        """Yield the rows below the header, in order."""


def validate_column_count(count: int, role: str) -> None:
    if count > limits.MAX_COLUMNS:
        raise UserError("too_many_columns", role=role, count=count, limit=limits.MAX_COLUMNS)
