"""Read a network from another program, and convert it to a spec or a model."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from galaxy_fnn import __version__, limits
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.model import Model, ModelMetadata
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.options.exchange import ImportOptions
from galaxy_fnn.options.resolution import ResolvedConfig, resolve_objective, resolve_without_table
from galaxy_fnn.options.tasks import TASK_DECLARATIONS
from galaxy_fnn.preprocessing.transformer import ColumnTransformer
from galaxy_fnn.serialization import matrices
from galaxy_fnn.serialization.imported_network import ImportedNetwork
from galaxy_fnn.serialization.keras_config import parse_keras_config
from galaxy_fnn.serialization.keras_file import read_keras_file
from galaxy_fnn.tasks import TASKS
from galaxy_fnn.tasks.base import generate_names, parse_names
from galaxy_fnn.tasks.inference import infer_from_architecture, infer_from_network

# File signature -> error code
UNSUPPORTED_FORMATS = {
    b"MATLAB 7.3": "matlab_hdf5_file",
    b"# Created by Octave": "octave_file",
    b"Octave-1": "octave_file",
    b"\x89HDF": "legacy_keras_file",
    b"\x93NUMPY": "single_numpy_array",
}


def read_network(path: Path, options: ImportOptions) -> ImportedNetwork:
    """Galaxy's files have no suffix, so the first bytes determine the format."""
    with path.open("rb") as file:
        head = file.read(10 * limits.MAX_SPEC_BYTES)
    for signature, code in UNSUPPORTED_FORMATS.items():
        if head.startswith(signature):
            raise UserError(code)
    try:
        if head.startswith(b"MATLAB"):
            return matrices.convert_matrices(matrices.read_mat(path), options, first_class=1)
        if head.startswith(b"PK") and (network := _read_archive(path, options)):
            return network
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError, TypeError, LookupError, RuntimeError):
        raise UserError("corrupt_weights_file") from None
    if b"{" in head[:100] and b'"class_name"' in head:
        _refuse_matrix_options(options)
        return parse_keras_config(head)[0]
    raise UserError("not_a_network", start=head[:16].decode("latin-1"), hint=Message("hint_import_formats"))


def convert_to_spec(network: ImportedNetwork, options: ImportOptions) -> ModelConfig:
    """The sizes of input and output will follow from the training table."""
    activation = network.output_activation
    values = {
        "layers": network.hidden_layers,
        "task": infer_from_architecture(activation) if options.task == "auto" else options.task,
        "output_activation": "auto" if activation == "linear" else activation,
    }
    return resolve_without_table(ModelConfig.validate_options(values))


def convert_to_model(network: ImportedNetwork, options: ImportOptions) -> Model:
    activation = network.output_activation if options.output_activation == "auto" else options.output_activation
    task_name = options.task
    if task_name == "auto":
        task_name = infer_from_network(network.output_count, activation, bool(options.classes), network.loss)
    task = TASKS[task_name].from_network(network.output_count, network.first_class, options)
    if activation == "auto":
        activation = "sigmoid" if task.predicts_probabilities else "linear"
    elif activation == "linear" and task.predicts_probabilities:  # the network outputs logits
        activation = "sigmoid" if network.loss == "binary_crossentropy" else "auto"
    loss = network.loss if activation in TASK_DECLARATIONS[task_name].losses.get(network.loss, ()) else "auto"
    values = {"layers": network.hidden_layers, "output_activation": activation, "loss": loss, "scaling": "none"}
    config = ResolvedConfig.from_spec(resolve_objective(ModelConfig.validate_options(values), task_name))

    if network.input_count > limits.MAX_COLUMNS:
        raise UserError("too_many_inputs", count=network.input_count, limit=limits.MAX_COLUMNS)
    names = parse_names(options.inputs, network.input_count, "inputs", "input")
    metadata = ModelMetadata(
        config=config,
        transformer=ColumnTransformer.create_identity(names or generate_names("input", network.input_count), not names),
        task=task,
        id_column=None,
        threshold=0.5,
        seed=0,
        versions={"galaxy-fnn": __version__},
    )
    if metadata.architecture.count_parameters() != sum(array.size for array in network.weights.values()):
        raise UserError("imported_weights_do_not_fit")
    with np.errstate(over="ignore"):
        weights = {path: np.asarray(array, np.float32, order="C") for path, array in network.weights.items()}
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise UserError("weights_not_finite")
    return Model(metadata, [weights])


def _read_archive(path: Path, options: ImportOptions) -> ImportedNetwork | None:
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
    if "config.json" in names:
        _refuse_matrix_options(options)
        return read_keras_file(path)
    if names and all(name.endswith(".npy") for name in names):
        return matrices.convert_matrices(matrices.read_npz(path), options, first_class=0)
    return None


def _refuse_matrix_options(options: ImportOptions) -> None:
    for name in ("activation", "orientation"):
        if getattr(options, name) != ImportOptions.get_declarations()[name].default:
            raise UserError("option_for_matrices_only", option=name)
