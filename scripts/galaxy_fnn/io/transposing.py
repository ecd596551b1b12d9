"""Tables that have their samples in columns."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from galaxy_fnn.errors import UserError
from galaxy_fnn.io.columns import concatenate_columns, format_cells, is_typed
from galaxy_fnn.io.parsing import normalize_text
from galaxy_fnn.io.readers.base import Batch, validate_column_count

BATCH_CELLS = 20_000_000


def transpose_batches(
    header: list[str], batches: list[Batch], has_header: bool, role: str
) -> tuple[list[str], Iterator[Batch]]:
    """Return names from the first column, and batches whose rows are the file's other columns."""
    if not batches:
        raise UserError("no_rows", role=role)
    validate_column_count(sum(len(batch.line_numbers) for batch in batches) + 1, f"transposed {role}")
    columns = list(zip(*(batch.columns for batch in batches), strict=True))
    first, *others = [index for index, chunks in enumerate(columns) if any(map(_has_values, chunks))]
    feature_names = [normalize_text(name) for chunk in columns[first] for name in format_cells(chunk).to_pylist()]
    sample_indices = sorted({*others, *(index for index in range(first + 1, len(header)) if header[index])})

    def generate_batches() -> Iterator[Batch]:
        step = max(1, BATCH_CELLS // len(feature_names))
        for start in range(0, len(sample_indices), step):
            indices = sample_indices[start : start + step]
            cells = concatenate_columns([chunk for index in indices for chunk in columns[index]])
            order = np.arange(len(cells), dtype=np.int32).reshape(len(indices), -1).T
            ids = pa.array([header[index] if has_header else str(index) for index in indices], pa.string())
            yield Batch([ids, *(cells.take(positions) for positions in order)], np.array(indices) + 1)

    return [header[first], *feature_names], generate_batches()


def _has_values(column: pa.Array) -> bool:
    if is_typed(column):
        return bool(column.null_count < len(column))
    return bool(pc.any(pc.not_equal(format_cells(column), "")).as_py())
