"""Several candidate networks in one spec: their weights, screening, storage and export."""

import json

import numpy as np
import pandas as pd
import pytest

from galaxy_fnn.nn.backend import keras
from galaxy_fnn.nn.defaults import resolve_config
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.preprocessing.shape import InputShape
from galaxy_fnn.training.portfolio import fit_candidate_weights
from galaxy_fnn.training.records import TrainingData
from helpers import assert_error, make_regression_table

SPEC = {
    "layers": "none",
    "alternatives": [{"layers": "16:tanh", "epochs": 40}, {"layers": "16:relu,8:relu", "epochs": 50}],
    "epochs": 10,
    "learning_rate": 0.03,
    "members": 4,
    "validation_share": 0.25,
}


def make_curved_table(row_count=200, seed=0):
    table = make_regression_table(row_count, seed=seed)
    return table.assign(y=table.a * table.b + np.random.default_rng(seed + 10).normal(0, 0.1, row_count))


def write_spec(fnn, spec):
    return fnn.write_file(json.dumps({"format_version": 2} | spec))


@pytest.fixture(scope="module")
def trained(shared_fnn):
    spec = write_spec(shared_fnn, SPEC)
    return shared_fnn("train", table=make_curved_table(), target="y", spec=spec, render=True)


def test_weights_are_inverse_to_the_variances_of_independent_errors():
    rng, row_count = np.random.default_rng(0), 10_000
    y = rng.normal(size=(row_count, 1)).astype(np.float32)
    logits = [(y + rng.normal(0, variance**0.5, y.shape)).astype(np.float32) for variance in (1, 4, 1000)]
    data = TrainingData(y, y, np.ones(row_count, np.float32), InputShape(1, 1), 1)
    config = resolve_config(ModelConfig(network="layers"), "regression", row_count, 1)
    assert fit_candidate_weights(config, data, np.arange(row_count), logits).tolist() == [0.8, 0.2, 0]


def test_a_poor_candidate_is_dropped(trained):
    weights = trained.metadata.candidate_weights
    assert weights[0] == 0
    assert sum(weights) == pytest.approx(1)
    epoch_counts = trained.read_table("history").groupby("member").epoch.max()
    assert sorted(epoch_counts) == [40] * 4 + [50] * 4
    assert trained.metrics["r2"] > 0.8
    assert "dropped" in trained.report


def test_a_prediction_is_the_weighted_mean_of_the_traced_members(shared_fnn, trained):
    row, metadata = make_curved_table(1, seed=5), trained.metadata
    outputs = []
    for member in range(1, 9):
        trace = shared_fnn("trace", model=trained.model, table=row, member=member).read_table("trace")
        outputs.append(trace.query("layer == 'output' and quantity == 'activation'").value.item())
    weights = np.repeat(sorted(metadata.candidate_weights)[:0:-1], 4)
    (scale,) = metadata.task.scales
    expected = np.average(outputs, weights=weights) * scale.spread + scale.center
    predicted = shared_fnn("predict", model=trained.model, table=row).read_table().predicted_y.item()
    assert predicted == pytest.approx(expected, abs=1e-4)


def test_the_export_predicts_the_same_in_plain_keras(fnn):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.lognormal(0, 1.5, 300), "b": rng.normal(size=300)}).round(4)
    table["y"] = table.a**0.5 * np.exp(table.b + rng.normal(0, 0.1, 300))
    spec = write_spec(fnn, SPEC | {"transforms": True, "trend": True, "epochs": 30})
    result = fnn("train", table=table, target="y", spec=spec)
    assert result.metadata.task.get_log_scaled_names() == ["y"]
    assert result.metadata.transformer.encoders[0].scale.log_unit
    rows = 2 * table[["a", "b"]]
    exported = keras.saving.load_model(fnn("export", model=result.model).directory / "model.keras")
    expected = fnn("predict", model=result.model, table=rows).read_table().predicted_y
    assert exported(rows.to_numpy()).numpy()[:, 0] == pytest.approx(expected, rel=1e-4, abs=1e-5)


def test_a_warm_start_continues_the_kept_candidates(shared_fnn, trained):
    spec = write_spec(shared_fnn, {"epochs": 2, "learning_rate": 0})
    result = shared_fnn("train", table=make_curved_table(seed=1), start_from=trained.model, spec=spec)
    assert result.read_table("history").epoch.max() == 2
    assert result.metadata.candidate_weights == trained.metadata.candidate_weights
    assert result.metrics["r2"] > 0.8


def test_a_rows_label_does_not_affect_the_weights_of_its_own_prediction(fnn):
    spec = {"layers": "2", "alternatives": [{"layers": str(units)} for units in range(3, 6)], "learning_rate": 0}
    path, table = write_spec(fnn, spec | {"epochs": 1, "scaling": "none"}), make_regression_table(40)
    validation = make_regression_table(20, seed=1)
    first = fnn("train", table=table, target="y", spec=path, validation_table=validation).read_table()
    validation.loc[::2, "y"] *= -30  # one of the two halves
    second = fnn("train", table=table, target="y", spec=path, validation_table=validation).read_table()
    assert first.predicted_y[::2].equals(second.predicted_y[::2])
    assert not first.predicted_y[1::2].equals(second.predicted_y[1::2])


@pytest.mark.parametrize(("effort", "count"), [("fast", 1), (None, 3), ("balanced", 3), ("best", 5)])
def test_effort_sets_the_number_of_candidates(effort, count):
    config = resolve_config(ModelConfig(effort=effort, epochs=7, learning_rate=0.5), "binary", 500, 9)
    assert [(candidate.epochs, candidate.learning_rate) for candidate in config.candidates] == [(7, 0.5)] * count


def test_effort_is_refused_for_a_users_own_layers(fnn):
    spec = write_spec(fnn, {"layers": "4"})
    error = fnn.get_error("train", table=make_regression_table(), target="y", spec=spec, effort="best")
    assert_error(error, "inapplicable_option", name="effort")


def test_too_many_alternatives_are_refused(fnn):
    spec = write_spec(fnn, {"layers": "4", "alternatives": [{}] * 8})
    assert_error(fnn.get_error("train", table=make_regression_table(), target="y", spec=spec), "too_many_alternatives")
