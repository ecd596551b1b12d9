"""The report of `train`."""

from dataclasses import dataclass
from pathlib import Path

from galaxy_fnn.datasets.column_summary import ColumnSummary
from galaxy_fnn.errors import Message
from galaxy_fnn.inspection.layer_inspection import Inspection
from galaxy_fnn.model import ModelMetadata
from galaxy_fnn.model_selection.evaluation import Evaluation
from galaxy_fnn.nn.architecture import Architecture
from galaxy_fnn.nn.layers.base import format_shape
from galaxy_fnn.options.config import LOSSES
from galaxy_fnn.reporting.document import CAPTION, Report
from galaxy_fnn.reporting.evaluation import add_details, add_scores
from galaxy_fnn.reporting.layer_figures import add_gradient_figure, add_inspection_figures
from galaxy_fnn.reporting.methods import (
    describe_data,
    describe_epochs,
    describe_layers,
    describe_methods,
    describe_statistics,
)
from galaxy_fnn.reporting.plots import plot_losses
from galaxy_fnn.reporting.views import create_view
from galaxy_fnn.training.inputs import FitInputs
from galaxy_fnn.training.records import MemberResult

MAX_LISTED_COLUMNS = 25


@dataclass(frozen=True)
class TrainingSummary:
    metadata: ModelMetadata
    members: list[MemberResult]
    inputs: FitInputs
    evaluation: Evaluation
    inspection: Inspection
    findings: list[Message]
    columns: list[ColumnSummary]


def write_report(summary: TrainingSummary, output_directory: Path, png: bool) -> None:
    report, metadata, evaluation = Report("Training report"), summary.metadata, summary.evaluation
    add_scores(report, evaluation, metadata)
    if summary.findings:
        report.add_heading("What to look at")
        report.add_bullets(summary.findings)
    add_details(report, evaluation)
    report.add_heading("Methods, for a paper")
    report.add_text(*describe_data(metadata, summary.inputs))
    report.add_text(*describe_methods(metadata, summary.members))
    report.add_text(*describe_statistics(evaluation.scores))
    report.add_heading("The data")
    report.add_other_diagnostics(
        [message for message in evaluation.diagnostics if message != summary.inputs.validation_scheme]
    )
    if len(summary.columns) <= MAX_LISTED_COLUMNS:
        rows = [[item.column, item.used_as, f"{item.missing:,}", item.example[:40]] for item in summary.columns]
        report.add_table(["Column", "Used as", "Missing", "Example"], rows, [2, 5, 1, 2])
    else:
        report.add_text(
            f"The list of columns (columns.tsv) says how each of the {len(summary.columns):,} was read.", style=CAPTION
        )
    _add_training(report, metadata, summary.members)
    add_inspection_figures(report, metadata, summary.inspection)
    _add_layers(report, metadata, summary.inspection)
    report.save(output_directory, png)


def _add_training(report: Report, metadata: ModelMetadata, members: list[MemberResult]) -> None:
    report.add_heading("Training")
    report.add_text(describe_epochs(metadata, members))
    caption = "The loss should fall."
    if members[0].has_validation_rows:
        caption += (
            " If the validation curve turns upward, the network has begun to overfit: to memorize its training rows."
        )
    if len(members) > metadata.config.members:
        caption += " These are the networks of the candidate with the largest weight."
    figure = plot_losses(members[: metadata.config.members], LOSSES[metadata.config.loss].partition(",")[0])
    report.add_figure("loss", figure, f"{caption} {create_view(metadata.task).loss_remark}")
    add_gradient_figure(report, metadata, members[0])


def _add_candidates(report: Report, metadata: ModelMetadata) -> None:
    rows = []
    for candidate, weight in zip(metadata.config.candidates, metadata.candidate_weights, strict=True):
        layers = describe_layers(Architecture(candidate.spec, metadata.transformer.shape))
        rows.append(
            [layers.removeprefix("hidden layers: "), f"{candidate.epochs:,}", f"{weight:g}" if weight else "dropped"]
        )
    report.add_table(["Candidate", "Epochs", "Weight"], rows, [7, 1, 1])
    report.add_text("The weights minimize the validation loss. The candidate with the largest has these layers:")


def _add_layers(report: Report, metadata: ModelMetadata, inspection: Inspection) -> None:
    report.add_heading("The network")
    if len(metadata.candidate_weights) > 1:
        _add_candidates(report, metadata)
    dead_counts, rows = {name: units.count for name, units in inspection.dead_units.items() if units.count}, []
    for name, layer in metadata.architecture.summarize_layers().items():
        units = format_shape(layer.shape)
        if name in dead_counts:
            units += f", {dead_counts[name]:,} dead"
        rows.append([f"{name}. {layer.title}" if name.isdigit() else layer.title, units, f"{layer.parameter_count:,}"])
    report.add_table(["Layer", "Units", "Parameters"], rows, [2, 1, 1])
    if dead_counts:
        report.add_text(
            "A dead ReLU unit gave 0 on every training row that was checked. A few are normal.", style=CAPTION
        )
