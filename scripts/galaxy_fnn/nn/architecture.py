"""A spec's layers together with the sizes of input and output. Shapes and counts need no Keras."""

import math
from dataclasses import dataclass
from functools import cached_property

from galaxy_fnn import limits
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.nn.layers import LAYERS
from galaxy_fnn.nn.layers.base import UNKNOWN, UNKNOWN_INPUTS, Layer, Shape
from galaxy_fnn.nn.layers.core import validate_flat_shape
from galaxy_fnn.nn.layers.feature_weighting import FeatureWeighting
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.preprocessing.shape import InputShape

EMBEDDING_WIDTH = 16  # part of the model format


@dataclass(frozen=True)
class LayerSummary:
    title: str
    shape: Shape
    parameter_count: int

    @property
    def unit_count(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True)
class Architecture:
    """Of one ensemble member. A layer's name is "input", its number from 1, or "output"."""

    spec: ModelConfig
    inputs: InputShape = UNKNOWN_INPUTS
    output_count: int = UNKNOWN

    @cached_property
    def hidden_layers(self) -> dict[str, Layer]:
        return {str(number): LAYERS[c.type](c, self.inputs) for number, c in enumerate(self.spec.layers, 1)}

    @property
    def feature_layer(self) -> FeatureWeighting | None:
        first = self.hidden_layers.get("1")
        return first if isinstance(first, FeatureWeighting) else None

    @property
    def kernel_layer_names(self) -> list[str]:
        return [*(name for name, layer in self.hidden_layers.items() if layer.has_kernel), "output"]

    @property
    def has_linear_path(self) -> bool:
        return self.spec.linear_path and self.inputs.dense_count > 0

    @property
    def has_trend(self) -> bool:
        return self.spec.trend and self.inputs.dense_count > 0

    @property
    def uses_batch_statistics(self) -> bool:
        return any(layer.uses_batch_statistics for layer in self.hidden_layers.values())

    def summarize_layers(self) -> dict[str, LayerSummary]:
        """Raises `UserError` if a layer does not fit the shape that it receives."""
        inputs, output_count = self.inputs, self.output_count
        shape: Shape = (inputs.dense_count + EMBEDDING_WIDTH * len(inputs.vocabulary_sizes),)
        summaries = {"input": LayerSummary("Input", shape, EMBEDDING_WIDTH * sum(inputs.vocabulary_sizes))}
        for name, layer in self.hidden_layers.items():
            output_shape = layer.compute_output_shape(shape, Message("hidden_layer", number=name, title=layer.title))
            summaries[name] = LayerSummary(layer.title, output_shape, layer.count_parameters(shape))
            shape = output_shape
        validate_flat_shape(shape, Message("output_layer", number=len(self.hidden_layers)))
        if self.has_linear_path:
            count = (inputs.dense_count + 2) * output_count
            summaries["linear_path"] = LayerSummary("Linear path from the input", (output_count,), count)
        if self.has_trend:
            count = (inputs.dense_count + 1) * output_count + 2 * inputs.dense_count
            summaries["trend"] = LayerSummary("Linear trend, and the inputs' range", (output_count,), count)
        title = f"Output, {self.spec.output_activation}"
        return summaries | {"output": LayerSummary(title, (output_count,), (shape[0] + 1) * output_count)}

    def count_parameters(self) -> int:
        """Count those of one member. Raises `UserError` if all members together exceed the limit."""
        count = sum(layer.parameter_count for layer in self.summarize_layers().values())
        if (total := count * (self.spec.members or 1)) > limits.MAX_PARAMETERS:
            raise UserError("too_many_parameters", count=total, limit=limits.MAX_PARAMETERS)
        return count
