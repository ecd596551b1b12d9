"""Read a .keras file, a zip of config.json and model.weights.h5, without Keras."""

import io
import zipfile
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np

from galaxy_fnn import limits
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.nn.weight_paths import generate_layer_paths
from galaxy_fnn.serialization.hdf5 import list_datasets
from galaxy_fnn.serialization.imported_network import ImportedNetwork, validate_archive_size
from galaxy_fnn.serialization.keras_config import parse_keras_config

HINT = Message("hint_save_keras_again")


def read_keras_file(path: Path) -> ImportedNetwork:
    with zipfile.ZipFile(path) as archive:
        validate_archive_size(archive)
        with archive.open("config.json") as config:
            network, entries = parse_keras_config(config.read(10 * limits.MAX_SPEC_BYTES))
        content = archive.read("model.weights.h5")
    weights: dict[str, np.ndarray] = {}
    with h5py.File(io.BytesIO(content)) as file:
        datasets = list_datasets(file, len(content), HINT)
        for entry, prefix in zip(entries, generate_layer_paths(entry["class_name"] for entry in entries), strict=True):
            own = {name: dataset for name, dataset in datasets.items() if name.startswith(f"{prefix}/")}
            if entry["class_name"] not in ("Dropout", "GaussianNoise"):  # these may store a random state
                weights |= {name: np.asarray(dataset[()]) for name, dataset in own.items()}
            if own and entry["config"].get("use_bias") is False:
                weights[f"{prefix}/1"] = np.zeros(weights[f"{prefix}/0"].shape[-1])
    if not (weights and network.input_count):
        raise UserError("keras_file_without_weights", hint=HINT)
    return replace(network, weights=weights)
