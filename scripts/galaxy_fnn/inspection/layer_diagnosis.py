"""Diagnose vanishing and exploding gradients, and dead ReLU units."""

import numpy as np

from galaxy_fnn.errors import Message
from galaxy_fnn.inspection.layer_inspection import DeadUnits
from galaxy_fnn.model import ModelMetadata
from galaxy_fnn.training.records import MemberResult

EARLY_EPOCH_COUNT = 5
VANISHING_RATIO, EXPLODING_RATIO = 1e-3, 100.0


def diagnose_layers(metadata: ModelMetadata, member: MemberResult, dead_units: dict[str, DeadUnits]) -> list[Message]:
    config, norms = metadata.config, np.array([epoch.gradient_norms for epoch in member.history])
    is_trained = ~np.isnan(norms[0])  # frozen layers have no gradient
    names, norms = np.array(metadata.architecture.kernel_layer_names)[is_trained].tolist(), norms[:, is_trained]
    diagnostics = []
    if dead := {name: units for name, units in dead_units.items() if units.count > units.total / 2}:
        first, *rest = dead
        others = Message("dead_units_elsewhere", layers=rest) if rest else None
        diagnostics.append(
            Message("dead_units", count=dead[first].count, total=dead[first].total, layer=first, others=others)
        )
    # The output layer may start from zero, so the hidden layers are compared with one another.
    early = np.median(norms[:EARLY_EPOCH_COUNT, :-1], axis=0)
    reference = norms[0].max() if config.scaling == "none" or config.loss == "poisson" else 1.0
    has_dead_layer = any(units.count == units.total for units in dead.values())
    if len(early) > 1 and early[0] <= VANISHING_RATIO * early.max() and not has_dead_layer:
        diagnostics.append(
            Message(
                "vanishing_gradients",
                norm=early[0],
                layer=names[0],
                max_norm=early.max(),
                max_layer=names[early.argmax()],
            )
        )
    elif norms.max() > EXPLODING_RATIO * reference and config.loss != "perceptron":
        epoch, layer = np.unravel_index(norms.argmax(), norms.shape)
        diagnostics.append(Message("exploding_gradients", epoch=epoch + 1, norm=norms.max(), layer=names[layer]))
    return diagnostics
