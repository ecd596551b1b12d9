"""A test or validation table, read and encoded for a fitted model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from galaxy_fnn.datasets.dataset import find_labeled_rows
from galaxy_fnn.datasets.fingerprints import estimate_seen_fraction
from galaxy_fnn.datasets.grouping import get_row_keys, infer_groups, read_groups
from galaxy_fnn.datasets.preprocessor import Preprocessor
from galaxy_fnn.errors import Message, UserError, remove_duplicates
from galaxy_fnn.io.parsing import Categories
from galaxy_fnn.io.samples import Samples
from galaxy_fnn.options.tables import LabeledTableOptions
from galaxy_fnn.preprocessing.features.base import Values

MAX_SUBGROUPS = 30
MAX_CHANCE_OVERLAP = 0.1  # below this, equal rows are more likely replicates than the training table


@dataclass(frozen=True)
class ScoringRows:
    """What scoring needs to know of some rows, besides their predictions and targets."""

    ids: dict[str, pa.Array]  # the first column of predictions.tsv
    labeled_indices: np.ndarray
    unseen_labels: list[str]  # that training did not have
    groups: np.ndarray | None
    levels: tuple[str, Categories] | None = None  # the column to score by

    def take(self, row_indices: np.ndarray) -> "ScoringRows":
        """All `row_indices` must be labeled."""
        return ScoringRows(
            {name: ids.take(row_indices) for name, ids in self.ids.items()},
            np.arange(len(row_indices)),
            self.unseen_labels,
            None if self.groups is None else self.groups[row_indices],
            self.levels and (self.levels[0], self.levels[1][row_indices]),
        )


@dataclass(frozen=True)
class EvaluationSet:
    samples: Samples
    values: list[Values]
    x: np.ndarray
    y_true: np.ndarray
    rows: ScoringRows
    seen_fraction: float  # of its rows, that the model was trained on
    diagnostics: list[Message]


def read_levels(samples: Samples, selection: Sequence[int | str]) -> tuple[str, Categories] | None:
    """Read the column that the option `score_by` selects."""
    if not (selected := samples.select_column(selection, "score_by")):
        return None
    table, name = selected
    levels = table.parse_categories(name)
    if len(levels.spellings) > MAX_SUBGROUPS:
        raise UserError("too_many_subgroups", column=name, count=len(levels.spellings), limit=MAX_SUBGROUPS)
    return name, levels.merge_spellings()


def read_evaluation_set(
    options: LabeledTableOptions,
    preprocessor: Preprocessor,
    paths: tuple[Path, Path | None] | None = None,
    purpose: str = "",
    requires_targets: bool = True,
    labels_are_shared: bool = False,
) -> EvaluationSet:
    """`paths` default to the table and labels of `options`. See `Preprocessor.read_samples` for `purpose`."""
    transformer, task = preprocessor.transformer, preprocessor.task
    samples = preprocessor.read_samples(
        options, paths or (options.table, options.labels), purpose, (), labels_are_shared
    )
    table = samples.table
    if requires_targets or samples.has_label_file or options.target or all(map(table.find_column, task.names)):
        targets = _find_targets(samples, options, task.names, purpose)
        for name in targets:
            samples.labels.infer_missing_codes(name)
        y_true, unseen = task.read_targets(samples.labels, targets)
        diagnostics = task.check_test_targets(y_true, unseen, table.role)
        labeled_indices, skipped = find_labeled_rows(samples, y_true)
        diagnostics += skipped
    else:
        y_true, unseen, labeled_indices, diagnostics = np.full((len(table), 1), np.nan), [], np.arange(0), []
    values = transformer.read_values(table)
    x, groups, seen_fraction = transformer.transform(values), None, 0.0
    if requires_targets:
        if found := samples.find_column(preprocessor.group_column or ""):
            groups = read_groups(*found)
        else:
            groups = infer_groups(samples, get_row_keys(values, y_true), {*targets, *transformer.feature_names}).codes
        seen_fraction = estimate_seen_fraction(preprocessor.fingerprints, x)
        if seen_fraction > MAX_CHANCE_OVERLAP:
            diagnostics.append(Message("leak_training_rows", role=table.role, fraction=seen_fraction))
    rows = ScoringRows({samples.id_header: samples.get_ids()}, labeled_indices, unseen, groups)
    diagnostics = remove_duplicates([*samples.diagnostics, *samples.get_file_diagnostics(), *diagnostics])
    return EvaluationSet(samples, values, x, y_true, rows, seen_fraction, diagnostics)


def _find_targets(samples: Samples, options: LabeledTableOptions, targets: list[str], purpose: str) -> list[str]:
    labels = samples.labels
    if options.target and not purpose:
        names = labels.select_columns(options.target, "target")
    else:
        names = labels.find_columns(targets)
        if len(names) != len(targets) and samples.has_label_file:
            names = samples.select_targets([])
    if len(names) != len(targets):
        option = f"{purpose}_labels" if purpose else "labels"
        raise UserError("targets_not_found", targets=targets, role=labels.role, present=labels.names, option=option)
    return names
