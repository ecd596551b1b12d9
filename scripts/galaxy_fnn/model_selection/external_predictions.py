"""Score predictions that any tool has made, without a model."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from galaxy_fnn.datasets.dataset import find_labeled_rows
from galaxy_fnn.datasets.evaluation_set import ScoringRows
from galaxy_fnn.datasets.grouping import find_duplicate_rows, infer_groups
from galaxy_fnn.errors import UserError, remove_duplicates
from galaxy_fnn.io.join import get_names, join_labels
from galaxy_fnn.io.reading import TableFile
from galaxy_fnn.io.samples import Samples
from galaxy_fnn.io.sniffing import Expectation
from galaxy_fnn.metrics.scoring import Split
from galaxy_fnn.model_selection.evaluation import Evaluation, apply_scoring_options, evaluate_rows
from galaxy_fnn.options.tools import EvaluateOptions
from galaxy_fnn.tasks.inference import create_task, infer_from_predictions
from galaxy_fnn.tasks.predictions import LabeledPredictions, Predictions


def evaluate_predictions(options: EvaluateOptions, predictions_path: Path) -> Evaluation:
    untransposed = options.model_copy(update={"transposed": False})
    table = TableFile(predictions_path, "table of predictions", untransposed).read_table(keep_text=True)
    selection = [*options.target, *options.id]
    expectation = Expectation(get_names(selection))
    labels = TableFile(options.labels or options.table, "table of true values", options, expectation).read_table(
        selection
    )
    predicted_targets = [name.removeprefix("predicted_") for name in table.names if name.startswith("predicted_")]
    selection = options.target or [name for name in predicted_targets if labels.find_column(name)]
    samples = join_labels(table, labels, options.model_copy(update={"target": selection, "labels_header": "yes"}))
    targets = samples.select_targets(selection)
    columns = table.select_columns(options.predicted, "predicted") or _find_predicted_columns(samples, targets)
    if len(columns) != len(targets):
        raise UserError("predicted_column_count", targets=targets, columns=columns)
    for name in targets:
        samples.labels.infer_missing_codes(name)
    task_name = options.task
    if task_name == "auto":
        task_name = infer_from_predictions(samples.labels, targets[0], table, columns[0])
    task = create_task(labels if selection else samples.labels, targets, task_name, options.positive)
    y_true, _ = task.read_targets(samples.labels, targets)
    y_pred, probabilities, unseen = task.read_predictions(table, columns, options.threshold)
    labeled_indices, skipped = find_labeled_rows(samples, y_true)
    if (missing_mask := (np.isnan(y_pred) & ~np.isnan(y_true))[labeled_indices].any(axis=1)).any():
        raise table.take(labeled_indices).create_cell_error("missing_prediction", columns[0], missing_mask)
    diagnostics = remove_duplicates(
        [*samples.diagnostics, *samples.get_file_diagnostics(), task.describe_targets(), *skipped]
    )
    task = task.fit(y_true[labeled_indices])
    predictions = Predictions(task, y_pred, probabilities).add_targets(y_true)
    groups = infer_groups(samples, [], {*targets, *columns}).codes
    groups = _find_copies(predictions) if groups is None else groups
    rows = ScoringRows({samples.id_header: samples.get_ids()}, labeled_indices, unseen, groups)
    evaluation = evaluate_rows(predictions, apply_scoring_options(rows, samples, options), Split.TEST)
    return replace(evaluation, diagnostics=diagnostics + evaluation.diagnostics)


def _find_copies(predictions: LabeledPredictions) -> np.ndarray | None:
    """Rounded predictions also repeat, but then with different true values."""
    groups = find_duplicate_rows(predictions.estimates.T.astype(float), len(predictions))
    if groups is None:
        return None
    _, first_rows, codes = np.unique(groups, return_index=True, return_inverse=True)
    y_true = np.nan_to_num(predictions.y_true)
    return groups if len(first_rows) <= len(groups) / 2 and (y_true == y_true[first_rows][codes]).all() else None


def _find_predicted_columns(samples: Samples, targets: list[str]) -> list[str]:
    table = samples.table
    for prefix in ("predicted_", ""):
        if len(columns := table.find_columns([prefix + name for name in targets])) == len(targets):
            return columns
    others = [name for name in table.get_used_names() if name != samples.id_column]
    return [name for name in others if name.lower().startswith("pred")] or others
