"""The style that all figures share, and safe display of users' text."""

import unicodedata
from collections.abc import Sequence
from functools import cache

import matplotlib
from matplotlib.ft2font import FT2Font

from galaxy_fnn.reporting.palette import FONT_DIRECTORY, GRAY, PIXELS_PER_INCH, TEXT_COLOR
from galaxy_fnn.text import shorten_text

matplotlib.rcdefaults()  # a user's own settings could send their text through LaTeX
matplotlib.rcParams.update(
    {
        "font.size": 8,
        "axes.titlesize": 9,
        "axes.titlelocation": "left",
        "axes.titley": 1.0,  # with a fixed position, matplotlib need not measure every label
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": GRAY,
        "axes.formatter.useoffset": False,
        "legend.frameon": False,
        "text.parse_math": False,
        "text.color": TEXT_COLOR,
        "savefig.dpi": PIXELS_PER_INCH,
    }
)


@cache
def _get_font_characters() -> frozenset[int]:
    return frozenset(code for code in FT2Font(str(FONT_DIRECTORY / "DejaVuSans.ttf")).get_charmap() if code <= 0xFFFF)


def escape_missing_glyphs(text: str) -> str:
    """Characters that the font lacks are shown by their code, so that labels stay distinct."""
    if text.isascii() and text.isprintable():
        return text
    spaced = (" " if c.isspace() else c for c in unicodedata.normalize("NFC", text))
    return "".join(c if ord(c) in _get_font_characters() and c.isprintable() else f"[U+{ord(c):04X}]" for c in spaced)


def format_label(text: str, max_length: int = 24) -> str:
    """Shorten a user's name or class for an axis or a legend."""
    text = shorten_text(escape_missing_glyphs(text), max_length)
    return f" {text}" if text.startswith("_") else text  # matplotlib hides legend entries that start with "_"


def format_labels(texts: Sequence[str], max_length: int) -> list[str]:
    """Shorten several names so that they still differ: around where each departs from the others, or by a number."""
    labels = [format_label(text, max_length) for text in texts]
    for index, label in enumerate(list(labels)):
        twins = [text for text in texts if format_label(text, max_length) == label]
        if len(twins) > 1:
            differences = (n for n, characters in enumerate(zip(*twins, strict=False)) if len(set(characters)) > 1)
            start = max(0, next(differences, min(map(len, twins))) - 3)
            labels[index] = format_label(f"…{texts[index][start:]}", max_length)
    return [f"{label} ({n})" if labels.count(label) > 1 else label for n, label in enumerate(labels, 1)]
