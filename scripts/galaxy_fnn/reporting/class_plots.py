"""The confusion matrix, ROC and precision-recall curves, and the calibration plot."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from galaxy_fnn.metrics.definitions import apply_formulas
from galaxy_fnn.metrics.statistics import RocCounts, compute_calibration_curve, get_values
from galaxy_fnn.reporting.palette import BLUE, FIGURE_WIDTH, GRAY, PALETTE, TEXT_COLOR
from galaxy_fnn.reporting.plots import MAX_CURVE_POINTS, sample_evenly
from galaxy_fnn.reporting.style import format_labels
from galaxy_fnn.tasks.classification import ClassificationTask

MAX_CONFUSION_CLASSES = 25
UNIT_LIMITS: dict[str, Any] = {"xlim": (-0.02, 1.02), "ylim": (-0.02, 1.02)}


def plot_confusion_matrix(classes: list[str], y_true: np.ndarray, y_pred: np.ndarray) -> Figure:
    """`y_true` and `y_pred` are class indices. With many classes, only the most frequent are shown."""
    counts = np.bincount((y_true * len(classes) + y_pred).astype(int), minlength=len(classes) ** 2).reshape(
        len(classes), -1
    )
    fractions = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    indices = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:MAX_CONFUSION_CLASSES])
    counts, fractions = counts[np.ix_(indices, indices)], fractions[np.ix_(indices, indices)]
    labels = format_labels([classes[index] for index in indices], 20)
    side, label_length = min(4.2, 1.1 + 0.3 * len(indices)), max(map(len, labels))
    is_rotated = label_length * len(labels) * 0.075 > side
    bottom = 0.45 + 0.048 * label_length if is_rotated else 0.45
    figure = Figure((FIGURE_WIDTH, height := side + bottom + 0.3))
    title = "Confusion matrix"
    if len(indices) < len(classes):
        title += f" (the {len(indices)} most frequent classes)"
    box = (0.5 - side / FIGURE_WIDTH / 2 + 0.04, bottom / height, side / FIGURE_WIDTH, side / height)
    axes = figure.add_axes(box, title=title, xlabel="Predicted", ylabel="True")
    axes.pcolormesh(fractions, cmap="Blues", vmin=0, vmax=1, edgecolors="white", lw=0.5)
    font_size = 8 if len(indices) < 12 else 5
    for (row, column), count in np.ndenumerate(counts):
        if count or len(indices) <= 6:
            color = "white" if fractions[row, column] > 0.55 else TEXT_COLOR
            axes.text(column + 0.5, row + 0.5, f"{count:,}", ha="center", va="center", color=color, size=font_size)
    rotation: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_rotated else {}
    axes.set_xticks(np.arange(len(labels)) + 0.5, labels, **rotation)
    axes.set_yticks(np.arange(len(labels)) + 0.5, labels)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure


def create_roc_axes(figure: Figure, box: tuple[float, float, float, float]) -> Axes:
    axes = figure.add_axes(
        box, title="ROC curve", xlabel="False positive rate", ylabel="True positive rate", **UNIT_LIMITS
    )
    axes.plot([0, 1], [0, 1], ":", color=GRAY, lw=1)
    return axes


def plot_roc_curves(
    task: ClassificationTask, y_true: np.ndarray, probabilities: np.ndarray, class_indices: list[int]
) -> Figure | None:
    """Plot ROC and precision-recall curves, for the most frequent of these classes that are defined."""
    sizes = {index: task.get_class_mask(y_true, index).sum() for index in class_indices}
    defined = [index for index, size in sizes.items() if 0 < size < len(y_true)]
    if not defined:
        return None
    figure = Figure((FIGURE_WIDTH, 2.7))
    roc = create_roc_axes(figure, (0.07, 0.16, 0.27, 0.74))
    precision_recall = figure.add_axes(
        (0.43, 0.16, 0.27, 0.74), title="Precision and recall", xlabel="Recall", ylabel="Precision", **UNIT_LIMITS
    )
    plotted = sorted(sorted(defined, key=lambda index: -sizes[index])[: len(PALETTE)])
    labels = format_labels([task.classes[index] for index in plotted], 18)
    for index, name, color in zip(plotted, labels, PALETTE, strict=False):
        is_known = ~np.isnan(y_true[:, min(index, y_true.shape[1] - 1)])
        counts = RocCounts(np.array([is_known], float), task.get_class_mask(y_true, index), probabilities[:, index])
        points = sample_evenly(counts.true_positives.size, MAX_CURVE_POINTS)
        true_positives, false_positives = counts.true_positives[0, points], counts.false_positives[0, points]
        recalls, precisions = (
            true_positives / true_positives[-1],
            true_positives[1:] / np.maximum(true_positives + false_positives, 1)[1:],
        )
        roc.plot(false_positives / false_positives[-1], recalls, color=color, lw=1.2)
        label = f"{name} (AUC {get_values(apply_formulas(counts)['roc_auc'])[0]:.2f})"
        precision_recall.step(recalls, [precisions[0], *precisions], color=color, lw=1.2, label=label)
    precision_recall.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1, labelspacing=0.3, fontsize=7)
    return figure


def plot_calibration(confidences: np.ndarray, outcomes: np.ndarray) -> Figure:
    means, frequencies, sizes = compute_calibration_curve(confidences, outcomes)
    figure = Figure((FIGURE_WIDTH, 2.5))
    axes = figure.add_axes(
        (0.35, 0.17, 0.3, 0.72), title="Calibration", xlabel="Predicted probability", ylabel="Observed frequency"
    )
    axes.plot([0, 1], [0, 1], ":", color=GRAY, lw=1)
    axes.scatter(means, frequencies, 8 + 110 * sizes / sizes.max(), BLUE, alpha=0.75, linewidths=0, clip_on=False)
    return figure
