"""Score the rows of each level of a column, such as site or sex, beside what that column alone predicts."""

from dataclasses import dataclass

import numpy as np

from galaxy_fnn.io.parsing import Categories
from galaxy_fnn.metrics.scoring import Estimate, compute_point_estimates, score_predictions
from galaxy_fnn.tasks.base import Task
from galaxy_fnn.tasks.predictions import LabeledPredictions, Predictions


@dataclass(frozen=True)
class Subgroups:
    column: str
    row_counts: dict[str, int]  # by level
    metrics: dict[str, dict[str, Estimate]]
    column_alone: dict[str, float]  # the metrics of predicting each level's mean


def score_subgroups(predictions: LabeledPredictions, column: str, levels: Categories) -> Subgroups:
    indices = {
        name: np.flatnonzero(levels.codes == code) for code, name in enumerate(["missing", *levels.spellings], -1)
    }
    parts = {name: predictions.take(indices[name]) for name in sorted(indices) if len(indices[name])}
    return Subgroups(
        column,
        {name: len(part) for name, part in parts.items()},
        {name: score_predictions(part) for name, part in parts.items()},
        compute_point_estimates(predict_level_means(predictions.task, predictions.y_true, levels.codes)),
    )


def predict_level_means(task: Task, y_true: np.ndarray, codes: np.ndarray) -> LabeledPredictions:
    """The means are those of these very rows, so with many small levels they flatter the column."""
    levels, codes = np.unique(codes, return_inverse=True)
    means = np.array([task.compute_mean(y_true[codes == code]) for code in range(len(levels))])
    return Predictions.from_estimates(task, np.nan_to_num(means)[codes]).add_targets(y_true)
