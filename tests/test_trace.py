import numpy as np
import pandas as pd
import pytest

from helpers import TEST_DATA, assert_error, load_digits_table, make_regression_table

ROW = pd.DataFrame({"a": [1], "b": [2], "y": [1]})
WEIGHTS = {"W1": [[0.5, -0.25], [1.0, 0.5]], "b1": [0.5, -1.0], "W2": [[2.0, -0.5]], "b2": [0.25]}


def run_trace(fnn, model, table=ROW, **flags):
    result = fnn("trace", model=model, table=table, **flags)
    rows = result.read_table("trace", dtype={"layer": str})
    return result, {key: group.value.tolist() for key, group in rows.groupby(["layer", "quantity"])}


def test_a_2_2_1_network_equals_arithmetic_on_paper(fnn):
    model = fnn("import", weights=fnn.write_arrays(**WEIGHTS), activation="relu", task="regression", target="y").model
    _, values = run_trace(fnn, model, ROW.assign(y=2), learning_rate=0.01)
    expected = {
        ("1", "weighted_sum"): [0.5, 1],  # 0.5 - 0.5 + 0.5, and 1 + 1 - 1
        ("1", "activation"): [0.5, 1],
        ("output", "weighted_sum"): [0.75],  # 1 - 0.5 + 0.25
        ("output", "loss"): [1.5625],  # (0.75 - 2)²
        ("output", "error_term"): [-2.5],  # 2 (0.75 - 2)
        ("output", "weight_gradient"): [-1.25, -2.5],
        ("output", "bias_gradient"): [-2.5],
        ("1", "error_term"): [-5, 1.25],  # -2.5 times the weights 2 and -0.5
        ("1", "weight_gradient"): [-5, -10, 1.25, 2.5],
        ("1", "bias_gradient"): [-5, 1.25],
        ("1", "new_weight"): [0.55, -0.15, 0.9875, 0.475],
        # The hidden units now give 0.8 and 0.925: 2.0125 x 0.8 - 0.475 x 0.925 + 0.275 = 1.445625
        ("output", "loss_after_step"): [0.554375**2],
    }
    assert {key: values[key] for key in expected} == {key: pytest.approx(v, rel=1e-5) for key, v in expected.items()}


def test_gradients_equal_finite_differences(fnn):
    def compute_loss(weights):
        hidden = 1 / (1 + np.exp(-(weights["W1"] @ [1, 2] + weights["b1"])))
        return np.log1p(np.exp(-(weights["W2"] @ hidden + weights["b2"]))).item()

    weights = {name: np.array(array) for name, array in WEIGHTS.items()}
    _, values = run_trace(fnn, fnn("import", weights=fnn.write_arrays(**weights), target="y").model)
    assert values["output", "loss"] == pytest.approx([compute_loss(weights)])
    assert values["output", "probability"][1] == pytest.approx(np.exp(-compute_loss(weights)))
    for name, array in weights.items():
        perturbations = 1e-6 * np.eye(array.size).reshape(-1, *array.shape)
        slopes = [
            (compute_loss(weights | {name: array + n}) - compute_loss(weights | {name: array - n})) / 2e-6
            for n in perturbations
        ]
        key = "1" if name[1] == "1" else "output", "weight_gradient" if name[0] == "W" else "bias_gradient"
        assert values[key] == pytest.approx(slopes, rel=1e-4)


def test_the_trace_of_a_row_ends_in_its_prediction(fnn):
    model, table = TEST_DATA / "patients.h5", TEST_DATA / "patients.csv"
    predicted = fnn("predict", model=model, table=table).read_table()
    for row, index in (("007", 6), ("12", 11)):
        _, values = run_trace(fnn, model, table, row=row)
        assert values["output", "probability"][1] == pytest.approx(predicted.p_ill[index], abs=1e-6)
        assert values["output", "loss_after_step"] < values["output", "loss"]
    assert_error(fnn.get_error("trace", model=model, table=table, row="161"), "row_not_found", count=160)
    assert_error(fnn.get_error("trace", model=model, table=table, member=2), "member_not_found", count=1)


def test_without_a_true_value_only_the_forward_pass_is_traced(fnn):
    result, values = run_trace(fnn, fnn.train(make_regression_table()).model, ROW[["a", "b"]])
    assert set(result.read_table("trace")["pass"]) == {"forward"}
    assert ("output", "prediction") in values


def test_a_convolution_is_traced_at_every_position(fnn):
    table = load_digits_table()[:60]
    model = fnn.train(
        table, spec={"layers": "reshape:8x8,conv2d:2,max_pool2d,dropout,flatten"}, task="multiclass"
    ).model
    result, values = run_trace(fnn, model, table)
    image, kernel = np.reshape(values["1", "activation"], (8, 8)), np.reshape(values["2", "weight"], (2, 3, 3))
    sums = result.read_text("trace").query("layer == '2' and quantity == 'weighted_sum'").set_index("unit").value
    assert float(sums["2,3,2"]) == pytest.approx((image[1:4, 2:5] * kernel[1]).sum() + values["2", "bias"][1], abs=1e-5)
