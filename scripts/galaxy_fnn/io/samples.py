"""A table's rows with their ids and their labels, which may come from another file."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.io.ids import get_row_ids
from galaxy_fnn.io.table import Table


@dataclass(frozen=True)
class Samples:
    table: Table
    labels: Table  # the label file, row for row with `table`; or `table` itself
    id_column: str | None
    labels_id_column: str | None
    unmatched_mask: np.ndarray  # the rows that the label file does not have
    diagnostics: list[Message]

    def __len__(self) -> int:
        return len(self.table)

    @property
    def has_label_file(self) -> bool:
        return self.labels is not self.table

    @property
    def id_header(self) -> str:
        """The name of the first column of an output."""
        return self.id_column or "row"

    def take(self, row_indices: np.ndarray) -> "Samples":
        table = self.table.take(row_indices)
        labels = self.labels.take(row_indices) if self.has_label_file else table
        return replace(self, table=table, labels=labels, unmatched_mask=self.unmatched_mask[row_indices])

    def get_file_diagnostics(self) -> list[Message]:
        """Return what reading and parsing have noted so far."""
        return [*self.table.schema.diagnostics, *self.labels.schema.diagnostics]

    def get_ids(self) -> pa.Array:
        return get_row_ids(self.table, self.id_column)

    def describe_rows(self, mask: np.ndarray) -> Message:
        if self.id_column:
            return Message("rows_by_id", ids=self.get_ids().filter(mask).to_pylist())
        return Message("rows_by_line", lines=self.table.line_numbers[mask].tolist())

    def find_column(self, name: str) -> tuple[Table, str] | None:
        """Find a column of this name in the table or else in the label file."""
        return next(((table, match) for table in (self.table, self.labels) if (match := table.find_column(name))), None)

    def select_column(self, selection: Sequence[int | str], option: str) -> tuple[Table, str] | None:
        """Find a column such as the group or weight, in the table or else in the label file."""
        if not selection:
            return None
        first = str(selection[0])
        is_in_labels = self.table.find_column(first) is None and self.labels.find_column(first) is not None
        table = self.labels if is_in_labels else self.table
        return table, str(table.select_column(selection, option))

    def select_targets(self, selection: Sequence[int | str], excluded: Collection[str] = ()) -> list[str]:
        """Without a `selection`, the targets are the columns of the label file other than the id and `excluded`."""
        if selection:
            return self.labels.select_columns(selection, "target")
        names = [name for name in self.labels.get_used_names() if name not in (self.labels_id_column, *excluded)]
        if not names or (len(names) > 1 and not self.has_label_file):
            raise UserError("missing_target", columns=self.labels.names)
        return names
