"""The layers that a user can stack, and their short spelling on the command line."""

import re
from typing import Any, Self

from pydantic import field_validator, model_validator

from galaxy_fnn import limits
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.options.declaration import Options, declare_option

# Keys are Keras's own names, except `gated`.
ACTIVATIONS = {
    "relu": "ReLU",
    "linear": "Linear",
    "sigmoid": "Sigmoid",
    "tanh": "Tanh",
    "leaky_relu": "Leaky ReLU",
    "elu": "ELU",
    "selu": "SELU",
    "gelu": "GELU",
    "silu": "SiLU",
    "mish": "Mish",
    "softplus": "Softplus",
    "gated": "Gated SiLU",
}
INITIALIZERS = {
    "glorot_uniform": "Glorot uniform",
    "glorot_normal": "Glorot normal",
    "he_uniform": "He uniform",
    "he_normal": "He normal",
    "lecun_uniform": "LeCun uniform",
    "lecun_normal": "LeCun normal",
    "orthogonal": "Orthogonal",
    "random_normal": "Small random numbers",
    "zeros": "Zeros (to show why this fails)",
}
LAYER_LABELS = {
    "dense": "Dense (fully connected)",
    "dropout": "Dropout",
    "batch_norm": "Batch normalization",
    "layer_norm": "Layer normalization",
    "noise": "Gaussian noise",
    "activation": "Activation alone",
    "features": "Feature weighting (first layer only)",
    "reshape": "Reshape: turn a row into an image or sequence",
    "conv2d": "2-D convolution: for images",
    "max_pool2d": "2-D max pooling",
    "average_pool2d": "2-D average pooling",
    "conv1d": "1-D convolution: for spectra and sequences",
    "max_pool1d": "1-D max pooling",
    "average_pool1d": "1-D average pooling",
    "global_max_pool": "Global max pooling",
    "global_average_pool": "Global average pooling",
    "flatten": "Flatten: back to a row",
}

WHEN_CONVOLUTION = ("type", "conv1d", "conv2d")
WHEN_POOLING = ("type", "max_pool1d", "max_pool2d", "average_pool1d", "average_pool2d")
WHEN_SPATIAL = (*WHEN_CONVOLUTION, *WHEN_POOLING[1:])
WHEN_KERNEL = (*WHEN_CONVOLUTION, "dense")
WHEN_FEATURES = ("type", "features")
WEIGHTS_SECTION = "Initial weights and penalties"
SIZES_PATTERN = r"^[(\[ ]*(-1|[1-9]\d{0,6})([ ,xX×]+(-1|[1-9]\d{0,6}))*[,)\] ]*$"


def declare_sizes(default: str | None, label: str, help: str, when: tuple[str, ...]) -> Any:
    return declare_option(default, label, help, pattern=SIZES_PATTERN, when=when)


class LayerConfig(Options):
    type: str = declare_option("dense", "Layer type", choices=LAYER_LABELS)
    units: int = declare_option(
        32, "Units", "The number of neurons.", low=1, high=limits.MAX_UNITS, when=("type", "dense")
    )
    shape: str = declare_sizes(
        "28x28", "Shape", "Height x width, then any channels: 8x8 or 100x100x3. Filled row by row.", ("type", "reshape")
    )
    filters: int = declare_option(
        16, "Filters", "Each learns to find one pattern.", low=1, high=4096, when=WHEN_CONVOLUTION
    )
    kernel: str = declare_sizes("3", "Filter size", "In an image, 3 means 3x3.", WHEN_CONVOLUTION)
    activation: str = declare_option("relu", "Activation", choices=ACTIVATIONS, when=(*WHEN_KERNEL, "activation"))
    window: str = declare_sizes("2", "Pool size", "In an image, 2 means 2x2.", WHEN_POOLING)
    stride: str | None = declare_sizes(
        None, "Stride", "The step. Blank: 1 for a filter, and its size for a pool.", WHEN_SPATIAL
    )
    padding: str = declare_option(
        "valid", "Padding", choices={"valid": "None: the edges shrink", "same": "Keep the size"}, when=WHEN_SPATIAL
    )
    initializer: str = declare_option(
        "glorot_uniform", "Initial weights", choices=INITIALIZERS, when=WHEN_KERNEL, section=WEIGHTS_SECTION
    )
    l1: float = declare_option(
        0.0, "L1 penalty", "Drives weights to zero. Try 0.0001.", low=0, when=WHEN_KERNEL, section=WEIGHTS_SECTION
    )
    l2: float = declare_option(
        0.0, "L2 penalty", "Keeps weights small. Try 0.001.", low=0, when=WHEN_KERNEL, section=WEIGHTS_SECTION
    )
    rate: float = declare_option(
        0.2,
        "Dropout rate",
        "The fraction of values set to zero in training.",
        low=0,
        high=0.99,
        when=("type", "dropout"),
    )
    stddev: float = declare_option(
        0.1, "Standard deviation", "Of the noise added in training.", low=0, high=1, when=("type", "noise")
    )
    bins: int = declare_option(
        16,
        "Bins",
        "Piecewise-linear encoding: each number also enters as one input for each quantile bin.",
        low=0,
        high=256,
        when=WHEN_FEATURES,
    )
    components: int = declare_option(
        0, "Principal components", "Added as inputs. They help with spectra.", low=0, high=1000, when=WHEN_FEATURES
    )
    sparsity: float = declare_option(
        0.05, "Sparsity", "An L1 penalty that shrinks unhelpful columns.", low=0, when=WHEN_FEATURES
    )

    @field_validator("shape", "kernel", "window", "stride", mode="before")
    @classmethod
    def _normalize_sizes(cls, value: Any) -> str | None:
        """Accept 3, "8 x 8" or, as Keras writes it, (28, 28, 1)."""
        if value is None:
            return None
        if not re.fullmatch(SIZES_PATTERN, str(value)):
            raise ValueError(Message("invalid_size", value=value))
        return "x".join(re.findall(r"-?\d+", str(value)))

    @model_validator(mode="after")
    def _validate_sizes(self) -> Self:
        if self.spatial_rank:
            for text in (self.kernel, self.window, self.stride or "1"):
                if len(sizes := parse_sizes(text)) not in (1, self.spatial_rank) or -1 in sizes:
                    raise ValueError(Message("size_unsuited_to_layer", value=text, rank=self.spatial_rank))
        if len(shape := parse_sizes(self.shape)) > 3 or shape.count(-1) > 1:
            raise ValueError(Message("invalid_shape", value=self.shape))
        if self.type == "activation" and self.activation == "gated":
            raise ValueError(Message("gated_activation_needs_weights"))
        return self

    @property
    def spatial_rank(self) -> int:
        """The number of axes that a convolution or pooling layer slides along; 0 for other layers."""
        return int(self.type[-2]) if self.type in WHEN_SPATIAL else 0


def parse_sizes(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split("x")))


def parse_layers(text: str) -> list[dict[str, Any]]:
    """Parse `64:relu:l2=0.01,dropout:0.2` or `reshape:8x8,conv2d:16:3:relu`.

    Positional values fill a layer's options in the order of their declaration.
    """
    if text.strip().lower() in ("", "none"):
        return []
    return [_parse_layer(part, number) for number, part in enumerate(text.lower().split(","), 1)]


def _parse_layer(text: str, number: int) -> dict[str, Any]:
    tokens = [token.strip() for token in text.split(":")]
    layer_type = tokens.pop(0) if tokens[0][:1].isalpha() else "dense"
    if layer_type not in LAYER_LABELS:
        raise UserError("unknown_layer_type", number=number, value=text, choices=list(LAYER_LABELS))
    names = [name for name, option in LayerConfig.get_declarations().items() if layer_type in option.form.when[1:]]
    positional = [token for token in tokens if "=" not in token]
    if len(positional) > len(names):
        raise UserError(
            "too_many_layer_values", number=number, value=text, type=layer_type, names=names or ["no values"]
        )
    keywords = dict(token.split("=", 1) for token in tokens if "=" in token)
    return {"type": layer_type, **dict(zip(names, positional, strict=False)), **keywords}
