"""model.h5: Keras weights, and beside them the metadata as JSON."""

import hashlib
from pathlib import Path

import h5py
import numpy as np
from pydantic import ValidationError

from galaxy_fnn import limits
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.model import Model, ModelMetadata
from galaxy_fnn.options.storage import dump_versioned_json, load_versioned_json
from galaxy_fnn.serialization.hdf5 import list_datasets
from galaxy_fnn.serialization.migrations import migrate_model
from galaxy_fnn.training.records import Weights

METADATA_KEY, CHECKSUM_KEY = "galaxy_fnn", "sha256"
HINT = Message("hint_choose_model")


def write_model(path: Path, model: Model) -> None:
    metadata = dump_versioned_json(model.metadata.model_dump(mode="json")).encode()
    member_count = len(model.member_weights)
    arrays = {
        _get_member_prefix(index, member_count) + name: array
        for index, weights in enumerate(model.member_weights)
        for name, array in weights.items()
    }
    # Through a Python file, a full disk is an ordinary OSError. From HDF5 1.10 on, headers carry checksums.
    with path.open("w+b") as stream, h5py.File(stream, "w", libver=("v110", "v110")) as file:
        for name, array in arrays.items():
            file[name] = array
        file[METADATA_KEY] = np.bytes_(metadata)
        file.attrs[CHECKSUM_KEY] = np.bytes_(_compute_checksum(metadata, arrays))
        if member_count == 1:
            _write_keras_index(file, list(arrays))


def read_model(path: Path) -> Model:
    with path.open("rb") as stream:
        try:
            with h5py.File(stream, "r") as file:
                metadata, arrays = _read_contents(file, path.stat().st_size)
        except (OSError, KeyError, RuntimeError, ValueError, TypeError, AttributeError, OverflowError):
            raise UserError("corrupt_model", hint=HINT) from None
    member_count = len(metadata.member_candidates)
    prefixes = [_get_member_prefix(index, member_count) for index in range(member_count)]
    weights = [{n.removeprefix(prefix): a for n, a in arrays.items() if n.startswith(prefix)} for prefix in prefixes]
    return Model(metadata, weights)


def _read_contents(file: h5py.File, file_size: int) -> tuple[ModelMetadata, Weights]:
    datasets = list_datasets(file, file_size, HINT)
    if METADATA_KEY not in datasets:
        raise UserError("foreign_hdf5_file", hint=HINT)
    content = bytes(datasets.pop(METADATA_KEY)[()])
    try:
        metadata = ModelMetadata.model_validate(migrate_model(*load_versioned_json(content, "model", HINT)))
    except ValidationError as error:
        raise UserError("invalid_metadata", path=".".join(map(str, error.errors()[0]["loc"])), hint=HINT) from None
    parameter_count = sum(
        metadata.get_architecture(index).count_parameters() for index in range(len(metadata.member_candidates))
    )
    limits.require_memory(8 * parameter_count, Message("memory_for_model"))
    if sum(dataset.size for dataset in datasets.values()) != parameter_count:
        raise UserError("weights_do_not_fit", hint=HINT)
    arrays = {name: np.asarray(dataset[()], np.float32) for name, dataset in datasets.items()}
    is_finite = all(np.isfinite(array).all() for array in arrays.values())
    if not is_finite or bytes(file.attrs[CHECKSUM_KEY]) != _compute_checksum(content, arrays):
        raise UserError("wrong_checksum", hint=HINT)
    return metadata, arrays


def _get_member_prefix(index: int, member_count: int) -> str:
    """Return the path at which Keras would store a member of a model that holds several."""
    if member_count == 1:
        return ""
    return f"layers/functional_{index}/" if index else "layers/functional/"


def _compute_checksum(metadata: bytes, arrays: Weights) -> bytes:
    digest = hashlib.sha256(metadata)
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].shape}".encode())
        digest.update(np.ascontiguousarray(arrays[name], "<f4").data)
    return digest.hexdigest().encode()


def _write_keras_index(file: h5py.File, paths: list[str]) -> None:
    """Keras uses these lists in a file named *.h5, and the paths in one named *.weights.h5."""
    weight_names: dict[str, list[bytes]] = {}
    for path in paths:
        layer, _, index = path.partition("/vars/")
        weight_names.setdefault(layer, []).append(f"vars/{index}".encode())
    file.attrs["layer_names"] = np.array([layer.encode() for layer in weight_names])
    for layer, names in weight_names.items():
        file[layer].attrs["weight_names"] = np.array(names)
