"""What can be drawn of a trained network: its response surface, its first weights as images, and its dead units."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from galaxy_fnn.nn.architecture import Architecture
from galaxy_fnn.nn.layers.base import Shape

if TYPE_CHECKING:
    from galaxy_fnn.estimator import FNNEstimator

MAX_SAMPLE_ROWS, MAX_SAMPLE_CELLS, MAX_PLOTTED_ROWS = 2_000, 2_000_000, 600
GRID_POINTS = {1: 400, 2: 120}  # by the number of columns
MAX_WEIGHT_IMAGES, MAX_EXAMPLE_IMAGES = 36, 12


@dataclass(frozen=True)
class RowSet:
    label: str
    x: np.ndarray  # encoded
    y_true: np.ndarray
    row_indices: np.ndarray

    def sample_indices(self, max_count: int) -> np.ndarray:
        return np.random.default_rng(0).permutation(self.row_indices)[:max_count]


@dataclass(frozen=True)
class DeadUnits:
    count: int
    total: int


@dataclass(frozen=True)
class Surface:
    grids: list[np.ndarray]  # one for each column, in its own units
    estimates: np.ndarray  # (grid, outputs) or (second grid, first grid, outputs)
    points: dict[str, tuple[np.ndarray, np.ndarray]]  # by label: the columns' values, and the targets


@dataclass(frozen=True)
class WeightImages:
    examples: np.ndarray  # (rows, height, width)
    weights: np.ndarray  # (units, height, width), averaged over any channels
    layer_number: int
    unit_count: int


@dataclass(frozen=True)
class Inspection:
    dead_units: dict[str, DeadUnits]  # by layer name
    surface: Surface | None
    images: WeightImages | None


def inspect_layers(estimator: "FNNEstimator", row_sets: list[RowSet]) -> Inspection:
    """Units and weights are those of the first member, on a sample of the first row set."""
    x = row_sets[0].x
    sample = x[row_sets[0].sample_indices(int(np.clip(MAX_SAMPLE_CELLS // x.shape[1], 200, MAX_SAMPLE_ROWS)))]
    return Inspection(
        _count_dead_units(estimator, sample), _compute_surface(estimator, row_sets), _extract_images(estimator, sample)
    )


def _count_dead_units(estimator: "FNNEstimator", x: np.ndarray) -> dict[str, DeadUnits]:
    layers = estimator.metadata.architecture.hidden_layers
    names = [name for name, layer in layers.items() if layer.config.get_applicable_values().get("activation") == "relu"]
    if not names:
        return {}
    network = estimator.ensemble.networks[0]
    probe = network.create_probe({name: network.layers[name].activations for name in names})
    maxima = dict.fromkeys(names, np.zeros(1))
    for block in estimator.ensemble.iterate_blocks(x):
        for name, values in probe(block).items():
            maxima[name] = np.maximum(maxima[name], values.numpy().reshape(-1, values.shape[-1]).max(axis=0))
    return {name: DeadUnits(int((maximum == 0).sum()), len(maximum)) for name, maximum in maxima.items()}


def _compute_surface(estimator: "FNNEstimator", row_sets: list[RowSet]) -> Surface | None:
    transformer = estimator.metadata.transformer
    if len(transformer.encoders) > 2:
        return None
    points = {}
    for row_set in row_sets:
        indices = row_set.sample_indices(MAX_PLOTTED_ROWS)
        if (values := transformer.inverse_transform(row_set.x[indices])) is None:
            return None
        complete_mask = ~np.isnan(values).any(axis=1) & ~np.isnan(row_set.y_true[indices, 0])
        points[row_set.label] = values[complete_mask], row_set.y_true[indices][complete_mask]
    all_values = np.concatenate([values for values, _ in points.values()])
    if not len(all_values) or not np.ptp(all_values, axis=0).all():
        return None
    margin = 0.15 if len(all_values) < 20 else 0.04
    bounds = [(v.min() - margin * np.ptp(v), v.max() + margin * np.ptp(v)) for v in all_values.T]
    grids = [np.linspace(low, high, GRID_POINTS[len(bounds)]) for low, high in bounds]
    mesh = np.meshgrid(*grids)
    estimates = estimator.predict_encoded(transformer.transform([axis.ravel() for axis in mesh])).estimates
    return Surface(grids, estimates.reshape(*mesh[0].shape, -1), points)


def _extract_images(estimator: "FNNEstimator", x: np.ndarray) -> WeightImages | None:
    architecture, transformer = estimator.metadata.architecture, estimator.metadata.transformer
    name = architecture.kernel_layer_names[0]
    preceding = architecture.spec.layers[: None if name == "output" else int(name) - 1]
    has_only_numbers = architecture.inputs.numeric_count == architecture.inputs.width == len(transformer.encoders)
    if not has_only_numbers or any("pool" in layer.type for layer in preceding):
        return None
    shape, examples = _infer_image_shape(architecture, x), transformer.inverse_transform(x[:MAX_EXAMPLE_IMAGES])
    if not shape or examples is None:
        return None
    kernel = estimator.ensemble.networks[0].layers[name].kernel_layer.kernel.numpy()
    if kernel.ndim == 3:
        return None
    if kernel.ndim == 2:
        kernel = kernel[: x.shape[1]].reshape(*shape[:2], -1, kernel.shape[-1])
    weights = np.moveaxis(kernel.mean(axis=2), 2, 0)
    examples = examples.reshape(len(examples), *shape[:2], -1).mean(axis=3)
    return WeightImages(examples, weights[:MAX_WEIGHT_IMAGES], len(preceding) + 1, len(weights))


def _infer_image_shape(architecture: Architecture, x: np.ndarray) -> Shape:
    """Return the shape of a Reshape layer; or a square, if each column correlates with those beside and below it."""
    width = architecture.inputs.width
    for name, layer in architecture.hidden_layers.items():
        if layer.has_kernel:
            break
        if layer.config.type == "reshape":
            shape = architecture.summarize_layers()[name].shape
            return shape if math.prod(shape) == width and len(shape) > 1 and min(shape[:2]) > 2 else ()
    side = math.isqrt(width)
    if side < 5 or side**2 != width or len(x) < 20:
        return ()
    z = (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-6)
    horizontal, distant, vertical = ((z[:, lag:] * z[:, :-lag]).mean() for lag in (1, side // 2, side))
    return (side, side) if min(horizontal, vertical) > max(distant, 0) + 0.1 else ()
