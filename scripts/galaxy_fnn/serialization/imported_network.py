"""A network from another program, in this package's terms."""

import zipfile
from dataclasses import dataclass, field

from galaxy_fnn import limits
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.options.layers import LayerConfig
from galaxy_fnn.training.records import Weights


@dataclass(frozen=True)
class ImportedNetwork:
    hidden_layers: list[LayerConfig]
    input_count: int
    output_count: int
    output_activation: str = "auto"
    loss: str = "auto"
    weights: Weights = field(default_factory=dict)
    first_class: int = 0  # MATLAB counts from 1
    diagnostics: list[Message] = field(default_factory=list)


def validate_weight_count(count: float) -> None:
    """`count` is what a file declares, before it is decompressed."""
    if count > limits.MAX_PARAMETERS:
        raise UserError("too_many_weights", count=count, limit=limits.MAX_PARAMETERS)
    limits.require_memory(16 * count, Message("memory_for_weights"))


def validate_archive_size(archive: zipfile.ZipFile) -> None:
    validate_weight_count(sum(entry.file_size for entry in archive.infolist()) / 4)
