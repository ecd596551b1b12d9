"""Every value of one row's forward pass, backpropagation and gradient step, from the Keras model itself."""

from dataclasses import dataclass, field

import numpy as np

from galaxy_fnn.model import Model, ModelMetadata
from galaxy_fnn.nn.architecture import Architecture
from galaxy_fnn.nn.backend import Tensor, tf
from galaxy_fnn.nn.objective import apply_output_activation, compute_sample_losses
from galaxy_fnn.tasks.predictions import Predictions

LEARNING_RATES = 0.1, 0.01, 0.001, 0.0001, 0.00001  # tried in turn, until the step does not increase the loss
GRADIENT_NAMES = {"weighted_sum": "error_term", "activation": "activation_gradient"}


@dataclass
class TracedLayer:
    name: str  # input, its number, or output
    title: str
    unit_names: list[str] = field(default_factory=list)  # if they are more than numbers
    values: dict[str, np.ndarray] = field(default_factory=dict)  # by quantity; weights have the shape (..., units)


@dataclass
class Trace:
    architecture: Architecture
    layers: list[TracedLayer]
    prediction: Predictions
    y_true: np.ndarray | None
    loss: float | None = None
    learning_rate: float = 0.0
    loss_after_step: float = 0.0


def trace_row(
    model: Model, member_index: int, x: np.ndarray, y_true: np.ndarray | None, learning_rate: float | None
) -> Trace:
    """`x` and `y_true` hold one row. As in prediction, dropout and noise are off; penalties are omitted."""
    metadata, network, row = model.metadata, model.load_network(member_index), tf.constant(x)
    architecture = metadata.get_architecture(member_index)
    layers = _create_layers(metadata, architecture, network.layers["input"].activations.shape[-1])
    kernel_layers = {name: outputs.kernel_layer for name, outputs in network.layers.items() if outputs.kernel_layer}
    probe = network.create_probe(
        {f"{name} activation": outputs.activations for name, outputs in network.layers.items() if name != "output"}
        | {f"{name} weighted_sum": network.layers[name].weighted_sums for name in kernel_layers}
    )
    parameters = {
        (name, quantity): variable
        for name, layer in kernel_layers.items()
        for quantity, variable in (("weight", layer.kernel), ("bias", layer.bias))
    }
    y = None if y_true is None else tf.constant(metadata.task.encode_targets(y_true))

    def record_value(name: str, quantity: str, tensor: Tensor) -> None:
        layers[name].values[quantity] = np.array(tensor.numpy())

    with tf.GradientTape() as tape:
        tape.watch(row)
        tensors = {tuple(key.split()): tensor for key, tensor in probe(row).items()}
        logits = tensors["output", "weighted_sum"]
        loss = None if y is None else compute_sample_losses(metadata.config, y, logits)[0]
    for (name, quantity), tensor in (parameters | {key: tensor[0] for key, tensor in tensors.items()}).items():
        record_value(name, quantity, tensor)
    record_value("output", "activation", apply_output_activation(metadata.config, logits)[0])
    trace = Trace(architecture, list(layers.values()), metadata.decode_logits(logits.numpy()), y_true)
    if loss is None:
        return trace

    variables = network.model.trainable_variables
    tensor_gradients, gradients = tape.gradient(loss, [tensors, variables], unconnected_gradients="zero")
    gradients = [tf.convert_to_tensor(gradient) for gradient in gradients]
    for (name, quantity), gradient in tensor_gradients.items():
        record_value(name, GRADIENT_NAMES[quantity], gradient[0])
    trace.loss, initial_values = float(loss), [variable.numpy() for variable in variables]
    for rate in LEARNING_RATES if learning_rate is None else [learning_rate]:
        for variable, value, gradient in zip(variables, initial_values, gradients, strict=True):
            variable.assign(value - rate * gradient)
        trace.learning_rate = rate
        trace.loss_after_step = float(compute_sample_losses(metadata.config, y, network.model(row))[0])
        if trace.loss_after_step <= trace.loss:
            break
    by_variable = dict(zip(map(id, variables), gradients, strict=True))
    for (name, quantity), variable in parameters.items():
        record_value(name, f"{quantity}_gradient", by_variable[id(variable)])
        record_value(name, f"new_{quantity}", variable)
    return trace


def _create_layers(metadata: ModelMetadata, architecture: Architecture, input_count: int) -> dict[str, TracedLayer]:
    inputs, task = metadata.transformer.describe_inputs(), metadata.task
    # Embedded categories arrive as vectors, whose elements have no names.
    input_names = [item.name for item in inputs if not item.vocabulary or input_count == len(inputs)]
    input_names += [f"embedding {number}" for number in range(1, input_count - len(input_names) + 1)]
    layers = [
        TracedLayer("input", "Input", input_names),
        *(TracedLayer(name, f"Layer {name}: {layer.title}") for name, layer in architecture.hidden_layers.items()),
        TracedLayer("output", f"Output: {metadata.config.output_activation}", task.output_names[-task.output_count :]),
    ]
    return {layer.name: layer for layer in layers}
