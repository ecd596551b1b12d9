import numpy as np
import pytest

from galaxy_fnn.serialization.model_file import read_model
from helpers import TEST_DATA, assert_error, make_classification_table, make_regression_table

TABLE = make_regression_table(100)


def find_changed_layers(first, second):
    before, after = (read_model(result.model).member_weights[-1] for result in (first, second))
    return {path.split("/")[1] for path in before if not np.array_equal(before[path], after[path])}


def test_two_halves_equal_one_whole(fnn):
    spec = {"descent": "full_batch", "optimizer": "sgd", "validation_share": 0, "epochs": 10}
    whole = fnn.train(TABLE, spec=spec | {"epochs": 20}).read_table("history").loss
    second_half = fnn("train", table=TABLE, start_from=fnn.train(TABLE, spec=spec).model).read_table("history").loss
    assert second_half.tolist() == pytest.approx(whole[10:].tolist(), rel=1e-5)


def test_frozen_layers_keep_their_weights(fnn):
    first = fnn.train(TABLE, spec={"layers": "8:relu,batch_norm,4:tanh"})
    other = make_regression_table(100, seed=1) * 3
    second = fnn("train", table=other, start_from=first.model, freeze=2, spec=fnn.write_spec(epochs=2, averaging=0.5))
    assert find_changed_layers(first, second) == {"dense_1", "dense_2"}
    assert second.metadata.transformer == first.metadata.transformer
    assert second.metadata.task.scales == first.metadata.task.scales
    history = second.read_table("history")
    assert (len(history), history.gradient_1.isna().all(), history.gradient_3.isna().any()) == (2, True, False)


@pytest.mark.slow
def test_every_member_of_the_recommended_network_continues_from_its_own_weights(fnn):
    first = fnn("train", table=TABLE, target="y", spec=fnn.write_spec(epochs=3), test_table=TABLE)
    zero_rate = fnn.write_spec(epochs=1, learning_rate=0)
    second = fnn(
        "train", table=make_regression_table(400, seed=2), start_from=first.model, spec=zero_rate, test_table=TABLE
    )
    is_inside = (TABLE[["a", "b"]].abs() < 1.5).all(axis=1)  # the training range itself is refitted
    expected = first.read_table().predicted_y[is_inside].tolist()
    assert second.read_table().predicted_y[is_inside].tolist() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("linear_path", [False, True])
def test_new_targets_get_a_new_output_layer(fnn, linear_path):
    first = fnn.train(make_classification_table(list("pq")), spec={"linear_path": linear_path})
    table, spec = make_classification_table(list("pqr")), fnn.write_spec(epochs=60, learning_rate=0.05)
    second = fnn("train", table=table, start_from=first.model, freeze=1, spec=spec, test_table=table)
    assert "head_reinitialized" in second.codes
    assert "dense" not in find_changed_layers(first, second)
    assert second.metrics["accuracy"] > 0.9


def test_incompatible_options_are_refused(fnn):
    flags = {"table": TEST_DATA / "patients.csv", "start_from": TEST_DATA / "patients.h5"}
    for changes, code in [
        ({"freeze": 2}, "too_many_frozen_layers"),
        ({"spec": fnn.write_tiny_spec(layers="9:relu")}, "layers_differ_from_model"),
        ({"spec": fnn.write_spec(output_activation="relu")}, "activation_differs_from_model"),
        ({"target": "marker"}, "feature_has_other_role"),
        ({"ignore": "age"}, "features_are_fixed"),
        ({"positive": "healthy"}, "positive_class_is_fixed"),
    ]:
        assert_error(fnn.get_error("train", **flags, **changes), code)
    assert_error(fnn.get_error("train", table=TABLE, target="y", freeze=1), "freeze_needs_model")
