import numpy as np
import pytest

from galaxy_fnn.nn.architecture import Architecture
from galaxy_fnn.nn.defaults import resolve_config
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.preprocessing.shape import InputShape
from galaxy_fnn.training.execution_plan import ExecutionPlan
from galaxy_fnn.training.records import TrainingData
from galaxy_fnn.training.trainer import Trainer
from helpers import make_classification_table, make_truth_table

XOR = make_truth_table(0, 1, 1, 0)


def train_perceptron(fnn, table):
    return fnn("train", table=table, target="y", test_table=table, spec=fnn.write_spec(network="perceptron"))


@pytest.mark.parametrize(
    "table",
    [
        make_truth_table(0, 0, 0, 1),
        make_truth_table(0, 1, 1, 1),
        make_classification_table(list("pqr")).assign(a=lambda t: t.a + 9 * (t.index % 3)),
    ],
    ids=["and", "or", "three classes"],
)
def test_it_learns_linearly_separable_classes(fnn, table):
    result = train_perceptron(fnn, table)
    assert result.read_table().predicted_y.tolist() == table.y.tolist()
    assert result.get_fields("perceptron_converged")["epoch"] == len(result.read_table("history"))


def test_it_reports_that_it_cannot_learn_xor(fnn):
    result = train_perceptron(fnn, XOR)
    assert result.metrics["accuracy"] < 1
    assert result.get_fields("perceptron_not_converged")["error_rate"] > 0


@pytest.mark.parametrize("seed", range(3))
def test_one_hidden_layer_learns_xor(fnn, seed):
    spec = {"layers": "4:tanh", "epochs": 200, "learning_rate": 0.05}
    result = fnn.train(XOR, spec=spec, test_table=XOR, seed=seed)
    assert result.read_table().predicted_y.tolist() == [0, 1, 1, 0]


def test_an_epoch_follows_the_classic_rule():
    rng = np.random.default_rng(0)
    x, y = rng.integers(-3, 4, (30, 2)), rng.integers(2, size=(30, 1))
    weights, bias, error_count = np.zeros(2), 0, 0
    for row, (y_true,) in zip(x, y, strict=True):
        error = y_true - (weights @ row + bias > 0)
        weights, bias, error_count = weights + 0.5 * error * row, bias + 0.5 * error, error_count + abs(error)
    data = TrainingData(x.astype("float32"), y.astype("float32"), np.ones(30, "float32"), InputShape(2, 2), 1)
    config = resolve_config(ModelConfig(network="perceptron"), "binary", 30, 2)
    trainer = Trainer(ExecutionPlan(config, Architecture(config.spec, data.inputs, 1), 1, 1, 30))
    assert trainer.train_epoch(data, np.arange(30), np.full(30, 0.5))[0] == error_count / 30
    assert np.concatenate(trainer.model.get_weights(), axis=None).tolist() == [*weights, bias]


def test_it_can_be_explained(fnn):
    table = make_classification_table(list("pq"))
    result = fnn("explain", model=train_perceptron(fnn, table).model, table=table)
    assert result.read_table("importances").column[0] == "a"
    assert "step_smoothed" in result.codes
