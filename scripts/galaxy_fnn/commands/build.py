"""Write a spec and draw its network."""

from pathlib import Path

from galaxy_fnn.errors import log_messages
from galaxy_fnn.nn.architecture import Architecture
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.options.resolution import resolve_without_table
from galaxy_fnn.options.storage import write_spec
from galaxy_fnn.reporting.diagram import describe_training_settings, write_diagram


def run_command(options: ModelConfig, output_directory: Path) -> None:
    spec = resolve_without_table(options)
    Architecture(spec, output_count=1).count_parameters()  # refuses a network that cannot work
    write_spec(output_directory / "spec.json", spec)
    caption = describe_training_settings(spec)
    write_diagram(output_directory / "diagram.png", Architecture(spec), caption)
    log_messages(caption)
