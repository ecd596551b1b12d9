"""Whole jobs, file to file, beside Galaxy-ML."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

import pandas as pd

from benchmarks.processes import Measurement, measure_command, measure_tool, print_table
from benchmarks.shapes import CARS, MEDIUM, TALL, InputFiles, Shape, write_table

CHAINS = [["build", "train", "evaluate"], ["build", "train with a test table"]]


@dataclass(frozen=True)
class Peer:
    """A Python with Galaxy-ML, and a script that makes the library calls of its tools, one process for each."""

    python: str
    chain: str

    def measure_chain(self, data: Path, shape: Shape, *step: str) -> Measurement:
        network = "--hidden", shape.layers, "--epochs", shape.epochs, "--batch-size", shape.batch_size
        return measure_command(
            Path(self.python).absolute(), Path(self.chain).resolve(), data, *network, *step, cwd=data if step else None
        )


def _measure_car_round(data: Path, output_directory: Path) -> dict[str, Measurement]:
    table = {"table": data / "X_train.tsv", "labels": data / "y_train.tsv"}
    train, test = (
        table | {"spec": output_directory / "spec.json"},
        {"table": data / "X_test.tsv", "labels": data / "y_test.tsv"},
    )
    return {
        "build": measure_tool("build", output_directory, CARS.build_flags),
        "train": measure_tool("train", output_directory, train),
        "evaluate": measure_tool("evaluate", output_directory, test | {"model": output_directory / "model.h5"}),
        "train with a test table": measure_tool(
            "train", output_directory, train | {f"test_{n}": path for n, path in test.items()}
        ),
        "compare, five folds": measure_tool("compare", output_directory / "more", train),
        "train, recommended network": measure_tool("train", output_directory / "more", table),
        "compare, recommended network": measure_tool("compare", output_directory / "more", table),
    }


def measure_car_workflow(files: InputFiles, peer: Peer | None, rounds: int) -> None:
    runs = [
        _measure_car_round(files.cars, files.directory)
        | ({"Galaxy-ML's chain": peer.measure_chain(files.cars, CARS)} if peer else {})
        for _ in range(rounds)
    ]
    seconds = {step: median(run[step].seconds for run in runs) for step in runs[0]}
    rows = [
        [
            step,
            f"{seconds[step]:.2f}",
            f"{max(r[step].peak_mb for r in runs):.0f}",
            f"{max(r[step].cores for r in runs):.2f}",
            "",
        ]
        for step in seconds
    ]
    for chain in CHAINS:
        total = sum(seconds[step] for step in chain)
        ratio = seconds.get("Galaxy-ML's chain", float("nan")) / total
        rows.append([", ".join(chain), f"{total:.2f}", "", "", f"{ratio:.2f}"])
    print_table("The car workflow", ["Work", "Seconds", "Peak MB", "Cores used", "Times as fast as Galaxy-ML"], rows)
    r2 = pd.read_csv(files.directory / "metrics.tsv", sep="\t", index_col=0).value["r2"]
    peer_r2 = [json.loads(run["Galaxy-ML's chain"].stdout)["r2"] for run in runs if peer]
    print(f"\nTest R²: ours {r2:.3f}; Galaxy-ML's {peer_r2}")


def measure_prediction(files: InputFiles, peer: Peer | None) -> None:
    """On plain numbers, since Galaxy-ML takes neither categories nor missing values."""
    data, trained, rows = files.directory / "predicting", replace(MEDIUM, epochs=1), []
    data.mkdir()
    features, labels = (write_table(data / f"{part}_train.tsv", trained, part.lower()) for part in "Xy")
    measure_tool("build", data, trained.build_flags)
    measure_tool("train", data, {"spec": data / "spec.json", "table": features, "labels": labels})
    for shape in (replace(MEDIUM, row_count=factor * TALL.row_count) for factor in (1, 10)):
        table = write_table(data / "X_test.tsv", shape, "x")
        measurements = {"galaxy-fnn": measure_tool("predict", data, {"model": data / "model.h5", "table": table})}
        if peer and shape.row_count == TALL.row_count:
            for step in ("architecture", "builder", "train", "predict"):
                measurements["Galaxy-ML"] = peer.measure_chain(data, trained, "--step", step)
        rows += [
            [shape, name, f"{measurement.seconds:.1f}", f"{measurement.peak_mb:,.0f}"]
            for name, measurement in measurements.items()
        ]
    table.unlink()
    print_table("Predicting with 3 x 256", ["Table", "Tool", "Seconds", "Peak MB"], rows)
