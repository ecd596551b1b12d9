"""Score a fitted estimator on the table that it was fitted to, as far out of sample as its folds allow."""

from dataclasses import replace

import numpy as np

from galaxy_fnn.datasets.evaluation_set import ScoringRows
from galaxy_fnn.estimator import FNNEstimator
from galaxy_fnn.metrics.scoring import Split
from galaxy_fnn.metrics.significance import compute_variance_inflation
from galaxy_fnn.model_selection.evaluation import Evaluation, evaluate_rows
from galaxy_fnn.training.inputs import FitInputs


def evaluate_training_table(
    estimator: FNNEstimator, inputs: FitInputs, rows: ScoringRows, were_seen: bool
) -> tuple[Evaluation, np.ndarray]:
    """`rows` are those held out, or all. Also returns their indices.

    `were_seen` is for a warm start from a model of these rows.
    """
    if not inputs.has_validation_rows:
        predictions = replace(estimator.predict_labeled(inputs.data.x, inputs.y_true), bounds=None)
        return evaluate_rows(predictions, rows, Split.TRAINING), np.arange(len(predictions))
    indices, predictions = estimator.validation_rows_.indices, estimator.predict_validation_rows(inputs)
    split = Split.CROSS_VALIDATION if len(indices) == len(inputs.y_true) else Split.VALIDATION
    # Rows help to predict one another where one member trains on what another holds out.
    overlap = np.isin(indices, inputs.folds[0].train_indices).any() * len(indices) / len(inputs.y_true)
    inflation = 1 + overlap * (compute_variance_inflation(inputs.data.inputs.width) - 1)
    evaluation = evaluate_rows(predictions, rows, Split.TRAINING if were_seen else split, variance_inflation=inflation)
    return evaluation, indices
