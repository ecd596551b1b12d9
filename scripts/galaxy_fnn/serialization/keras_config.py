"""Translate the JSON architecture of a Keras 2 or 3 model, which Galaxy-ML also writes."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from galaxy_fnn import limits
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.nn.layers import LAYERS
from galaxy_fnn.nn.layers.base import UNKNOWN, Shape, format_shape
from galaxy_fnn.options.config import OUTPUT_ACTIVATIONS
from galaxy_fnn.options.layers import INITIALIZERS, LayerConfig
from galaxy_fnn.serialization.imported_network import ImportedNetwork

type Json = dict[str, Any]

LAYER_TYPES = {
    "Dense": "dense",
    "Dropout": "dropout",
    "GaussianNoise": "noise",
    "BatchNormalization": "batch_norm",
    "LayerNormalization": "layer_norm",
    "Reshape": "reshape",
    "Flatten": "flatten",
    **dict.fromkeys(["Activation", "ReLU", "LeakyReLU", "ELU", "Softmax"], "activation"),
    **{f"Conv{rank}D": f"conv{rank}d" for rank in (1, 2)},
    **{f"{kind}Pooling{rank}D": f"{kind.lower()}_pool{rank}d" for kind in ("Max", "Average") for rank in (1, 2)},
    **{f"Global{kind}Pooling{rank}D": f"global_{kind.lower()}_pool" for kind in ("Max", "Average") for rank in (1, 2)},
}
# Keras argument -> layer option
OPTION_NAMES = {name: name for name in ("units", "filters", "activation", "padding", "rate", "stddev")} | {
    "kernel_size": "kernel",
    "pool_size": "window",
    "strides": "stride",
    "target_shape": "shape",
}
# Arguments that change what a layer computes, and their only supported value.
FIXED_ARGUMENTS = {
    "data_format": "channels_last",
    "dilation_rate": 1,
    "groups": 1,
    "epsilon": 0.001,
    "center": True,
    "scale": True,
    "rms_scaling": False,
    "keepdims": False,
    "max_value": None,
    "threshold": 0,
    "quantization_config": None,
    "axis": -1,
}
NEGATIVE_SLOPES = {"ReLU": 0, "LeakyReLU": 0.2, "ELU": 1}
TRAINING_ARGUMENTS = ("bias_regularizer", "activity_regularizer", "kernel_constraint", "bias_constraint", "noise_shape")
LOSSES = {
    "meansquarederror": "mse",
    "meanabsoluteerror": "mae",
    "logcosh": "log_cosh",
    "binarycrossentropy": "binary_crossentropy",
    "categoricalcrossentropy": "categorical_crossentropy",
    "sparsecategoricalcrossentropy": "categorical_crossentropy",
} | {name: name for name in ("mse", "mae", "huber", "poisson")}
IMPORTED_OUTPUT_ACTIVATIONS = [name for name in OUTPUT_ACTIVATIONS if name not in ("auto", "step")]


def parse_keras_config(content: bytes) -> tuple[ImportedNetwork, list[Json]]:
    """Return the network without its weights, and the entries of its Keras layers."""
    try:
        return _translate_model(json.loads(content))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, ArithmeticError):
        raise UserError("invalid_keras_config") from None


def _translate_model(model: Json) -> tuple[ImportedNetwork, list[Json]]:
    if model["class_name"] not in ("Sequential", "Functional", "Model"):
        raise UserError("unsupported_keras_model", class_name=model["class_name"])
    all_entries = model["config"]["layers"]
    if len(all_entries) > 2 * limits.MAX_LAYERS:
        raise UserError("too_many_layers", count=len(all_entries), limit=limits.MAX_LAYERS)
    shape = input_shape = _get_input_shape(model)
    layers: list[Json] = []
    diagnostics: list[Message] = []
    if len(input_shape) > 1:  # a table's row is flat
        layers.append({"type": "reshape", "shape": [size or -1 for size in shape]})
        diagnostics.append(Message("reshape_inserted", shape=format_shape(input_shape)))
    entries = [entry for entry in all_entries if entry["class_name"] != "InputLayer"]
    for number, entry in enumerate(entries, 1):
        location = Message("keras_layer", number=number, class_name=entry["class_name"])
        values = _translate_layer(entry, len(shape), location, diagnostics)
        without_activation = {key: value for key, value in values.items() if key != "activation"}
        config = LayerConfig.validate_options(without_activation, Message("in_unsupported_layer", layer=location))
        shape = LAYERS[config.type](config).compute_output_shape(shape, location)
        if config.type == "activation" and layers and layers[-1].get("activation") == "linear":
            layers[-1]["activation"] = values["activation"]
        else:
            layers.append(values)
    _validate_sequential(all_entries)
    *hidden, output = layers
    if output["type"] != "dense" or output["activation"] not in IMPORTED_OUTPUT_ACTIVATIONS:
        raise UserError(
            "unsupported_keras_output",
            class_name=entries[-1]["class_name"],
            activation=output.get("activation", "none"),
            choices=IMPORTED_OUTPUT_ACTIVATIONS,
        )
    network = ImportedNetwork(
        hidden_layers=[
            LayerConfig.validate_options(values, Message("in_unsupported_layer", layer=f"Hidden layer {number}"))
            for number, values in enumerate(hidden, 1)
        ],
        input_count=math.prod(input_shape),
        output_count=shape[0],
        output_activation=output["activation"],
        loss=LOSSES.get(_normalize_identifier((model.get("compile_config") or {}).get("loss")), "auto"),
        diagnostics=diagnostics,
    )
    return network, entries


def _normalize_identifier(identifier: object) -> str:
    """Keras names a loss or initializer as "he_normal" or as {"class_name": "HeNormal"}."""
    name = identifier.get("class_name") if isinstance(identifier, dict) else identifier
    return str(name).lower().replace("_", "")


def _get_input_shape(model: Json) -> Shape:
    first = model["config"]["layers"][0]["config"]
    shape = first.get("batch_shape") or first.get("batch_input_shape") or model["config"].get("build_input_shape")
    return tuple(int(size or UNKNOWN) for size in shape[1:]) if shape else (UNKNOWN,)


def _translate_layer(entry: Json, rank: int, location: Message, diagnostics: list[Message]) -> Json:
    class_name, config = entry["class_name"], entry["config"]
    is_builtin = not entry.get("registered_name") and entry.get("module", "keras").startswith("keras")
    if class_name not in LAYER_TYPES or not is_builtin:
        raise UserError("unsupported_keras_layer", layer=location, choices=list(LAYER_TYPES))
    fixed = FIXED_ARGUMENTS | dict.fromkeys(["alpha", "negative_slope"], NEGATIVE_SLOPES.get(class_name))
    for key in config.keys() & fixed.keys():
        items = config[key] if isinstance(config[key], list) else [config[key]]
        if not ((key == "axis" and items == [rank]) or all(_is_equal(item, fixed[key]) for item in items)):
            raise UserError(
                "unsupported_keras_argument", layer=location, name=key, value=config[key], expected=str(fixed[key])
            )
    values: Json = {"type": LAYER_TYPES[class_name]}
    values |= {option: config[key] for key, option in OPTION_NAMES.items() if key in config}
    if values["type"] == "activation":
        values.setdefault("activation", class_name.lower().replace("leaky", "leaky_"))
    if isinstance(activation := values.get("activation"), dict):
        raise UserError("custom_activation", layer=location, name=activation.get("config"))
    if activation == "swish":
        values["activation"] = "silu"
    training_values, dropped = _translate_training_arguments(config)
    if dropped:
        diagnostics.append(Message("keras_arguments_dropped", layer=location, names=dropped))
    return values | training_values


def _is_equal(value: Any, expected: Any) -> bool:
    if isinstance(value, float) and expected:
        return math.isclose(value, expected, rel_tol=1e-6)
    return bool(value == expected)


def _translate_training_arguments(config: Json) -> tuple[Json, list[str]]:
    """Return the supported ones as options, and the names of the others, which do not affect predictions."""
    values: Json = {}
    dropped = [key for key in TRAINING_ARGUMENTS if _has_effect(config.get(key))]
    if config.get("use_bias") is False:
        dropped.append("use_bias")
    if initializer := config.get("kernel_initializer"):
        names = {_normalize_identifier(name): name for name in INITIALIZERS}
        if name := names.get(_normalize_identifier(initializer)):
            values["initializer"] = name
        else:
            dropped.append("kernel_initializer")
    if penalty := config.get("kernel_regularizer"):
        if re.fullmatch("L1|L2|L1L2", penalty["class_name"]):
            values |= {key: float(f"{penalty['config'].get(key, 0):.6g}") for key in ("l1", "l2")}
        else:
            dropped.append("kernel_regularizer")
    return values, dropped


def _has_effect(value: Any) -> bool:
    """A form may fill in a penalty of zero."""
    return any(value["config"].values()) if isinstance(value, dict) and value.get("config") else bool(value)


def _validate_sequential(entries: list[Json]) -> None:
    """A functional model is accepted if each layer feeds only the next."""
    names = [entry["config"].get("name") for entry in entries]
    for index, entry in enumerate(entries):
        nodes = entry.get("inbound_nodes")
        sources = [text for text in _iterate_strings(nodes) if text in names]
        if nodes is not None and (len(nodes) > 1 or sources != names[:index][-1:]):
            raise UserError("keras_model_branches", name=names[index])


def _iterate_strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _iterate_strings(item)
