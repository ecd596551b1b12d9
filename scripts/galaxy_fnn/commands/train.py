"""Train a model, and score it on a test table if there is one, or else on the rows that it held out."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from galaxy_fnn.commands.training_job import TrainingJob, read_job
from galaxy_fnn.datasets.column_summary import ColumnSummary
from galaxy_fnn.errors import Message, log_messages, remove_duplicates
from galaxy_fnn.estimator import FNNEstimator
from galaxy_fnn.inspection.diagnosis import diagnose_training
from galaxy_fnn.inspection.layer_diagnosis import diagnose_layers
from galaxy_fnn.inspection.layer_inspection import RowSet, inspect_layers
from galaxy_fnn.io.reading import release_memory
from galaxy_fnn.io.writing import write_table
from galaxy_fnn.model_selection.evaluation import evaluate_estimator
from galaxy_fnn.model_selection.validation import evaluate_training_table
from galaxy_fnn.options.storage import write_spec
from galaxy_fnn.options.tools import TrainOptions
from galaxy_fnn.reporting import training
from galaxy_fnn.reporting.evaluation import describe_result
from galaxy_fnn.reporting.methods import describe_epochs


def run_command(options: TrainOptions, output_directory: Path) -> None:
    job = read_job(options)
    release_memory()
    log_messages(*job.diagnostics)
    estimator = FNNEstimator(spec=job.inputs.config.spec, random_state=options.seed)
    estimator.fit_inputs(job.inputs, options.threshold_goal, warm_start=job.warm_start, minutes=options.minutes)
    estimator.set_decision_rule(options.threshold, options.level)
    release_memory()
    _write_model_files(estimator, job, output_directory)

    metadata, members = estimator.metadata, estimator.members_
    evaluation, row_indices = evaluate_training_table(estimator, job.inputs, job.rows, job.were_rows_seen)
    inspection = inspect_layers(estimator, _create_row_sets(job))
    findings = diagnose_layers(metadata, members[0], inspection.dead_units)
    findings += diagnose_training(metadata, members, job.inputs.data.x, row_indices, evaluation.scores.predictions)
    if job.test:
        write_table(output_directory / "validation_predictions.tsv", evaluation.columns)
        evaluation = evaluate_estimator(estimator, job.test)
    evaluation.write_tables(output_directory)
    if evaluation.scores.verdict == "verdict_no_evidence":
        findings.append(Message("no_better_than_baseline"))
    diagnostics = remove_duplicates([*job.diagnostics, *evaluation.diagnostics, *metadata.check_interval_level()])
    log_messages(*(message for message in diagnostics if message not in job.diagnostics))
    log_messages(describe_epochs(metadata, members), *describe_result(evaluation.scores), *findings)
    evaluation = replace(evaluation, diagnostics=diagnostics)
    summary = training.TrainingSummary(metadata, members, job.inputs, evaluation, inspection, findings, job.columns)
    training.write_report(summary, output_directory, options.png)


def _create_row_sets(job: TrainingJob) -> list[RowSet]:
    x, y_true, fold = job.inputs.data.x, job.inputs.y_true, job.inputs.folds[0]
    row_sets = [RowSet("Training rows", x, y_true, fold.train_indices)]
    if job.test:
        row_sets.append(RowSet("Test rows", job.test.x, job.test.y_true, job.test.rows.labeled_indices))
    elif job.inputs.has_validation_rows:
        row_sets.append(RowSet("Validation rows", x, y_true, fold.validation_indices))
    return row_sets


def _write_model_files(estimator: FNNEstimator, job: TrainingJob, output_directory: Path) -> None:
    estimator.save(output_directory / "model.h5")
    write_spec(output_directory / "trained_spec.json", estimator.metadata.config.spec)
    columns = map(list, zip(*job.columns, strict=True))
    write_table(output_directory / "columns.tsv", dict(zip(ColumnSummary._fields, columns, strict=True)))
    write_table(output_directory / "history.tsv", _tabulate_history(estimator))


def _tabulate_history(estimator: FNNEstimator) -> dict[str, np.ndarray]:
    rows = []
    for index, member in enumerate(estimator.members_):
        names = [f"gradient_{name}" for name in estimator.metadata.get_architecture(index).kernel_layer_names]
        for epoch, record in enumerate(member.history, 1):
            row = {"epoch": epoch, "loss": record.loss, "val_loss": record.val_loss}
            row |= {"learning_rate": record.learning_rate, "kept": epoch == member.kept_epoch, "member": index + 1}
            rows.append(row | dict(zip(names, record.gradient_norms, strict=True)))
    all_names = dict.fromkeys(name for row in rows for name in row)
    return {name: np.array([row.get(name) for row in rows], np.float32) for name in all_names}
