"""Read and validate all that `train` was given."""

from dataclasses import dataclass, replace

import numpy as np

from galaxy_fnn.datasets.column_checks import check_columns
from galaxy_fnn.datasets.column_summary import ColumnSummary, summarize_columns
from galaxy_fnn.datasets.dataset import Dataset, read_dataset, read_sample_weight
from galaxy_fnn.datasets.evaluation_set import (
    MAX_CHANCE_OVERLAP,
    EvaluationSet,
    ScoringRows,
    read_evaluation_set,
    read_levels,
)
from galaxy_fnn.datasets.fingerprints import estimate_seen_fraction
from galaxy_fnn.datasets.leakage import check_shared_rows, check_target_copies, exclude_shared_groups
from galaxy_fnn.datasets.preprocessor import Preprocessor
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.options.resolution import get_requested_task
from galaxy_fnn.options.storage import read_spec
from galaxy_fnn.options.tools import TrainOptions
from galaxy_fnn.serialization.model_file import read_model
from galaxy_fnn.training.inputs import FitInputs, prepare_inputs
from galaxy_fnn.training.warm_start import WarmStart


@dataclass(frozen=True)
class TrainingJob:
    """The validated inputs. Nothing up to here has imported TensorFlow."""

    inputs: FitInputs
    test: EvaluationSet | None
    warm_start: WarmStart | None
    diagnostics: list[Message]
    rows: ScoringRows  # of the training or validation table, that will be scored
    were_rows_seen: bool  # by the model of a warm start
    columns: list[ColumnSummary]


def read_job(options: TrainOptions) -> TrainingJob:
    spec = read_spec(options.spec) if options.spec else ModelConfig()
    if options.effort:
        spec = ModelConfig.validate_options(spec.get_applicable_values() | {"effort": options.effort})
    task_name = get_requested_task(options.task, [spec])
    if options.freeze and not options.start_from:
        raise UserError("freeze_needs_model")
    trained = read_model(options.start_from) if options.start_from else None
    dataset = read_dataset(options, task_name, trained.metadata if trained else None)
    diagnostics = [*dataset.diagnostics, *(() if trained else check_columns(dataset, options))]
    warm_start = transformer = None
    if trained:
        warm_start = WarmStart(
            trained.group_weights(), trained.metadata.candidate_weights, options.freeze, keeps_head=dataset.keeps_task
        )
        spec, transformer = warm_start.merge_specs(trained.metadata.config.spec, spec), trained.metadata.transformer
    earlier_fingerprints = trained.metadata.fingerprints if trained else []
    inputs = prepare_inputs(dataset, spec, options.seed, options.validation_table is None, transformer)
    inputs = inputs.add_fingerprints(earlier_fingerprints)
    preprocessor, data = inputs.preprocessor, inputs.data
    diagnostics += [preprocessor.transformer.describe_features(), *check_target_copies(preprocessor, data.x, data.y)]
    if options.threshold_goal != "fixed":
        dataset.task.validate_threshold_goal()
        if not (options.validation_table or inputs.has_validation_rows):
            raise UserError("threshold_goal_unsupported")

    test, validation = (_read_held_out_table(options, dataset, preprocessor, name) for name in ("test", "validation"))
    for held_out in filter(None, (test, validation)):
        diagnostics += [*held_out.diagnostics, *check_shared_rows(preprocessor, data.x, data.y, held_out)]
    if validation:
        labeled_indices, weight_names = validation.rows.labeled_indices, _find_weight_names(dataset, validation)
        inputs = inputs.add_validation_set(
            validation, read_sample_weight(validation.samples.take(labeled_indices), weight_names)
        )
        rows, were_rows_seen = validation.rows.take(labeled_indices), validation.seen_fraction > 0.5
    else:
        rows = _get_scored_rows(dataset, inputs, options)
        were_rows_seen = estimate_seen_fraction(earlier_fingerprints, data.x) > MAX_CHANCE_OVERLAP
    if warm_start:
        diagnostics += warm_start.describe_changes(
            inputs.has_validation_rows and (were_rows_seen or not earlier_fingerprints)
        )
    columns = list(summarize_columns(dataset, preprocessor.transformer))
    return TrainingJob(
        inputs, test, warm_start, [*diagnostics, inputs.validation_scheme], rows, were_rows_seen, columns
    )


def _get_scored_rows(dataset: Dataset, inputs: FitInputs, options: TrainOptions) -> ScoringRows:
    levels = None if options.test_table else read_levels(dataset.samples, options.score_by)
    ids, all_indices = {dataset.samples.id_header: dataset.ids}, np.arange(len(dataset))
    held_out = np.unique(np.concatenate([fold.validation_indices for fold in inputs.folds]))
    return ScoringRows(ids, all_indices, [], dataset.constraints.groups, levels).take(
        held_out if len(held_out) else all_indices
    )


def _find_weight_names(dataset: Dataset, validation: EvaluationSet) -> list[int | str]:
    return [name for name, role in dataset.roles.items() if role == "weight" and validation.samples.find_column(name)]


def _read_held_out_table(
    options: TrainOptions, dataset: Dataset, preprocessor: Preprocessor, purpose: str
) -> EvaluationSet | None:
    table, labels = getattr(options, f"{purpose}_table"), getattr(options, f"{purpose}_labels")
    if table is None and labels:
        raise UserError("labels_without_table", purpose=purpose, option=f"{purpose}_table")
    if table is None:
        return None
    shared_labels = options.labels if dataset.samples.labels_id_column else None  # one sheet may cover all tables
    held_out = read_evaluation_set(
        options, preprocessor, (table, labels or shared_labels), purpose, labels_are_shared=labels is None
    )
    if purpose == "test" or not options.test_table:
        held_out = replace(
            held_out, rows=replace(held_out.rows, levels=read_levels(held_out.samples, options.score_by))
        )
    return exclude_shared_groups(dataset.samples, dataset.group_column, held_out) if dataset.group_column else held_out
