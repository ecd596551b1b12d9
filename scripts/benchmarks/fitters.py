"""Fit one network with one library, in a process of its own. Any Python that has that library can run this file.

Usage: fitters.py FITTER ARRAYS.npz LAYERS BATCH EPOCHS. LAYERS is as in 12,8, or conv for the digit network.
All use ReLU, Adam at 0.001 and shuffled batches, on arrays that are already scaled. Prints JSON: the seconds from
building to the last epoch without imports, those of the epochs after the first, and the last epoch's loss.
"""

import json
import os
import sys
import time
import timeit
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

CONVOLUTION, FILTERS, CLASSES = "conv", 32, 10


@dataclass
class Workload:
    x: np.ndarray
    y: np.ndarray
    layers: str
    batch_size: int
    epochs: int
    timestamps: list[float] = field(default_factory=list)  # the start, and the ends of epochs

    @property
    def hidden_units(self) -> list[int]:
        return [int(units) for units in self.layers.split(",")]

    def record_time(self, *_: object) -> bool:
        self.timestamps.append(time.perf_counter())
        return False


def fit_galaxy_fnn(workload: Workload) -> float:
    from galaxy_fnn.nn.backend import has_gpu
    from galaxy_fnn.nn.defaults import resolve_config
    from galaxy_fnn.options.config import ModelConfig
    from galaxy_fnn.preprocessing.shape import InputShape
    from galaxy_fnn.splitting import Fold
    from galaxy_fnn.training.ensemble import TrainingQueue
    from galaxy_fnn.training.records import TrainingData

    has_gpu()  # imports Keras, which is not timed
    (row_count, width), is_image = workload.x.shape, workload.layers == CONVOLUTION
    layers = f"reshape:8x8,conv2d:{FILTERS},max_pool2d,flatten" if is_image else workload.layers
    workload.record_time()
    spec = ModelConfig.validate_options(
        {"layers": layers, "batch_size": workload.batch_size, "epochs": workload.epochs}
    )
    config = resolve_config(spec, "multiclass" if is_image else "regression", row_count, width)
    sample_weight = np.ones(row_count, "float32")
    data = TrainingData(workload.x, workload.y, sample_weight, InputShape(width, width), CLASSES if is_image else 1)
    folds = [Fold(np.arange(row_count), np.arange(0))]
    with TrainingQueue(config, data, folds, 0, should_stop=workload.record_time) as queue:
        (member,) = queue.train_members([0], range(1))[0]
    return member.history[-1].loss


def fit_keras(workload: Workload, **tuning: Any) -> float:
    import keras

    keras_layers = keras.layers
    workload.record_time()
    if workload.layers == CONVOLUTION:
        convolution = [
            keras_layers.Reshape((8, 8, 1)),
            keras_layers.Conv2D(FILTERS, 3, activation="relu"),
            keras_layers.MaxPooling2D(),
        ]
        layers, loss = (
            [*convolution, keras_layers.Flatten(), keras_layers.Dense(CLASSES, "softmax")],
            "sparse_categorical_crossentropy",
        )
    else:
        layers, loss = (
            [*(keras_layers.Dense(units, "relu") for units in workload.hidden_units), keras_layers.Dense(1)],
            "mse",
        )
    model = keras.Sequential([keras.Input(workload.x.shape[1:]), *layers])
    model.compile("adam", loss, **tuning)
    callback = keras.callbacks.LambdaCallback(on_epoch_end=lambda _epoch, _logs: workload.record_time())
    history = model.fit(workload.x, workload.y, workload.batch_size, workload.epochs, verbose=0, callbacks=[callback])
    return float(history.history["loss"][-1])


def fit_tuned_keras(workload: Workload) -> float:
    return fit_keras(
        workload, jit_compile=True, steps_per_execution=min(64, -(-len(workload.x) // workload.batch_size))
    )


def fit_scikit_learn(workload: Workload) -> float:
    from sklearn.neural_network import MLPRegressor

    workload.record_time()
    model = MLPRegressor(
        hidden_layer_sizes=workload.hidden_units, alpha=0, batch_size=workload.batch_size, max_iter=workload.epochs,
        n_iter_no_change=workload.epochs, random_state=0,
    )  # fmt: skip
    return 2 * float(model.fit(workload.x, workload.y.ravel()).loss_)  # it halves the squared error


def fit_pytorch(workload: Workload) -> float:
    import torch

    torch.optim.Adam([torch.zeros(1, requires_grad=True)])  # the first optimizer imports much more
    workload.record_time()
    x, y, widths = (
        torch.from_numpy(workload.x),
        torch.from_numpy(workload.y),
        [workload.x.shape[1], *workload.hidden_units, 1],
    )
    parts = [part for i in range(len(widths) - 1) for part in (torch.nn.Linear(*widths[i : i + 2]), torch.nn.ReLU())]
    model = torch.nn.Sequential(*parts[:-1])
    optimizer = torch.optim.Adam(model.parameters())
    for _ in range(workload.epochs):
        total = 0.0
        for rows in torch.randperm(len(x)).split(workload.batch_size):
            optimizer.zero_grad()
            loss = torch.nn.functional.mse_loss(model(x[rows]), y[rows])
            loss.backward()
            optimizer.step()
            total += loss.item() * len(rows)
        workload.record_time()
    return total / len(x)


def measure_matmul_gflops(size: int = 2048) -> dict[str, float]:
    import tensorflow as tf

    def measure_gflops(product: Callable[[], object]) -> float:
        return 2 * size**3 / min(timeit.repeat(product, number=1, repeat=12)) / 1e9

    matrix = np.random.default_rng(0).random((size, size), np.float32)
    tensor = tf.constant(matrix)
    return {
        "NumPy": measure_gflops(partial(np.matmul, matrix, matrix)),
        "TensorFlow": measure_gflops(partial(tf.matmul, tensor, tensor)),
    }


def main(fitter: str, path: str, layers: str, batch_size: str, epochs: str) -> dict[str, float]:
    arrays = np.load(path)
    workload = Workload(arrays["x"], arrays["y"], layers, int(batch_size), int(epochs))
    fitters = fit_galaxy_fnn, fit_keras, fit_tuned_keras, fit_scikit_learn, fit_pytorch
    loss = next(function for function in fitters if function.__name__ == f"fit_{fitter}")(workload)
    workload.record_time()
    return {
        "seconds": workload.timestamps[-1] - workload.timestamps[0],
        "seconds_after_first_epoch": workload.timestamps[-1] - workload.timestamps[1],
        "loss": loss,
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps(main(*sys.argv[1:]) if sys.argv[1:] else measure_matmul_gflops()), flush=True)
    os._exit(0)
