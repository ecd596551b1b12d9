"""Draw a network as columns of neurons. With Pillow, since importing matplotlib would double the time of `build`."""

import textwrap
from dataclasses import dataclass
from itertools import pairwise, product
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from galaxy_fnn.nn.architecture import Architecture
from galaxy_fnn.nn.layers.base import UNKNOWN, Shape, format_shape
from galaxy_fnn.options.config import OPTIMIZERS, ModelConfig
from galaxy_fnn.options.tasks import TASK_DECLARATIONS
from galaxy_fnn.reporting import palette
from galaxy_fnn.reporting.palette import BLUE, GRAY, LIGHT_GRAY, ORANGE, TEXT_COLOR
from galaxy_fnn.text import format_count

MAX_NEURONS, MAX_COLUMNS = 12, 9
SUPERSAMPLING = 2  # Pillow does not antialias, so the image is drawn larger and then reduced

# In pixels of the larger image.
POINT = SUPERSAMPLING * palette.PIXELS_PER_INCH / palette.POINTS_PER_INCH
IMAGE_SIZE = round(palette.FIGURE_WIDTH * palette.POINTS_PER_INCH * POINT), round(238 * POINT)
CENTER_Y, TITLE_Y, CAPTION_Y = 88 * POINT, 173 * POINT, 232 * POINT
NEURON_SPACING, NEURON_RADIUS = 13 * POINT, 5 * POINT

type Point = tuple[float, float]


@dataclass(frozen=True)
class DrawnLayer:
    title: str
    unit_count: int = UNKNOWN
    has_neurons: bool = True  # dropout and the like are drawn as a bar
    image_shape: Shape = ()  # an image or sequence is drawn as a stack of its channels

    def format_size(self) -> str:
        if self.image_shape or not self.has_neurons:
            return format_shape(self.image_shape).replace("x", "×")
        return format_count(self.unit_count, "unit") if self.unit_count else "from the table"


def describe_batches(spec: ModelConfig) -> str:
    return f"batches of {spec.batch_size:,}" if spec.batch_size else f"{spec.descent.replace('_', '-')} descent"


def describe_training_settings(spec: ModelConfig) -> str:
    if spec.network == "recommended":
        return "The recommended network is sized to the table when it is trained."
    method = "The perceptron rule" if spec.loss == "perceptron" else OPTIMIZERS[spec.optimizer]
    return f"{method} at learning rate {spec.learning_rate:g}, {spec.epochs:,} epochs, {describe_batches(spec)}"


def write_diagram(path: Path, architecture: Architecture, caption: str = "") -> None:
    spec, summaries = architecture.spec, architecture.summarize_layers()
    layers = [DrawnLayer("Input", architecture.inputs.width)]
    if spec.network == "recommended":
        layers += [DrawnLayer("Feature weighting", has_neurons=False), *[DrawnLayer("Hidden layer")] * 2]
    for name, layer in architecture.hidden_layers.items():
        summary = summaries[name]
        image_shape = summary.shape if len(summary.shape) > 1 else ()
        layers.append(DrawnLayer(layer.title, summary.unit_count, layer.config.type == "dense", image_shape))
    title = "Output" if spec.output_activation == "auto" else f"Output, {spec.output_activation}"
    task = TASK_DECLARATIONS.get(spec.task)
    layers.append(DrawnLayer(title, architecture.output_count or (task.output_count if task else UNKNOWN)))
    _draw_network(layers, caption).save(path)


def _draw_network(layers: list[DrawnLayer], caption: str) -> Image.Image:
    if len(layers) > MAX_COLUMNS:
        omitted = DrawnLayer(f"{len(layers) - MAX_COLUMNS + 1} more layers", has_neurons=False)
        layers = [*layers[: MAX_COLUMNS - 3], omitted, *layers[-2:]]
    canvas = ImageDraw.Draw(image := Image.new("RGB", IMAGE_SIZE, "white"))
    column_width = IMAGE_SIZE[0] / len(layers)
    columns = {column_width * (index + 0.5): layer for index, layer in enumerate(layers)}
    neurons = {x: _position_neurons(x, layer) for x, layer in columns.items() if layer.has_neurons or layer.image_shape}
    for left, right in pairwise(neurons.values()):
        for edge in product(left, right):
            canvas.line(edge, GRAY)
    max_height = max((layer.image_shape[0] for layer in layers if layer.image_shape), default=0) or 1
    for (x, layer), color in zip(columns.items(), [GRAY, *[BLUE] * (len(layers) - 2), ORANGE], strict=True):
        title = layer.title.partition(" to ")[0].replace(" x ", "×")  # a new shape is written below
        title = textwrap.fill(title, max(13, 100 // len(layers)))
        _draw_text(canvas, (x, TITLE_Y), f"{title}\n{layer.format_size()}", 8 if len(layers) < 7 else 7, "ma")
        if layer.image_shape:
            _draw_channels(canvas, x, layer.image_shape, max_height, 0.6 * column_width)
        elif not layer.has_neurons:
            canvas.rectangle(
                _create_box((x, CENTER_Y), NEURON_SPACING, MAX_NEURONS * NEURON_SPACING), LIGHT_GRAY, GRAY, round(POINT)
            )
        else:
            for center in neurons[x]:
                canvas.circle(center, NEURON_RADIUS, color, "white", round(POINT / 2))
            if len(neurons[x]) != layer.unit_count:
                _draw_text(canvas, (x, CENTER_Y), "⋮", 11, "mm")
    _draw_text(canvas, (IMAGE_SIZE[0] / 2, CAPTION_Y), caption, 8, "ms")
    return image.reduce(SUPERSAMPLING)


def _position_neurons(x: float, layer: DrawnLayer) -> list[Point]:
    """If not all are drawn, the center stays free for an ellipsis."""
    if layer.image_shape:
        return []
    if 0 < (count := layer.unit_count) <= MAX_NEURONS:
        return [(x, CENTER_Y + NEURON_SPACING * (index - (count - 1) / 2)) for index in range(count)]
    half = (MAX_NEURONS - 1) // 2 if count else 2
    return [(x, CENTER_Y + NEURON_SPACING * step) for step in range(-half, half + 1) if step]


def _draw_channels(canvas: ImageDraw.ImageDraw, x: float, shape: Shape, max_height: int, width: float) -> None:
    channel_count = min(shape[-1] if len(shape) == 3 or shape[0] != shape[1] else 1, 5)
    scale = (2 + 5 * (shape[0] or max_height) / max_height) / 7
    for depth in ((channel_count - 1) / 2 - channel for channel in range(channel_count)):
        center = x + 0.09 * width * depth, CENTER_Y - 0.3 * NEURON_SPACING * depth
        canvas.rectangle(
            _create_box(center, width * scale, 7 * NEURON_SPACING * scale), "#cfe3f0", BLUE, round(0.7 * POINT)
        )


def _create_box(center: Point, width: float, height: float) -> tuple[float, float, float, float]:
    x, y = center
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def _draw_text(canvas: ImageDraw.ImageDraw, position: Point, text: str, font_size: float, anchor: str) -> None:
    font = ImageFont.truetype(palette.FONT_DIRECTORY / "DejaVuSans.ttf", font_size * POINT)
    canvas.text(position, text, TEXT_COLOR, font, anchor, align="center")
