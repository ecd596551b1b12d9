"""Continue training from a trained model's weights."""

from dataclasses import dataclass

from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.options.config import AlternativeConfig, ModelConfig
from galaxy_fnn.training.records import Weights


@dataclass(frozen=True)
class WarmStart:
    member_weights: dict[int, list[Weights]]  # by the index of their candidate
    candidate_weights: list[float]
    frozen_count: int  # hidden layers, from the first
    keeps_head: bool  # otherwise the output layer is reinitialized

    def merge_specs(self, trained: ModelConfig, requested: ModelConfig) -> ModelConfig:
        """The layers and members are the model's. A spec that leaves the network open changes only what it sets."""
        layer_count = min(len(candidate.layers) for candidate in trained.expand_alternatives())
        if self.frozen_count > layer_count:
            raise UserError("too_many_frozen_layers", count=self.frozen_count, layer_count=layer_count)
        if requested.network == "recommended":
            changes = requested.model_dump(exclude_defaults=True)
            resets = {name: None for name in changes if name in AlternativeConfig.model_fields}
            spec = trained.copy_with(
                **changes, alternatives=[item.copy_with(**resets) for item in trained.alternatives]
            )
        elif _list_structures(requested) == _list_structures(trained):
            spec = requested
        else:
            raise UserError("layers_differ_from_model")
        loss, activation = requested.loss, requested.output_activation
        if self.keeps_head:
            if activation not in ("auto", trained.output_activation):
                raise UserError(
                    "activation_differs_from_model", requested=activation, trained=trained.output_activation
                )
            loss, activation = trained.loss if loss == "auto" else loss, trained.output_activation
        return spec.copy_with(
            task=requested.task,
            loss=loss,
            output_activation=activation,
            members=trained.members,
            scaling=trained.scaling,
        )

    def describe_changes(self, may_have_seen_rows: bool) -> list[Message]:
        diagnostics = [Message("warm_start")]
        if not self.keeps_head:
            diagnostics.append(Message("head_reinitialized"))
        if self.frozen_count:
            diagnostics.append(
                Message("layers_frozen" if self.frozen_count > 1 else "layer_frozen", count=self.frozen_count)
            )
        if may_have_seen_rows:
            diagnostics.append(Message("leak_validation_rows"))
        return diagnostics


def _list_structures(spec: ModelConfig) -> list[object]:
    return [(candidate.layers, candidate.linear_path, candidate.trend) for candidate in spec.expand_alternatives()]
