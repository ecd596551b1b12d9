"""Fill in the options that need no table, and define the configuration in which nothing is left open."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.options.config import LOSSES, ModelConfig
from galaxy_fnn.options.layers import LayerConfig
from galaxy_fnn.options.tasks import TASK_DECLARATIONS

UNLIMITED = sys.maxsize

STATIC_DEFAULTS = {
    "epochs": 100,
    "batch_size": 32,
    "optimizer": "adam",
    "schedule": "constant",
    "members": 1,
    "calibration": "none",
    "averaging": 0.0,
}
# Keras starts Adagrad and Adadelta at 0.001, where they hardly move.
LEARNING_RATES = {"sgd": 0.01, "adagrad": 0.05, "adadelta": 1.0}
PERCEPTRON_DEFAULTS = {"loss": "perceptron", "optimizer": "sgd", "learning_rate": 1.0, "validation_share": 0.0}
OPTIMIZER_OPTIONS = ("learning_rate", "momentum", "nesterov", "beta_1", "beta_2", "rho")


@dataclass(frozen=True)
class ResolvedConfig:
    """What training follows. No field is optional or "auto"; each has the meaning that it has in `ModelConfig`."""

    spec: ModelConfig  # the same settings, in the form that is stored and edited
    task: str
    network: str
    layers: list[LayerConfig]
    linear_path: bool
    trend: bool
    transforms: bool
    epochs: int
    batch_size: int  # UNLIMITED for full-batch descent
    optimizer: str
    optimizer_arguments: dict[str, Any]
    learning_rate: float
    schedule: str
    warmup: float
    plateau_epochs: int
    plateau_factor: float
    weight_decay: float
    averaging: float
    clip_norm: float  # infinite without clipping
    validation_share: float
    patience: int  # UNLIMITED without early stopping
    keep: str
    members: int
    scaling: str
    output_activation: str
    loss: str
    calibration: str

    @classmethod
    def from_spec(cls, spec: ModelConfig) -> Self:
        """Apply the static defaults to a `spec` whose task, loss and output activation are set."""
        spec = fill_defaults(apply_static_defaults(spec), validation_share=0.2)
        task = TASK_DECLARATIONS.get(spec.task)
        if not task or spec.output_activation not in task.losses.get(spec.loss, ()):
            raise ValueError(
                f"loss={spec.loss!r} with output_activation={spec.output_activation!r} is invalid for {spec.task=}"
            )
        derived = {
            "spec": spec,
            "batch_size": get_batch_size(spec),
            "optimizer_arguments": {
                name: value for name, value in spec.get_applicable_values().items() if name in OPTIMIZER_OPTIONS
            },
            "clip_norm": math.inf if spec.clip_norm is None else spec.clip_norm,
            "patience": UNLIMITED if spec.patience is None else spec.patience,
        }
        values: dict[str, Any] = dict(spec) | derived
        return cls(**{field.name: values[field.name] for field in fields(cls)})

    @cached_property
    def candidates(self) -> "list[ResolvedConfig]":
        return list(map(self.from_spec, self.spec.expand_alternatives())) if self.spec.alternatives else [self]


def get_batch_size(config: ModelConfig) -> int:
    return 1 if config.descent == "stochastic" else config.batch_size or UNLIMITED


def fill_defaults(config: ModelConfig, **defaults: Any) -> ModelConfig:
    """Set the options that are None or "auto"."""
    return config.copy_with(
        **{name: value for name, value in defaults.items() if getattr(config, name) in (None, "auto")}
    )


def apply_static_defaults(config: ModelConfig) -> ModelConfig:
    """Fill in a user-designed network's options, except `validation_share`, which depends on the table."""
    scaling = "shared" if any(layer.spatial_rank for layer in config.layers) else "standard"
    config = fill_defaults(config, scaling=scaling, **STATIC_DEFAULTS)
    weight_decay = 0.004 if config.optimizer == "adamw" else 0.0
    return fill_defaults(config, learning_rate=LEARNING_RATES.get(config.optimizer, 0.001), weight_decay=weight_decay)


def get_requested_task(task: str, configs: Sequence[ModelConfig]) -> str:
    """Return the task that the option or any of `configs` names, or "auto"."""
    named = {task, *(config.task for config in configs)} - {"auto"}
    if len(named) > 1:
        raise UserError("conflicting_tasks", tasks=sorted(named))
    return named.pop() if named else "auto"


def resolve_objective(config: ModelConfig, task: str) -> ModelConfig:
    """Set the task, and the first loss and output activation that suit both it and the user's choices."""
    config, losses = _apply_perceptron_defaults(config), TASK_DECLARATIONS[task].losses
    if config.network == "perceptron" and "perceptron" not in losses:
        raise UserError("perceptron_needs_classes", task=task)
    for loss, activations in losses.items():
        for activation in activations:
            if config.loss in ("auto", loss) and config.output_activation in ("auto", activation):
                return config.copy_with(task=task, loss=loss, output_activation=activation)
    if config.loss not in ("auto", *losses):
        raise UserError("loss_unsuited_to_task", loss=LOSSES[config.loss].lower(), task=task, choices=list(losses))
    is_constant_softmax = config.output_activation == "softmax" and task in ("regression", "binary")
    raise UserError(
        "activation_unsuited_to_task",
        activation=config.output_activation,
        task=task,
        loss=None if config.loss == "auto" else Message("with_loss", loss=config.loss),
        reason=Message("constant_softmax") if is_constant_softmax else None,
        choices=losses.get(config.loss) or next(iter(losses.values())),
    )


def resolve_without_table(config: ModelConfig) -> ModelConfig:
    """Validate and fill in as much as `build` can."""
    config = _apply_perceptron_defaults(config)
    if config.task != "auto":
        config = resolve_objective(config, config.task)
    elif config.loss != "auto":
        choices = sorted({name for task in TASK_DECLARATIONS.values() for name in task.losses.get(config.loss, ())})
        if config.output_activation not in ("auto", *choices):
            raise UserError(
                "activation_unsuited_to_loss", activation=config.output_activation, loss=config.loss, choices=choices
            )
    return config if config.network == "recommended" else apply_static_defaults(config)


def _apply_perceptron_defaults(config: ModelConfig) -> ModelConfig:
    if config.network != "perceptron":
        return config
    if config.loss not in ("auto", "perceptron") or config.output_activation not in ("auto", "step"):
        raise UserError("perceptron_objective_is_fixed")
    if config.descent == "mini_batch" and config.batch_size is None:
        config = config.copy_with(descent="stochastic")
    return fill_defaults(config.copy_with(output_activation="step"), **PERCEPTRON_DEFAULTS)
