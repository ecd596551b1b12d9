"""Read a table for a fitted model batch by batch, so that memory does not grow with the rows."""

from collections.abc import Iterator

from galaxy_fnn.datasets.preprocessor import Preprocessor
from galaxy_fnn.io.table import Table
from galaxy_fnn.options.tables import TableOptions
from galaxy_fnn.preprocessing.alignment import infer_column_names


def read_aligned_batches(preprocessor: Preprocessor, options: TableOptions) -> Iterator[Table]:
    """Every batch has the column names that were inferred for the first."""
    names = None
    for number, batch in enumerate(preprocessor.open_table(options.table, "table", options).read_batches()):
        if number == 0:
            names = infer_column_names(preprocessor.transformer, batch, preprocessor.task.names, options.id)
        yield batch.rename_columns(names) if names else batch
