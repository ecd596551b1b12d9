"""The colors, sizes and fonts that all figures share."""

from importlib.util import find_spec
from pathlib import Path

BLUE, ORANGE, GRAY, LIGHT_GRAY, TEXT_COLOR = "#0072b2", "#d55e00", "#8a929b", "#eef2f6", "#1d2630"
PALETTE = [BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#8c564b", "#999933", TEXT_COLOR]
FIGURE_WIDTH = 6.9  # inches, as wide as the text of a page
PIXELS_PER_INCH, POINTS_PER_INCH = 150, 72

# matplotlib's, found without importing it.
FONT_DIRECTORY = Path(find_spec("matplotlib").origin).with_name("mpl-data") / "fonts" / "ttf"  # type: ignore[union-attr, arg-type]
