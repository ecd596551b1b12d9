"""The recommended network's first layer: each input, its piecewise-linear encoding and principal components.

All have learned gates, which an L1 penalty pulls towards zero.
"""

from typing import TYPE_CHECKING, Any

from galaxy_fnn.errors import Message
from galaxy_fnn.nn.backend import Tensor, keras
from galaxy_fnn.nn.layers.base import BuildContext, Layer, LayerOutputs, Shape, concatenate_tensors

if TYPE_CHECKING:
    import numpy as np

# These are part of the model format: stored weights are only valid with these values.
GATE_RATE_FACTOR = 4.0  # a gate learns this many times as fast as the other weights
BIN_SCALE, COMPONENT_SCALE = 2.0, 0.5
SMOOTH_CLIP_BOUND = 3.0


class FeatureWeighting(Layer):
    @property
    def title(self) -> str:
        parts = ["Feature weighting"]
        if self.config.bins:
            parts.append(f"{self.config.bins} bins")
        if self.config.components:
            parts.append(f"{self.config.components} components")
        return ", ".join(parts)

    @property
    def bin_count(self) -> int:
        """Over all numeric inputs."""
        return self.config.bins * self.inputs.numeric_count

    @property
    def component_count(self) -> int:
        return self.config.components if self.inputs.numeric_count else 0

    def compute_output_shape(self, shape: Shape, location: Message) -> Shape:
        return (shape[0] + self.bin_count + self.component_count,)

    def count_parameters(self, shape: Shape) -> int:
        inputs = self.inputs
        return 2 * inputs.dense_count + 3 * self.bin_count + (inputs.numeric_count + 2) * self.component_count

    def build(self, x: Tensor, context: BuildContext) -> LayerOutputs:
        if not self.inputs.dense_count:
            return LayerOutputs(x)
        bins, numeric_count, einsum = self.config.bins, self.inputs.numeric_count, keras.layers.EinsumDense
        scale_layer = create_fixed_layer(einsum, "bf,f->bf", (self.inputs.dense_count,), name="feature_scale")
        feature_scale = scale_layer(keras.ops.ones_like(context.clipped_inputs))
        parts = [self._apply_gates(context.clipped_inputs * feature_scale)]
        numeric_inputs = context.dense_inputs[:, :numeric_count]
        if self.bin_count:
            lines = create_fixed_layer(einsum, "bf,kf->bkf", (bins, numeric_count), bias_axes="kf", name="bins")
            encoded = (keras.ops.clip(lines(numeric_inputs), 0, 1) - compute_bin_means(bins)) * (BIN_SCALE / bins**0.5)
            parts.append(keras.layers.Flatten()(self._apply_gates(encoded * feature_scale[:, None, :numeric_count])))
        if self.component_count:
            components = create_fixed_layer(keras.layers.Dense, self.component_count, name="components")(numeric_inputs)
            parts.append(self._apply_gates(clip_smoothly(components) * COMPONENT_SCALE))
        return LayerOutputs(concatenate_tensors(parts + context.embeddings))

    def _apply_gates(self, x: Tensor) -> Tensor:
        strength = self.config.sparsity * GATE_RATE_FACTOR / self.inputs.dense_count
        penalty = keras.regularizers.L1(strength) if strength else None
        initializer = keras.initializers.Constant(1 / GATE_RATE_FACTOR)
        return scale_elementwise(x, initializer, kernel_regularizer=penalty) * GATE_RATE_FACTOR


def compute_bin_means(bin_count: int) -> "np.ndarray":
    """Return the mean of each bin's input on the training rows, as a column."""
    import numpy as np  # not at the top, so that `build` does without it

    return ((bin_count - 0.5 - np.arange(bin_count)) / bin_count).astype(np.float32)[:, None]


def clip_smoothly(x: Tensor) -> Tensor:
    return x * keras.ops.rsqrt(1 + keras.ops.square(x / SMOOTH_CLIP_BOUND))


def scale_elementwise(x: Tensor, initializer: Any, **keywords: Any) -> Tensor:
    """Multiply each value by a learned factor."""
    axes = "kf" if len(x.shape) == 3 else "f"
    return keras.layers.EinsumDense(
        f"b{axes},{axes}->b{axes}", x.shape[1:], kernel_initializer=initializer, **keywords
    )(x)


def create_fixed_layer(keras_class: Any, *arguments: Any, **keywords: Any) -> Any:
    """Create a layer that is not trained; `compute_initial_weights` gives its weights."""
    return keras_class(*arguments, kernel_initializer="zeros", trainable=False, **keywords)
