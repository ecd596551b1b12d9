"""Draw a small dense network with the values of a trace."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from galaxy_fnn.inspection.tracing import TracedLayer
from galaxy_fnn.reporting.palette import BLUE, FIGURE_WIDTH, GRAY, LIGHT_GRAY, ORANGE, TEXT_COLOR
from galaxy_fnn.reporting.style import format_label

MAX_UNITS, MAX_LAYERS, MAX_LABELED_EDGES = 12, 6, 9
COLOR_BY_SIGN = {-1: BLUE, 0: GRAY, 1: ORANGE}


def format_value(value: float) -> str:
    return f"{value:z.4g}".replace("-", "−")


def can_plot_network(layers: list[TracedLayer]) -> bool:
    def is_small_and_dense(layer: TracedLayer) -> bool:
        activations, bias = layer.values["activation"], layer.values.get("bias")
        is_dense = layer.name == "input" or (bias is not None and bias.shape == activations.shape)
        return is_dense and activations.size <= MAX_UNITS

    return len(layers) <= MAX_LAYERS and all(map(is_small_and_dense, layers))


def plot_network(layers: list[TracedLayer], unit_symbols: dict[str, str], edge_quantity: str) -> Figure:
    """`unit_symbols` maps the quantities that are shown in each unit to their symbols."""
    sizes = [layer.values["activation"].size for layer in layers]
    unit_height, font_size = (0.85, 7.5) if max(sizes) <= 4 else (0.46, 6)
    half = max(sizes) / 2
    figure = Figure((FIGURE_WIDTH, unit_height * (2 * half + 0.7)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.5, len(layers) - 0.5), ylim=(half, -half - 0.7))
    axes.set_axis_off()
    positions = [(np.arange(count) - (count - 1) / 2) * min(1.5, max(sizes) / count) for count in sizes]
    box = {"boxstyle": "round,pad=0.35", "fc": LIGHT_GRAY, "ec": GRAY, "lw": 0.6}
    for x, layer in enumerate(layers):
        axes.text(x, -half - 0.3, layer.title.replace("Dense, ", ""), ha="center", size=8, weight="bold")
        symbols = unit_symbols if x else {"activation": "x"}
        for unit, y in enumerate(positions[x]):
            lines = [f"“{format_label(layer.unit_names[unit], 14)}”"] if layer.unit_names else []
            lines += [
                f"{symbol} = {format_value(layer.values[quantity][unit])}" for quantity, symbol in symbols.items()
            ]
            axes.text(x, y, "\n".join(lines), ha="center", va="center", size=font_size, bbox=box, linespacing=1.1)
        if x:
            inset = 0.045 * len(layers)
            edges = np.array([[(x - 1 + inset, a), (x - inset, b)] for a in positions[x - 1] for b in positions[x]])
            _draw_edges(axes, edges, layer.values[edge_quantity].ravel(), 0.3 if sizes[x] == 1 else 0.72)
    return figure


def _draw_edges(axes: Axes, edges: np.ndarray, values: np.ndarray, label_position: float) -> None:
    widths = 0.2 + 2 * np.abs(values) / (np.abs(values).max() or 1)
    colors = [COLOR_BY_SIGN.get(sign, GRAY) for sign in np.sign(values)]
    axes.add_collection(LineCollection(list(edges), colors=colors, linewidths=widths, alpha=0.7), autolim=False)
    if len(values) <= MAX_LABELED_EDGES:
        box = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none"}
        for (start, end), value in zip(edges, values, strict=True):
            x, y = start + (end - start) * label_position
            axes.text(x, y, format_value(value), ha="center", va="center", size=7, color=TEXT_COLOR, bbox=box)
