"""Show which columns a model relies on, how, and why each row gets its prediction."""

from pathlib import Path

from galaxy_fnn.datasets.evaluation_set import read_evaluation_set
from galaxy_fnn.errors import Message, log_messages
from galaxy_fnn.estimator import load_model
from galaxy_fnn.inspection.explanation import explain_model, smooth_step_output
from galaxy_fnn.options.tools import ExplainOptions
from galaxy_fnn.reporting import explanation as explanation_report


def run_command(options: ExplainOptions, output_directory: Path) -> None:
    estimator = load_model(options.model)
    data = read_evaluation_set(options, estimator.metadata, requires_targets=False)
    diagnostics = list(data.diagnostics)
    if estimator.metadata.config.output_activation == "step":
        estimator = smooth_step_output(estimator)
        diagnostics.append(Message("step_smoothed"))
    explanation = explain_model(estimator, data, options)
    explanation.write_tables(output_directory)
    log_messages(*diagnostics, explanation_report.describe_importances(explanation))
    explanation_report.write_report(explanation, diagnostics, output_directory, options.png)
