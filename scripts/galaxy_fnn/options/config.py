"""The network and training settings that a user asks for: the form of `build`, and the keys of spec.json."""

from typing import Any, Self

from pydantic import field_validator, model_validator

from galaxy_fnn import limits
from galaxy_fnn.errors import Message
from galaxy_fnn.options.declaration import Options, declare_option
from galaxy_fnn.options.layers import LayerConfig, parse_layers
from galaxy_fnn.options.tasks import declare_task

NETWORKS = {
    "recommended": "Recommended: sizes itself to the table",
    "layers": "My own, layer by layer",
    "perceptron": "Perceptron: one layer, a step, and the classic learning rule",
}
EFFORTS = {
    "fast": "Fast: one kind of network",
    "balanced": "Balanced: up to three kinds, weighted by their validation error",
    "best": "Best: up to five kinds, for several times as long",
}
OUTPUT_ACTIVATIONS = {
    "auto": "Match the task and loss",
    "linear": "Linear: any number",
    "sigmoid": "Sigmoid: between 0 and 1",
    "softmax": "Softmax: probabilities that sum to 1",
    "softplus": "Softplus: a positive number",
    "exponential": "Exponential: a positive number",
    "relu": "ReLU: zero or more",
    "step": "Step: 0 or 1, as in the perceptron",
}
LOSSES = {
    "auto": "Match the task",
    "mse": "Mean squared error",
    "mae": "Mean absolute error",
    "huber": "Huber",
    "log_cosh": "Log-cosh",
    "poisson": "Poisson",
    "binary_crossentropy": "Binary cross-entropy",
    "categorical_crossentropy": "Categorical cross-entropy",
    "perceptron": "Error rate, by the perceptron rule",
}
OPTIMIZERS = {
    "auto": "Automatic",
    "sgd": "SGD",
    "adam": "Adam",
    "adamw": "AdamW",
    "rmsprop": "RMSprop",
    "adagrad": "Adagrad",
    "adadelta": "Adadelta",
    "adamax": "Adamax",
    "nadam": "Nadam",
}
DESCENTS = {
    "mini_batch": "Mini-batch: a step for every few rows",
    "full_batch": "Full-batch: one step for all rows",
    "stochastic": "Stochastic: a step for every row",
}
SCHEDULES = {
    "auto": "Automatic",
    "constant": "Constant",
    "cosine": "Cosine decay to zero",
    "plateau": "Reduce on plateau",
}
SCALINGS = {
    "auto": "Automatic",
    "standard": "Standard: mean 0, standard deviation 1",
    "minmax": "0-1: smallest value 0, largest 1",
    "robust": "Robust: median 0, interquartile range 1",
    "shared": "Shared: one mean and standard deviation for all columns, as for pixels",
    "none": "None: use the numbers as they are",
}
KEPT_WEIGHTS = {"best": "Those of the best validation epoch", "last": "Those of the last epoch"}

OPTIMIZER_SECTION = "Optimizer and learning rate"
STOPPING_SECTION = "Validation and stopping"
OUTPUT_SECTION = "Scaling, output and loss"
SQUARED_DECAY_HELP = "Decay rate of the moving average of squared gradients."
WHEN_ADAM = ("optimizer", "adam", "adamw", "adamax", "nadam")


def declare_effort(**form: Any) -> Any:
    help = "How the recommended network trades time for accuracy. Without it: balanced."
    return declare_option(None, "Effort", help, choices=EFFORTS, on_request=True, **form)


class AlternativeConfig(Options):
    """Another candidate network. What is None here is taken from the spec."""

    layers: list[LayerConfig] = declare_option([], "Hidden layer")
    linear_path: bool = declare_option(False, "Start from a linear model")
    epochs: int | None = declare_option(None, "Epochs", low=1, high=1_000_000)
    learning_rate: float | None = declare_option(None, "Learning rate", low=0)
    weight_decay: float | None = declare_option(None, "Weight decay", low=0)
    averaging: float | None = declare_option(None, "Weight averaging", low=0, high=0.99999)

    @field_validator("layers", mode="before")
    @classmethod
    def _expand_shorthand(cls, value: Any) -> Any:
        return parse_layers(value) if isinstance(value, str) else value


class ModelConfig(Options):
    """`auto` and `None` stand for values that `resolve_config` fills in once the table is known."""

    task: str = declare_task()
    network: str = declare_option("recommended", "Network", choices=NETWORKS)
    layers: list[LayerConfig] = declare_option(
        [],
        "Hidden layer",
        "The input and output layers are added for you, to fit the table.",
        when=("network", "layers"),
    )
    linear_path: bool = declare_option(
        False,
        "Start from a linear model",
        "A ridge regression runs straight from input to output, and the layers learn what it misses.",
        when=("network", "layers"),
    )
    effort: str | None = declare_effort(when=("network", "recommended"))
    alternatives: list[AlternativeConfig] = declare_option(
        [], "Alternative", when=("network", "layers"), spec_only=True
    )
    trend: bool = declare_option(False, "Continue linear trends", when=("network", "layers"), spec_only=True)
    transforms: bool = declare_option(False, "Select transforms", when=("network", "layers"), spec_only=True)
    epochs: int | None = declare_option(
        None, "Epochs", "Passes through the training rows. Blank: 100 for your own network.", low=1, high=1_000_000
    )
    descent: str = declare_option("mini_batch", "Gradient descent", choices=DESCENTS)
    batch_size: int | None = declare_option(
        None,
        "Batch size",
        "Rows in each step. Blank: 32 for your own network.",
        low=1,
        high=10**9,
        when=("descent", "mini_batch"),
    )

    optimizer: str = declare_option(
        "auto", "Optimizer", "Automatic: Adam for your own network.", choices=OPTIMIZERS, section=OPTIMIZER_SECTION
    )
    momentum: float = declare_option(0.0, "Momentum", "Try 0.9.", low=0, high=1, when=("optimizer", "sgd", "rmsprop"))
    nesterov: bool = declare_option(False, "Nesterov momentum", when=("optimizer", "sgd"))
    beta_1: float = declare_option(
        0.9, "Beta 1", "Decay rate of the moving average of gradients.", low=0, high=0.999999, when=WHEN_ADAM
    )
    beta_2: float = declare_option(0.999, "Beta 2", SQUARED_DECAY_HELP, low=0, high=0.999999, when=WHEN_ADAM)
    rho: float = declare_option(
        0.9, "Rho", SQUARED_DECAY_HELP, low=0, high=1, when=("optimizer", "rmsprop", "adadelta")
    )
    learning_rate: float | None = declare_option(
        None,
        "Learning rate",
        "The size of each step. Blank: 0.001, but 0.01 for SGD, 0.05 for Adagrad and 1 for Adadelta.",
        low=0,
        section=OPTIMIZER_SECTION,
    )
    schedule: str = declare_option(
        "auto",
        "Learning-rate schedule",
        "Automatic: constant for your own network.",
        choices=SCHEDULES,
        section=OPTIMIZER_SECTION,
    )
    warmup: float = declare_option(
        0.0,
        "Warm-up fraction",
        "The fraction of training in which the learning rate rises from zero.",
        low=0,
        high=0.9,
        when=("schedule", "cosine"),
    )
    plateau_epochs: int = declare_option(
        10, "Epochs without improvement", "Before each reduction.", low=1, when=("schedule", "plateau")
    )
    plateau_factor: float = declare_option(
        0.5, "Multiply the learning rate by", low=0, high=1, when=("schedule", "plateau")
    )
    weight_decay: float | None = declare_option(
        None,
        "Weight decay",
        "Shrinks the weights at every step. Blank: 0.004 for AdamW, otherwise none.",
        low=0,
        section=OPTIMIZER_SECTION,
    )
    averaging: float | None = declare_option(
        None,
        "Weight averaging",
        "The decay rate of a moving average of the weights; try 0.99. Blank: none for your own network.",
        low=0,
        high=0.99999,
        section=OPTIMIZER_SECTION,
    )
    clip_norm: float | None = declare_option(
        None,
        "Clip gradients to this norm",
        "Guards against exploding gradients; try 1. Blank: no clipping.",
        low=1e-9,
        section=OPTIMIZER_SECTION,
    )

    validation_share: float | None = declare_option(
        None,
        "Validation fraction",
        "Rows held out to detect overfitting. With 0, all rows train. "
        "Blank: 0.2 for your own network, and 0 below 10 rows.",
        low=0,
        high=0.9,
        section=STOPPING_SECTION,
    )
    patience: int | None = declare_option(
        None,
        "Early stopping: patience",
        "Stop after this many epochs without a better validation loss. Blank: run all epochs.",
        low=0,
        section=STOPPING_SECTION,
    )
    keep: str = declare_option("best", "Weights to keep", choices=KEPT_WEIGHTS, section=STOPPING_SECTION)
    members: int | None = declare_option(
        None,
        "Ensemble members",
        "Networks to average, each with other validation rows. Blank: one for your own network.",
        low=1,
        high=limits.MAX_MEMBERS,
        section=STOPPING_SECTION,
    )

    scaling: str = declare_option(
        "auto",
        "Scaling of numbers",
        "Fitted on training rows; predictions come back in your units. "
        "Automatic: standard for your own network, or shared if it has a convolution.",
        choices=SCALINGS,
        section=OUTPUT_SECTION,
    )
    output_activation: str = declare_option(
        "auto", "Output activation", choices=OUTPUT_ACTIVATIONS, section=OUTPUT_SECTION
    )
    loss: str = declare_option(
        "auto", "Loss", "The error that training minimizes.", choices=LOSSES, section=OUTPUT_SECTION
    )

    calibration: str = declare_option(
        "auto",
        "Calibration of probabilities",
        "Makes 80% mean 80%, judged on validation rows. Automatic: none for your own network.",
        choices={"auto": "Automatic", "temperature": "Temperature scaling", "none": "None"},
        section=OUTPUT_SECTION,
    )

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        values = dict(values)
        if isinstance(values.get("layers"), str):
            values["layers"] = parse_layers(values["layers"])
        if isinstance(values.get("layers"), list):
            values.setdefault("network", "layers")
            if len(values["layers"]) > limits.MAX_LAYERS:
                raise ValueError(Message("too_many_layers", count=len(values["layers"]), limit=limits.MAX_LAYERS))
        if values.get("scaling") == "0-1":
            values["scaling"] = "minmax"
        return values

    @model_validator(mode="after")
    def _validate_combinations(self) -> Self:
        if self.nesterov and not self.momentum:
            raise ValueError(Message("nesterov_needs_momentum"))
        if len(self.alternatives) > limits.MAX_ALTERNATIVES:
            raise ValueError(
                Message("too_many_alternatives", count=len(self.alternatives), limit=limits.MAX_ALTERNATIVES)
            )
        for number, layer in enumerate(self.layers[1:], 2):
            if layer.type == "features":
                raise ValueError(Message("feature_layer_not_first", number=number))
        return self

    def expand_alternatives(self) -> list[Self]:
        """Return a spec for each candidate network, with this one first."""
        changes = [{name: value for name, value in item if value is not None} for item in self.alternatives]
        return [self.copy_with(alternatives=[], **own) for own in ({}, *changes)]
