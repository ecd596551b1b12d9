"""The hyperparameters that `tune` searches, and the spec that a choice of them stands for."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.options.layers import LayerConfig
from galaxy_fnn.options.tools import TuneOptions

# Name -> its option, its type, and whether its ranges are logarithmic.
HYPERPARAMETERS: dict[str, tuple[str, type, bool]] = {
    "depth": ("depths", int, False),
    "width": ("widths", int, True),
    "activation": ("activations", str, False),
    "dropout": ("dropouts", float, False),
    "weight_decay": ("weight_decays", float, True),
    "learning_rate": ("learning_rates", float, True),
    "batch_size": ("batch_sizes", int, True),
    "optimizer": ("optimizers", str, False),
}
LAYER_HYPERPARAMETERS = {"depth", "width", "activation", "dropout"}
GRID_POINTS = 3


@dataclass(frozen=True)
class Dimension:
    name: str
    values: list[Any]  # the choices, or the bounds of a range
    is_range: bool
    is_integer: bool
    is_logarithmic: bool

    def create_grid(self) -> list[Any]:
        if not self.is_range:
            return self.values
        spacing = np.geomspace if self.is_logarithmic else np.linspace
        return sorted({self._round_value(point) for point in spacing(self.values[0], self.values[1], GRID_POINTS)})

    def suggest_value(self, trial: Any, on_grid: bool) -> Any:
        if on_grid or not self.is_range:
            return trial.suggest_categorical(self.name, self.create_grid())
        suggest = trial.suggest_int if self.is_integer else trial.suggest_float
        return self._round_value(suggest(self.name, *self.values, log=self.is_logarithmic))

    def _round_value(self, value: float) -> float:
        return round(value) if self.is_integer else float(f"{value:.3g}")


def parse_search_space(options: TuneOptions, base: ModelConfig) -> list[Dimension]:
    space = []
    for name, (option, value_type, is_logarithmic) in HYPERPARAMETERS.items():
        if not (text := getattr(options, option).strip().lower()):
            continue
        is_range = ":" in text and value_type is not str
        if value_type is float and (match := re.search(r"(?<![\d.])0,\d+(?![\d.e])", text)):
            raise UserError("decimal_comma_in_list", option=option, value=match[0], number=match[0].replace(",", "."))
        try:
            values = _parse_values(text, value_type, is_range)
            for value in values:
                apply_hyperparameters(base, {name: value})
        except (ValueError, UserError) as error:
            reason = error if isinstance(error, UserError) else Message("hint_list_or_range")
            raise UserError("invalid_search_range", option=option, value=text, reason=reason) from None
        space.append(Dimension(name, values, is_range, value_type is int, is_logarithmic and min(values) > 0))
    if not space:
        raise UserError("empty_search_space")
    return space


def apply_hyperparameters(base: ModelConfig, values: dict[str, Any]) -> ModelConfig:
    changes = {name: value for name, value in values.items() if name not in LAYER_HYPERPARAMETERS}
    if "batch_size" in values:
        changes["descent"] = "mini_batch"
    if values.keys() & LAYER_HYPERPARAMETERS:
        changes["layers"] = _replace_layers(base.layers, values)
    return base.copy_with(**changes)


def _parse_values(text: str, value_type: type, is_range: bool) -> list[Any]:
    values = [value_type(part.strip()) for part in text.split(":" if is_range else ",")]
    if (is_range and len(values) != 2) or (value_type is not str and not all(0 <= v < math.inf for v in values)):
        raise ValueError(f"{text!r} is not a list or range of finite, non-negative values")
    return sorted(values) if is_range else list(dict.fromkeys(values))


def _replace_layers(layers: list[LayerConfig], values: dict[str, Any]) -> list[LayerConfig]:
    """Replace everything from the first dense layer on with equal blocks."""
    dense_indices = [index for index, layer in enumerate(layers) if layer.type == "dense"]
    start = dense_indices[0] if dense_indices else len(layers)
    first = layers[start] if dense_indices else LayerConfig()
    block = [
        first.copy_with(units=values.get("width", first.units), activation=values.get("activation", first.activation))
    ]
    block += [layer for layer in layers[start + 1 : start + 2] if layer.type.endswith("_norm")]
    if rate := values.get("dropout", next((layer.rate for layer in layers if layer.type == "dropout"), 0)):
        block.append(LayerConfig.validate_options({"type": "dropout", "rate": rate}))
    depth: int = values.get("depth", max(1, len(dense_indices)))
    return layers[:start] + block * min(depth, 1000)
