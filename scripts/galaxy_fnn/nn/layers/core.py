"""Layers without a spatial extent."""

import math

from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.nn.backend import Tensor, keras
from galaxy_fnn.nn.layers.base import UNKNOWN, BuildContext, KernelLayer, Layer, LayerOutputs, Shape, format_shape
from galaxy_fnn.options.layers import ACTIVATIONS, parse_sizes


def validate_flat_shape(shape: Shape, location: Message) -> None:
    if len(shape) > 1:
        raise UserError("layer_needs_flat_input", layer=location, shape=format_shape(shape))


class Dense(KernelLayer):
    @property
    def title(self) -> str:
        return f"Dense, {ACTIVATIONS[self.config.activation]}"

    def compute_output_shape(self, shape: Shape, location: Message) -> Shape:
        validate_flat_shape(shape, location)
        return (self.config.units,)

    def count_parameters(self, shape: Shape) -> int:
        return (shape[0] + 1) * self.count_sums(self.config.units)

    def build(self, x: Tensor, context: BuildContext) -> LayerOutputs:
        dense = keras.layers.Dense(self.count_sums(self.config.units), **self.create_kernel_arguments(context))
        return self.apply_kernel(dense, x)


class Activation(Layer):
    @property
    def title(self) -> str:
        return ACTIVATIONS[self.config.activation]

    def build(self, x: Tensor, context: BuildContext) -> LayerOutputs:
        return LayerOutputs(keras.layers.Activation(self.config.activation)(x))


class Dropout(Layer):
    is_stochastic = True

    @property
    def title(self) -> str:
        return f"Dropout {self.config.rate:g}"

    def build(self, x: Tensor, context: BuildContext) -> LayerOutputs:
        return LayerOutputs(keras.layers.Dropout(self.config.rate, seed=next(context.seeds))(x))


class GaussianNoise(Layer):
    is_stochastic = True

    @property
    def title(self) -> str:
        return f"Gaussian noise {self.config.stddev:g}"

    def build(self, x: Tensor, context: BuildContext) -> LayerOutputs:
        return LayerOutputs(keras.layers.GaussianNoise(self.config.stddev, seed=next(context.seeds))(x))


class BatchNormalization(Layer):
    uses_batch_statistics = True

    def count_parameters(self, shape: Shape) -> int:
        return 4 * shape[-1]

    def build(self, x: Tensor, context: BuildContext) -> LayerOutputs:
        return LayerOutputs(keras.layers.BatchNormalization()(x))


class LayerNormalization(Layer):
    def count_parameters(self, shape: Shape) -> int:
        return 2 * shape[-1]

    def build(self, x: Tensor, context: BuildContext) -> LayerOutputs:
        return LayerOutputs(keras.layers.LayerNormalization()(x))


class Reshape(Layer):
    @property
    def title(self) -> str:
        return f"Reshape to {self.config.shape.replace('x', ' x ')}"

    def compute_output_shape(self, shape: Shape, location: Message) -> Shape:
        target, size = parse_sizes(self.config.shape), math.prod(shape)
        expected = abs(math.prod(target))
        if size in (UNKNOWN, expected) or (-1 in target and size % expected == 0):
            return tuple(size // expected if axis == -1 else axis for axis in target)
        code = "reshape_needs_multiple" if -1 in target else "reshape_size_mismatch"
        raise UserError(code, layer=location, expected=expected, size=size, hint=Message("hint_change_shape"))

    def build(self, x: Tensor, context: BuildContext) -> LayerOutputs:
        return LayerOutputs(keras.layers.Reshape(parse_sizes(self.config.shape))(x))


class Flatten(Layer):
    def compute_output_shape(self, shape: Shape, location: Message) -> Shape:
        return (math.prod(shape),)

    def build(self, x: Tensor, context: BuildContext) -> LayerOutputs:
        return LayerOutputs(keras.layers.Flatten()(x))
