"""Read the data frames and arrays of the Python API by the same rules as files."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from galaxy_fnn.datasets.dataset import Dataset, create_dataset
from galaxy_fnn.datasets.preprocessor import Preprocessor
from galaxy_fnn.errors import UserError
from galaxy_fnn.io.frames import convert_frame
from galaxy_fnn.io.ids import detect_id_column
from galaxy_fnn.io.samples import Samples
from galaxy_fnn.io.table import Table
from galaxy_fnn.options.tools import TrainingOptions
from galaxy_fnn.preprocessing.alignment import align_columns
from galaxy_fnn.tasks.base import Task


def convert_dataset(features: Any, targets: Any, task_name: str, sample_weight: Any, groups: Any) -> Dataset:
    """All arguments are matched by position, as in scikit-learn."""
    table = convert_frame(features, "table X")
    labels = _convert_targets(targets, len(table))
    options: dict[str, Any] = {"table": Path(), "task": task_name, "target": labels.names}
    for option, values in {"weight": sample_weight, "group": groups}.items():
        if values is not None:
            name = f"{option} of the row"
            (column,) = _convert_targets(values, len(table), f"array of {option}s").columns.values()
            labels, options[option] = replace(labels, columns=labels.columns | {name: column}), [name]
    samples = Samples(table, labels, detect_id_column(table), None, np.zeros(len(table), bool), [])
    return create_dataset(samples, TrainingOptions.validate_options(options), task_name)


def read_frame_features(preprocessor: Preprocessor, features: Any) -> np.ndarray:
    transformer = preprocessor.transformer
    table = align_columns(
        transformer, convert_frame(features, "table X", transformer.table_schema), preprocessor.task.names
    )
    return transformer.transform(transformer.read_values(table))


def read_frame_targets(task: Task, targets: Any, row_count: int) -> tuple[np.ndarray, list[str]]:
    labels = _convert_targets(targets, row_count)
    names = labels.find_columns(task.names)
    names = names if len(names) == len(task.names) else labels.names
    if len(names) != len(task.names):
        raise UserError("target_count_mismatch", count=len(names), targets=task.names)
    return task.read_targets(labels, names)


def restore_labels(task: Task, targets: Any = None) -> np.ndarray:
    """Return the task's class labels with the type that they have in `targets`.

    A model stores them as text. Without `targets`, they are integers or booleans if all are spelled as such.
    """
    labels = np.array(task.output_names, dtype=object)
    if targets is not None:
        y, _ = read_frame_targets(task, targets, len(targets))
        known_mask = task.get_known_mask(y)
        if (indices := task.get_strata(y[known_mask])) is not None:
            values: np.ndarray = np.asarray(targets).ravel()[known_mask]
            return values.take(np.unique(indices, return_index=True)[1])
    if sorted(label.lower() for label in labels) == ["false", "true"]:
        return np.array([label.lower() == "true" for label in labels])
    with suppress(ValueError, OverflowError):
        if all(str(int(label)) == label for label in labels):
            return labels.astype(np.int64)
    return labels


def _convert_targets(values: Any, row_count: int, role: str = "table y") -> Table:
    table = convert_frame(values, role)
    if len(table) != row_count:
        raise UserError("frame_length_mismatch", role=role, count=len(table), expected=row_count)
    if table.schema.has_header:
        return table
    return table.rename_columns(
        ["target"] if len(table.names) == 1 else [f"target_{n + 1}" for n in range(len(table.names))]
    )
