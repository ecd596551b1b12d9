"""Score a model on a labeled table, or another tool's predictions against true values."""

from dataclasses import replace
from pathlib import Path

from galaxy_fnn.datasets.evaluation_set import read_evaluation_set
from galaxy_fnn.errors import UserError, log_messages
from galaxy_fnn.inspection.layer_inspection import RowSet, inspect_layers
from galaxy_fnn.model_selection.evaluation import apply_scoring_options, evaluate_estimator
from galaxy_fnn.model_selection.external_predictions import evaluate_predictions
from galaxy_fnn.options.tools import EvaluateOptions
from galaxy_fnn.reporting import evaluation as evaluation_report


def run_command(options: EvaluateOptions, output_directory: Path) -> None:
    metadata = inspection = None
    if options.model:
        from galaxy_fnn.estimator import load_model  # scoring predictions needs no scikit-learn

        estimator = load_model(options.model).set_decision_rule(options.threshold, options.level)
        metadata = estimator.metadata
        test = read_evaluation_set(options, metadata)
        test = replace(test, rows=apply_scoring_options(test.rows, test.samples, options))
        evaluation = evaluate_estimator(estimator, test)
        evaluation.diagnostics.extend(metadata.check_interval_level())
        inspection = inspect_layers(estimator, [RowSet("Rows", test.x, test.y_true, test.rows.labeled_indices)])
    elif options.predictions:
        evaluation = evaluate_predictions(options, options.predictions)
    else:
        raise UserError("nothing_to_evaluate")
    evaluation.write_tables(output_directory)
    log_messages(*evaluation.diagnostics, *evaluation_report.describe_result(evaluation.scores))
    evaluation_report.write_report(evaluation, metadata, inspection, output_directory, options.png)
