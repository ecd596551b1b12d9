"""Plots that several reports share."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from galaxy_fnn.metrics.scoring import Estimate
from galaxy_fnn.reporting.palette import BLUE, FIGURE_WIDTH, GRAY, ORANGE, TEXT_COLOR
from galaxy_fnn.reporting.style import format_labels
from galaxy_fnn.training.records import MemberResult

MAX_POINTS, MAX_CURVE_POINTS = 1500, 400
DIVERGING_COLORMAP = LinearSegmentedColormap.from_list("diverging", [BLUE, "white", ORANGE])


def sample_evenly(count: int, max_count: int) -> np.ndarray:
    """Return at most `max_count` evenly spaced indices below `count`."""
    return np.linspace(0, count - 1, min(count, max_count)).round().astype(int)


def create_epoch_axes(title: str, ylabel: str, width: float = 0.88) -> tuple[Figure, Axes]:
    figure = Figure((FIGURE_WIDTH, 2.5))
    axes = figure.add_axes((0.1, 0.17, width, 0.72), xlabel="Epoch", ylabel=ylabel, title=title)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    return figure, axes


def set_log_scale(axes: Axes) -> None:
    """With plain numbers at the ticks, and enough of them on a short range."""
    low, high = axes.dataLim.minposy, axes.dataLim.ymax
    axes.set_yscale("log", subs=[], nonpositive="mask")
    axes.yaxis.set(major_formatter=FuncFormatter(lambda value, _: f"{value:g}"), minor_formatter=NullFormatter())
    if high < 30 * low:
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))


def plot_losses(members: list[MemberResult], loss_name: str) -> Figure:
    figure, axes = create_epoch_axes("Loss during training", loss_name)
    for index, member in enumerate(members):
        epochs = sample_evenly(len(member.history), MAX_POINTS)
        style: dict[str, Any] = {"lw": 1.3 if len(members) == 1 else 0.7, "marker": "." if len(epochs) < 15 else ""}
        labels = ["Training rows", "Validation rows", "Epoch kept"] if index == 0 else [None] * 3
        axes.plot(epochs + 1, [member.history[epoch].loss for epoch in epochs], color=BLUE, label=labels[0], **style)
        if (kept_loss := member.history[member.kept_epoch - 1].val_loss) is not None:
            val_losses = np.array([member.history[epoch].val_loss for epoch in epochs])
            axes.plot(epochs + 1, val_losses, color=ORANGE, label=labels[1], **style)
            axes.plot(member.kept_epoch, kept_loss, "o", color=TEXT_COLOR, ms=4, label=labels[2], zorder=3)
    low, high = axes.dataLim.intervaly
    if 0 < 30 * low < high:
        set_log_scale(axes)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.97), ncols=3)
    return figure


def plot_estimates(
    estimates: dict[str, Estimate], xlabel: str, colors: list[str] | None = None, mark_zero: bool = False
) -> Figure:
    """Plot each value with its interval, from the top down."""
    labels, positions = format_labels(list(estimates), 44), np.arange(len(estimates))
    height, left = 0.6 + 0.19 * len(labels), 0.04 + 0.0105 * max(map(len, labels))
    figure = Figure((FIGURE_WIDTH, height))
    axes = figure.add_axes(
        (left, 0.45 / height, 0.97 - left, 1 - 0.5 / height), xlabel=xlabel, ylim=(len(labels) - 0.4, -0.6)
    )
    if mark_zero:
        axes.axvline(0, color=GRAY, lw=0.6)
    values, lows, highs = np.array([(e.value, e.low, e.high) for e in estimates.values()]).T
    axes.hlines(positions, lows, highs, colors or BLUE, lw=1.3)
    axes.scatter(values, positions, 18, colors or BLUE, zorder=3)
    axes.set_yticks(positions, labels)
    axes.tick_params(axis="y", length=0)
    return figure


def create_panel_grid(
    count: int, row_height: float, ylabel: str, extra_height: float = 0.0
) -> tuple[Figure, list[Axes]]:
    """Create `count` panels, three in a row, with a shared y axis."""
    row_count = -(-count // 3)
    figure = Figure((FIGURE_WIDTH, row_height * row_count + extra_height), layout="constrained")
    panels: Any = figure.subplots(row_count, 3, sharey=True, squeeze=False)
    for axes in panels.flat[count:]:
        axes.set_axis_off()
    for axes in panels[:, 0]:
        axes.set_ylabel(ylabel)
    return figure, list(panels.flat[:count])
