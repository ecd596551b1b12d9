"""Cross-validate specs and baselines on the same folds, with all preprocessing inside each fold."""

import hashlib
import json
from dataclasses import astuple, dataclass, field, replace
from itertools import chain

import numpy as np

from galaxy_fnn.datasets.dataset import Dataset
from galaxy_fnn.datasets.evaluation_set import ScoringRows
from galaxy_fnn.errors import Message
from galaxy_fnn.estimator import FNNEstimator
from galaxy_fnn.metrics.definitions import METRICS
from galaxy_fnn.metrics.scoring import Split, compute_point_estimates
from galaxy_fnn.metrics.significance import compute_variance_inflation
from galaxy_fnn.metrics.statistics import RocCounts
from galaxy_fnn.model_selection.baselines import predict_baseline
from galaxy_fnn.model_selection.cv_results import CONSTANT, LINEAR, TREES, Candidate, CvResults, PooledScore
from galaxy_fnn.model_selection.evaluation import Evaluation, evaluate_rows
from galaxy_fnn.nn.defaults import resolve_config
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.splitting import Fold
from galaxy_fnn.tasks.predictions import LabeledPredictions, Predictions
from galaxy_fnn.text import format_count
from galaxy_fnn.training.inputs import FitInputs, prepare_inputs
from galaxy_fnn.training.records import EpochRecord

ROC_GRID = np.linspace(0, 1, 101)
MAX_ROC_CLASSES = 50


@dataclass
class FoldPredictions:
    """One model's predictions on every fold."""

    name: str
    spec: ModelConfig | None = None
    predictions: list[LabeledPredictions] = field(default_factory=list)
    histories: list[list[EpochRecord]] = field(default_factory=list)  # of each fold's first member
    input_count: int = 0


def _average_roc_curves(folds: list[LabeledPredictions]) -> list[tuple[float, float]]:
    curves = []
    for fold in folds:
        if fold.probabilities is None:
            return []
        labels = fold.task.to_dense(fold.y_true).astype(float)[:, -fold.task.output_count :].T[:MAX_ROC_CLASSES]
        for column, scores in zip(labels, fold.probabilities[:, -fold.task.output_count :].T, strict=False):
            counts = RocCounts(np.array([~np.isnan(column)], float), column == 1, scores)
            hits, alarms = counts.true_positives[0], counts.false_positives[0]
            if hits[-1] and alarms[-1]:
                curves.append(np.interp(ROC_GRID, alarms / alarms[-1], hits / hits[-1]))
    return (
        list(zip(ROC_GRID.round(2).tolist(), np.mean(curves, axis=0).round(4).tolist(), strict=True)) if curves else []
    )


def _replace_nan(value: float) -> float | None:
    return value if np.isfinite(value) else None


@dataclass(frozen=True)
class CrossValidation:
    dataset: Dataset
    folds: list[Fold]
    fold_count: int  # in each repeat
    seed: int

    def validate_network(self, name: str, spec: ModelConfig, shuffle_labels: bool = False) -> FoldPredictions:
        result, dataset, rng = FoldPredictions(name, spec), self.dataset, np.random.default_rng(self.seed)
        # Resolved once, so that all folds share one compiled trainer.
        config = resolve_config(spec, dataset.task.name, len(self.folds[-1].train_indices), len(dataset.features))
        for fold in self.folds:
            part = dataset.take(fold.train_indices)
            if shuffle_labels:
                order = rng.permutation(len(part))
                constraints = replace(part.constraints, strata=part.constraints.strata[order])
                part = replace(part, y=part.y[order], constraints=constraints)
            inputs = prepare_inputs(part, config.spec, self.seed)
            estimator = FNNEstimator(spec=spec, random_state=self.seed).fit_inputs(inputs)
            predictions = estimator.predict_encoded(self._encode_test_rows(inputs, fold))
            result.predictions.append(replace(predictions, bounds=None).add_targets(dataset.y[fold.validation_indices]))
            result.input_count = inputs.data.inputs.width
            result.histories.append(estimator.members_[0].history)
        return result

    def validate_baselines(self, include_models: bool) -> list[FoldPredictions]:
        """Validate the constant baseline and, with `include_models`, the linear model and the boosted trees."""
        results = [FoldPredictions(name) for name in ([CONSTANT, LINEAR, TREES] if include_models else [CONSTANT])]
        spec = ModelConfig(network="layers", scaling="standard")
        for fold in self.folds:
            inputs = prepare_inputs(
                replace(self.dataset.take(fold.train_indices), is_balanced=False), spec, self.seed, hold_out=False
            )
            task, x = inputs.preprocessor.task, self._encode_test_rows(inputs, fold)
            for result in results:
                if result.name == CONSTANT:
                    estimates = np.tile(task.baseline, (len(x), 1))
                else:
                    estimates = predict_baseline(task, result.name, inputs, x, self.seed)
                predictions = Predictions.from_estimates(task, estimates)
                if (
                    self.dataset.is_balanced and result.name != CONSTANT
                ):  # as a network, it compares risk with prevalence
                    odds = estimates / np.maximum(inputs.summary.mean, 1e-300)
                    predictions = replace(predictions, y_pred=odds.argmax(axis=1)[:, None].astype(float))
                result.predictions.append(predictions.add_targets(self.dataset.y[fold.validation_indices]))
        return results

    @property
    def error_metric(self) -> str:
        """Several numeric targets count alike, whatever their units."""
        task = self.dataset.task
        return "scaled_rmse" if task.error_metric == "rmse" and task.output_count > 1 else task.error_metric

    def summarize_model(self, model: FoldPredictions) -> Candidate:
        values = [self._score_fold(predictions) for predictions in model.predictions]
        scores = {name: [_replace_nan(fold[name]) for fold in values] for name in METRICS if name in values[0]}
        loss_curve = []
        for records in zip(*model.histories, strict=False):  # the epochs that every fold reached
            loss, val_loss = np.array([(record.loss, record.val_loss) for record in records], float).mean(axis=0)
            loss_curve.append((loss, _replace_nan(val_loss)))
        pooled = None
        if model.spec:
            result = self.evaluate_model(model).scores
            value, low, high, baseline = map(_replace_nan, astuple(result.primary))
            rows = format_count(len(result.predictions), "cross-validated row")
            metric = result.predictions.primary_metric
            pooled = PooledScore(
                rows=rows, metric=metric, estimate=(value, low, high, baseline), p_value=result.p_value
            )
        roc_curve = [] if model.name == CONSTANT else _average_roc_curves(model.predictions[: self.fold_count])
        return Candidate(
            name=model.name, spec=model.spec, scores=scores, loss_curve=loss_curve, roc_curve=roc_curve, pooled=pooled
        )

    def collect_results(self, candidates: list[Candidate], diagnostics: list[Message], notes: list[str]) -> CvResults:
        dataset = self.dataset
        digest = hashlib.sha256(json.dumps([feature.name for feature in dataset.features]).encode())
        arrays = [dataset.y, dataset.sample_weight, *(fold.validation_indices for fold in self.folds)]
        for array in chain(arrays, (feature.get_row_keys() for feature in dataset.features)):
            digest.update(array.tobytes())
        return CvResults(
            error_metric=self.error_metric,
            score_metric=dataset.task.score_metric,
            test_train_ratio=float(np.mean([len(f.validation_indices) / len(f.train_indices) for f in self.folds])),
            folds_digest=digest.hexdigest(),
            candidates=candidates,
            notes=[*map(str, diagnostics), *notes],
            prominent_notes=[str(message) for message in diagnostics if message.is_prominent],
        )

    def evaluate_model(self, model: FoldPredictions) -> Evaluation:
        """Score the predictions of the first repeat together, in the table's order."""
        dataset, parts = self.dataset, model.predictions[: self.fold_count]
        row_indices = np.concatenate([fold.validation_indices for fold in self.folds[: self.fold_count]])
        order = np.argsort(row_indices)
        predictions = LabeledPredictions.concatenate(parts, order)
        rows = ScoringRows({dataset.samples.id_header: dataset.ids}, row_indices, [], dataset.constraints.groups)
        evaluation = evaluate_rows(
            replace(predictions, task=dataset.task.fit(predictions.y_true)),
            rows.take(row_indices[order]),
            Split.CROSS_VALIDATION,
            variance_inflation=compute_variance_inflation(model.input_count),
        )
        evaluation.columns["fold"] = np.repeat(np.arange(self.fold_count) + 1, [len(part) for part in parts])[order]
        return evaluation

    def _score_fold(self, predictions: LabeledPredictions) -> dict[str, float]:
        scores = compute_point_estimates(predictions)
        if self.error_metric == "scaled_rmse":
            errors = np.array([scores[f"rmse_{name}"] for name in predictions.task.names])
            scores["scaled_rmse"] = float(np.nanmean(errors / np.maximum(np.nanstd(self.dataset.y, axis=0), 1e-300)))
        return scores

    def _encode_test_rows(self, inputs: FitInputs, fold: Fold) -> np.ndarray:
        values = [feature.values[fold.validation_indices] for feature in self.dataset.features]
        return inputs.preprocessor.transformer.transform(values)
