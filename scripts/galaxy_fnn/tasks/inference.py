"""Infer the task that the user left automatic."""

import numpy as np
import pyarrow as pa

from galaxy_fnn.errors import UserError
from galaxy_fnn.io.columns import match_pattern
from galaxy_fnn.io.dates import DATE
from galaxy_fnn.io.ids import could_be_ids, is_distinct, is_id_name
from galaxy_fnn.io.table import Table
from galaxy_fnn.preprocessing.inference import MAX_RANGE_LEVELS
from galaxy_fnn.tasks import TASKS
from galaxy_fnn.tasks.base import Task
from galaxy_fnn.tasks.classification import get_sort_key
from galaxy_fnn.tasks.multilabel import has_label_lists, is_indicator_column, split_labels

MAX_INTEGER_CLASSES = 20
MIN_CLASS_FRACTION = 0.1
MAX_CHECKED_ROWS = 1_000


def create_task(table: Table, names: list[str], task_name: str, positive: str | None) -> Task:
    """Create the task for the target columns `names`. `task_name` may be "auto"."""
    for name in names:
        if table.is_empty(name):
            raise UserError("empty_target", column=name, role=table.role)
        _validate_missing_labels(table, name)
        _refuse_ids_and_dates(table, name)
    if task_name == "auto":
        task_name = _infer_from_targets(table, names)
    return TASKS[task_name].from_table(table, names, positive)


def infer_from_predictions(labels: Table, target: str, predictions: Table, predicted: str) -> str:
    """Predictions show what a few integers mean, since classes are predicted as those same integers."""
    parsed = labels.try_parse_numbers(target), predictions.try_parse_numbers(predicted)
    if any(column.invalid_mask.any() for column in parsed):
        return "auto"
    true_values, predicted_values = (np.unique(column.values[~np.isnan(column.values)]) for column in parsed)
    if len(true_values) > 2 and any(name.startswith("p_") for name in predictions.names):
        return "multiclass"
    is_probability = set(true_values[:3]) == {0, 1} and ((predicted_values >= 0) & (predicted_values <= 1)).all()
    return "auto" if is_probability or np.isin(predicted_values, true_values).mean() >= 0.5 else "regression"


def infer_from_network(output_count: int, activation: str, has_classes: bool, loss: str) -> str:
    if loss == "binary_crossentropy" and output_count > 1 and activation != "softmax":
        return "multilabel"
    has_classes = has_classes or loss.endswith("crossentropy")
    if not has_classes and activation not in ("auto", "sigmoid", "softmax", "step"):
        return "regression"
    return "binary" if output_count == 1 else "multiclass"


def infer_from_architecture(activation: str) -> str:
    """The number of outputs will follow from the table, so only softmax determines the task."""
    return "multiclass" if activation == "softmax" else "auto"


def _refuse_ids_and_dates(table: Table, name: str) -> None:
    head = table.take(np.arange(min(len(table), MAX_CHECKED_ROWS)))
    column, text = head.parse_categories(name), head.get_text(name)
    if len(column.spellings) <= MAX_INTEGER_CLASSES:
        return  # such as a few dates that name batches
    if column.compute_match_fraction(DATE) > 0.9:
        raise UserError("target_is_date", column=name, value=column.spellings[0])
    if is_id_name(name) and is_distinct(text) and could_be_ids(text):
        raise UserError("target_is_id", column=name, values=column.spellings)


def _validate_missing_labels(table: Table, name: str) -> None:
    """In genetics null is a class, and beside EU so is NA. A few such cells, or NULL, are missing values."""
    if table.columns[name].type != pa.string() or not table.try_parse_numbers(name).invalid_mask.any():
        return
    has_initials = table.parse_categories(name).compute_match_fraction(r"^[A-Z]{2}$") == 1
    key, pattern = ("na", "NA") if has_initials else ("null", "[Nn]ull")
    mask = match_pattern(table.get_text(name), rf"^\s*{pattern}\s*$")
    if mask.mean() >= MIN_CLASS_FRACTION and key not in table.get_missing_codes(name) | table.schema.real_values:
        raise table.create_cell_error("ambiguous_missing_value", name, mask)


def _infer_from_targets(table: Table, names: list[str]) -> str:
    tasks = [_infer_from_column(table, name) for name in names]
    if len(names) == 1 and tasks[0]:
        return tasks[0]
    if len(names) > 1 and all(is_indicator_column(table.parse_categories(name)) for name in names):
        return "multilabel"
    if "regression" in tasks and not any(table.try_parse_numbers(name).invalid_mask.any() for name in names):
        return "regression"
    if len(names) > 1:
        raise UserError("mixed_targets", columns=names)
    name = names[0]
    values = sorted(table.parse_categories(name).merge_spellings(keep_case=False).spellings, key=get_sort_key)
    raise UserError("ambiguous_task", column=name, values=values)


def _infer_from_column(table: Table, name: str) -> str | None:
    """Return None for a few integers, which could be amounts or classes."""
    parsed = table.try_parse_numbers(name)
    values = np.unique(parsed.values[~np.isnan(parsed.values)])
    is_continuous = len(values) > MAX_INTEGER_CLASSES or bool((values % 1).any())
    is_numeric = not parsed.invalid_mask.any() and len(values) > 1
    if is_numeric and parsed.limit_mask is not None:  # some cells are not plain numbers
        column = table.parse_categories(name).merge_spellings()
        lists, labels = [cell for cell in column.spellings if "," in cell], set(column.spellings)
        if lists and all(labels.issuperset(split_labels(cell)) for cell in lists):
            raise UserError("ambiguous_label_lists", column=name, value=lists[0])
        has_words = len(column.spellings) > len(values) and not is_continuous  # such as "none" or ">2"
        is_numeric = not has_words and not (parsed.limit_mask.any() and len(values) <= MAX_RANGE_LEVELS)
    if is_numeric:
        if len(values) == 2:
            return "binary"
        return "regression" if is_continuous else None
    if is_continuous and len(values) > 2 and 0 < parsed.invalid_mask.mean() < 0.5:
        return "regression"  # reading the targets will name the invalid cell
    column = table.parse_categories(name)
    if has_label_lists(column):
        return "multilabel"
    return "binary" if len(column.merge_spellings().spellings) <= 2 else "multiclass"
