"""The report of `evaluate`, whose sections the training report shares."""

from pathlib import Path

from galaxy_fnn.errors import Message
from galaxy_fnn.inspection.layer_inspection import Inspection
from galaxy_fnn.metrics.definitions import METRICS
from galaxy_fnn.metrics.scoring import Estimate, Scores, Split
from galaxy_fnn.metrics.subgroups import Subgroups
from galaxy_fnn.model import ModelMetadata
from galaxy_fnn.model_selection.evaluation import Evaluation
from galaxy_fnn.reporting.document import CAPTION, LEAD, Report
from galaxy_fnn.reporting.formatting import format_estimate, format_interval, format_number, format_p_value
from galaxy_fnn.reporting.layer_figures import add_inspection_figures
from galaxy_fnn.reporting.methods import describe_statistics, describe_uncertainty
from galaxy_fnn.reporting.views import create_view
from galaxy_fnn.text import format_count, quote_value

MAX_TABLE_ROWS = 40
ROW_NOUNS = {
    Split.TEST: "test row",
    Split.CROSS_VALIDATION: "cross-validated row",
    Split.VALIDATION: "validation row",
    Split.TRAINING: "training row",
}


def describe_verdict(code: str, rows: str, metric: str, estimate: Estimate, p_value: float) -> Message:
    """The first sentence of a report. `code` comes from `decide_verdict`."""
    interval = Message("interval", interval=format_interval(estimate, metric)) if estimate.low < estimate.high else None
    score = Message(
        "primary_score",
        rows=rows,
        metric=METRICS[metric].label,
        value=format_number(estimate.value, metric),
        interval=interval,
        baseline=format_number(estimate.baseline, metric),
    )
    return Message(code, score=score, p_value=format_p_value(p_value))


def describe_rows(scores: Scores) -> str:
    predictions = scores.predictions
    rows = format_count(len(predictions), ROW_NOUNS[scores.split])
    if predictions.groups is None:
        return rows
    return f"{rows} in {format_count(int(predictions.get_units().max()) + 1, 'group')}"


def describe_result(scores: Scores) -> list[Message | str]:
    """Return the verdict, and then what the predictions get right in plain counts or units."""
    predictions = scores.predictions
    verdict = describe_verdict(
        scores.verdict, describe_rows(scores), predictions.primary_metric, scores.primary, scores.p_value
    )
    return [verdict, create_view(predictions.task).describe_scores(scores)]


def write_report(
    evaluation: Evaluation,
    metadata: ModelMetadata | None,
    inspection: Inspection | None,
    output_directory: Path,
    png: bool,
) -> None:
    report = Report("Evaluation report")
    add_scores(report, evaluation, metadata)
    add_details(report, evaluation)
    report.add_heading("Methods, for a paper")
    report.add_text(*describe_statistics(evaluation.scores))
    report.add_heading("The data")
    report.add_other_diagnostics(evaluation.diagnostics)
    if metadata and inspection:
        add_inspection_figures(report, metadata, inspection)
    report.save(output_directory, png)


def add_scores(report: Report, evaluation: Evaluation, metadata: ModelMetadata | None) -> None:
    scores = evaluation.scores
    view, (verdict, details) = create_view(scores.predictions.task), describe_result(scores)
    report.add_text(verdict, style=LEAD)
    report.add_text(details)
    report.add_prominent_diagnostics(evaluation.diagnostics)
    rows = [
        [
            metric.label,
            format_number(e.value, name),
            format_interval(e, name),
            format_number(e.baseline, name),
            metric.description,
        ]
        for name, metric in METRICS.items()
        if (e := scores.metrics.get(name))
    ]
    report.add_table(["Metric", "Value", "95% interval", "Baseline", "Meaning"], rows, [2, 1.15, 2.1, 1.25, 4.4])
    baseline = f"The constant baseline always predicts {view.baseline_answer}."
    report.add_text(baseline, view.describe_averaging(), style=CAPTION)
    if metadata:
        report.add_text(*describe_uncertainty(metadata))


def add_details(report: Report, evaluation: Evaluation) -> None:
    scores = evaluation.scores
    view, names = create_view(scores.predictions.task), scores.predictions.task.output_names
    report.add_heading(f"The {ROW_NOUNS[scores.split]}s in detail")
    if len(names) > 1:
        counts = view.count_output_rows(scores.predictions.y_true)
        rows = [
            [name, f"{count:,}", *(format_estimate(scores.metrics[f"{m}_{name}"], m) for m in view.output_metrics)]
            for name, count in zip(names[:MAX_TABLE_ROWS], counts, strict=False)
        ]
        report.add_table([view.output_noun, "Rows", *view.output_metrics.values()], rows, [2, 0.9, 2.6, 2.6, 2.6])
        remark = "metrics.tsv has the rest." if len(names) > MAX_TABLE_ROWS else ""
        report.add_text("95% intervals are in brackets.", remark, style=CAPTION)
    if evaluation.subgroups:
        _add_subgroups(report, evaluation.subgroups, scores)
    view.add_figures(report, scores.predictions)


def _add_subgroups(report: Report, subgroups: Subgroups, scores: Scores) -> None:
    names, column = scores.predictions.headline_metrics, quote_value(subgroups.column)
    rows = [
        [level, f"{subgroups.row_counts[level]:,}", *(format_estimate(metrics[name], name) for name in names)]
        for level, metrics in subgroups.metrics.items()
    ]
    total = f"{len(scores.predictions):,}"
    rows.append(["All rows", total, *(format_estimate(scores.metrics[name], name) for name in names)])
    rows.append([f"{column} alone", total, *(format_number(subgroups.column_alone[name], name) for name in names)])
    report.add_table([subgroups.column, "Rows", *(METRICS[name].label for name in names)], rows, [3, 0.9, 3, 3])
    report.add_text(
        f"The last row predicts only the average of each {column}. If it comes near the model, and the scores within "
        "the levels are poor, the model has mainly learned to recognize them.",
        style=CAPTION,
    )
