"""Convert weights trained elsewhere to a model, or an architecture to a spec."""

from pathlib import Path

from galaxy_fnn.errors import Message, UserError, log_messages
from galaxy_fnn.nn.architecture import Architecture
from galaxy_fnn.options.exchange import ImportOptions
from galaxy_fnn.options.storage import write_spec
from galaxy_fnn.reporting.diagram import write_diagram
from galaxy_fnn.serialization.importing import convert_to_model, convert_to_spec, read_network
from galaxy_fnn.serialization.model_file import write_model


def run_command(options: ImportOptions, output_directory: Path) -> None:
    if not (path := options.weights or options.architecture):
        raise UserError("nothing_to_import", hint=Message("hint_import_formats"))
    network = read_network(path, options)
    if network.weights:
        model = convert_to_model(network, options)
        write_model(output_directory / "model.h5", model)
        metadata, architecture = model.metadata, model.metadata.architecture
        layers = architecture.summarize_layers().values()
        summary = [
            Message("imported_layers", layers=[f"{layer.title} ({layer.unit_count:,})" for layer in layers]),
            metadata.task.describe_targets(),
            Message(
                "imported_inputs",
                count=network.input_count,
                key="position" if metadata.transformer.by_position else "name",
            ),
        ]
    else:
        architecture = Architecture(convert_to_spec(network, options))
        write_spec(output_directory / "spec.json", architecture.spec)
        summary = [Message("imported_architecture")]
    write_diagram(output_directory / "diagram.png", architecture)
    log_messages(*network.diagnostics, *summary)
