import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array
from scipy.special import expit, softmax

from galaxy_fnn.nn.backend import keras
from helpers import TEST_DATA, assert_error, load_digits_table

L = keras.layers
RNG = np.random.default_rng(0)
W1, B1, W2, B2 = (RNG.normal(size=shape) for shape in ((5, 4), 5, (3, 5), 3))
THETAS = {"Theta2": np.column_stack([B2, W2]), "Theta1": np.column_stack([B1, W1])}
X = pd.DataFrame(RNG.normal(size=(30, 4)).round(3), columns=list("abcd"))
OUTPUTS = expit(expit(X.to_numpy() @ W1.T + B1) @ W2.T + B2)


def save_mat(**arrays):
    savemat(content := io.BytesIO(), arrays, do_compression=True)
    return content.getvalue()


def save_keras_model(fnn, *layers):
    model = keras.Sequential(list(layers))
    model.set_weights([RNG.uniform(0.1, 1, w.shape) if w.ndim == 1 else w for w in model.get_weights()])
    model.save(path := fnn.directory / "model.keras")
    return model, path.read_bytes()


def predict_probabilities(fnn, model, table=X, **flags):
    return fnn("predict", model=model, table=table, **flags).read_table().filter(regex="^p_").to_numpy()


def test_the_published_digit_network_gives_its_published_results(fnn, reference_data):
    model = fnn("import", weights=reference_data / "digits/weights.mat", target="digit").model
    result = fnn("evaluate", model=model, table=reference_data / "digits/digits.tsv.gz")
    assert result.metrics["accuracy"] == 0.9752
    assert result.metrics["loss"] == pytest.approx(0.0287629, abs=1e-6)


@pytest.mark.parametrize(
    "save",
    [
        lambda fnn: save_mat(**THETAS, X=X.to_numpy(), about="text"),
        lambda fnn: save_mat(W1=W1, b1=B1, W2=W2, b2=B2),
        lambda fnn: fnn.write_arrays(**THETAS),
        lambda fnn: fnn.write_arrays(**{name: theta.T for name, theta in THETAS.items()}),
        lambda fnn: fnn.write_arrays(arr_0=W1.T, arr_1=B1, arr_2=W2.T, arr_3=B2),
        lambda fnn: fnn.write_arrays(**{"fc1.weight": W1, "fc1.bias": B1, "out.weight": W2, "out.bias": B2}),
    ],
    ids=["mat with data", "mat with biases", "npz", "transposed", "get_weights", "state_dict"],
)
def test_matrices_predict_as_numpy_does(fnn, save):
    model = fnn("import", weights=save(fnn)).model
    assert predict_probabilities(fnn, model) == pytest.approx(OUTPUTS / OUTPUTS.sum(axis=1, keepdims=True), abs=1e-6)


def test_one_versus_rest_outputs_are_scored_as_they_are(fnn):
    model = fnn("import", weights=save_mat(**THETAS), classes="q,p,r", target="y").model
    y_true = np.arange(30) % 3
    metrics = fnn("evaluate", model=model, table=X.assign(y=np.array(list("qpr"))[y_true])).metrics
    assert metrics["loss"] == pytest.approx(-np.log(np.where(np.eye(3)[y_true], OUTPUTS, 1 - OUTPUTS)).mean(), rel=1e-5)
    assert metrics["accuracy"] == pytest.approx((OUTPUTS.argmax(axis=1) == y_true).mean())
    assert metrics["baseline_accuracy"] == pytest.approx(1 / 3)


def test_inputs_are_found_by_position_beside_an_id_and_a_target(fnn):
    model = fnn("import", weights=save_mat(**THETAS), target="y").model
    table = pd.concat([pd.DataFrame({"sample": [f"s{n}" for n in range(30)], "y": 1}), X], axis=1)
    assert (predict_probabilities(fnn, model, table) == predict_probabilities(fnn, model)).all()
    assert_error(
        fnn.get_error("predict", model=model, table=table.drop(columns="a")),
        "input_count_mismatch",
        expected=4,
        count=3,
    )
    other = table.rename(columns={"y": "label"})
    assert_error(fnn.get_error("evaluate", model=model, table=other), "input_count_mismatch", count=5)
    assert fnn("evaluate", model=model, table=other, target="label").read_table().true_y.eq(1).all()
    named = fnn("import", weights=save_mat(**THETAS), inputs="a,b,c,d").model
    assert (predict_probabilities(fnn, named, X[list("dcba")]) == predict_probabilities(fnn, model)).all()


def test_every_other_tool_takes_an_imported_model(fnn):
    model = fnn("import", weights=save_mat(**THETAS), task="regression", target="u,v,w").model
    table = X.assign(u=X.a, v=X.b * 2, w=X.c)
    assert len(fnn("explain", model=model, table=table).read_table("importances")) == 4
    assert len(fnn("export", model=model).read_table("description")) == 4 + 3
    before = fnn("evaluate", model=model, table=table).metrics["rmse"]
    assert fnn("train", start_from=model, table=table, test_table=table).metrics["rmse"] < before


@pytest.mark.parametrize(
    ("content", "flags", "code"),
    [
        (lambda fnn: fnn.write_arrays(W1=W1, W2=W2), {}, "matrices_do_not_chain"),
        (lambda fnn: fnn.write_arrays(W=np.eye(3), b=np.ones(3)), {}, "ambiguous_orientation"),
        (lambda fnn: fnn.write_arrays(W=np.array([{}], object)), {}, "pickled_array"),
        (lambda fnn: fnn.write_arrays(W=np.ones((2, 2, 2))), {}, "not_a_matrix"),
        (lambda fnn: fnn.write_arrays(W=W1 * np.nan), {}, "weights_not_finite"),
        (lambda fnn: save_mat(**THETAS)[:-40], {}, "corrupt_weights_file"),
        (lambda fnn: save_mat(**THETAS)[:30], {}, "corrupt_weights_file"),
        (lambda fnn: save_mat(net={"W": W1}), {}, "no_matrices"),
        (lambda fnn: save_mat(**THETAS), {"classes": "a,b"}, "wrong_name_count"),
        (lambda fnn: save_mat(**THETAS), {"task": "binary"}, "outputs_unsuited_to_task"),
        (lambda fnn: b"# Created by Octave 9", {}, "octave_file"),
        (lambda fnn: TEST_DATA / "patients.h5", {}, "legacy_keras_file"),
        (lambda fnn: TEST_DATA / "patients.csv", {}, "not_a_network"),
        (lambda fnn: b'{"class_name": "Sequential", "config": 3}', {}, "invalid_keras_config"),
    ],
)
def test_unusable_files_are_explained(fnn, content, flags, code):
    assert_error(fnn.get_error("import", weights=content(fnn), **flags), code)


@pytest.mark.parametrize(
    "layers",
    [
        lambda: [
            keras.Input((8, 8, 1)),
            L.Conv2D(4, (3, 2), padding="same", use_bias=False),
            L.BatchNormalization(),
            L.ReLU(),
            L.MaxPooling2D(),
            L.Conv2D(3, 2, strides=2, activation="swish"),
            L.Dropout(0.1),
            L.Flatten(),
            L.Dense(3),
            L.Softmax(),
        ],
        lambda: [
            keras.Input((64,)),
            L.GaussianNoise(0.1),
            L.Reshape((-1, 2)),
            L.Conv1D(4, 5, activation="tanh"),
            L.AveragePooling1D(3, 2),
            L.GlobalMaxPooling1D(),
            L.LayerNormalization(),
            L.Dense(3, "softmax"),
        ],
    ],
    ids=["images", "sequences"],
)
def test_a_keras_model_predicts_as_in_keras(fnn, layers):
    original, content = save_keras_model(fnn, *layers())
    table = load_digits_table()[:20].drop(columns="y") / 16
    expected = original(table.to_numpy().reshape(-1, *original.input_shape[1:])).numpy()
    assert predict_probabilities(fnn, fnn("import", weights=content).model, table) == pytest.approx(expected, abs=1e-5)


def test_logits_become_probabilities(fnn):
    original, content = save_keras_model(fnn, keras.Input((4,)), L.Dense(3))
    model = fnn("import", weights=content, classes="a,b,c").model
    assert predict_probabilities(fnn, model) == pytest.approx(softmax(original(X.to_numpy()), axis=1), abs=1e-6)


def test_a_lambda_layer_is_refused_and_nothing_in_it_runs(fnn):
    marker_file = fnn.directory / "ran"
    layer = L.Lambda(lambda x, path: (open(path, "w").close(), x)[1], arguments={"path": str(marker_file)})  # noqa: PTH123
    _, content = save_keras_model(fnn, keras.Input((4,)), L.Dense(2), layer, L.Dense(1))
    marker_file.unlink()
    assert_error(error := fnn.get_error("import", weights=content), "unsupported_keras_layer")
    assert error.fields["layer"].fields == {"number": 2, "class_name": "Lambda"}
    assert not marker_file.exists()
    keras.saving.load_model(fnn.directory / "model.keras", safe_mode=False)
    assert marker_file.exists()  # so loading it as Keras does would have been noticed


@pytest.mark.parametrize(
    ("layer", "code", "fields"),
    [
        (lambda: L.LSTM(2, return_sequences=True), "unsupported_keras_layer", {}),
        (lambda: L.Conv1D(2, 2, dilation_rate=2), "unsupported_keras_argument", {"name": "dilation_rate"}),
        (lambda: L.Conv1D(2, 2, padding="causal"), "invalid_choice", {"value": "causal"}),
        (lambda: L.Conv1D(2, 2, activation="hard_sigmoid"), "invalid_choice", {"value": "hard_sigmoid"}),
        (lambda: L.BatchNormalization(axis=1), "unsupported_keras_argument", {"name": "axis"}),
        (lambda: L.BatchNormalization(epsilon=1e-5), "unsupported_keras_argument", {"name": "epsilon"}),
        (lambda: L.LeakyReLU(0.01), "unsupported_keras_argument", {"name": "negative_slope"}),
        (lambda: L.Dense(2), "layer_needs_flat_input", {}),
    ],
)
def test_a_layer_that_would_predict_differently_is_refused_by_name(fnn, layer, code, fields):
    _, content = save_keras_model(fnn, keras.Input((6, 2)), layer(), L.Flatten(), L.Dense(1))
    assert_error(fnn.get_error("import", weights=content), code, **fields)


def test_a_setting_for_matrices_is_not_silently_ignored_for_a_keras_file(fnn):
    _, content = save_keras_model(fnn, keras.Input((4,)), L.Dense(2, "tanh"), L.Dense(1))
    assert_error(
        fnn.get_error("import", weights=content, activation="relu"), "option_for_matrices_only", option="activation"
    )


def test_a_custom_class_with_a_built_in_name_is_refused(fnn):
    class Dense(L.Dense):
        pass

    assert_error(
        fnn.get_error("import", weights=save_keras_model(fnn, keras.Input((4,)), Dense(1))[1]),
        "unsupported_keras_layer",
    )


def test_weights_that_belong_to_other_layers_are_refused(fnn):
    small, large = (save_keras_model(fnn, keras.Input((4,)), L.Dense(units))[1] for units in (1, 2))
    with zipfile.ZipFile(mixed := io.BytesIO(), "w") as archive:
        for name, source in (("config.json", small), ("model.weights.h5", large)):
            archive.writestr(name, zipfile.ZipFile(io.BytesIO(source)).read(name))
    assert_error(fnn.get_error("import", weights=mixed.getvalue()), "imported_weights_do_not_fit")


def test_a_keras_architecture_becomes_a_spec(fnn):
    inputs = keras.Input((5,))
    hidden = L.Dense(7, "tanh", kernel_initializer="he_normal", kernel_regularizer=keras.regularizers.L2(0.01))(inputs)
    chain = keras.Model(inputs, L.Dense(3, "softmax")(L.Dropout(0.3)(hidden)))
    spec = json.loads((fnn("import", architecture=chain.to_json().encode()).directory / "spec.json").read_text())
    assert spec == json.loads(
        (
            fnn("build", layers="7:tanh:he_normal:l2=0.01,dropout:0.3", task="multiclass").directory / "spec.json"
        ).read_text()
    )
    branched = keras.Model(inputs, [L.Dense(1)(hidden), L.Dense(1)(hidden)])
    assert_error(fnn.get_error("import", architecture=branched.to_json().encode()), "keras_model_branches")


def test_a_galaxy_ml_architecture_trains(fnn):
    spec = fnn("import", architecture=TEST_DATA / "keras2_architecture.json").directory / "spec.json"
    result = fnn("train", spec=spec, table=load_digits_table()[:100], target="y")
    assert [layer.type for layer in result.metadata.config.layers] == ["reshape", "conv2d", "max_pool2d", "flatten"]
    assert result.read_table("history").loss.iloc[-1] < 0.5


def test_layers_keep_their_saved_order_unless_only_numbers_tell_them_apart(fnn):
    matrices = [RNG.normal(size=(4, 5)) for _ in range(4)]
    names = "features.0.weight", "features.2.weight", "classifier.0.weight", "classifier.2.weight"
    expected = X.to_numpy()
    for matrix in matrices:
        expected = expit(matrix[:, 0] + expected @ matrix[:, 1:].T)
    model = fnn("import", weights=fnn.write_arrays(**dict(zip(names, matrices, strict=True))), task="multilabel").model
    assert predict_probabilities(fnn, model) == pytest.approx(expected, abs=1e-5)


def test_a_sparse_matrix_is_a_layer(fnn):
    content = save_mat(**THETAS | {"Theta2": csc_array(THETAS["Theta2"])})
    model = fnn("import", weights=content, task="multilabel").model
    assert predict_probabilities(fnn, model) == pytest.approx(OUTPUTS, abs=1e-5)


@pytest.mark.parametrize(
    ("units", "activation", "loss", "task"),
    [
        (3, None, "SparseCategoricalCrossentropy", "multiclass"),
        (1, None, "BinaryCrossentropy", "binary"),
        (3, None, "BinaryCrossentropy", "multilabel"),
        (3, "sigmoid", "BinaryCrossentropy", "multilabel"),
    ],
)
def test_the_compiled_loss_gives_the_task(fnn, units, activation, loss, task):
    original = keras.Sequential([keras.Input((4,)), L.Dense(units, activation)])
    original.compile(loss=getattr(keras.losses, loss)(from_logits=activation is None))
    original.save(path := fnn.directory / "compiled.keras")
    imported, expected = fnn("import", weights=path), original(X.to_numpy()).numpy()
    if activation is None:
        expected = softmax(expected, axis=1) if task == "multiclass" else expit(expected)
    assert imported.metadata.task.name == task
    assert predict_probabilities(fnn, imported.model)[:, -units:] == pytest.approx(expected, abs=1e-6)
