"""trace.tsv: one value in each row."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from galaxy_fnn.errors import Message
from galaxy_fnn.inspection.tracing import Trace, TracedLayer
from galaxy_fnn.io.writing import write_header, write_rows
from galaxy_fnn.reporting.views import create_view

MAX_ARRAY_SIZE, MAX_TOTAL_SIZE = 200_000, 2_000_000
QUANTITIES_BY_PASS = {
    "forward": ("weight", "bias", "weighted_sum", "activation"),
    "backward": ("activation_gradient", "error_term", "weight_gradient", "bias_gradient"),
    "step": ("new_weight", "new_bias"),
}

type Cells = tuple[Any, Any, Any]  # the columns unit, from and value


def write_trace_table(path: Path, trace: Trace) -> list[Message]:
    """Write the values in the order of computation. Returns a diagnostic about arrays that were too large."""
    total_size = 0
    truncated_layers: dict[str, None] = {}
    pairs = list(zip([trace.layers[0], *trace.layers], trace.layers, strict=False))
    with path.open("wb") as file:

        def write_cells(keys: Sequence[str], cells: Cells) -> None:
            units, sources, values = cells
            write_rows(file, [*([key] * len(values) for key in keys), units, sources, np.asarray(values, np.float32)])

        write_header(file, ["pass", "layer", "quantity", "unit", "from", "value"])
        for pass_name, quantities in QUANTITIES_BY_PASS.items():
            for previous, layer in pairs[::-1] if pass_name == "backward" else pairs:
                for quantity in filter(layer.values.__contains__, quantities):
                    size = layer.values[quantity].size
                    if size > MAX_ARRAY_SIZE or total_size + size > MAX_TOTAL_SIZE:
                        truncated_layers[layer.name] = None
                    else:
                        write_cells((pass_name, layer.name, quantity), _format_array(layer, previous, quantity))
                        total_size += size
            for quantity, cells in _get_results(trace, pass_name).items():
                write_cells((pass_name, "output", quantity), cells)
    return [Message("trace_truncated", layers=list(truncated_layers))] if truncated_layers else []


def _get_results(trace: Trace, pass_name: str) -> dict[str, Cells]:
    """Return the values that end a pass."""
    results: dict[str, Cells] = {}
    if pass_name == "forward":
        task, estimates = trace.prediction.task, trace.prediction.estimates[0]
        results[create_view(task).estimate_noun] = task.output_names, [""] * len(estimates), estimates
    scalars: dict[str, dict[str, float | None]] = {
        "forward": {"loss": trace.loss},
        "step": {"learning_rate": trace.learning_rate, "loss_after_step": trace.loss_after_step},
    }
    if trace.loss is not None:
        results |= {quantity: ([""], [""], [value]) for quantity, value in scalars.get(pass_name, {}).items()}
    return results


def _format_array(layer: TracedLayer, previous: TracedLayer, quantity: str) -> Cells:
    values = layer.values[quantity]
    if quantity not in ("weight", "weight_gradient", "new_weight"):
        return layer.unit_names or _format_indices(values.shape), [""] * values.size, values.ravel()
    units = layer.unit_names or _format_indices(values.shape[-1:])
    sources = previous.unit_names if values.ndim == 2 and previous.unit_names else _format_indices(values.shape[:-1])
    return np.repeat(units, len(sources)), np.tile(sources, len(units)), values.reshape(-1, len(units)).T.ravel()


def _format_indices(shape: tuple[int, ...]) -> list[str]:
    """A position in an image is written as row,column,channel."""
    return [",".join(str(index + 1) for index in indices) for indices in np.ndindex(shape)]
