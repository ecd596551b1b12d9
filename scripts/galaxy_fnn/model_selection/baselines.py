"""The simple models that a network has to beat, from scikit-learn. Only the linear penalty is tuned."""

import warnings
from dataclasses import replace
from functools import singledispatch
from typing import Any

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder

from galaxy_fnn.model_selection.cv_results import LINEAR
from galaxy_fnn.splitting import SplitConstraints, make_folds
from galaxy_fnn.tasks.base import Task
from galaxy_fnn.tasks.classification import ClassificationTask
from galaxy_fnn.tasks.regression import RegressionTask
from galaxy_fnn.training.inputs import FitInputs

MAX_FEATURES_PER_SPLIT = 200  # so that wide tables stay fast
RIDGE_PENALTIES, LOGISTIC_INVERSE_PENALTIES = np.logspace(-3, 6, 19), np.logspace(-5, 2, 8)
INNER_FOLDS, MAX_TUNING_ROWS = 3, 5_000


@singledispatch
def predict_baseline(task: Task, name: str, inputs: FitInputs, x: np.ndarray, seed: int) -> np.ndarray:
    """Fit the baseline `name` on all of `inputs`, and return its estimates for the encoded rows `x`."""
    raise NotImplementedError(f"no baselines are registered for task.name={task.name!r}")


@predict_baseline.register
def _predict_numbers(task: RegressionTask, name: str, inputs: FitInputs, x: np.ndarray, seed: int) -> np.ndarray:
    columns = []
    for y, mean in zip(inputs.y_true.T, task.baseline, strict=True):
        rows = _select_rows(inputs, y)
        if len(rows) < 2:
            columns.append(np.full(len(x), mean))
            continue
        if name != LINEAR:
            model = HistGradientBoostingRegressor(**_configure_trees(inputs, np.array([len(rows)]), seed))
        elif inputs.constraints.groups is None and inputs.constraints.times is None:
            model = RidgeCV(RIDGE_PENALTIES)  # by leaving one out, in closed form
        else:
            model = _create_search(Ridge(), "alpha", RIDGE_PENALTIES, inputs.constraints.take(rows), seed)
        columns.append(_fit_pipeline(model, inputs, rows, y, "continuous", seed).predict(x))
    return np.column_stack(columns)


@predict_baseline.register
def _predict_classes(task: ClassificationTask, name: str, inputs: FitInputs, x: np.ndarray, seed: int) -> np.ndarray:
    is_single_label = task.get_strata(inputs.y_true) is not None
    columns = []
    for y in inputs.y_true.T:
        rows = _select_rows(inputs, y)
        classes, row_counts = np.unique(y[rows].astype(int), return_counts=True)
        if name == LINEAR:
            constraints = replace(inputs.constraints.take(rows), strata=y[rows].astype(int))
            model = _create_search(LogisticRegression(max_iter=200), "C", LOGISTIC_INVERSE_PENALTIES, constraints, seed)
        else:
            model = HistGradientBoostingClassifier(**_configure_trees(inputs, row_counts, seed))
        probabilities = np.zeros((len(x), len(task.classes) if is_single_label else 2))
        probabilities[:, classes] = (
            _fit_pipeline(model, inputs, rows, y, "auto", seed).predict_proba(x) if len(classes) > 1 else 1
        )
        columns.append(probabilities if is_single_label else probabilities[:, 1:])
    return np.hstack(columns)


def _select_rows(inputs: FitInputs, y: np.ndarray) -> np.ndarray:
    return np.flatnonzero((inputs.data.sample_weight > 0) & ~np.isnan(y))


def _create_search(model: Any, parameter: str, values: np.ndarray, constraints: SplitConstraints, seed: int) -> Any:
    """Tune on inner folds that respect groups and time. The best penalty hardly depends on the number of rows."""
    if constraints.count_units() < INNER_FOLDS or (constraints.times is not None and not np.ptp(constraints.times)):
        return model
    step = len(constraints) // MAX_TUNING_ROWS + 1
    splits = [
        (fold.train_indices[::step], fold.validation_indices[::step])
        for fold in make_folds(constraints, INNER_FOLDS if constraints.times is None else 1, 1 / INNER_FOLDS, seed)
    ]
    if parameter == "C":  # a logistic regression needs two classes
        splits = [split for split in splits if np.ptp(constraints.strata[split[0]])]
    return GridSearchCV(model, {parameter: values}, scoring=_score_inner_fold, cv=splits) if splits else model


def _score_inner_fold(model: Any, x: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> float:
    """Unlike scikit-learn's log loss, it accepts a class that the training rows lack."""
    if not hasattr(model, "classes_"):
        return -float(np.average((model.predict(x) - y) ** 2, weights=sample_weight))
    likelihoods = (model.predict_proba(x) * (y[:, None] == model.classes_)).sum(axis=1)
    return float(np.average(np.log(np.maximum(likelihoods, 1e-15)), weights=sample_weight))


def _configure_trees(inputs: FitInputs, row_counts: np.ndarray, seed: int) -> dict[str, Any]:
    """`row_counts` has one entry for each class."""
    can_stop_early = bool(row_counts.min() > 1 and row_counts.sum() >= max(40, 10 * len(row_counts)))
    return {
        "min_samples_leaf": int(np.clip(len(inputs.y_true) // 20, 2, 20)),
        "max_features": min(1.0, MAX_FEATURES_PER_SPLIT / inputs.data.inputs.width),
        "max_bins": int(np.clip(len(inputs.y_true) // 4, 8, 255)),
        "max_iter": 300 if can_stop_early else 50,
        "early_stopping": can_stop_early,
        "validation_fraction": 0.15,
        "random_state": seed,
    }


def _fit_pipeline(model: Any, inputs: FitInputs, rows: np.ndarray, y: np.ndarray, target_type: str, seed: int) -> Any:
    data, steps = inputs.data, [StandardScaler(), model]
    if embedded := list(range(data.inputs.dense_count, data.inputs.width)):  # indices mean nothing as numbers
        encoder = TargetEncoder(target_type=target_type)
        steps.insert(0, make_column_transformer((encoder, embedded), remainder="passthrough"))
    pipeline = make_pipeline(*steps)
    np.random.seed(seed)  # TargetEncoder shuffles with NumPy's global generator
    is_weighted = np.ptp(data.sample_weight) > 0
    weights = {f"{pipeline.steps[-1][0]}__sample_weight": data.sample_weight[rows]} if is_weighted else {}
    with warnings.catch_warnings(action="ignore"):
        return pipeline.fit(data.x[rows].astype(float), y[rows], **weights)
