"""Explain a model on a table: which columns it relies on, how, and why each row gets its prediction."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from galaxy_fnn.datasets.evaluation_set import EvaluationSet
from galaxy_fnn.estimator import FNNEstimator
from galaxy_fnn.inspection.explainer import Explainer, PartialDependence
from galaxy_fnn.io.writing import write_table
from galaxy_fnn.metrics.scoring import Estimate
from galaxy_fnn.options.resolution import ResolvedConfig, resolve_objective
from galaxy_fnn.options.tools import ExplainOptions
from galaxy_fnn.tasks.base import Task

MAX_PERMUTED_COLUMNS, MAX_PERMUTED_ROWS, MAX_PERMUTED_CELLS = 100, 2_000, 500_000
DEPENDENCE_COLUMN_COUNT, MAX_DEPENDENCE_ROWS = 6, 300


@dataclass(frozen=True)
class Explanation:
    task: Task
    has_targets: bool
    importances: dict[str, Estimate]  # the most important column first
    attributions: dict[str, np.ndarray]  # by column, for each row
    id_header: str
    ids: list[Any]
    explained_outputs: list[str]  # for each row
    reference_estimates: np.ndarray
    estimates: np.ndarray
    dependence_output: str
    dependences: list[PartialDependence]

    def write_tables(self, output_directory: Path) -> None:
        rows = [
            (e.value, e.low, e.high, np.abs(self.attributions[name]).mean()) for name, e in self.importances.items()
        ]
        names = "importance", "low", "high", "mean_abs_attribution"
        columns = dict(zip(names, np.array(rows, np.float32).T, strict=True))
        write_table(output_directory / "importances.tsv", {"column": list(self.importances), **columns})
        write_table(
            output_directory / "attributions.tsv",
            {
                self.id_header: self.ids,
                "explained": self.explained_outputs,
                "baseline": self.reference_estimates,
                "prediction": self.estimates,
                **{f"from_{name}": values.astype(np.float32) for name, values in self.attributions.items()},
            },
        )


def smooth_step_output(estimator: FNNEstimator) -> FNNEstimator:
    """A step has no gradient, so give a perceptron the task's default output activation."""
    config = estimator.metadata.config
    spec = resolve_objective(
        config.spec.copy_with(network="layers", loss="auto", output_activation="auto"), config.task
    )
    return FNNEstimator.from_model(estimator.model_.copy_with(config=ResolvedConfig.from_spec(spec)))


def explain_model(estimator: FNNEstimator, data: EvaluationSet, options: ExplainOptions) -> Explanation:
    task, encoders = estimator.metadata.task, estimator.metadata.transformer.encoders
    output_index = task.find_output(options.output) if options.output else task.default_output_index
    explainer, x = Explainer(estimator), data.x[: options.rows]
    estimates = explainer.compute_estimates(x)
    output_indices = estimates.argmax(axis=1) if output_index is None else np.full(len(x), output_index)
    attributions = explainer.compute_attributions(x, output_indices)
    magnitudes = np.abs(attributions).mean(axis=0)

    known_indices = data.rows.labeled_indices[task.get_known_mask(data.y_true[data.rows.labeled_indices])]
    sample = np.random.default_rng(options.seed).permutation(known_indices if len(known_indices) else len(data.x))
    sample = sample[: int(np.clip(MAX_PERMUTED_CELLS // x.shape[1], 100, MAX_PERMUTED_ROWS))]
    y_true = data.y_true[sample] if len(known_indices) else None
    # Permuting thousands of columns would take hours, so the attributions select the candidates.
    candidates = np.argsort(-magnitudes, kind="stable")[:MAX_PERMUTED_COLUMNS]
    increases = np.full((len(encoders), options.shuffles), np.nan)
    increases[candidates] = explainer.compute_importances(
        data.x[sample], y_true, [encoders[index] for index in candidates], options.shuffles, options.seed
    )
    means, margins = increases.mean(axis=1), stats.t.ppf(0.975, options.shuffles - 1) * stats.sem(increases, axis=1)
    ranking = np.lexsort((-magnitudes, -np.nan_to_num(means, nan=-np.inf)))

    plotted_output = int(np.bincount(output_indices).argmax())
    return Explanation(
        task=task,
        has_targets=y_true is not None,
        importances={
            encoders[i].name: Estimate(means[i], means[i] - margins[i], means[i] + margins[i]) for i in ranking
        },
        attributions={encoder.name: column for encoder, column in zip(encoders, attributions.T, strict=True)},
        id_header=data.samples.id_header,
        ids=data.samples.get_ids()[: len(x)].to_pylist(),
        explained_outputs=[task.output_names[index] for index in output_indices],
        reference_estimates=explainer.compute_estimates(explainer.reference)[0, output_indices],
        estimates=estimates[np.arange(len(x)), output_indices],
        dependence_output=task.output_names[plotted_output],
        dependences=[
            explainer.compute_dependence(
                data.x[sample[:MAX_DEPENDENCE_ROWS]], encoders[i], data.values[i], plotted_output
            )
            for i in ranking[:DEPENDENCE_COLUMN_COUNT]
        ],
    )
