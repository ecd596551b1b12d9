"""Text and figures for the tasks with classes."""

from typing import Any, ClassVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from galaxy_fnn.inspection.layer_inspection import Surface
from galaxy_fnn.metrics.scoring import SIGNIFICANCE_LEVEL, Scores
from galaxy_fnn.reporting.class_plots import plot_calibration, plot_confusion_matrix, plot_roc_curves
from galaxy_fnn.reporting.document import Report
from galaxy_fnn.reporting.formatting import format_number
from galaxy_fnn.reporting.palette import PALETTE, TEXT_COLOR
from galaxy_fnn.reporting.plots import DIVERGING_COLORMAP
from galaxy_fnn.reporting.style import format_label, format_labels
from galaxy_fnn.reporting.views.base import TaskView
from galaxy_fnn.tasks.classification import ClassificationTask
from galaxy_fnn.tasks.predictions import LabeledPredictions, Predictions
from galaxy_fnn.text import format_list, format_name, quote_value

MAX_LISTED_CLASSES = 10


class ClassificationView(TaskView):
    baseline_answer = "the most frequent answer"
    output_noun = "Class"
    output_metrics: ClassVar = {"accuracy": "Recall", "precision": "Precision", "f1": "F1"}
    estimate_noun = "probability"
    surface_title = "Decision boundary"
    plotted_index: ClassVar[int] = 0  # the class whose probability is drawn

    task: ClassificationTask

    @property
    def can_draw_surface(self) -> bool:
        return len(self.task.classes) <= len(PALETTE)

    def describe_scores(self, scores: Scores) -> str:
        accuracy, row_count = scores.metrics["accuracy"], len(scores.predictions)
        text = (
            f"In {round(accuracy.value * row_count):,} of them ({format_number(accuracy.value, 'accuracy')}), "
            f"{self._format_subject()} predicted correctly; always predicting {self.baseline_answer} gets "
            f"{format_number(accuracy.baseline, 'accuracy')}.{self._describe_recalls(scores.predictions)}"
        )
        balanced = scores.metrics["balanced_accuracy"]
        is_ranked = scores.p_value < SIGNIFICANCE_LEVEL and scores.predictions.probabilities is not None
        if is_ranked and not balanced.low > balanced.baseline:
            text += " So the verdict is for how the probabilities rank the rows, and not for the predicted classes."
        return text

    def describe_outcome(self, y: np.ndarray) -> str:
        counts = [
            f"{count:,} {format_name(name)}"
            for name, count in zip(self.task.classes, self.count_output_rows(y), strict=True)
        ]
        others = f" and {len(counts) - MAX_LISTED_CLASSES:,} more classes" if len(counts) > MAX_LISTED_CLASSES else ""
        return f"{format_list(self.task.names, 3)} ({', '.join(counts[:MAX_LISTED_CLASSES])}{others})"

    def count_output_rows(self, y: np.ndarray) -> list[int]:
        return [int(self.task.get_class_mask(y, index).sum()) for index in range(len(self.task.classes))]

    def _describe_recalls(self, predictions: LabeledPredictions) -> str:
        return ""

    def describe_averaging(self) -> str:
        return "Metrics are averaged over the classes." if self.task.output_count > 1 else ""

    def describe_threshold(self, threshold: float) -> str:
        return "" if threshold == 0.5 else f"A row is predicted positive above a probability of {threshold:.3g}."

    def format_output(self, name: str) -> str:
        return f"P({format_label(name, 18)})"

    def add_figures(self, report: Report, predictions: LabeledPredictions) -> None:
        probabilities, y_true = predictions.probabilities, predictions.y_true
        if probabilities is None or not (probabilities % 1).any():  # a perceptron's are all 0 or 1
            return
        if figure := plot_roc_curves(self.task, y_true, probabilities, self._get_ranked_classes()):
            caption = "Each point is one choice of threshold. Curves near the top are good; the dotted line is chance."
            report.add_figure("curves", figure, caption)
            caption = "Near the dotted line, the probabilities are well calibrated. Larger dots stand for more rows."
            report.add_figure(
                "calibration", plot_calibration(*self.task.get_confidences(y_true, probabilities)), caption
            )

    def draw_curves(self, axes: Axes, surface: Surface) -> None:
        label = format_label(self.task.classes[self.plotted_index], 18)
        axes.plot(
            surface.grids[0], surface.estimates[:, self.plotted_index], color=TEXT_COLOR, lw=1.4, label=label, zorder=4
        )
        axes.set_ylabel("Probability")

    def draw_surface(self, axes: Axes, surface: Surface, threshold: float) -> list[Line2D]:
        for margins in self._fill_regions(axes, surface, threshold):
            if margins.min() < 0 < margins.max():
                axes.contour(*surface.grids, margins, [0], colors=TEXT_COLOR, linewidths=0.8)
        return [
            Line2D([], [], ls="", marker="s", color=color, label=name)
            for name, color in zip(format_labels(self._get_region_names(), 22), PALETTE, strict=False)
        ]

    def get_surface_colors(self, axes: Axes, y_true: np.ndarray) -> dict[str, Any]:
        return {"c": _get_class_colors(y_true)}

    def _format_subject(self) -> str:
        return "all labels are"

    def _get_ranked_classes(self) -> list[int]:
        return list(range(len(self.task.classes)))

    def _get_region_names(self) -> list[str]:
        return self.task.classes

    def _fill_regions(self, axes: Axes, surface: Surface, threshold: float) -> list[np.ndarray]:
        """Returns arrays that are 0 on a decision boundary."""
        probabilities, levels = surface.estimates[..., self.plotted_index], np.linspace(-1e-6, 1 + 1e-6, 11)
        axes.contourf(*surface.grids, probabilities, levels, cmap=DIVERGING_COLORMAP, alpha=0.35)
        return [probabilities - threshold]


class MultilabelView(ClassificationView):
    output_noun = "Label"
    output_metrics: ClassVar = {"recall": "Recall", "precision": "Precision", "f1": "F1"}

    def format_targets(self, row: np.ndarray) -> str:
        return ", ".join(quote_value(self.task.classes[index]) for index in np.flatnonzero(row)) or "no label"

    def _get_region_names(self) -> list[str]:
        return [f"not {self.task.classes[0]}", self.task.classes[0]]


class SingleLabelView(ClassificationView):
    def describe_prediction(self, prediction: Predictions) -> str:
        probability = prediction.estimates[0, int(prediction.y_pred[0, 0])]
        return f"{super().describe_prediction(prediction)} with a probability of {probability:.4g}"

    def format_targets(self, row: np.ndarray) -> str:
        return quote_value(self.task.classes[int(row[0])])

    def add_figures(self, report: Report, predictions: LabeledPredictions) -> None:
        figure = plot_confusion_matrix(self.task.classes, predictions.y_true[:, 0], predictions.y_pred[:, 0])
        report.add_figure(
            "confusion", figure, "Rows on the diagonal are correct. The shade is the fraction of the true class."
        )
        super().add_figures(report, predictions)

    def _format_subject(self) -> str:
        return f"{quote_value(self.task.names[0])} is"


class BinaryView(SingleLabelView):
    plotted_index = 1

    @property
    def title(self) -> str:
        return "binary classification"

    def describe_averaging(self) -> str:
        return f"Precision, recall and F1 are for the positive class, {quote_value(self.task.classes[1])}."

    def _describe_recalls(self, predictions: LabeledPredictions) -> str:
        found = self.count_output_rows(predictions.y_true[(predictions.y_true == predictions.y_pred)[:, 0]])
        counts = zip(found, self.count_output_rows(predictions.y_true), self.task.classes, strict=True)
        negative, positive = (f"{hits:,} of {total:,} {format_name(name)}" for hits, total, name in counts)
        return f" It finds {positive} and {negative}."

    def _get_ranked_classes(self) -> list[int]:
        return [1]


class MulticlassView(SingleLabelView):
    @property
    def title(self) -> str:
        return "multiclass classification"

    def describe_threshold(self, threshold: float) -> str:
        return ""

    def draw_curves(self, axes: Axes, surface: Surface) -> None:
        for name, probabilities, color in zip(
            format_labels(self.task.classes, 18), surface.estimates.T, PALETTE, strict=False
        ):
            axes.plot(surface.grids[0], probabilities, color=color, lw=1.4, label=name, zorder=4)
        axes.set_ylabel("Probability")

    def get_curve_points(self, y_true: np.ndarray, label: str, color: str) -> dict[str, Any]:
        return {"y": np.full(len(y_true), -0.06), "c": _get_class_colors(y_true)}

    def _fill_regions(self, axes: Axes, surface: Surface, threshold: float) -> list[np.ndarray]:
        estimates = surface.estimates
        margins = [estimates[..., k] - np.delete(estimates, k, axis=2).max(axis=2) for k in range(estimates.shape[2])]
        for margin, color in zip(margins, PALETTE, strict=False):
            axes.contourf(*surface.grids, margin, [0, 2], colors=[color], alpha=0.25)
        return margins


def _get_class_colors(y_true: np.ndarray) -> list[str]:
    """A class that the model has never seen may lie beyond the palette."""
    return [PALETTE[min(int(index), len(PALETTE) - 1)] for index in y_true[:, 0]]
