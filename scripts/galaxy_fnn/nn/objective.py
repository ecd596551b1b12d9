"""A configuration's output activation, loss and optimizer, in Keras."""

import math
from typing import Any

from galaxy_fnn.nn.backend import Tensor, keras
from galaxy_fnn.options.resolution import ResolvedConfig
from galaxy_fnn.tasks import TASKS

KERAS_LOSS_NAMES = {"mse": "mean_squared_error", "mae": "mean_absolute_error"}


def apply_output_activation(config: ResolvedConfig, logits: Tensor) -> Tensor:
    if config.output_activation != "step":
        return keras.activations.get(config.output_activation)(logits)
    if TASKS[config.task].has_sparse_targets:  # the largest logit wins
        return keras.ops.cast(keras.ops.one_hot(keras.ops.argmax(logits, axis=1), logits.shape[1]), logits.dtype)
    return keras.ops.cast(logits > 0, logits.dtype)


def compute_sample_losses(config: ResolvedConfig, y: Tensor, logits: Tensor) -> Tensor:
    """Return each row's loss, without penalties. `y` comes from `Task.encode_targets`; NaN in it is left out."""
    ops = keras.ops
    if TASKS[config.task].has_sparse_targets:
        return _apply_loss(config, ops.one_hot(ops.cast(y[:, 0], "int32"), logits.shape[1]), logits)
    if logits.shape[1] == 1:
        return _apply_loss(config, y, logits)
    missing_mask = ops.isnan(y)
    if config.loss == "perceptron":
        return _apply_loss(config, ops.where(missing_mask, apply_output_activation(config, logits), y), logits)
    losses = _apply_loss(config, ops.where(missing_mask, 0.0, y)[..., None], logits[..., None])
    known = 1 - ops.cast(missing_mask, losses.dtype)
    return ops.sum(losses * known, axis=1) / ops.maximum(ops.sum(known, axis=1), 1)


def _apply_loss(config: ResolvedConfig, y: Tensor, logits: Tensor) -> Tensor:
    if config.loss == "perceptron":
        return _compute_perceptron_loss(apply_output_activation(config, logits) - y, logits)
    loss = getattr(keras.losses, KERAS_LOSS_NAMES.get(config.loss, config.loss))
    if config.loss.endswith("crossentropy"):
        return loss(y, logits, from_logits=True)
    return loss(y, apply_output_activation(config, logits))


def _compute_perceptron_loss(errors: Tensor, logits: Tensor) -> Tensor:
    """1 for a wrong row. Its gradient is the error, so a step of SGD is the perceptron rule: w += rate (y - out) x."""
    zero_with_gradient = keras.ops.sum(errors * (logits - keras.ops.stop_gradient(logits)), axis=1)
    return keras.ops.stop_gradient(keras.ops.max(keras.ops.abs(errors), axis=1)) + zero_with_gradient


def build_optimizer(config: ResolvedConfig) -> Any:
    arguments = dict(config.optimizer_arguments)
    if config.weight_decay or config.optimizer == "adamw":
        arguments["weight_decay"] = config.weight_decay
    if config.averaging:
        arguments |= {"use_ema": True, "ema_momentum": config.averaging}
    if math.isfinite(config.clip_norm):
        arguments["global_clipnorm"] = config.clip_norm
    return keras.optimizers.get({"class_name": config.optimizer, "config": arguments})
