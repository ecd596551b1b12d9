"""The report of `explain`."""

import math
from pathlib import Path

from matplotlib.figure import Figure

from galaxy_fnn.errors import Message
from galaxy_fnn.inspection.explainer import PartialDependence
from galaxy_fnn.inspection.explanation import Explanation
from galaxy_fnn.metrics.definitions import METRICS
from galaxy_fnn.metrics.scoring import Estimate
from galaxy_fnn.reporting.document import LEAD, Report
from galaxy_fnn.reporting.palette import BLUE, ORANGE
from galaxy_fnn.reporting.plots import create_panel_grid, plot_estimates
from galaxy_fnn.reporting.style import format_label
from galaxy_fnn.reporting.views import create_view
from galaxy_fnn.text import quote_value

MAX_IMPORTANCES, MAX_ATTRIBUTIONS = 15, 10


def describe_importances(explanation: Explanation) -> Message:
    largest = next(iter(explanation.importances.values())).value
    names = [name for name, e in explanation.importances.items() if e.low > 0 and e.value > largest / 20]
    return Message(
        "important_columns" if names else "no_important_column",
        columns=names[:5],
        caution=Message("importance_caution"),
    )


def write_report(explanation: Explanation, diagnostics: list[Message], output_directory: Path, png: bool) -> None:
    report, view = Report("Explanation report"), create_view(explanation.task)
    report.add_text(describe_importances(explanation), style=LEAD)
    report.add_prominent_diagnostics(diagnostics)

    report.add_heading("Which columns matter")
    quantity = "Typical change in prediction"
    if explanation.has_targets:
        quantity = f"{METRICS[explanation.task.error_metric].label} increase"
    caption = "Permutation importance, with 95% intervals over the permutations."
    if skipped_count := sum(math.isnan(estimate.value) for estimate in explanation.importances.values()):
        caption += f" The {skipped_count:,} columns with the smallest attributions were not permuted."
    importances = dict(list(explanation.importances.items())[:MAX_IMPORTANCES])
    report.add_figure(
        "importance", plot_estimates(importances, f"{quantity} when the column is shuffled", mark_zero=True), caption
    )

    report.add_heading("How they matter")
    report.add_figure(
        "dependence",
        _plot_dependences(explanation.dependences, view.format_output(explanation.dependence_output)),
        "Partial dependence: the mean prediction if every row had this value, and kept its other values.",
    )

    report.add_heading(f"Why row {quote_value(explanation.ids[0])} gets its prediction")
    first_row = {name: values[0] for name, values in explanation.attributions.items()}
    largest = sorted(first_row.items(), key=lambda item: -abs(item[1]))[:MAX_ATTRIBUTIONS]
    figure = plot_estimates(
        {name: Estimate(value, min(value, 0), max(value, 0)) for name, value in largest},
        f"Change in {view.format_output(explanation.explained_outputs[0])}",
        [ORANGE if value > 0 else BLUE for _, value in largest],
        mark_zero=True,
    )
    report.add_figure(
        "attribution",
        figure,
        "Integrated gradients: how each column moves the prediction away from that of a typical training row, which "
        "has every column's median or most frequent level (for imported weights, 0). "
        "The table of attributions has the other rows.",
    )
    report.add_heading("The data")
    report.add_other_diagnostics(diagnostics)
    report.save(output_directory, png)


def _plot_dependences(dependences: list[PartialDependence], ylabel: str) -> Figure:
    figure, panels = create_panel_grid(len(dependences), 1.8, ylabel)
    for axes, dependence in zip(panels, dependences, strict=True):
        grid = dependence.grid
        if grid.is_discrete:
            axes.plot(grid.coordinates, dependence.means, "o", color=BLUE, ms=4)
            axes.margins(x=0.2)
        else:
            axes.plot(grid.coordinates, dependence.means, ".-", color=BLUE, lw=1.2, ms=3)
            axes.locator_params(axis="x", nbins=4)
        if labels := [format_label(text, 10) for text in grid.tick_labels.values()]:
            axes.set_xticks(list(grid.tick_labels), labels, rotation=90 if len("".join(labels)) > 20 else 0)
        axes.set_xlabel(format_label(dependence.column))
    return figure
