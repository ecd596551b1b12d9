"""Each diagnosis fires on a case built to have it, and none on a sound fit."""

import numpy as np
import pytest

from helpers import TEST_DATA, make_classification_table, make_regression_table

DIAGNOSES = {
    "overfitting",
    "underfitting",
    "learning_rate_too_high",
    "learning_rate_too_low",
    "no_better_than_baseline",
    "vanishing_gradients",
    "exploding_gradients",
    "dead_units",
}
LINEAR = make_regression_table(400)
NOISE = np.random.default_rng(9).normal(size=(400, 12))
CASES = {
    "overfitting": (
        LINEAR.assign(y=LINEAR.y + 1.5 * NOISE[:, 0], **{f"n{k}": NOISE[:, k] for k in range(1, 12)}),
        {"layers": "128:relu,128:relu"},
    ),
    "underfitting": (LINEAR.assign(y=LINEAR.y + 2 * LINEAR.a * LINEAR.b), {"layers": "none", "learning_rate": 0.02}),
    "learning_rate_too_high": (LINEAR, {"layers": "16:tanh", "optimizer": "rmsprop", "learning_rate": 0.3}),
    "learning_rate_too_low": (LINEAR, {"layers": "16:tanh", "learning_rate": 1e-5}),
    "no_better_than_baseline": (LINEAR.assign(y=NOISE[:, 0]), {"layers": "4:tanh", "learning_rate": 0.01}),
}


def get_diagnoses(result):
    return DIAGNOSES & set(result.codes)


@pytest.mark.parametrize("code", CASES)
def test_a_training_problem_is_diagnosed(fnn, code):
    table, spec = CASES[code]
    assert {code} <= get_diagnoses(fnn.train(table, spec={"epochs": 60} | spec)) <= {code, "no_better_than_baseline"}


@pytest.mark.parametrize("table", [LINEAR, make_classification_table(list("pqr"), 300)], ids=["numbers", "classes"])
@pytest.mark.parametrize(
    "spec",
    [{"layers": "16:tanh", "epochs": 60, "learning_rate": 0.01}, pytest.param({}, marks=pytest.mark.slow)],
    ids=["own", "recommended"],
)
def test_sound_fits_get_no_diagnosis(fnn, table, spec):
    assert get_diagnoses(fnn("train", table=table, target="y", spec=fnn.write_spec(**spec))) == set()


def test_the_car_network_gets_no_diagnosis(fnn):
    spec = {"layers": "12:relu,8:relu", "epochs": 150, "batch_size": 50}
    assert (
        get_diagnoses(fnn.train(TEST_DATA / "X_train.tsv", None, spec, labels=TEST_DATA / "y_train.tsv", seed=7))
        == set()
    )


def test_ten_sigmoid_layers_have_vanishing_gradients_and_ten_relu_layers_do_not(fnn):
    sigmoid, relu = (
        fnn.train(LINEAR, spec={"layers": ",".join([f"16:{activation}"] * 10), "epochs": 20})
        for activation in ("sigmoid", "relu")
    )
    assert sigmoid.get_fields("vanishing_gradients")["layer"] == "1"
    assert get_diagnoses(relu) == set()
    first_epoch = sigmoid.read_table("history").iloc[0]
    assert first_epoch.gradient_1 < 1e-4 * first_epoch.gradient_10


def test_gradients_that_grow_through_the_layers_are_exploding(fnn):
    spec = {"layers": ",".join(["32:linear:he_normal"] * 20), "epochs": 5, "learning_rate": 1e-4}
    assert "exploding_gradients" in fnn.train(LINEAR, spec=spec).codes


def test_dead_units_are_counted(fnn):
    # With inputs from 0 to 1, the last five units can never rise above 0.
    weights = fnn.write_arrays(W1=np.ones((8, 2)), b1=[0] * 3 + [-3] * 5, W2=np.ones((1, 8)), b2=[0])
    model = fnn("import", weights=weights, activation="relu", task="regression", target="y").model
    table = LINEAR.assign(a=LINEAR.a % 1, b=LINEAR.b % 1)
    result = fnn("train", table=table, start_from=model, spec=fnn.write_spec(epochs=1), render=True)
    assert result.get_fields("dead_units") == {"count": 5, "total": 8, "layer": "1", "others": None}
    assert "8, 5 dead" in result.report
