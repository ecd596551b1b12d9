"""`FNNEstimator`: the one way to fit and predict, for the commands and for notebooks. See docs/python.md."""

from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from galaxy_fnn import __version__
from galaxy_fnn.calibration import Calibration, fit_threshold
from galaxy_fnn.datasets.frames import convert_dataset, read_frame_features, read_frame_targets, restore_labels
from galaxy_fnn.metrics.scoring import compute_point_estimates
from galaxy_fnn.model import Ensemble, Model, ModelMetadata
from galaxy_fnn.nn.backend import keras, tf
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.options.resolution import get_requested_task
from galaxy_fnn.options.storage import read_spec
from galaxy_fnn.serialization.model_file import read_model, write_model
from galaxy_fnn.tasks import TASKS
from galaxy_fnn.tasks.base import IntervalRows, ValidationOutputs
from galaxy_fnn.tasks.predictions import LabeledPredictions, Predictions
from galaxy_fnn.training.inputs import FitInputs, prepare_inputs
from galaxy_fnn.training.out_of_fold import ValidationRows
from galaxy_fnn.training.portfolio import train_portfolio

SPEC_PARAMETERS = ("layers", "epochs", "batch_size", "learning_rate", "members", "effort")


def _predicts_probabilities(estimator: "FNNEstimator") -> bool:
    task = estimator.get_task_name()
    return task not in TASKS or TASKS[task].predicts_probabilities


class FNNEstimator(BaseEstimator):  # type: ignore[misc]
    """A feedforward network or ensemble with its preprocessing and calibration, as a scikit-learn estimator.

    `spec` is the path of a spec.json, or its keys as a mapping. `layers`, `epochs`, `batch_size`, `learning_rate`,
    `members` and `effort` override it. With none of them, the recommended network is sized to the table.
    """

    def __init__(
        self,
        task: str = "auto",
        *,
        layers: str | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        members: int | None = None,
        effort: str | None = None,
        spec: ModelConfig | Mapping[str, Any] | str | PathLike[str] | None = None,
        random_state: int = 0,
    ) -> None:
        self.task = task
        self.layers = layers
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.members = members
        self.effort = effort
        self.spec = spec
        self.random_state = random_state

    # On data frames

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:  # noqa: N803
        """Rows with the same value in `groups` stay on one side of the validation split."""
        spec = self._create_spec()
        dataset = convert_dataset(X, y, get_requested_task(self.task, [spec]), sample_weight, groups)
        inputs = prepare_inputs(dataset, spec, self.random_state)
        self.fit_inputs(inputs.add_fingerprints())
        self.diagnostics_ = [*dataset.diagnostics, inputs.validation_scheme]
        self._labels: np.ndarray = restore_labels(dataset.task, y)
        return self

    def predict(self, X: Any) -> np.ndarray:  # noqa: N803
        """Return numbers or class labels, with a column for each target if there are several."""
        y_pred = self._predict_frame(X).y_pred
        if (indices := self.metadata.task.get_strata(y_pred)) is not None:
            return self._labels.take(indices)
        return y_pred[:, 0] if y_pred.shape[1] == 1 else y_pred

    @available_if(_predicts_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> np.ndarray:  # noqa: N803
        """Return a column for each of `classes_`."""
        return self._predict_frame(X).estimates[:, self._get_class_order()].astype(float)

    def predict_frame(self, X: Any) -> Any:  # noqa: N803
        """Return the predicted columns of predictions.tsv as a data frame, with the index of `X`."""
        import pandas as pd

        columns = {name: np.asarray(column) for name, column in self._predict_frame(X).format_columns().items()}
        return pd.DataFrame(columns, index=getattr(X, "index", None) if hasattr(X, "columns") else None)

    def score(self, X: Any, y: Any) -> float:  # noqa: N803
        """Return R² or accuracy, on the rows that have a target."""
        predictions, task = self._predict_frame(X), self.metadata.task
        y_true, unseen = read_frame_targets(task, y, len(predictions))
        labeled = (
            predictions.add_targets(y_true).add_classes(unseen).take(np.flatnonzero(~np.isnan(y_true).all(axis=1)))
        )
        return compute_point_estimates(labeled)[task.score_metric]

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model.h5, which `load_model` and every tool can read."""
        check_is_fitted(self)
        write_model(Path(path), self.model_)

    @property
    def classes_(self) -> np.ndarray:
        if not (hasattr(self, "model_") and self.metadata.task.predicts_probabilities):
            raise AttributeError("classes_ exists only after fitting a classification task")
        return self._labels.take(self._get_class_order())

    # On encoded rows, for the commands

    def fit_inputs(self, inputs: FitInputs, threshold_goal: str = "fixed", **training_options: Any) -> Self:
        """Train and calibrate. `training_options` are the keyword arguments of `TrainingQueue`."""
        config, task = inputs.config, inputs.preprocessor.task
        self.validation_rows_ = rows = ValidationRows.from_folds(inputs.folds, inputs.constraints)
        portfolio = train_portfolio(config, inputs.data, inputs.folds, rows, self.random_state, **training_options)
        self.members_, self._logits_by_part = portfolio.members, portfolio.logits_by_part
        versions = {"galaxy-fnn": __version__, "Keras": keras.__version__, "TensorFlow": tf.__version__}
        metadata = ModelMetadata(
            **dict(inputs.preprocessor),
            config=config,
            candidate_weights=portfolio.weights,
            threshold=task.select_threshold(inputs.summary),
            seed=self.random_state,
            versions=versions | {"NumPy": np.__version__},
        )
        self._threshold_goal = threshold_goal
        logits = rows.merge_parts(self._logits_by_part, inputs.data.output_count)
        metadata = self._calibrate(metadata, logits, rows.indices, inputs)
        if len(logits):
            shape, calibration = inputs.data.inputs, metadata.calibration
            estimates = metadata.decode_logits(logits).estimates / (calibration.mean_factors or 1)
            x = inputs.data.x[:, : shape.dense_count]
            interval_rows = IntervalRows(x, shape.numeric_count, inputs.y_true, rows.indices, estimates, config.trend)
            metadata = metadata.model_copy(update={"calibration": task.fit_intervals(calibration, interval_rows)})
        return self._set_model(Model(metadata, [member.weights for member in self.members_]))

    @classmethod
    def from_model(cls, model: Model) -> Self:
        metadata = model.metadata
        return cls(metadata.task.name, spec=metadata.config.spec, random_state=metadata.seed)._set_model(model)

    def set_decision_rule(self, threshold: float | None = None, level: float | None = None) -> Self:
        """Change the fitted model's probability threshold, or the level of its prediction intervals."""
        self.model_: Model = self.model_.copy_with(threshold=threshold, level=level)
        return self

    @property
    def metadata(self) -> ModelMetadata:
        check_is_fitted(self)
        return self.model_.metadata

    @cached_property
    def ensemble(self) -> Ensemble:
        """The first use imports Keras."""
        return Ensemble(self.model_)

    def predict_encoded(self, x: np.ndarray, row_offset: int = 0) -> Predictions:
        """`row_offset` counts the rows of earlier batches, for error messages."""
        return self.metadata.add_bounds(self.metadata.decode_logits(self.ensemble.compute_logits(x), row_offset), x)

    def predict_labeled(self, x: np.ndarray, y_true: np.ndarray) -> LabeledPredictions:
        return self.metadata.add_bounds(self.metadata.compare_logits(self.ensemble.compute_logits(x), y_true), x)

    def predict_validation_rows(self, inputs: FitInputs) -> LabeledPredictions:
        """Each row is predicted by the members that held it out, as calibrated on the other rows, without intervals."""
        rows, parts, positions = self.validation_rows_, [], []
        for (own, others), logits in zip(rows.iterate_parts(), self._logits_by_part, strict=True):
            metadata = self._calibrate(self.metadata, logits[others], rows.indices[others], inputs)
            parts.append(metadata.compare_logits(logits[own], inputs.y_true[rows.indices[own]]))
            positions.append(own)
        return LabeledPredictions.concatenate(parts, np.argsort(np.concatenate(positions)))

    def get_task_name(self) -> str:
        return self.model_.metadata.task.name if hasattr(self, "model_") else self.task

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        if task := TASKS.get(self.get_task_name()):
            if task.predicts_probabilities:
                tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
            else:
                tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags

    def _create_spec(self) -> ModelConfig:
        spec = read_spec(Path(self.spec)) if isinstance(self.spec, str | PathLike) else self.spec
        values = spec.get_applicable_values() if isinstance(spec, ModelConfig) else dict(spec or {})
        values |= {name: getattr(self, name) for name in SPEC_PARAMETERS if getattr(self, name) is not None}
        if self.layers is not None:
            values["network"] = "layers"
        return ModelConfig.validate_options(values)

    def _set_model(self, model: Model) -> Self:
        self.model_ = model
        self.feature_names_in_ = np.array(model.metadata.transformer.feature_names, dtype=object)
        self.n_features_in_ = len(self.feature_names_in_)
        self._labels = restore_labels(model.metadata.task)
        self.__dict__.pop("ensemble", None)
        return self

    def _get_class_order(self) -> np.ndarray:
        """scikit-learn sorts classes, whereas a binary task has its positive class last."""
        is_single_label = self.metadata.task.get_strata(np.zeros((1, 1))) is not None
        return np.argsort(self._labels) if is_single_label else np.arange(len(self._labels))

    def _predict_frame(self, frame: Any) -> Predictions:
        return self.predict_encoded(read_frame_features(self.metadata, frame))

    def _calibrate(
        self, metadata: ModelMetadata, logits: np.ndarray, indices: np.ndarray, inputs: FitInputs
    ) -> ModelMetadata:
        """`logits` are those of the training data's rows at `indices`."""
        metadata = metadata.model_copy(update={"calibration": Calibration()})
        estimates = metadata.decode_logits(logits).estimates if len(logits) else logits
        outputs = ValidationOutputs(inputs.y_true[indices], logits, estimates, inputs.row_weights[indices])
        calibration = metadata.task.fit_calibration(metadata.config, outputs, inputs.summary)
        metadata = metadata.model_copy(update={"calibration": calibration})
        if self._threshold_goal == "fixed" or not len(outputs.logits):
            return metadata
        probabilities = metadata.decode_logits(outputs.logits).estimates[:, 1]
        threshold = fit_threshold(outputs.y_true[:, 0] == 1, probabilities, self._threshold_goal)
        return metadata.model_copy(update={"threshold": threshold})


def load_model(path: str | PathLike[str]) -> FNNEstimator:
    """Read a model.h5, from `train`, `import` or `FNNEstimator.save`, as a fitted estimator."""
    return FNNEstimator.from_model(read_model(Path(path)))
