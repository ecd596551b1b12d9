"""Where Keras stores each layer's weights in an HDF5 file."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any


def generate_layer_paths(class_names: Iterable[str]) -> Iterator[str]:
    """Keras derives a path from the layer's class and its count, not from its name."""
    counts: Counter[str] = Counter()
    for class_name in class_names:
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", class_name).lower()
        yield f"layers/{name}_{counts[name]}/vars" if counts[name] else f"layers/{name}/vars"
        counts[name] += 1


def get_variables_by_path(model: Any) -> dict[str, Any]:
    paths = generate_layer_paths(type(layer).__name__ for layer in model.layers)
    return {
        f"{path}/{index}": variable
        for path, layer in zip(paths, model.layers, strict=True)
        for index, variable in enumerate(layer.weights)
    }
