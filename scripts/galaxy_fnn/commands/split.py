"""Split a table, and its label file, into training and test rows. Cells keep their text unless it is ambiguous."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from galaxy_fnn.datasets.dataset import read_constraints
from galaxy_fnn.datasets.grouping import infer_groups
from galaxy_fnn.errors import Message, log_messages
from galaxy_fnn.io.join import read_samples
from galaxy_fnn.io.respelling import respell_table
from galaxy_fnn.io.samples import Samples
from galaxy_fnn.io.table import Table
from galaxy_fnn.io.writing import write_header, write_rows
from galaxy_fnn.options.tools import SplitOptions
from galaxy_fnn.preprocessing.inference import is_counter
from galaxy_fnn.splitting import make_folds
from galaxy_fnn.tasks.inference import MAX_INTEGER_CLASSES

MAX_QUANTILE_BINS = 10  # a continuous target is stratified by its deciles


def run_command(options: SplitOptions, output_directory: Path) -> None:
    samples = read_samples(options, keep_text=True)
    constraints = read_constraints(samples, _compute_strata(samples, options), options.group, options.time)
    diagnostics: list[Message] = []
    if not (options.group or options.time):
        targets = samples.labels.select_columns(options.target, "target")
        grouping = infer_groups(samples, _get_row_keys(samples, targets), targets)
        constraints, diagnostics = replace(constraints, groups=grouping.codes), grouping.describe()
    (fold,) = make_folds(constraints, 1, options.test_share, options.seed)
    table = respell_table(samples.table, samples.id_column)
    labels = respell_table(samples.labels, samples.labels_id_column) if samples.has_label_file else table
    samples = replace(samples, table=table, labels=labels)
    for name, row_indices in (("train", fold.train_indices), ("test", fold.validation_indices)):
        part = samples.take(row_indices)
        _write_part(output_directory / f"{name}.tsv", part.table)
        if options.labels:
            label_indices = np.flatnonzero(~part.unmatched_mask) if part.labels_id_column else np.arange(len(part))
            _write_part(output_directory / f"{name}_labels.tsv", part.labels.take(label_indices))
    log_messages(*samples.diagnostics, *diagnostics)
    if samples.unmatched_mask.any():
        log_messages(Message("samples_without_label", rows=samples.describe_rows(samples.unmatched_mask)))
    counts = {"train_count": len(fold.train_indices), "test_count": len(fold.validation_indices)}
    log_messages(Message("split", method=constraints.describe_method(), **counts))


def _get_row_keys(samples: Samples, targets: list[str]) -> Iterator[np.ndarray]:
    """Ids and row counters differ between copies of a row, so they are left out."""
    table = samples.table
    for name in table.names:
        parsed = table.try_parse_numbers(name) if name != samples.id_column else None
        if parsed and (name in targets or parsed.invalid_mask.any()):
            yield table.parse_categories(name).codes
        elif parsed and not is_counter(parsed.values):
            yield parsed.values


def _compute_strata(samples: Samples, options: SplitOptions) -> np.ndarray | None:
    names = samples.select_targets(options.target) if options.target or options.labels else []
    if len(names) != 1 or not options.stratify:
        return None
    parsed, column = samples.labels.try_parse_numbers(names[0]), samples.labels.parse_categories(names[0])
    if parsed.invalid_mask.mean() > 0.5 or len(column.spellings) <= min(MAX_INTEGER_CLASSES, len(samples) / 2):
        return np.asarray(column.merge_spellings().codes + 1)
    bin_count = min(MAX_QUANTILE_BINS, max(1, int(len(samples) * min(options.test_share, 1 - options.test_share))))
    return np.asarray(np.argsort(np.argsort(parsed.values)) * bin_count // len(samples))


def _write_part(path: Path, table: Table) -> None:
    """Keep the orientation and the header that the file had."""
    header, columns = table.schema.header_names, [table.get_text(name) for name in table.names]
    if table.schema.transposed:
        cells = pa.concat_arrays(columns[1:])
        rows = [cells.take(np.arange(index, len(cells), len(table))) for index in range(len(table))]
        header, columns = [header[0], *columns[0].to_pylist()], [pa.array(header[1:], pa.string()), *rows]
    with path.open("wb") as file:
        if table.schema.has_header:
            write_header(file, header)
        if len(table):
            write_rows(file, columns)
