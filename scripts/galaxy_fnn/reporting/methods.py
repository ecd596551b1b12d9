"""Describe how a model was trained."""

import math
from collections import Counter

from galaxy_fnn.errors import Message
from galaxy_fnn.metrics.definitions import METRICS
from galaxy_fnn.metrics.scoring import Scores, Split
from galaxy_fnn.model import ModelMetadata
from galaxy_fnn.nn.architecture import Architecture
from galaxy_fnn.options.config import LOSSES, OPTIMIZERS
from galaxy_fnn.options.resolution import ResolvedConfig
from galaxy_fnn.reporting.diagram import describe_batches
from galaxy_fnn.reporting.formatting import format_p_value
from galaxy_fnn.reporting.views import create_view
from galaxy_fnn.text import format_count, quote_value
from galaxy_fnn.training.inputs import FitInputs
from galaxy_fnn.training.records import MemberResult

SPLIT_DESCRIPTIONS = {
    Split.TEST: "a separate test table",
    Split.CROSS_VALIDATION: "out-of-fold predictions, with the epoch and calibration chosen on the other folds",
    Split.VALIDATION: "held-out rows, with the epoch and calibration chosen on other held-out rows",
    Split.TRAINING: "rows that the model was trained on",
}


def describe_epochs(metadata: ModelMetadata, members: list[MemberResult]) -> Message:
    config = metadata.config
    if config.loss == "perceptron":
        history = max(members, key=lambda member: (member.history[-1].loss, len(member.history))).history
        code = "perceptron_not_converged" if history[-1].loss else "perceptron_converged"
        return Message(code, epoch=len(history), error_rate=history[-1].loss)
    epoch_counts, stop, kept = [len(member.history) for member in members], None, Message("last_epoch")
    max_epochs = [config.candidates[index].epochs for index in metadata.member_candidates]
    if epoch_counts != max_epochs:
        stop = Message(
            "timed_out" if any(m.timed_out for m in members) else "stopped_early", max_epochs=max(max_epochs)
        )
    if _has_selected_epoch(config, members):
        kept = Message("best_epoch", epochs=_format_range([member.kept_epoch for member in members]))
    return Message(
        "epochs_trained",
        networks=Message("one_network") if len(members) == 1 else Message("averaged_networks", count=len(members)),
        epochs=f"{_format_range(epoch_counts)} epochs" if max(epoch_counts) > 1 else "1 epoch",
        stop=stop,
        kept=kept,
    )


def describe_uncertainty(metadata: ModelMetadata) -> list[str]:
    calibration = metadata.calibration
    if (margins := metadata.margins) is None:
        return [
            "" if calibration.temperature == 1 else "Probabilities were calibrated on held-out rows.",
            "The predicted class is the one whose probability is largest relative to its frequency."
            if calibration.decision_weights
            else "",
            create_view(metadata.task).describe_threshold(metadata.threshold),
        ]
    if not any(map(math.isfinite, margins)):
        return []
    return [
        f"The {100 * metadata.level:g}% prediction intervals are calibrated on held-out errors.",
        "They are wider for rows like those that had large errors." if any(w.terms for w in calibration.widths) else "",
    ]


def describe_data(metadata: ModelMetadata, inputs: FitInputs) -> list[str]:
    """The items of TRIPOD+AI on participants, outcome, predictors and missing data."""
    y = inputs.y_true
    transformer, rows = metadata.transformer, format_count(len(y), "row")
    if inputs.summary.unit_count < len(y) and metadata.group_column:
        rows += f" from {inputs.summary.unit_count:,} groups ({quote_value(metadata.group_column)})"
    types = ", ".join(f"{count:,} {label}" for label, count in Counter(e.label for e in transformer.encoders).items())
    log_count = sum(bool(scale.log_unit) for encoder in transformer.encoders if (scale := encoder.get_scale()))
    log_names = [quote_value(name) for name in metadata.task.get_log_scaled_names()]
    log_names += [format_count(log_count, "skewed feature")] if log_count else []
    imputed_count = len(transformer.get_imputed_names())
    return [
        f"We used {rows} to predict {create_view(metadata.task).describe_outcome(y)} from "
        f"{format_count(len(transformer.encoders), 'feature')} (as {types}).",
        f"Numbers were scaled ({metadata.config.scaling}), and categories encoded, without the test rows.",
        f"Cross-validation chose a logarithmic scale (asinh) for {', '.join(log_names)}." if log_names else "",
        f"Missing values in {format_count(imputed_count, 'feature')} were imputed with the median and indicated."
        if imputed_count
        else "",
        "Classes were weighted equally in the loss, and probabilities corrected to their real frequencies."
        if inputs.summary.is_balanced
        else "",
        str(inputs.validation_scheme),
    ]


def describe_statistics(scores: Scores) -> list[str]:
    predictions = scores.predictions
    unit = "rows" if predictions.groups is None else "groups"
    outcome = (
        f"{format_count(len(predictions), 'row')}: {create_view(predictions.task).describe_outcome(predictions.y_true)}"
    )
    sentences = [
        f"Scores are on {SPLIT_DESCRIPTIONS[scores.split]}, {outcome}.",
        f"95% intervals come from a bootstrap of {unit}, as Wilson intervals for proportions and other bounded scores.",
    ]
    if scores.split != Split.TRAINING:
        widening = ", widened for the dependence between folds" if scores.split == Split.CROSS_VALIDATION else ""
        sentences.append(
            f"We tested {METRICS[predictions.primary_metric].label} against a constant prediction with a one-sided "
            f"permutation test of the {unit}' true values{widening} ({format_p_value(scores.p_value)})."
        )
    return sentences


def describe_layers(architecture: Architecture) -> str:
    titles = [
        layer.title.replace("Dense,", f"{layer.config.units} units,") for layer in architecture.hidden_layers.values()
    ]
    layers = f"hidden layers: {'; '.join(titles)}" if titles else "no hidden layer"
    if architecture.has_linear_path:
        layers += ", beside a linear path that starts from a ridge regression"
    return layers


def describe_methods(metadata: ModelMetadata, members: list[MemberResult]) -> list[str]:
    config, temperature = metadata.get_member_config(0), metadata.calibration.temperature
    model, title = "a feedforward neural network", create_view(metadata.task).title
    if config.members > 1:
        model = f"an ensemble of {config.members} feedforward neural networks"
    model += f" ({describe_layers(metadata.architecture)})"
    sentence = f"We trained {model} for {title}."
    if (candidate_count := len(metadata.candidate_weights)) > 1:
        sentence = (
            f"We weighted {candidate_count} candidate architectures for {title} by their validation loss. "
            f"The largest weight, {max(metadata.candidate_weights):g}, went to {model}."
        )
    weight_decay = f", weight decay {config.weight_decay:g}" if config.weight_decay else ""
    kept = "epoch with the lowest validation loss" if _has_selected_epoch(config, members) else "last epoch"
    software = ", ".join(f"{name} {version}" for name, version in metadata.versions.items())
    return [
        sentence,
        f"The loss ({LOSSES[config.loss]}) was minimized by {OPTIMIZERS[config.optimizer]} (learning rate "
        f"{config.learning_rate:g}, {config.schedule} schedule{weight_decay}, {describe_batches(config.spec)}) "
        f"for up to {format_count(config.epochs, 'epoch')}, keeping the weights of the {kept}.",
        "Beyond the training range, only effects that were linear within it are continued." if config.trend else "",
        "" if temperature == 1 else f"Probabilities were calibrated by temperature scaling (T = {temperature:.2f}).",
        f"The software was {software}, with seed {metadata.seed}.",
    ]


def _format_range(values: list[int]) -> str:
    return f"{min(values):,}" if min(values) == max(values) else f"{min(values):,} to {max(values):,}"


def _has_selected_epoch(config: ResolvedConfig, members: list[MemberResult]) -> bool:
    return config.keep == "best" and members[0].has_validation_rows
