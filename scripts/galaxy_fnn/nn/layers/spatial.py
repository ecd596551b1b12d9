"""Convolution and pooling, along one or two axes."""

import math
from abc import abstractmethod
from typing import Any, ClassVar

from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.nn.backend import Tensor, keras
from galaxy_fnn.nn.layers.base import UNKNOWN, BuildContext, KernelLayer, Layer, LayerOutputs, Shape, format_shape
from galaxy_fnn.options.layers import ACTIVATIONS, parse_sizes


class SlidingLayer(Layer):
    keras_name: ClassVar[str]  # without "1D" or "2D"

    @property
    @abstractmethod
    def window(self) -> Shape: ...

    @property
    @abstractmethod
    def strides(self) -> Shape: ...

    def compute_output_shape(self, shape: Shape, location: Message) -> Shape:
        *extent, channels = self._add_channel_axis(shape)
        if len(extent) != self.config.spatial_rank:
            code = "layer_needs_image" if self.config.spatial_rank == 2 else "layer_needs_sequence"
            raise UserError(code, layer=location, shape=format_shape(shape))
        sizes = []
        for size, window, stride in zip(extent, self.window, self.strides, strict=True):
            border = window - 1 if self.config.padding == "valid" else 0
            if UNKNOWN < size <= border:
                window_text, shape_text = format_shape(self.window), format_shape(tuple(extent))
                raise UserError("window_exceeds_input", layer=location, window=window_text, shape=shape_text)
            sizes.append(UNKNOWN if size == UNKNOWN else math.ceil((size - border) / stride))
        return (*sizes, channels)

    def _expand_sizes(self, text: str) -> Shape:
        """One size applies to every axis."""
        return (parse_sizes(text) * 2)[: self.config.spatial_rank]

    def _add_channel_axis(self, shape: Shape) -> Shape:
        """A flat row or a grayscale image has one channel."""
        return (*shape, 1) if len(shape) == self.config.spatial_rank else shape

    def _reshape_input(self, x: Tensor) -> Tensor:
        shape = self._add_channel_axis(x.shape[1:])
        return x if shape == x.shape[1:] else keras.layers.Reshape(shape)(x)

    def _create_keras_layer(self, *arguments: Any, **keywords: Any) -> Any:
        keras_class = getattr(keras.layers, f"{self.keras_name}{self.config.spatial_rank}D")
        return keras_class(*arguments, self.window, self.strides, self.config.padding, **keywords)


class Convolution(SlidingLayer, KernelLayer):
    keras_name = "Conv"

    @property
    def window(self) -> Shape:
        return self._expand_sizes(self.config.kernel)

    @property
    def strides(self) -> Shape:
        return self._expand_sizes(self.config.stride or "1")

    @property
    def title(self) -> str:
        config = self.config
        return f"Convolution, {config.filters} filters of {format_shape(self.window)}, {ACTIVATIONS[config.activation]}"

    def compute_output_shape(self, shape: Shape, location: Message) -> Shape:
        return (*super().compute_output_shape(shape, location)[:-1], self.config.filters)

    def count_parameters(self, shape: Shape) -> int:
        channels = self._add_channel_axis(shape)[-1]
        return (math.prod(self.window) * channels + 1) * self.count_sums(self.config.filters)

    def build(self, x: Tensor, context: BuildContext) -> LayerOutputs:
        layer = self._create_keras_layer(self.count_sums(self.config.filters), **self.create_kernel_arguments(context))
        return self.apply_kernel(layer, self._reshape_input(x))


class Pooling(SlidingLayer):
    @property
    def window(self) -> Shape:
        return self._expand_sizes(self.config.window)

    @property
    def strides(self) -> Shape:
        return self._expand_sizes(self.config.stride or self.config.window)

    @property
    def title(self) -> str:
        return f"{super().title} {format_shape(self.window)}"

    def build(self, x: Tensor, context: BuildContext) -> LayerOutputs:
        return LayerOutputs(self._create_keras_layer()(self._reshape_input(x)))


class MaxPooling(Pooling):
    keras_name = "MaxPooling"


class AveragePooling(Pooling):
    keras_name = "AveragePooling"


class GlobalPooling(Layer):
    keras_name: ClassVar[str]

    def compute_output_shape(self, shape: Shape, location: Message) -> Shape:
        if len(shape) == 1:
            raise UserError("global_pooling_needs_channels", layer=location)
        return shape[-1:]

    def build(self, x: Tensor, context: BuildContext) -> LayerOutputs:
        return LayerOutputs(getattr(keras.layers, f"{self.keras_name}{len(x.shape) - 2}D")()(x))


class GlobalMaxPooling(GlobalPooling):
    keras_name = "GlobalMaxPooling"


class GlobalAveragePooling(GlobalPooling):
    keras_name = "GlobalAveragePooling"
