"""The synthetic tables and networks that are timed."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from galaxy_fnn.io.writing import write_header, write_rows

BLOCK_CELLS = 15_000_000


@dataclass(frozen=True)
class Shape:
    row_count: int
    column_count: int
    layers: str
    batch_size: int
    epochs: int
    is_mixed: bool = False  # a tenth of the columns have missing values, and another tenth are categories

    def __str__(self) -> str:
        return f"{self.row_count:,} x {self.column_count:,}"

    @property
    def is_large(self) -> bool:
        """Jobs take minutes, so they are not repeated."""
        return self.row_count * self.column_count >= 10_000_000

    @property
    def build_flags(self) -> dict[str, object]:
        return {"layers": self.layers, "batch_size": self.batch_size, "epochs": self.epochs}


CARS = Shape(722, 5, "12,8", 50, 150)
MEDIUM = Shape(50_000, 30, "256,256,256", 256, 30)
TALL = Shape(1_000_000, 30, "256,256,256", 256, 2, is_mixed=True)
WIDE = Shape(5_000, 30_000, "256,256,256", 256, 5)
GENES = Shape(38, 7_129, "64,64", 16, 100)
SHAPES = {"cars": CARS, "medium": MEDIUM, "tall": TALL, "wide": WIDE, "genes": GENES}


@dataclass(frozen=True)
class InputFiles:
    """Writes each input once, when it is first needed."""

    directory: Path
    cars: Path

    def get_table(self, shape: Shape) -> Path:
        path = self.directory / f"{shape.row_count}x{shape.column_count}.tsv"
        if shape is CARS:
            x, y = (pd.read_csv(self.cars / f"{part}_train.tsv", sep="\t") for part in "Xy")
            x.assign(y=y.iloc[:, 0]).to_csv(path, sep="\t", index=False)
        return path if path.exists() else write_table(path, shape)

    def get_weights(self, shape: Shape) -> Path:
        widths, rng = [shape.column_count, *map(int, shape.layers.split(",")), 1], np.random.default_rng(0)
        matrices = [rng.random((units, inputs + 1), np.float32) for inputs, units in pairwise(widths)]
        np.savez(self.directory / "weights.npz", *matrices)
        return self.directory / "weights.npz"


def generate_arrays(row_count: int, column_count: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((row_count, column_count), np.float32)
    return x, np.sin(x[:, :1]) + x[:, 3:4] * x[:, 4:5] + 0.3 * rng.standard_normal((row_count, 1), np.float32)


def write_table(path: Path, shape: Shape, parts: str = "xy") -> Path:
    """`parts` says whether the file has the features, the target or both."""
    step = BLOCK_CELLS // shape.column_count
    with path.open("wb") as file:
        for start in range(0, shape.row_count, step):
            x, y = generate_arrays(min(step, shape.row_count - start), shape.column_count, seed=start)
            cells = {}
            if "x" in parts:
                cells = {
                    f"x{n}": _create_column(values, n % 10 if shape.is_mixed else 0) for n, values in enumerate(x.T)
                }
            if "y" in parts:
                cells["y"] = y[:, 0].round(4)
            if not start:
                write_header(file, list(cells))
            write_rows(file, list(cells.values()))
    return path


def _create_column(values: np.ndarray, kind: int) -> np.ndarray:
    if kind == 2:
        return np.array(["red", "green", "blue"]).take(np.digitize(values, [-0.5, 0.5]))
    return np.where(values > 1.65, np.nan, values.round(4)) if kind == 1 else values.round(4)
