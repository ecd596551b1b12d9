"""Convolution and pooling, and the images of what a network has learned."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from galaxy_fnn import FNNEstimator, load_model
from galaxy_fnn.errors import UserError
from galaxy_fnn.inspection.layer_inspection import RowSet, inspect_layers
from galaxy_fnn.nn.architecture import Architecture
from galaxy_fnn.nn.network import build_network
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.preprocessing.shape import InputShape
from helpers import assert_error, load_digits_table

DIGITS = load_digits_table()


@pytest.mark.slow
def test_a_small_convolutional_network_reads_digits(fnn):
    parts = fnn("split", table=DIGITS, target="y").directory
    spec = {"layers": "reshape:8x8,conv2d:32:3:relu,max_pool2d:2,flatten", "epochs": 30, "learning_rate": 0.003}
    result = fnn.train(parts / "train.tsv", spec=spec, task="multiclass", test_table=parts / "test.tsv")
    assert len(result.read_table()) == 449
    assert result.metrics["accuracy"] >= 0.96
    assert len({column.scale for column in result.metadata.transformer.encoders}) == 1


@settings(max_examples=25)
@given(st.data())
def test_computed_shapes_equal_those_of_keras(data):
    axes = data.draw(st.sampled_from([1, 2]))
    size = st.lists(st.sampled_from("123"), min_size=1, max_size=axes).map("x".join)
    start = st.one_of(size.map(f"conv{axes}d:3:{{}}".format), size.map(f"average_pool{axes}d:{{}}".format))
    layer = st.builds("{}:stride={}:padding={}".format, start, size, st.sampled_from(["valid", "same"]))
    shape = data.draw(st.sampled_from([["-1x2", "140"], ["10x7x2", "10x14"]][axes - 1]))
    end = data.draw(st.sampled_from(["flatten", "global_max_pool"]))
    layers = [f"reshape:{shape}", *data.draw(st.lists(layer, min_size=1, max_size=3)), "batch_norm", end]
    architecture = Architecture(ModelConfig.validate_options({"layers": ",".join(layers)}), InputShape(140, 140), 2)
    try:
        summaries = architecture.summarize_layers().values()
    except UserError:
        assume(False)
    network = build_network(architecture, seed=0)
    assert [layer.shape for layer in summaries] == [layer.activations.shape[1:] for layer in network.layers.values()]
    assert architecture.count_parameters() == network.model.count_params()


def test_the_surface_and_the_weight_images_are_the_models_own(fnn):
    plane = load_model(fnn("import", weights=fnn.write_arrays(W=[[1, 2, 3]]), task="regression").model)
    x = np.float32([[0, 10], [1, 20]])
    surface = inspect_layers(plane, [RowSet("", x, x[:, :1], np.arange(2))]).surface
    first, second = np.meshgrid(*surface.grids)
    assert surface.estimates[..., 0] == pytest.approx(1 + 2 * first + 3 * second)

    weights, x = np.arange(130.0).reshape(2, 65), DIGITS.to_numpy("float32")[:, :64]
    model = load_model(fnn("import", weights=fnn.write_arrays(W=weights)).model)
    images = inspect_layers(model, [RowSet("", x, x[:, :1], np.arange(len(x)))]).images
    assert images.weights.tolist() == weights[:, 1:].reshape(2, 8, 8).tolist()


@pytest.mark.parametrize(
    ("layers", "code", "number", "fields"),
    [
        ("conv2d", "layer_needs_image", "1", {}),
        ("reshape:8x8,conv2d,8:relu", "layer_needs_flat_input", "3", {"shape": "6 x 6 x 16"}),
        ("reshape:8x8,conv2d", "layer_needs_flat_input", 2, {}),
        ("reshape:8x8,max_pool2d:4,conv2d,flatten", "window_exceeds_input", "3", {"window": "3 x 3", "shape": "2 x 2"}),
        ("reshape:8x8x1,conv1d,flatten", "layer_needs_sequence", "2", {"shape": "8 x 8 x 1"}),
        ("10:relu,reshape:3x3,flatten", "reshape_size_mismatch", "2", {"expected": 9, "size": 10}),
        ("10:relu,reshape:-1x3,flatten", "reshape_needs_multiple", "2", {"expected": 3, "size": 10}),
        ("8:relu,global_max_pool", "global_pooling_needs_channels", "2", {}),
        ("conv1d:4:3x3,flatten", "size_unsuited_to_layer", 1, {"value": "3x3"}),
        ("reshape:square", "invalid_size", 1, {"value": "square"}),
    ],
)
def test_a_shape_that_does_not_fit_is_refused_by_layer_number(fnn, layers, code, number, fields):
    assert_error(error := fnn.get_error("build", layers=layers), code, **fields)
    assert (error.fields.get("layer") or error.context[0]).fields["number"] == number


def test_pixels_are_distinguished_from_other_square_tables():
    def has_images(x):
        estimator = FNNEstimator(layers="2:tanh", epochs=1).fit(x, np.linspace(0, 1, len(x)))
        encoded = estimator.metadata.transformer.transform(list(x.T))
        return inspect_layers(estimator, [RowSet("", encoded, encoded, np.arange(len(x)))]).images is not None

    rng, pixels = np.random.default_rng(0), DIGITS.to_numpy(float)[:200, :64]
    spectra = rng.normal(size=(200, 64)).cumsum(axis=1)
    assert list(map(has_images, (pixels, spectra, pixels[:, rng.permutation(64)]))) == [True, False, False]
