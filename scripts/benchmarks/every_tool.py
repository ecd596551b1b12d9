"""Every tool on every table, as a command and as a Galaxy job."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.processes import measure_tool, print_table
from benchmarks.shapes import InputFiles, Shape
from galaxy_fnn.options.layers import parse_layers
from local_galaxy.client import run_tool, upload_files
from local_galaxy.server import run_galaxy
from wrappers.catalog import WRAPPERS

Results = dict[str, dict[str, Any]]  # by tool, then by the name of an output
FORM_ONLY: dict[str, dict[str, Any]] = {"build": {"network": "layers"}, "compare": {"keep_scores": True}}


def generate_jobs(shape: Shape, table: Any, weights: Any, outputs: Results) -> Iterator[tuple[str, dict[str, Any]]]:
    """The caller adds each job's outputs to `made`."""
    yield "build", shape.build_flags
    yield "import", {"weights": weights, "activation": "relu", "task": "regression"}
    yield "split", {"table": table, "target": "y"}
    training_flags = {"table": table, "target": "y", "spec": outputs["build"]["spec"]}
    yield "train", training_flags
    model = {"model": outputs["train"]["model"]}
    for tool in ("predict", "evaluate", "explain", "trace"):
        yield tool, model | {"table": table}
    yield "export", model
    yield "compare", training_flags | {"folds": 2, "baselines": False}
    yield "rank", {"scores": outputs["compare"]["scores"]}
    unsearched = dict.fromkeys(["depths", "widths", "activations", "dropouts", "weight_decays"], "")
    yield "tune", training_flags | unsearched | {"trials": 2, "learning_rates": "0.0005:0.002"}


def measure_commands(files: InputFiles, shapes: list[Shape]) -> None:
    cells: dict[str, list[str]] = {}
    for shape in shapes:
        outputs: Results = {}
        for tool, flags in generate_jobs(shape, files.get_table(shape), files.get_weights(shape), outputs):
            measurement = measure_tool(tool, output_directory := files.directory / tool, flags)
            outputs[tool] = {output.name: output_directory / output.file for output in WRAPPERS[tool].outputs}
            cells.setdefault(tool, []).append(f"{measurement.seconds:.1f} s, {measurement.peak_mb:,.0f} MB")
    print_table("Each tool as a command", ["Tool", *shapes], [[tool, *row] for tool, row in cells.items()])


def measure_recommended_network(files: InputFiles, shapes: list[Shape]) -> None:
    cells = []
    for shape in shapes:
        flags = {"table": files.get_table(shape), "target": "y"}
        for slots in ["2"] if shape.is_large else ["1", "2"]:
            measurement = measure_tool(
                "train", files.directory / "train", flags, env=os.environ | {"GALAXY_SLOTS": slots}
            )
            cells.append(
                [shape, slots, f"{measurement.seconds:.0f}", f"{measurement.peak_mb:,.0f}", f"{measurement.cores:.2f}"]
            )
    print_table("Training the recommended network", ["Table", "Slots", "Seconds", "Peak MB", "Cores used"], cells)


def measure_galaxy_jobs(files: InputFiles, shapes: list[Shape]) -> None:
    cells: dict[str, list[str]] = {}
    with run_galaxy(Path(files.directory, "galaxy")) as galaxy:
        for shape in shapes:
            history = galaxy.api.histories.create_history(str(shape))["id"]
            datasets = upload_files(galaxy, history, [files.get_table(shape), files.get_weights(shape)])
            table, weights = ({"src": "hda", "id": dataset} for dataset in datasets)
            outputs: Results = {}
            for tool, flags in generate_jobs(shape, table, weights, outputs):
                values = flags | FORM_ONLY.get(tool, {}) | {"answers": "name"}
                if tool == "build":
                    values["layers"] = parse_layers(shape.layers)
                start = time.perf_counter()
                outputs[tool] = run_tool(galaxy, history, tool, values)
                cells.setdefault(tool, []).append(f"{time.perf_counter() - start:.0f} s")
    print_table("Each tool as a Galaxy job", ["Tool", *shapes], [[tool, *row] for tool, row in cells.items()])
