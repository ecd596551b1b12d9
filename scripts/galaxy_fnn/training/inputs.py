"""From a dataset and a spec to all that fitting needs: hold rows out, then fit and apply the preprocessing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from galaxy_fnn import limits
from galaxy_fnn.datasets.dataset import Dataset
from galaxy_fnn.datasets.evaluation_set import EvaluationSet
from galaxy_fnn.datasets.fingerprints import compute_fingerprints
from galaxy_fnn.datasets.preprocessor import Preprocessor
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.nn.architecture import Architecture
from galaxy_fnn.nn.defaults import resolve_config
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.options.resolution import ResolvedConfig
from galaxy_fnn.preprocessing.transformer import ColumnTransformer
from galaxy_fnn.splitting import Fold, SplitConstraints, make_folds
from galaxy_fnn.tasks.base import TargetSummary, Task
from galaxy_fnn.training.records import TrainingData
from galaxy_fnn.training.transforms import Encoding, select_encoding


@dataclass(frozen=True)
class FitInputs:
    """Holds no table, so that the text of the cells can be freed."""

    config: ResolvedConfig
    preprocessor: Preprocessor
    data: TrainingData
    y_true: np.ndarray  # not encoded
    folds: list[Fold]  # one for each member
    validation_scheme: Message
    constraints: SplitConstraints
    row_weights: np.ndarray  # the user's, without class balancing
    summary: TargetSummary

    @property
    def has_validation_rows(self) -> bool:
        return len(self.folds[0].validation_indices) > 0

    def add_fingerprints(self, earlier: Sequence[int] = ()) -> "FitInputs":
        """For a model that will be saved. `earlier` are those of the model that it starts from."""
        fingerprints = compute_fingerprints(self.data.x, earlier)
        return replace(self, preprocessor=self.preprocessor.model_copy(update={"fingerprints": fingerprints}))

    def add_validation_set(self, validation: EvaluationSet, row_weights: np.ndarray) -> "FitInputs":
        """`row_weights` are for its labeled rows."""
        if validation.rows.unseen_labels:
            raise UserError("validation_labels_unknown", labels=validation.rows.unseen_labels)
        indices, row_count = validation.rows.labeled_indices, len(self.y_true)
        y_true = np.concatenate([self.y_true, validation.y_true[indices]])
        task = self.preprocessor.task
        weights = _weight_rows(task, y_true[row_count:], row_weights, self.summary.mean, self.summary.is_balanced)
        data = replace(
            self.data,
            x=np.concatenate([self.data.x, validation.x[indices]]),
            y=task.encode_targets(y_true),
            sample_weight=np.concatenate([self.data.sample_weight, weights], dtype=np.float32),
        )
        folds = [Fold(fold.train_indices, np.arange(row_count, len(y_true))) for fold in self.folds]
        scheme = Message("validation_table", train_count=row_count, validation_count=len(indices))
        groups = validation.rows.groups
        if groups is not None:
            groups = np.pad(groups[indices], (row_count, 0))  # from here on, only those of validation rows matter
        constraints = SplitConstraints(np.zeros(len(y_true), int), groups)
        changes: dict[str, Any] = {"folds": folds, "validation_scheme": scheme, "constraints": constraints}
        return replace(self, data=data, y_true=y_true, row_weights=np.append(self.row_weights, row_weights), **changes)


def prepare_inputs(
    dataset: Dataset, spec: ModelConfig, seed: int, hold_out: bool = True, transformer: ColumnTransformer | None = None
) -> FitInputs:
    """Does not import Keras. `transformer` is that of the model for a warm start."""
    config = resolve_config(spec, dataset.task.name, len(dataset), len(dataset.features))
    folds = make_folds(dataset.constraints, config.members, config.validation_share if hold_out else 0, seed)
    train_indices = np.unique(np.concatenate([fold.train_indices for fold in folds]))
    new_scaling = config.scaling if transformer is None and config.scaling in ("standard", "robust") else None
    if transformer is None:
        transformer = ColumnTransformer.fit(dataset.features, train_indices, config.scaling, dataset.samples.table)
    task = dataset.task.fit(dataset.y[train_indices], dataset.task.select_scaling(config, dataset.y))
    for candidate in config.candidates:
        validate_resources(candidate, Architecture(candidate.spec, transformer.shape, task.output_count), len(dataset))
    if config.transforms and (task.predicts_probabilities or config.output_activation == "linear"):
        task = task.apply_lower_bounds(dataset.y[train_indices])
        if not dataset.keeps_task:
            plain = Encoding(transformer, task)
            encoding = select_encoding(plain, dataset.features, dataset.y, train_indices, new_scaling)
            transformer, task = encoding.transformer, encoding.task
    mean = task.compute_mean(dataset.y, dataset.sample_weight)
    weights = _weight_rows(task, dataset.y, dataset.sample_weight, mean, dataset.is_balanced)
    summary = TargetSummary(
        mean, task.compute_mean(dataset.y, weights), dataset.constraints.count_units(), dataset.is_balanced
    )
    data = TrainingData(
        transformer.transform([feature.values for feature in dataset.features]),
        task.encode_targets(dataset.y),
        weights.astype(np.float32),
        transformer.shape,
        task.output_count,
    )
    scheme = Message("no_validation_rows", count=len(dataset))
    if validation_count := len(folds[0].validation_indices):
        networks_code = "each_candidate" if config.spec.alternatives else "each_network"
        scheme = Message(
            "validation_split",
            networks=Message("one_network") if len(folds) == 1 else Message(networks_code, count=len(folds)),
            train_count=len(folds[0].train_indices),
            validation_count=validation_count,
            method=dataset.constraints.describe_method(),
        )
    preprocessor = Preprocessor(
        transformer=transformer, task=task, id_column=dataset.samples.id_column, group_column=dataset.group_column
    )
    return FitInputs(
        config, preprocessor, data, dataset.y, folds, scheme, dataset.constraints, dataset.sample_weight, summary
    )


def _weight_rows(
    task: Task, y: np.ndarray, weights: np.ndarray, frequencies: np.ndarray, is_balanced: bool
) -> np.ndarray:
    """Return the weights of the loss, with a mean of 1."""
    if is_balanced and (classes := task.get_strata(y)) is not None:
        weights = weights / np.where(frequencies > 0, frequencies, 1)[classes]
    return np.asarray(weights / (weights.mean() or 1))


def validate_resources(config: ResolvedConfig, architecture: Architecture, row_count: int) -> None:
    """Refuse a job past the limits, before the table is encoded and TensorFlow is imported."""
    batch_size, width = min(config.batch_size, row_count), architecture.inputs.width
    if batch_size == 1 and architecture.uses_batch_statistics:
        raise UserError("batch_norm_needs_batches")
    # Weights, gradients, the optimizer's two moments, and copies while stepping and restarting.
    weight_count = architecture.count_parameters() * (
        7 * min(config.members, limits.get_cpu_count()) + 2 * config.members
    )
    activation_count = 4 * batch_size * sum(layer.unit_count for layer in architecture.summarize_layers().values())
    limits.require_memory(
        4 * (row_count * (width + architecture.output_count + 8) + weight_count + activation_count),
        Message("memory_for_training", row_count=row_count, input_count=width),
    )
