"""The compiled part of training: many steps of gradient descent in one `tf.function` call."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np

from galaxy_fnn.nn.backend import Tensor, tf
from galaxy_fnn.nn.network import BOUND_LAYER_NAMES, HEAD_LAYER_NAMES, Network, build_network
from galaxy_fnn.nn.objective import build_optimizer, compute_sample_losses
from galaxy_fnn.nn.weight_paths import get_variables_by_path
from galaxy_fnn.training.execution_plan import ExecutionPlan
from galaxy_fnn.training.records import TrainingData, Weights

EVALUATION_BLOCK_CELLS = 2_000_000

# Keras keeps global state while it builds and traces.
_build_lock = threading.Lock()


class Trainer:
    def __init__(self, plan: ExecutionPlan) -> None:
        self.plan = plan
        with _build_lock, self._select_executor():
            network = self._build_network(seed=0)
            self.model = network.model
            self._kernels = [network.layers[name].kernel_layer.kernel for name in plan.architecture.kernel_layer_names]
            # The model that is validated and kept: with weight averaging, a copy that receives the averages.
            self.averaged_model = self._build_network(seed=0).model if plan.config.averaging else self.model
            self.optimizer = build_optimizer(plan.config)
            self.optimizer.build(self.model.trainable_variables)
            self._initial_optimizer_state = [tf.identity(variable.value) for variable in self.optimizer.variables]
            # XLA compiles for one shape, so there a block is padded with rows of zero weight.
            self._block_size = plan.batch_size * plan.steps_per_block
            row_count, step_count = (self._block_size, plan.steps_per_block) if plan.use_xla else (None, None)
            signature = *self._create_signature(row_count), tf.TensorSpec([step_count]), tf.TensorSpec([], tf.int32)
            self._compiled_train = _compile_function(self._train_block, signature, plan.use_xla)
            self._compiled_evaluate = _compile_function(self._evaluate_block, self._create_signature(None), False)
        self._variables = get_variables_by_path(self.averaged_model)

    def reset_state(self, seed: int, initial_weights: dict[str, list[np.ndarray]] | None = None) -> None:
        """Reinitialize weights, random streams and optimizer. `initial_weights` sets named layers' last weights."""
        with _build_lock:
            fresh = self._build_network(seed).model
        for name, arrays in (initial_weights or {}).items():
            _assign_values(
                fresh.get_layer(name).weights[-len(arrays) :], [array.astype(np.float32) for array in arrays]
            )
        for model in {self.model, self.averaged_model}:
            _assign_values(model.variables, fresh.variables)
        _assign_values(self.optimizer.variables, self._initial_optimizer_state)

    def load_weights(self, weights: Weights, include_head: bool) -> None:
        """Take a trained member's weights, after `reset_state`."""
        skipped_names = BOUND_LAYER_NAMES + (() if include_head else HEAD_LAYER_NAMES)
        for model in {self.model, self.averaged_model}:
            skipped = {id(v) for layer in model.layers if layer.name in skipped_names for v in layer.weights}
            for path, variable in get_variables_by_path(model).items():
                if id(variable) not in skipped:
                    variable.assign(weights[path])

    def get_weights(self) -> Weights:
        return {path: variable.value.numpy() for path, variable in self._variables.items()}

    def train_epoch(self, data: TrainingData, order: np.ndarray, rates: np.ndarray) -> tuple[float, np.ndarray]:
        """Take one step for each batch of `order`, at its own learning rate. Returns the loss and gradient norms."""
        step_count, totals = self.plan.steps_per_block, np.zeros(1 + len(self._kernels))
        for block in range(math.ceil(len(order) / self._block_size)):
            row_indices = order[block * self._block_size :][: self._block_size]
            row_count, block_rates = len(row_indices), rates[block * step_count :][:step_count]
            if self.plan.use_xla:
                row_indices, block_rates = np.resize(row_indices, self._block_size), np.resize(block_rates, step_count)
            x, y, sample_weight = data.take(row_indices)
            sample_weight[row_count:] = 0
            arguments = x, y, sample_weight, block_rates.astype(np.float32), np.int32(row_count)
            with self._select_executor():
                totals += self._compiled_train(*map(tf.constant, arguments)).numpy()
        gradient_counts = np.array([math.prod(kernel.shape) for kernel in self._kernels]) * len(rates)
        return float(totals[0]) / len(order), np.sqrt(2 * totals[1:] / gradient_counts)

    def evaluate_rows(self, data: TrainingData, row_indices: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the logits of these rows and their mean loss, without dropout and noise."""
        block_size = max(64, EVALUATION_BLOCK_CELLS // max(256, data.inputs.width))
        logits, total_loss, total_weight = [], 0.0, 0.0
        for start in range(0, len(row_indices), block_size):
            x, y, sample_weight = data.take(row_indices[start : start + block_size])
            with self._select_executor():
                block_logits, loss = self._compiled_evaluate(*map(tf.constant, (x, y, sample_weight)))
            logits.append(block_logits.numpy())
            total_loss += float(loss)
            total_weight += float(sample_weight.sum())
        return np.concatenate(logits), total_loss / (total_weight or 1.0)

    def _select_executor(self) -> Any:
        return tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR" if self.plan.is_serial else "")

    def _build_network(self, seed: int) -> Network:
        return build_network(self.plan.architecture, seed, self.plan.frozen_count)

    def _create_signature(self, row_count: int | None) -> tuple[Any, ...]:
        shapes = [row_count, self.plan.architecture.inputs.width], [row_count, self.plan.target_width], [row_count]
        return tuple(tf.TensorSpec(shape) for shape in shapes)

    def _sum_losses(self, y: Tensor, logits: Tensor, sample_weight: Tensor) -> Tensor:
        return tf.reduce_sum(sample_weight * compute_sample_losses(self.plan.config, y, logits))

    def _evaluate_block(self, x: Tensor, y: Tensor, sample_weight: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.averaged_model(x, training=False)
        return logits, self._sum_losses(y, logits, sample_weight)

    def _train_block(self, x: Tensor, y: Tensor, sample_weight: Tensor, rates: Tensor, row_count: Tensor) -> Tensor:
        """Return the summed loss and then, for each kernel, half its summed squared gradients."""
        plan, variables = self.plan, self.model.trainable_variables
        batch_size, shard_size = plan.batch_size, math.ceil(plan.batch_size / plan.shard_count)

        def compute_shard_loss(start: Tensor, end: Tensor) -> Tensor:
            start = tf.minimum(start, end) if plan.shard_count > 1 else start
            size = batch_size if plan.use_xla else tf.minimum(shard_size, end - start)
            shard_x, shard_y = (tf.slice(array, [start, 0], [size, array.shape[1]]) for array in (x, y))
            shard_weight = tf.slice(sample_weight, [start], [size])
            return self._sum_losses(shard_y, self.model(shard_x, training=True), shard_weight)

        def run_step(index: Tensor, totals: Tensor) -> tuple[Tensor, Tensor]:
            start = index * batch_size
            end = tf.minimum(start + batch_size, row_count)  # the last batch may be short
            with tf.GradientTape() as tape:
                loss = tf.add_n(
                    [compute_shard_loss(start + offset, end) for offset in range(0, batch_size, shard_size)]
                )
                objective = tf.add_n([loss / tf.cast(end - start, tf.float32), *self.model.losses])
            gradients = [tf.convert_to_tensor(gradient) for gradient in tape.gradient(objective, variables)]
            self.optimizer.learning_rate.assign(rates[index])
            self.optimizer.apply(gradients, variables)
            by_variable = dict(zip(map(id, variables), gradients, strict=True))
            squares = [tf.nn.l2_loss(by_variable[id(k)]) if k.trainable else math.nan for k in self._kernels]
            return index + 1, totals + tf.stack([loss, *squares])

        initial = 0, tf.zeros(1 + len(self._kernels))
        _, totals = tf.while_loop(
            lambda index, _: index * batch_size < row_count, run_step, initial, parallel_iterations=1
        )
        if self.averaged_model is not self.model:
            _assign_values(self.averaged_model.non_trainable_weights, self.model.non_trainable_weights)
            self.optimizer.finalize_variable_values(self.averaged_model.trainable_variables)
        return totals


def _compile_function(function: Any, signature: tuple[Any, ...], use_xla: bool) -> Any:
    return tf.function(function, jit_compile=use_xla, autograph=False).get_concrete_function(*signature)


def _assign_values(variables: list[Any], values: list[Any]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.value.assign(tf.convert_to_tensor(value))


@contextmanager
def acquire_trainer(plan: ExecutionPlan) -> Iterator[Trainer]:
    """Compiling costs more than many a fit, so idle trainers are pooled for the next member or fold."""
    with _build_lock:
        pool = _get_pool(plan)
        trainer = pool.pop() if pool else None
    yield (trainer := trainer or Trainer(plan))
    pool.append(trainer)


@lru_cache(maxsize=3)
def _get_pool(_: ExecutionPlan) -> list[Trainer]:
    return []
