"""The report of `trace`: the network with its values, one worked sum, and each layer's numbers."""

from pathlib import Path

import numpy as np

from galaxy_fnn.errors import Message
from galaxy_fnn.inspection.tracing import Trace, TracedLayer
from galaxy_fnn.model import ModelMetadata
from galaxy_fnn.nn.layers.base import format_shape
from galaxy_fnn.options.config import LOSSES
from galaxy_fnn.reporting.document import CAPTION, LEAD, Report
from galaxy_fnn.reporting.trace_figure import can_plot_network, format_value, plot_network
from galaxy_fnn.reporting.views import create_view
from galaxy_fnn.text import quote_value

MAX_LISTED_UNITS, MAX_LISTED_LAYERS, MAX_TERMS = 12, 12, 5
QUANTITY_TITLES = {
    "weighted_sum": "Weighted sum z",
    "activation": "Activation a",
    "error_term": "Error term δ",
    "bias": "Bias",
    "new_bias": "Bias after the step",
}


def describe_trace(trace: Trace, row_id: str) -> str:
    view = create_view(trace.prediction.task)
    text = f"For row {quote_value(row_id)}, the network predicts {view.describe_prediction(trace.prediction)}"
    if trace.y_true is None or trace.loss is None:
        return f"{text}. Without a true value that the model knows, there is no loss and nothing to backpropagate."
    text += (
        f"; the true value is {view.format_targets(trace.y_true[0])}. The loss is {trace.loss:.5g}. After one step of "
        f"gradient descent at learning rate {trace.learning_rate:g}, it is {trace.loss_after_step:.5g}."
    )
    return text if trace.loss_after_step <= trace.loss else f"{text} That step overshot; try a lower rate."


def write_report(
    trace: Trace, metadata: ModelMetadata, summary: str, diagnostics: list[Message], output_directory: Path, png: bool
) -> None:
    report, config = Report("Trace report"), metadata.config
    report.add_text(summary, style=LEAD)
    # Dropout and noise are switched off, so they pass their input on unchanged.
    inactive = {name for name, layer in trace.architecture.hidden_layers.items() if layer.is_stochastic}
    layers = [layer for layer in trace.layers if layer.name not in inactive]
    has_linear_path = trace.architecture.has_linear_path or trace.architecture.has_trend
    is_plotted = not has_linear_path and can_plot_network(layers)

    report.add_heading("Forward: from the inputs to the loss")
    report.add_text(
        "Each unit multiplies its inputs by its weights and adds its bias. That is the weighted sum z, and the "
        "activation function turns it into a.",
        _format_weighted_sum(layers, has_linear_path),
    )
    if is_plotted:
        caption = "Lines are weights: orange is positive, blue is negative, and thick is large. Inputs are as scaled."
        symbols = {"bias": "bias", "weighted_sum": "z", "activation": "a"}
        report.add_figure("forward", plot_network(layers, symbols, "weight"), caption)
    if trace.loss is not None:
        report.add_heading("Backward: from the loss to every weight")
        report.add_text(
            f"The loss is the {LOSSES[config.loss].lower()}, as Keras computes it. A unit's error term δ says how fast "
            "the loss rises with its weighted sum. It is also the gradient of the bias, and the gradient of a weight "
            "is δ times that weight's input.",
            _format_gradient_step(layers, trace.learning_rate),
        )
        if is_plotted:
            caption = "Lines are the gradients of the weights. Error terms flow from right to left."
            report.add_figure("backward", plot_network(layers, {"error_term": "δ"}, "weight_gradient"), caption)
    report.add_heading("Layer by layer")
    _add_overview(report, layers)
    for layer in layers[:-1][: MAX_LISTED_LAYERS - 1] + layers[-1:]:
        _add_unit_table(report, layer)
    report.add_heading("The data")
    report.add_bullets(
        [*diagnostics, "Dropout and noise are off, and penalties are left out. The trace table has every value."]
    )
    report.save(output_directory, png)


def _format_factor(value: float) -> str:
    return f"({format_value(value)})" if value < 0 else format_value(value)


def _format_weighted_sum(layers: list[TracedLayer], has_linear_path: bool) -> str:
    previous, output = layers[-2:]
    inputs, weights = previous.values["activation"], output.values["weight"][:MAX_TERMS, 0]
    terms = [f"{_format_factor(w)} × {_format_factor(a)}" for w, a in zip(weights, inputs, strict=False)]
    if len(inputs) > MAX_TERMS:
        terms.append("…")
    terms.append(_format_factor(output.values["bias"][0]))
    if has_linear_path:
        terms.append("the linear path")
    z, a = (format_value(output.values[quantity][0]) for quantity in ("weighted_sum", "activation"))
    return f"For the output unit {quote_value(output.unit_names[0])}: z = {' + '.join(terms)} = {z}, and a = {a}."


def _format_gradient_step(layers: list[TracedLayer], learning_rate: float) -> str:
    inputs, values = layers[-2].values["activation"], layers[-1].values
    index = int(np.abs(inputs).argmax())
    old, gradient, new = (values[quantity][index, 0] for quantity in ("weight", "weight_gradient", "new_weight"))
    return (
        f"For weight {index + 1} of that output unit, the gradient is {_format_factor(values['error_term'][0])} × "
        f"{_format_factor(inputs[index])} = {format_value(gradient)}, so the step makes the weight "
        f"{format_value(old)} − {learning_rate:g} × {_format_factor(gradient)} = {format_value(new)}."
    )


def _add_overview(report: Report, layers: list[TracedLayer]) -> None:
    def format_rms(values: np.ndarray | None) -> str:
        return "" if values is None else format_value(np.sqrt(np.mean(values.astype(float) ** 2)))

    quantities = "activation", "error_term", "weight_gradient"
    rows = [
        [
            layer.title,
            format_shape(layer.values["activation"].shape),
            *(format_rms(layer.values.get(q)) for q in quantities),
        ]
        for layer in layers
    ]
    report.add_table(
        ["Layer", "Units", "Activations", "Error terms", "Weight gradients"], rows, [3, 1.3, 1.3, 1.3, 1.6]
    )
    report.add_text("The typical size of each, as the root mean square.", style=CAPTION)


def _add_unit_table(report: Report, layer: TracedLayer) -> None:
    activations = layer.values["activation"]
    if activations.ndim > 1:
        return
    quantities = [q for q in QUANTITY_TITLES if q in layer.values and layer.values[q].shape == activations.shape]
    units = np.sort(np.argsort(-np.abs(activations), kind="stable")[:MAX_LISTED_UNITS])
    rows = [
        [
            layer.unit_names[unit] if layer.unit_names else str(unit + 1),
            *(format_value(layer.values[q][unit]) for q in quantities),
        ]
        for unit in units
    ]
    header = ["Value, as scaled"] if layer.name == "input" else [QUANTITY_TITLES[quantity] for quantity in quantities]
    title = layer.title
    if len(units) < len(activations):
        title += f" ({len(units)} most active of {len(activations):,})"
    report.add_table([title, *header], rows, [1.7, *[5 / len(header)] * len(header)])
