"""Convert a pandas data frame to a table."""

from typing import Any

import numpy as np
import pyarrow as pa

from galaxy_fnn.errors import UserError
from galaxy_fnn.io.notation import Notation
from galaxy_fnn.io.readers.parquet import convert_array
from galaxy_fnn.io.reading import make_unique_names
from galaxy_fnn.io.schema import Schema, StoredSchema
from galaxy_fnn.io.table import Table


def convert_frame(data: Any, role: str, stored: StoredSchema | None = None) -> Table:
    """`data` is a data frame, or anything that `pandas.DataFrame` accepts. Its index is ignored."""
    import pandas as pd  # not at the top, since most commands do without it

    frame = pd.DataFrame(data)
    if frame.empty:
        raise UserError("empty_frame", role=role)
    has_header = list(frame.columns) != list(range(frame.shape[1]))
    header_names = [str(name) if has_header else "" for name in frame.columns]
    names, generated_names, duplicate_names = make_unique_names(header_names)
    columns = {name: _convert_series(frame.iloc[:, index], name, role) for index, name in enumerate(names)}
    notation = Notation(columns, lambda: iter([columns]), stored_marks=stored.decimal_marks if stored else {})
    schema = Schema(role, "data frame", has_header, False, header_names, notation, generated_names, duplicate_names)
    return Table(schema.inherit_codes(stored) if stored else schema, columns, np.arange(len(frame)) + 1)


def _convert_series(series: Any, name: str, role: str) -> pa.Array:
    try:
        array = pa.array(series, from_pandas=True)
    except pa.ArrowException:  # objects of several types
        array = pa.array(series.astype("string"), from_pandas=True)
    return convert_array(array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array, name, role)
