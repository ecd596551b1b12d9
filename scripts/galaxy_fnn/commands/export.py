"""Write a model as a .keras file, with a description of its inputs and outputs."""

import json
from pathlib import Path

from galaxy_fnn.datasets.streaming import read_aligned_batches
from galaxy_fnn.errors import Message, log_messages
from galaxy_fnn.io.writing import write_header, write_rows, write_table
from galaxy_fnn.model import ModelMetadata
from galaxy_fnn.options.exchange import ExportOptions
from galaxy_fnn.serialization.exporting import build_keras_model
from galaxy_fnn.serialization.model_file import read_model


def run_command(options: ExportOptions, output_directory: Path) -> None:
    model = read_model(options.model)
    _write_description(output_directory / "description.tsv", model.metadata)
    if options.table:
        _write_encoded_table(output_directory / "encoded.tsv", options, model.metadata)
    exported = build_keras_model(model)
    exported.save(output_directory / "model.keras")
    log_messages(Message("exported", input_count=exported.input_shape[1], output_count=exported.output_shape[1]))


def _write_description(path: Path, metadata: ModelMetadata) -> None:
    rows = [
        (
            "input",
            position,
            item.name,
            item.column,
            item.content,
            json.dumps(item.vocabulary) if item.vocabulary else "",
        )
        for position, item in enumerate(metadata.transformer.describe_inputs())
    ]
    outputs = metadata.task.describe_outputs(metadata.threshold)
    if weights := metadata.calibration.decision_weights:
        outputs = [
            (name, column, f"{text}, after multiplying by {w:.6g}")
            for (name, column, text), w in zip(outputs, weights, strict=True)
        ]
    rows += [("output", position, *output, "") for position, output in enumerate(outputs)]
    names = "side", "position", "name", "column", "content", "indices"
    write_table(path, dict(zip(names, map(list, zip(*rows, strict=True)), strict=True)))


def _write_encoded_table(path: Path, options: ExportOptions, metadata: ModelMetadata) -> None:
    transformer = metadata.transformer
    with path.open("wb") as file:
        write_header(file, [item.name for item in transformer.describe_inputs()])
        for batch in read_aligned_batches(metadata, options):
            values = transformer.read_values(batch)
            write_rows(file, list(transformer.transform(values, scaled=False).T))
