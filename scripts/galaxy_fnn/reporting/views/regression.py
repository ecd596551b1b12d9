"""Text and figures for regression."""

from typing import Any, ClassVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from galaxy_fnn.inspection.layer_inspection import Surface
from galaxy_fnn.metrics.scoring import Scores
from galaxy_fnn.reporting.document import Report
from galaxy_fnn.reporting.formatting import format_number
from galaxy_fnn.reporting.palette import BLUE, FIGURE_WIDTH, GRAY, ORANGE, TEXT_COLOR
from galaxy_fnn.reporting.plots import MAX_POINTS, sample_evenly
from galaxy_fnn.reporting.style import format_label
from galaxy_fnn.reporting.views.base import TaskView
from galaxy_fnn.tasks.predictions import LabeledPredictions
from galaxy_fnn.text import format_list

MAX_TARGET_FIGURES, MAX_ROWS_IN_ORDER = 6, 250


class RegressionView(TaskView):
    baseline_answer = "the mean"
    output_noun = "Target"
    output_metrics: ClassVar = {"r2": "R²", "rmse": "RMSE", "mae": "MAE"}
    estimate_noun = "prediction"
    surface_title = "Fitted surface"
    loss_remark = "The loss is on scaled targets."

    def describe_scores(self, scores: Scores) -> str:
        mae, names = scores.metrics["mae"], format_list(self.task.names, 3)
        if len(self.task.names) > 1:
            return f"That is the mean over {names}."
        return (
            f"Predictions of {names} are off by {format_number(mae.value)} on average; always predicting the mean is "
            f"off by {format_number(mae.baseline)}."
        )

    def describe_outcome(self, y: np.ndarray) -> str:
        if len(self.task.names) > 1:
            return format_list(self.task.names)
        mean, spread = format_number(y.mean()), format_number(y.std())
        return f"{format_list(self.task.names)} (mean {mean}, standard deviation {spread})"

    def count_output_rows(self, y: np.ndarray) -> list[int]:
        return list(np.count_nonzero(~np.isnan(y), axis=0).tolist())

    def describe_averaging(self) -> str:
        return "Metrics are averaged over the targets." if self.task.output_count > 1 else ""

    def format_targets(self, row: np.ndarray) -> str:
        return ", ".join(f"{value:,.6g}" for value in row[:5])

    def format_output(self, name: str) -> str:
        return format_label(name, 18)

    def add_figures(self, report: Report, predictions: LabeledPredictions) -> None:
        for index, name in enumerate(self.task.names[:MAX_TARGET_FIGURES]):
            if not (is_known := ~np.isnan(predictions.y_true[:, index])).any():
                continue
            report.add_figure(
                f"fit_{index + 1}" if len(self.task.names) > 1 else "fit",
                plot_regression(predictions.y_true[is_known, index], predictions.y_pred[is_known, index], name),
                "Good predictions lie along the orange lines. A curve or funnel in the residuals is a pattern "
                "that the model has missed.",
            )

    def draw_curves(self, axes: Axes, surface: Surface) -> None:
        axes.plot(surface.grids[0], surface.estimates[:, 0], color=TEXT_COLOR, lw=1.4, label="Network", zorder=4)
        axes.set_ylabel(format_label(self.task.names[0]))

    def draw_surface(self, axes: Axes, surface: Surface, threshold: float) -> list[Line2D]:
        contours = axes.contourf(*surface.grids, surface.estimates[..., 0], 14, cmap="viridis")
        axes.figure.colorbar(
            contours, axes.figure.add_axes((0.75, 0.12, 0.018, 0.6)), label=format_label(self.task.names[0])
        )
        return []

    def get_surface_colors(self, axes: Axes, y_true: np.ndarray) -> dict[str, Any]:
        contours = axes.collections[0]
        return {"c": y_true[:, 0], "cmap": contours.cmap, "norm": contours.norm}


def plot_regression(y_true: np.ndarray, y_pred: np.ndarray, target: str) -> Figure:
    figure, name = Figure((FIGURE_WIDTH, 4.9)), format_label(target)
    rows = np.arange(min(len(y_true), MAX_ROWS_IN_ORDER))
    title = "True and predicted, by row"
    if len(rows) < len(y_true):
        title += f" (the first {len(rows)})"
    by_row = figure.add_axes((0.1, 0.64, 0.88, 0.3), title=title, xlabel="Row", ylabel=name)
    by_row.vlines(rows + 1, y_true[rows], y_pred[rows], color=GRAY, lw=0.5)
    by_row.plot(rows + 1, y_true[rows], "o", color=BLUE, ms=2.5, label="True")
    by_row.plot(rows + 1, y_pred[rows], "x", color=ORANGE, ms=3, label="Predicted")
    by_row.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    by_row.legend(loc="lower right", bbox_to_anchor=(1, 0.97), ncols=2)

    limits = [min(y_true.min(), y_pred.min()), max(y_true.max(), y_pred.max())]
    sample = np.argsort(y_pred - y_true)[sample_evenly(len(y_true), MAX_POINTS)]  # keeps the largest errors
    y_true, y_pred = y_true[sample], y_pred[sample]
    style: dict[str, Any] = {"color": BLUE, "ms": 3, "alpha": 0.55, "mew": 0}
    fit = figure.add_axes(
        (0.1, 0.09, 0.38, 0.4), title="Predicted against true", xlabel=f"True {name}", ylabel="Predicted"
    )
    fit.plot(limits, limits, color=ORANGE, lw=1, gid="identity")
    fit.plot(y_true, y_pred, "o", **style)
    residuals = figure.add_axes(
        (0.6, 0.09, 0.38, 0.4), title="Residuals", xlabel=f"Predicted {name}", ylabel="True − predicted"
    )
    residuals.axhline(0, color=ORANGE, lw=1)
    residuals.plot(y_pred, y_true - y_pred, "o", **style)
    for axes in (by_row, fit, residuals):
        axes.locator_params(nbins=5)
    return figure
