"""Score predictions on some rows, and write metrics.tsv and predictions.tsv."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from galaxy_fnn.datasets.evaluation_set import EvaluationSet, ScoringRows, read_levels
from galaxy_fnn.datasets.grouping import compute_association, read_groups
from galaxy_fnn.errors import Message
from galaxy_fnn.io.samples import Samples
from galaxy_fnn.io.writing import write_table
from galaxy_fnn.metrics.scoring import Scores, Split
from galaxy_fnn.metrics.subgroups import Subgroups, score_subgroups
from galaxy_fnn.options.tools import EvaluateOptions
from galaxy_fnn.preprocessing.input_check import InputCheck
from galaxy_fnn.tasks.predictions import LabeledPredictions

if TYPE_CHECKING:
    from galaxy_fnn.estimator import FNNEstimator

BASELINE_METRICS = ("r2", "rmse", "mae", "mape", "accuracy", "balanced_accuracy", "f1", "roc_auc", "log_loss")
MAX_SITES, MIN_SITE_ROWS, MAX_SITE_ASSOCIATION = 4, 25, 0.2


@dataclass(frozen=True)
class Evaluation:
    scores: Scores  # of the labeled rows
    columns: dict[str, Any]  # of predictions.tsv, with a row for every input row
    diagnostics: list[Message]
    subgroups: Subgroups | None = None

    def write_tables(self, output_directory: Path) -> None:
        write_table(output_directory / "predictions.tsv", self.columns)
        metrics = self.scores.metrics
        rows = {name: (metric.value, metric.low, metric.high) for name, metric in metrics.items()}
        rows |= {
            f"baseline_{name}": (metrics[name].baseline, np.nan, np.nan) for name in BASELINE_METRICS if name in metrics
        }
        rows["p_value"] = (self.scores.p_value, np.nan, np.nan)
        if subgroups := self.subgroups:
            for name in self.scores.predictions.headline_metrics:
                for level, own in subgroups.metrics.items():
                    rows[f"{name}_{subgroups.column}={level}"] = (own[name].value, own[name].low, own[name].high)
                rows[f"{name}_{subgroups.column}_alone"] = (subgroups.column_alone[name], np.nan, np.nan)
        value, low, high = np.array([[float(f"{number:.10g}") for number in row] for row in rows.values()]).T
        columns = {"metric": list(rows), "value": value, "low": low, "high": high}
        write_table(output_directory / "metrics.tsv", columns | {"split": [str(self.scores.split)] * len(rows)})


def evaluate_rows(
    predictions: LabeledPredictions,
    rows: ScoringRows,
    split: Split,
    *,
    extra_columns: dict[str, Any] | None = None,
    variance_inflation: float = 1.0,
) -> Evaluation:
    """`predictions` cover all `rows`, labeled or not."""
    task, indices = predictions.task, rows.labeled_indices
    columns = rows.ids | predictions.format_columns() | (extra_columns or {})
    columns |= task.format_columns(predictions.y_true, "true_", rows.unseen_labels)
    predictions = replace(predictions.add_classes(rows.unseen_labels), groups=rows.groups).take(indices)
    if _has_few_sites(predictions):
        predictions = replace(predictions, groups=None)
    if not task.baseline:  # without training rows, the baseline comes from the true values
        predictions = replace(predictions, task=predictions.task.fit(predictions.y_true))
    subgroups = rows.levels and score_subgroups(predictions, rows.levels[0], rows.levels[1][indices])
    scores = Scores.compute(predictions, split, variance_inflation)
    return Evaluation(scores, columns, task.check_scored_targets(predictions.y_true), subgroups)


def _has_few_sites(predictions: LabeledPredictions) -> bool:
    """A few groups with similar targets are sites rather than subjects. Scores then hold for those sites' rows."""
    if predictions.groups is None or (units := predictions.get_units()).max() >= MAX_SITES:
        return False
    has_variation = len(np.unique(predictions.y_true)) > 1 and len(units) >= MIN_SITE_ROWS * (units.max() + 1)
    return has_variation and compute_association(predictions.task, predictions.y_true, units) < MAX_SITE_ASSOCIATION


def apply_scoring_options(rows: ScoringRows, samples: Samples, options: EvaluateOptions) -> ScoringRows:
    selected = samples.select_column(options.group, "group")
    groups = read_groups(*selected) if selected else rows.groups
    return replace(rows, groups=groups, levels=read_levels(samples, options.score_by))


def evaluate_estimator(estimator: "FNNEstimator", test: EvaluationSet) -> Evaluation:
    check = InputCheck(estimator.metadata.transformer)
    evaluation = evaluate_rows(
        estimator.predict_labeled(test.x, test.y_true),
        test.rows,
        Split.TRAINING if test.seen_fraction > 0.5 else Split.TEST,
        extra_columns={"input_check": check.flag_rows(test.values)},
    )
    return replace(evaluation, diagnostics=[*test.diagnostics, *check.get_diagnostics(), *evaluation.diagnostics])
