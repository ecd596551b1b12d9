"""Build one ensemble member in Keras. It outputs logits: the values before the output activation."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from galaxy_fnn.nn.architecture import EMBEDDING_WIDTH, Architecture
from galaxy_fnn.nn.backend import Tensor, keras
from galaxy_fnn.nn.layers.base import BuildContext, LayerOutputs, concatenate_tensors, create_initializer
from galaxy_fnn.nn.layers.feature_weighting import clip_smoothly, create_fixed_layer, scale_elementwise
from galaxy_fnn.preprocessing.shape import InputShape

HEAD_LAYER_NAMES = ("output", "ridge", "ridge_scale", "trend")  # the Keras layers that depend on the targets
BOUND_LAYER_NAMES = ("input_low", "input_high")


@dataclass(frozen=True)
class Network:
    model: Any
    layers: dict[str, LayerOutputs]  # by the names of `Architecture`

    def create_probe(self, tensors: Any) -> Any:
        """Create a model with the same weights that outputs these tensors of `layers`."""
        return keras.Model(self.model.input, tensors)


def build_network(architecture: Architecture, seed: int, frozen_count: int = 0) -> Network:
    """The first `frozen_count` hidden layers are not trained."""
    spec, inputs, rng = architecture.spec, architecture.inputs, np.random.default_rng(seed)
    seeds = iter(lambda: int(rng.integers(2**31)), None)
    encoded = keras.Input((inputs.width,))
    unbounded_inputs = encoded[:, : inputs.dense_count] if inputs.vocabulary_sizes else encoded
    dense_inputs = _clip_to_training_range(unbounded_inputs) if architecture.has_trend else unbounded_inputs
    context = BuildContext(dense_inputs, clip_smoothly(dense_inputs), _build_embeddings(encoded, inputs, seeds), seeds)
    x = concatenate_tensors([dense_inputs, *context.embeddings] if inputs.dense_count else context.embeddings)
    layers = {"input": LayerOutputs(encoded if architecture.feature_layer else x)}
    for name, layer in architecture.hidden_layers.items():
        layers[name] = layer.build(x, context)
        x = layers[name].activations

    # With a zero output kernel, the hidden layers add nothing to a linear path until they have learned something.
    starts_at_zero = spec.linear_path or architecture.feature_layer or spec.network == "perceptron"
    initializer = create_initializer("zeros" if starts_at_zero else "glorot_uniform", seeds)
    output_layer = keras.layers.Dense(architecture.output_count, kernel_initializer=initializer, name="output")
    logits = output_layer(x)
    if architecture.has_linear_path:
        ridge = create_fixed_layer(keras.layers.Dense, architecture.output_count, name="ridge")(context.clipped_inputs)
        logits += scale_elementwise(ridge, keras.initializers.Ones(), name="ridge_scale")
    if architecture.has_trend:
        logits += create_fixed_layer(keras.layers.Dense, architecture.output_count, name="trend")(unbounded_inputs)
    network = Network(keras.Model(encoded, logits), layers | {"output": LayerOutputs(logits, logits, output_layer)})
    if frozen_count:
        network.create_probe(layers[str(frozen_count)].activations).trainable = False
    return network


def _clip_to_training_range(x: Tensor) -> Tensor:
    low, high = (
        create_fixed_layer(keras.layers.EinsumDense, "bf,f->bf", x.shape[1:], name=name)(keras.ops.ones_like(x))
        for name in BOUND_LAYER_NAMES
    )
    return keras.ops.minimum(keras.ops.maximum(x, low), high)


def _build_embeddings(encoded: Tensor, inputs: InputShape, seeds: Iterator[int]) -> list[Tensor]:
    embeddings = []
    for position, size in enumerate(inputs.vocabulary_sizes, inputs.dense_count):
        # Initialized near zero, a level that training never reaches stays neutral.
        initializer = create_initializer("random_uniform", seeds)
        layer = keras.layers.Embedding(size, EMBEDDING_WIDTH, embeddings_initializer=initializer)
        embeddings.append(layer(keras.ops.cast(encoded[:, position], "int32")))
    return embeddings
