"""Fitting alone, beside Keras, scikit-learn and PyTorch, on the same arrays, network, batch size and epochs."""

import json
import sys
from itertools import pairwise
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

from benchmarks.processes import measure_command, print_table
from benchmarks.shapes import CARS, MEDIUM, InputFiles, Shape, generate_arrays

SCRIPT = Path(__file__).with_name("fitters.py")
DIGITS = Shape(1_797, 64, "conv", 32, 30)
FITTERS = {
    "galaxy_fnn": "galaxy-fnn",
    "keras": "Keras `fit`",
    "tuned_keras": "`fit`, XLA and 64 steps a call",
    "scikit_learn": "scikit-learn",
    "pytorch": "PyTorch",
}
ROUNDS = 3


def compare_fitters(files: InputFiles, shapes: list[Shape], torch: str | None) -> None:
    pythons = dict.fromkeys(FITTERS, sys.executable) | {"pytorch": torch or ""}
    rows, remark = [], ""
    for shape in (*shapes, DIGITS):
        x, y = _load_arrays(shape, files)
        np.savez(path := files.directory / "arrays.npz", x=x, y=y)
        names = list(FITTERS)[:3] if shape is DIGITS else [name for name in FITTERS if pythons[name]]
        runs: dict[str, list[dict[str, float]]] = {name: [] for name in names}
        for name in names * (1 if shape.is_large else ROUNDS):
            measurement = measure_command(
                pythons[name], SCRIPT, name, path, shape.layers, shape.batch_size, shape.epochs
            )
            runs[name].append(json.loads(measurement.stdout.splitlines()[-1]))  # after any progress lines
        medians = {name: {key: median(run[key] for run in own) for key in own[0]} for name, own in runs.items()}
        own_seconds = medians["galaxy_fnn"]["seconds"]
        cells = {
            n: f"{m['seconds']:.2f} s, {m['seconds'] / own_seconds:.1f}x ({m['loss']:.2g})" for n, m in medians.items()
        }
        rows.append(
            [shape, f"{shape.layers}; {shape.batch_size}; {shape.epochs}", *(cells.get(n, "") for n in FITTERS)]
        )
        if shape is MEDIUM:
            remark = _compare_with_peak(shape, medians["galaxy_fnn"]["seconds_after_first_epoch"])
    print_table("Fitting: seconds, times ours (last loss)", ["Table", "Layers; batch; epochs", *FITTERS.values()], rows)
    print(f"\n{remark}")


def _load_arrays(shape: Shape, files: InputFiles) -> tuple[np.ndarray, np.ndarray]:
    if shape is DIGITS:
        pixels, digits = load_digits(return_X_y=True)
        return (pixels / 8 - 1).astype("float32"), digits[:, None].astype("float32")
    if shape is not CARS:
        return generate_arrays(shape.row_count, shape.column_count)
    x, y = (pd.read_csv(files.cars / f"{part}_train.tsv", sep="\t").to_numpy("float32") for part in "Xy")
    return (x - x.mean(axis=0)) / x.std(axis=0), (y - y.mean()) / y.std()


def _compare_with_peak(shape: Shape, seconds: float) -> str:
    """Each weight takes part in three products of two operations; the first layer's in two."""
    weights = [a * b for a, b in pairwise([shape.column_count, *map(int, shape.layers.split(",")), 1])]
    gflops = (6 * sum(weights) - 2 * weights[0]) * shape.row_count * (shape.epochs - 1) / seconds / 1e9
    peaks = json.loads(measure_command(sys.executable, SCRIPT).stdout)
    fractions = ", and ".join(f"{gflops / rate:.0%} of {name}'s {rate:.0f}" for name, rate in peaks.items())
    return f"On {shape}, after the first epoch: {gflops:.0f} GFLOP/s. That is {fractions} in a large matrix product."
