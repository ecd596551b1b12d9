"""Say what became of every column of the table and the label file, for columns.tsv."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from galaxy_fnn.datasets.dataset import Dataset
from galaxy_fnn.io.table import Table
from galaxy_fnn.preprocessing.features.base import summarize_categories
from galaxy_fnn.preprocessing.transformer import ColumnTransformer

# By the code of the diagnostic that lists the column.
DROP_REASONS = {
    "ignored_columns": "left out: ignored on request",
    "dropped_empty": "left out: no values",
    "dropped_row_counters": "left out: row counter",
    "dropped_record_numbers": "left out: record numbers",
    "dropped_ids_or_text": "left out: id or free text",
}


class ColumnSummary(NamedTuple):
    column: str
    used_as: str
    file: str
    type: str
    missing: int  # among the rows that have a target
    example: str


def summarize_columns(dataset: Dataset, transformer: ColumnTransformer) -> Iterator[ColumnSummary]:
    """Features come first, in the model's order."""
    samples = dataset.samples
    for encoder, feature in zip(transformer.encoders, dataset.features, strict=True):
        summary = encoder.summarize_values(feature.values)
        yield ColumnSummary(encoder.name, encoder.describe_usage(), samples.table.role, encoder.label, *summary)
    uses = {
        name: DROP_REASONS[message.code]
        for message in dataset.diagnostics
        if message.code in DROP_REASONS
        for name in message.fields["columns"]
    }
    features, uses = set(transformer.feature_names), uses | dataset.roles
    for name in samples.table.get_used_names():
        if name not in features:
            yield _summarize_column(samples.table, name, uses.get(name, "left out: not in the model"))
    for name in samples.labels.get_used_names() if samples.has_label_file else ():
        use = "id" if name == samples.labels_id_column else dataset.roles.get(name, "left out: not a target")
        yield _summarize_column(samples.labels, name, use)


def _summarize_column(table: Table, name: str, use: str) -> ColumnSummary:
    parsed = table.try_parse_numbers(name)
    if use == "id" or parsed.invalid_mask.any():
        return ColumnSummary(name, use, table.role, "text", *summarize_categories(table.parse_categories(name)))
    present = parsed.values[~np.isnan(parsed.values)]
    example = f"{present[0]:.15g}" if len(present) else ""
    return ColumnSummary(name, use, table.role, "numbers" if example else "empty", len(table) - len(present), example)
