"""The tasks that a user can choose, and the losses and output activations that suit each.

They are declared apart from the `tasks` package, so that `build` can validate a spec without importing NumPy.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from galaxy_fnn.options.declaration import declare_option

DISTANCE_LOSSES = ("mse", "mae", "huber", "log_cosh")
NONNEGATIVE_ACTIVATIONS = ("exponential", "softplus", "relu", "sigmoid")


@dataclass(frozen=True)
class TaskDeclaration:
    label: str
    losses: Mapping[str, tuple[str, ...]]  # loss -> valid output activations, with the defaults first
    output_count: int = 0  # if it does not depend on the table


_SIGMOID_LOSSES = {**dict.fromkeys(("binary_crossentropy", *DISTANCE_LOSSES), ("sigmoid",)), "perceptron": ("step",)}

TASK_DECLARATIONS = {
    "regression": TaskDeclaration(
        "Regression: predict numbers",
        {
            **dict.fromkeys(DISTANCE_LOSSES, ("linear", *NONNEGATIVE_ACTIVATIONS)),
            "poisson": ("exponential", "softplus"),
        },
    ),
    "binary": TaskDeclaration("Binary: one of two classes", _SIGMOID_LOSSES, output_count=1),
    "multiclass": TaskDeclaration(
        "Multiclass: one of several classes",
        {
            "categorical_crossentropy": ("softmax",),
            "binary_crossentropy": ("sigmoid",),
            **dict.fromkeys(DISTANCE_LOSSES, ("softmax", "sigmoid")),
            "perceptron": ("step",),
        },
    ),
    "multilabel": TaskDeclaration("Multilabel: any number of labels", _SIGMOID_LOSSES),
}


def declare_task(auto_label: str = "Infer from the target column", **form: Any) -> Any:
    labels = {name: task.label for name, task in TASK_DECLARATIONS.items()}
    return declare_option("auto", "Task", choices={"auto": auto_label} | labels, **form)
