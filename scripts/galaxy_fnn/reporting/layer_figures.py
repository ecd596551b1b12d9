"""The figures that show a network from within: gradients, its response surface, and weights as images."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from galaxy_fnn.inspection.layer_inspection import Inspection, Surface, WeightImages
from galaxy_fnn.model import ModelMetadata
from galaxy_fnn.reporting.document import Report
from galaxy_fnn.reporting.palette import BLUE, FIGURE_WIDTH, ORANGE, TEXT_COLOR
from galaxy_fnn.reporting.plots import (
    DIVERGING_COLORMAP,
    MAX_CURVE_POINTS,
    create_epoch_axes,
    sample_evenly,
    set_log_scale,
)
from galaxy_fnn.reporting.style import format_label
from galaxy_fnn.reporting.views import create_view
from galaxy_fnn.text import format_count
from galaxy_fnn.training.records import MemberResult

MAX_PLOTTED_LAYERS, IMAGES_PER_ROW = 12, 12
MARKERS = "o", "X"  # for the first and the second row set


def add_gradient_figure(report: Report, metadata: ModelMetadata, member: MemberResult) -> None:
    if len(names := metadata.architecture.kernel_layer_names) < 2:
        return
    caption = (
        "The typical gradient of one weight (the root mean square), before any clipping. Layers whose line lies "
        "far below the others hardly learn."
    )
    if len(metadata.member_candidates) > 1:
        caption += " This is the first network of the ensemble."
    report.add_figure("gradients", _plot_gradients(names, member), caption)


def add_inspection_figures(report: Report, metadata: ModelMetadata, inspection: Inspection) -> None:
    surface = inspection.surface if create_view(metadata.task).can_draw_surface else None
    if surface or inspection.images:
        report.add_heading("What the network has learned")
    if surface and len(surface.grids) == 1:
        report.add_figure("curve", _plot_curve(metadata, surface), "The network's prediction for every value.")
    elif surface:
        caption = "The background is the prediction at every point. A row is well predicted if its color matches."
        report.add_figure("surface", _plot_surface(metadata, surface), caption)
    if inspection.images:
        caption = (
            "Columns are laid out row by row; if your program stores images by column, they appear transposed. Each "
            "square below is one unit or filter: orange pixels raise its sum, and blue ones lower it."
        )
        report.add_figure("weights", _plot_images(inspection.images), caption)


def _plot_gradients(layer_names: list[str], member: MemberResult) -> Figure:
    figure, axes = create_epoch_axes("Gradient size in each layer", "Gradient", width=0.76)
    epochs = sample_evenly(len(member.history), MAX_CURVE_POINTS)
    norms = np.array([member.history[epoch].gradient_norms for epoch in epochs])
    indices = sample_evenly(len(layer_names), MAX_PLOTTED_LAYERS)
    for index, color in zip(indices, colormaps["viridis"](np.linspace(0, 0.9, len(indices))), strict=True):
        label = "Output" if layer_names[index] == "output" else f"Layer {layer_names[index]}"
        if np.isnan(norms[0, index]):
            label += ", frozen"
        axes.plot(epochs + 1, norms[:, index], color=color, lw=1.2, label=label, marker="." if len(epochs) < 15 else "")
    if (norms > 0).any():
        set_log_scale(axes)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1.08), handlelength=1, fontsize=7, labelspacing=0.3, reverse=True)
    return figure


def _plot_curve(metadata: ModelMetadata, surface: Surface) -> Figure:
    view, figure = create_view(metadata.task), Figure((FIGURE_WIDTH, 2.9))
    xlabel = format_label(metadata.transformer.feature_names[0], 50)
    axes = figure.add_axes((0.1, 0.15, 0.7, 0.75), title="Fitted curve", xlabel=xlabel)
    for index, (label, (values, y_true)) in enumerate(surface.points.items()):
        points, size = view.get_curve_points(y_true, label, (BLUE, ORANGE)[index]), 14 if len(values) < 100 else 7
        axes.scatter(values, s=size, marker=MARKERS[index], alpha=0.7, linewidths=0, zorder=3 - index, **points)
    view.draw_curves(axes, surface)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1)
    return figure


def _plot_surface(metadata: ModelMetadata, surface: Surface) -> Figure:
    view, figure = create_view(metadata.task), Figure((FIGURE_WIDTH, 3.7))
    xlabel, ylabel = (format_label(name, 40) for name in metadata.transformer.feature_names)
    axes = figure.add_axes((0.22, 0.12, 0.5, 0.8), title=view.surface_title, xlabel=xlabel, ylabel=ylabel)
    handles = view.draw_surface(axes, surface, metadata.threshold)
    for (label, (values, y_true)), marker in zip(surface.points.items(), MARKERS, strict=False):
        colors, size = view.get_surface_colors(axes, y_true), 70 if len(values) < 20 else 14
        axes.scatter(
            values[:, 0], values[:, 1], size, marker=marker, edgecolors="white", linewidths=0.4, zorder=3, **colors
        )
        handles.append(Line2D([], [], ls="", marker=marker, color=TEXT_COLOR, ms=4, mew=0, label=label))
    axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(1.02, 1), handlelength=1)
    axes.locator_params(nbins=6)
    return figure


def _plot_images(images: WeightImages) -> Figure:
    row_count = -(-len(images.weights) // IMAGES_PER_ROW)
    figure = Figure((FIGURE_WIDTH, FIGURE_WIDTH / IMAGES_PER_ROW * (row_count + 2.1)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.02, IMAGES_PER_ROW), ylim=(row_count + 2.1, 0))
    axes.set_axis_off()
    units = format_count(
        images.unit_count, "unit" if images.weights.shape[1:] == images.examples.shape[1:] else "filter"
    )
    if images.unit_count > len(images.weights):
        units = f"the first {len(images.weights)} of {units}"
    axes.text(0, 0.35, "Some rows, as images", size=9)
    axes.text(0, 1.9, f"Weights of layer {images.layer_number}: {units}", size=9)

    def draw_image(image: np.ndarray, index: int, top: float, **colors: Any) -> None:
        row, column = divmod(index, IMAGES_PER_ROW)
        box = column, column + 0.85, top + row + 0.85, top + row
        axes.imshow(image, extent=box, aspect="auto", interpolation="none", **colors)

    for index, image in enumerate(images.examples):
        draw_image(image, index, 0.5, cmap="Greys")
    for index, image in enumerate(images.weights):
        limit = np.abs(image).max() or 1
        draw_image(image, index, 2.05, cmap=DIVERGING_COLORMAP, vmin=-limit, vmax=limit)
    return figure
