"""Dense networks from the weight matrices in a MATLAB, Octave or NumPy file."""

import math
import re
import zipfile
from itertools import pairwise
from pathlib import Path

import numpy as np

from galaxy_fnn import limits
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.nn.weight_paths import generate_layer_paths
from galaxy_fnn.options.exchange import ImportOptions
from galaxy_fnn.options.layers import LayerConfig
from galaxy_fnn.serialization.imported_network import ImportedNetwork, validate_archive_size, validate_weight_count
from galaxy_fnn.text import quote_value

type Arrays = dict[str, np.ndarray]
type DenseWeights = tuple[np.ndarray, np.ndarray]  # as in Keras: a kernel of shape (inputs, units), and a bias

BIAS_NAME = re.compile(r"(?<![a-z])b(?![a-z])|bias|intercept", re.IGNORECASE)
KERNEL_NAME = re.compile(r"(?<![a-z])w(?![a-z])|weight|theta|coef|kernel", re.IGNORECASE)


def read_mat(path: Path) -> Arrays:
    from scipy import io, sparse

    with path.open("rb") as file:
        variables = io.whosmat(file)
        validate_weight_count(sum(math.prod(shape) for _, shape, _ in variables))
        names = [name for name, _, dtype in variables if re.fullmatch(r"double|single|sparse|u?int\d+", dtype)]
        if not names:
            raise UserError("no_matrices", names=[name for name, _, _ in variables])
        arrays = io.loadmat(file, variable_names=names)
    return {name: arrays[name].toarray() if sparse.issparse(arrays[name]) else arrays[name] for name in names}


def read_npz(path: Path) -> Arrays:
    with zipfile.ZipFile(path) as archive:
        validate_archive_size(archive)
    arrays = {}
    with np.load(path, allow_pickle=False) as file:
        for name in file.files:
            try:
                arrays[name] = np.asarray(file[name])
            except ValueError:
                raise UserError("pickled_array", name=name) from None
    return arrays


def convert_matrices(arrays: Arrays, options: ImportOptions, first_class: int) -> ImportedNetwork:
    kernels, biases = _classify_arrays(arrays)
    shapes = [f"{quote_value(name)} ({' x '.join(map(str, arrays[name].shape))})" for name in [*kernels, *biases][:12]]
    layers_by_orientation = {
        orientation: layers
        for orientation in ("rows", "columns")
        if options.orientation in ("auto", orientation)
        and (layers := _chain_layers(arrays, kernels, biases, orientation))
    }
    if not layers_by_orientation:
        raise UserError("matrices_do_not_chain", arrays=shapes)
    if biases and len(layers_by_orientation) > 1:
        raise UserError("ambiguous_orientation", arrays=shapes)
    orientation, layers = next(iter(layers_by_orientation.items()))
    bias_axis = "column" if orientation == "rows" else "row"
    bias_layout = Message("separate_biases") if biases else Message("embedded_biases", axis=bias_axis)
    paths = generate_layer_paths(["Dense"] * len(layers))
    return ImportedNetwork(
        hidden_layers=[
            LayerConfig.validate_options(
                {"units": len(bias), "activation": options.activation}, Message("in_item", item="Layer", number=number)
            )
            for number, (_, bias) in enumerate(layers[:-1], 1)
        ],
        input_count=len(layers[0][0]),
        output_count=len(layers[-1][1]),
        weights={
            f"{path}/{i}": array for path, pair in zip(paths, layers, strict=True) for i, array in enumerate(pair)
        },
        first_class=first_class,
        diagnostics=[
            Message("matrices_read", arrays=shapes, orientation=orientation, biases=bias_layout),
            Message("activations_assumed"),
        ],
    )


def _classify_arrays(arrays: Arrays) -> tuple[list[str], list[str]]:
    """Return the names of the kernels and biases, from the first layer on. With named kernels, others are ignored."""
    biases = [name for name in arrays if BIAS_NAME.search(name) and not KERNEL_NAME.search(name)]
    kernels = [name for name in arrays if KERNEL_NAME.search(name)]
    if not kernels:
        biases += [name for name, array in arrays.items() if array.ndim == 1 and name not in biases]
        kernels = [name for name, array in arrays.items() if array.ndim > 1 and name not in biases]
    for name in (*kernels, *biases):
        if arrays[name].dtype.kind not in "fiu" or arrays[name].ndim > 2 or not arrays[name].size:
            raise UserError("not_a_matrix", name=name)
    if len(kernels) > limits.MAX_LAYERS:
        raise UserError("too_many_layers", count=len(kernels), limit=limits.MAX_LAYERS)
    return _sort_names(kernels), _sort_names(biases)


def _sort_names(names: list[str]) -> list[str]:
    """Sort names that differ only in their numbers, as Theta2 and Theta10 do; otherwise keep the saved order."""
    stems = {re.sub(r"[0-9]+", "", name).casefold() for name in names}
    numbers = {name: [int(digits) for digits in re.findall(r"[0-9]{1,9}", name)] for name in names}
    return sorted(names, key=numbers.__getitem__) if len(stems) == 1 else names


def _chain_layers(arrays: Arrays, kernels: list[str], biases: list[str], orientation: str) -> list[DenseWeights]:
    """Return the layers if their shapes fit one another with the units along `orientation`, and otherwise none."""
    matrices = []
    for array in map(arrays.__getitem__, kernels):
        if array.ndim < 2:
            matrices.append(array.reshape(-1, 1))
        else:
            matrices.append(array.T if orientation == "rows" else array)
    if not biases:
        layers = [(matrix[1:], matrix[0]) for matrix in matrices]
    elif len(biases) == len(kernels):
        layers = [(matrix, arrays[name].ravel()) for matrix, name in zip(matrices, biases, strict=True)]
    else:
        return []
    is_chain = all(len(bias) == len(kernel) for (_, bias), (kernel, _) in pairwise(layers))
    return layers if is_chain and all(kernel.size and kernel.shape[1] == len(bias) for kernel, bias in layers) else []
