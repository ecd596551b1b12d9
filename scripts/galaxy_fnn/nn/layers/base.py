"""The interface of a layer type. Shapes are those of one row's values, with channels last."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from galaxy_fnn.errors import Message
from galaxy_fnn.nn.backend import Tensor, keras
from galaxy_fnn.options.layers import LAYER_LABELS, LayerConfig
from galaxy_fnn.preprocessing.shape import InputShape

type Shape = tuple[int, ...]

UNKNOWN = 0  # a size that the table will determine
UNKNOWN_INPUTS = InputShape(UNKNOWN, UNKNOWN)


def format_shape(shape: Shape) -> str:
    return " x ".join(f"{size:,}" if size else "?" for size in shape)


@dataclass(frozen=True)
class BuildContext:
    """The parts of a network's input, as symbolic tensors, and a source of seeds."""

    dense_inputs: Tensor
    clipped_inputs: Tensor  # `dense_inputs` after smooth clipping
    embeddings: list[Tensor]
    seeds: Iterator[int]


@dataclass(frozen=True)
class LayerOutputs:
    activations: Tensor
    weighted_sums: Tensor = None  # before the activation
    kernel_layer: Any = None  # the Keras layer that computes them


@dataclass(frozen=True)
class Layer(ABC):
    has_kernel: ClassVar[bool] = False
    is_stochastic: ClassVar[bool] = False  # it only acts in training
    uses_batch_statistics: ClassVar[bool] = False

    config: LayerConfig
    inputs: InputShape = UNKNOWN_INPUTS  # of the whole network

    @property
    def title(self) -> str:
        return LAYER_LABELS[self.config.type].partition(":")[0]

    def compute_output_shape(self, shape: Shape, location: Message) -> Shape:
        """`location` names the layer in an error."""
        return shape

    def count_parameters(self, shape: Shape) -> int:
        """`shape` is that of the layer's input."""
        return 0

    @abstractmethod
    def build(self, x: Tensor, context: BuildContext) -> LayerOutputs:
        """Use built-in Keras layers and operations only, so that an exported model needs no custom code."""


class KernelLayer(Layer):
    """A dense or convolution layer."""

    has_kernel = True

    def count_sums(self, unit_count: int) -> int:
        """A gated unit has two weighted sums."""
        return 2 * unit_count if self.config.activation == "gated" else unit_count

    def create_kernel_arguments(self, context: BuildContext) -> dict[str, Any]:
        config = self.config
        return {
            "kernel_initializer": create_initializer(config.initializer, context.seeds),
            "kernel_regularizer": keras.regularizers.L1L2(config.l1, config.l2) if config.l1 or config.l2 else None,
        }

    def apply_kernel(self, kernel_layer: Any, x: Tensor) -> LayerOutputs:
        sums = kernel_layer(x)
        if self.config.activation != "gated":
            return LayerOutputs(keras.layers.Activation(self.config.activation)(sums), sums, kernel_layer)
        # Half of the sums scale the other half, so that a unit can learn a product of its inputs.
        signal, gate = keras.ops.split(sums, 2, axis=-1)
        return LayerOutputs(keras.ops.silu(signal) * (1 + gate), sums, kernel_layer)


def create_initializer(name: str, seeds: Iterator[int]) -> Any:
    return name if name == "zeros" else type(keras.initializers.get(name))(seed=next(seeds))


def concatenate_tensors(tensors: list[Tensor]) -> Tensor:
    return keras.ops.concatenate(tensors, axis=1) if len(tensors) > 1 else tensors[0]
