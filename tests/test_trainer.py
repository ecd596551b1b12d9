"""The trainer against Keras's own `fit`, and against arithmetic on paper."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from galaxy_fnn.errors import Message
from galaxy_fnn.nn.architecture import Architecture
from galaxy_fnn.nn.backend import keras
from galaxy_fnn.nn.defaults import resolve_config
from galaxy_fnn.nn.network import build_network
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.preprocessing.shape import InputShape
from galaxy_fnn.splitting import Fold
from galaxy_fnn.training import progress
from galaxy_fnn.training.ensemble import TrainingQueue
from galaxy_fnn.training.execution_plan import ExecutionPlan
from galaxy_fnn.training.records import TrainingData
from galaxy_fnn.training.schedule import Schedule
from galaxy_fnn.training.trainer import Trainer
from helpers import make_regression_table

ROW_COUNT, BATCH_SIZE, EPOCHS, LEARNING_RATE = 53, 16, 3, 0.01  # the last batch has 5 rows
INPUTS = InputShape(4, 4)
L = keras.layers


def create_config(task="regression", **settings):
    return resolve_config(
        ModelConfig.validate_options({"layers": "6:tanh", "learning_rate": LEARNING_RATE} | settings),
        task,
        ROW_COUNT,
        4,
    )


def make_data(task):
    rng = np.random.default_rng(1)
    y = {
        "regression": rng.uniform(0, 3, (ROW_COUNT, 2)),
        "binary": rng.integers(2, size=(ROW_COUNT, 1)),
        "multilabel": rng.integers(2, size=(ROW_COUNT, 3)),
        "multiclass": rng.integers(3, size=(ROW_COUNT, 1)),
    }[task]
    arrays = rng.normal(size=(ROW_COUNT, 4)), y, rng.uniform(0.5, 1.5, ROW_COUNT)
    return TrainingData(
        *(array.astype("float32") for array in arrays), INPUTS, 3 if task == "multiclass" else y.shape[1]
    )


def compare_with_keras_fit(
    config, hidden, activation, loss, optimizer, xla=False, row_count=ROW_COUNT, epochs=EPOCHS, **arguments
):
    """Return the largest difference in any weight, from the same weights and batch order."""
    data = make_data(config.task)
    architecture = Architecture(config.spec, INPUTS, data.output_count)
    trainer = Trainer(ExecutionPlan(config, architecture, data.y.shape[1], BATCH_SIZE, 3, xla, **arguments))
    trainer.reset_state(seed=5)
    reference = keras.Sequential([keras.Input((4,)), *hidden, L.Dense(data.output_count, activation)])
    reference.set_weights(trainer.model.get_weights())
    reference.compile(optimizer, loss)
    for epoch in range(epochs):
        order = np.random.default_rng(epoch).permutation(ROW_COUNT)
        trainer.train_epoch(data, order, np.full(4, LEARNING_RATE))
        x, y, weights = data.take(order[:row_count])
        reference.fit(x, y, sample_weight=weights, batch_size=BATCH_SIZE, shuffle=False, verbose=0)
    pairs = zip(trainer.averaged_model.get_weights(), reference.get_weights(), strict=True)
    return max(np.abs(actual - expected).max() for actual, expected in pairs)


@pytest.mark.parametrize("xla", [False, True])
def test_matches_fit_with_regularizers_and_layer_normalization(xla):
    config = create_config(layers="6:tanh:l1=0.01:l2=0.02,layer_norm,5:relu", clip_norm=0.5)
    hidden = [
        L.Dense(6, "tanh", kernel_regularizer=keras.regularizers.L1L2(0.01, 0.02)),
        L.LayerNormalization(),
        L.Dense(5, "relu"),
    ]
    assert (
        compare_with_keras_fit(
            config, hidden, None, "mse", keras.optimizers.Adam(LEARNING_RATE, global_clipnorm=0.5), xla
        )
        < 1e-5
    )


def test_matches_fit_with_batch_normalization():
    config = create_config(layers="6:tanh:l2=0.02,batch_norm")
    hidden = [L.Dense(6, "tanh", kernel_regularizer=keras.regularizers.L2(0.02)), L.BatchNormalization()]
    assert compare_with_keras_fit(config, hidden, None, "mse", keras.optimizers.Adam(LEARNING_RATE)) < 1e-5


def test_matches_fit_with_weight_averaging():
    optimizer = keras.optimizers.Adam(LEARNING_RATE, use_ema=True, ema_momentum=0.7)
    assert (
        compare_with_keras_fit(create_config(averaging=0.7), [L.Dense(6, "tanh")], None, "mse", optimizer, epochs=1)
        < 1e-5
    )


def test_the_comparison_notices_a_dropped_last_batch():
    assert (
        compare_with_keras_fit(
            create_config(), [L.Dense(6, "tanh")], None, "mse", keras.optimizers.Adam(LEARNING_RATE), row_count=48
        )
        > 1e-3
    )


@pytest.mark.parametrize(
    ("task", "settings", "activation", "loss", "optimizer"),
    [
        (
            "regression",
            {"loss": "mae", "optimizer": "sgd", "momentum": 0.9, "nesterov": True},
            None,
            "mae",
            keras.optimizers.SGD(LEARNING_RATE, 0.9, True),
        ),
        (
            "regression",
            {"loss": "huber", "optimizer": "rmsprop"},
            None,
            "huber",
            keras.optimizers.RMSprop(LEARNING_RATE),
        ),
        (
            "regression",
            {"loss": "log_cosh", "optimizer": "adagrad"},
            None,
            "log_cosh",
            keras.optimizers.Adagrad(LEARNING_RATE),
        ),
        (
            "regression",
            {"loss": "poisson", "optimizer": "adadelta"},
            "exponential",
            "poisson",
            keras.optimizers.Adadelta(LEARNING_RATE, 0.9),
        ),
        (
            "binary",
            {"optimizer": "adamax", "beta_1": 0},
            "sigmoid",
            "binary_crossentropy",
            keras.optimizers.Adamax(LEARNING_RATE, 0.0),
        ),
        ("multilabel", {"optimizer": "nadam"}, "sigmoid", "binary_crossentropy", keras.optimizers.Nadam(LEARNING_RATE)),
        (
            "multiclass",
            {"optimizer": "adamw", "weight_decay": 0.3},
            "softmax",
            "sparse_categorical_crossentropy",
            keras.optimizers.AdamW(LEARNING_RATE, 0.3),
        ),
    ],
)
def test_each_loss_and_optimizer_matches_fit(task, settings, activation, loss, optimizer):
    assert (
        compare_with_keras_fit(create_config(task, **settings), [L.Dense(6, "tanh")], activation, loss, optimizer)
        < 1e-5
    )


def test_one_step_equals_arithmetic_on_paper():
    # 0.5 x + 0 at x = 1, 2 misses y = 1, 3 by -0.5, -2: loss 2.125, gradients -4.5 and -2.5.
    data = TrainingData(np.float32([[1], [2]]), np.float32([[1], [3]]), np.float32([1, 1]), InputShape(1, 1), 1)
    config = create_config(layers="none", optimizer="sgd")
    trainer = Trainer(ExecutionPlan(config, Architecture(config.spec, data.inputs, 1), 1, 2, 1))
    trainer.model.set_weights([np.float32([[0.5]]), np.float32([0])])
    assert trainer.train_epoch(data, np.arange(2), np.array([0.1])) == (2.125, pytest.approx([4.5]))
    assert [weight.item() for weight in trainer.model.get_weights()] == pytest.approx([0.95, 0.25])


def test_members_that_reuse_a_trainer_are_reinitialized(monkeypatch):
    config, data = create_config(layers="6:tanh,dropout:0.3", epochs=4), make_data("regression")
    first, second = Fold(np.arange(40), np.arange(40, ROW_COUNT)), Fold(np.arange(13, ROW_COUNT), np.arange(13))
    monkeypatch.setenv("GALAXY_SLOTS", "1")
    after_first = train_last_member(config, data, [first, second])
    monkeypatch.setenv("GALAXY_SLOTS", "2")
    in_parallel = train_last_member(config, data, [second, second])
    assert after_first.history == in_parallel.history


def test_cosine_schedule_equals_keras():
    schedule = Schedule(create_config(schedule="cosine", epochs=5), steps_per_epoch=4)
    reference = keras.optimizers.schedules.CosineDecay(LEARNING_RATE, 20)
    actual = np.concatenate([schedule.compute_rates(epoch) for epoch in range(5)])
    assert actual == pytest.approx([float(reference(step)) for step in range(20)], abs=1e-8)


def test_plateau_halves_the_rate_after_each_wait():
    schedule, rates = Schedule(create_config(schedule="plateau", plateau_epochs=2), steps_per_epoch=1), []
    for loss in (5, 4, 4, 4, 4, 4, 3):
        schedule.record_loss(loss)
        rates.append(schedule.compute_rates(0)[0] / LEARNING_RATE)
    assert rates == [1, 1, 1, 0.5, 0.5, 0.25, 0.25]


@pytest.mark.parametrize("changes", [{}, {"layers": "features:4:3,5:gated", "linear_path": True}])
def test_parameter_count_equals_keras(changes):
    config, inputs = (
        create_config(**{"layers": "6:relu,batch_norm,noise:0.1,3:elu,layer_norm"} | changes),
        InputShape(9, 4, (70, 200)),
    )
    architecture = Architecture(config.spec, inputs, 2)
    assert architecture.count_parameters() == build_network(architecture, seed=0).model.count_params()


@pytest.mark.parametrize("arguments", [{"shard_count": 2}, {"shard_count": 3}, {"is_serial": True}])
def test_shards_and_the_serial_executor_match_fit(arguments):
    hidden = [L.Dense(6, "tanh", kernel_regularizer=keras.regularizers.L2(0.02)), L.LayerNormalization()]
    config = create_config(layers="6:tanh:l2=0.02,layer_norm")
    assert compare_with_keras_fit(config, hidden, None, "mse", keras.optimizers.Adam(LEARNING_RATE), **arguments) < 1e-5


@pytest.mark.parametrize(("round_count", "epochs"), [(1, 10), (2, 5)])
def test_a_member_stops_before_its_part_of_the_time_is_over(monkeypatch, round_count, epochs):
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=itertools.count(0, 6).__next__))
    budget = progress.TimeBudget(deadline=63, round_count=round_count)
    assert [budget.is_exhausted() for _ in range(epochs)] == [False] * (epochs - 1) + [True]


def test_a_job_out_of_time_still_gives_its_model(fnn):
    result = fnn.train(
        make_regression_table(), spec={"epochs": 100_000, "members": 3}, minutes=0, test_table=make_regression_table()
    )
    assert result.read_table("history").epoch.tolist() == [1, 1, 1]
    assert result.get_fields("epochs_trained")["stop"].code == "timed_out"


def test_the_log_gives_progress_and_time_left(monkeypatch):
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=iter([0, 10, 10]).__next__))
    monkeypatch.setattr(progress, "log_messages", (messages := []).append)
    progress.ProgressReporter(total_epochs=100, deadline=1000).advance(20, 0.5)
    assert messages == [Message("progress", fraction=0.2, loss=0.5, seconds=40)]


def train_last_member(config, data, folds):
    with TrainingQueue(config, data, folds, seed=3) as queue:
        return queue.train_members([0], range(len(folds)))[0][-1]
