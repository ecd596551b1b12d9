"""Fill in the options that depend on the table. docs/training.md says how the default configuration was chosen."""

import math

import numpy as np

from galaxy_fnn.options.config import AlternativeConfig, ModelConfig
from galaxy_fnn.options.layers import LayerConfig
from galaxy_fnn.options.resolution import ResolvedConfig, fill_defaults, get_batch_size, resolve_objective
from galaxy_fnn.tasks import TASKS

MIN_ROWS_FOR_VALIDATION = 10  # a truth table needs every row
MIN_PORTFOLIO_ROWS, MAX_PORTFOLIO_FEATURES, MAX_BINNED_FEATURES = 50, 1_000, 80
MAX_LENGTHENED_ROWS = 20_000  # a larger table gives enough steps in fewer epochs


def resolve_config(spec: ModelConfig, task_name: str, row_count: int, feature_count: int) -> ResolvedConfig:
    spec = resolve_objective(spec, task_name)
    if row_count < MIN_ROWS_FOR_VALIDATION:
        spec = fill_defaults(spec, validation_share=0.0)
    if spec.network == "recommended":
        spec = _apply_recommended_defaults(spec, row_count, feature_count)
    return ResolvedConfig.from_spec(spec)


def _apply_recommended_defaults(spec: ModelConfig, row_count: int, feature_count: int) -> ModelConfig:
    requested, effort = spec, spec.effort or "balanced"
    is_wide, has_few_rows = row_count < 8 * feature_count, row_count < 50 * feature_count
    is_noisy = TASKS[spec.task].predicts_probabilities  # a class says less about a row than a number does
    if is_wide:
        sparsity, dropout_rate, weight_decay, step_count = 0.05, 0.1, 0.1, 400
    elif is_noisy:
        sparsity, dropout_rate, weight_decay, step_count = 0.08, 0.2, 0.2, 800
    else:
        sparsity, dropout_rate, weight_decay, step_count = 0.0, 0.1, 0.1, 1200

    weighting = LayerConfig(
        type="features",
        bins=16 if feature_count <= MAX_BINNED_FEATURES else 0,
        components=min(16, row_count // 8) if has_few_rows and feature_count >= 20 else 0,
        sparsity=sparsity,
    )
    dense = LayerConfig(
        units=128 if row_count > 10_000 else 64, activation="silu" if is_wide else "gated", initializer="lecun_uniform"
    )
    layers = [weighting, dense] + [LayerConfig(type="dropout", rate=dropout_rate), dense] * (1 if is_wide else 2)
    spec = spec.copy_with(
        network="layers", layers=layers, linear_path=has_few_rows, trend=not is_noisy, transforms=spec.scaling == "auto"
    )

    batch_size = 2 ** round(math.log2(row_count / (8 if is_wide else 16)))
    batch_size = int(np.clip(batch_size, 16, 512 if row_count > 50_000 else 128))
    spec = fill_defaults(spec, batch_size=batch_size)
    steps_per_epoch = math.ceil(row_count / get_batch_size(spec))
    min_epochs = np.clip(2_400_000 / row_count, 5, 24)
    epochs = spec.epochs or int(np.clip(step_count / steps_per_epoch, min_epochs, 150))
    if spec.optimizer == "auto":
        spec = fill_defaults(
            spec.copy_with(optimizer="adamw", beta_2=0.95), learning_rate=0.01, weight_decay=weight_decay
        )
    if spec.schedule == "auto":
        spec = spec.copy_with(schedule="cosine", warmup=0.1)
    member_count, fold_count = (4, 8) if effort == "fast" else (5, 5)
    if row_count < 300 and not spec.members:
        member_count = fold_count = 6
    spec = fill_defaults(
        spec,
        epochs=epochs,
        members=member_count,
        validation_share=1 / max(spec.members or 0, fold_count),
        averaging=round(1 - float(np.clip(25 / (epochs * steps_per_epoch), 1e-4, 0.5)), 4),
        scaling="robust",
        calibration="temperature",
    )
    if effort == "fast" or row_count < MIN_PORTFOLIO_ROWS or feature_count > MAX_PORTFOLIO_FEATURES:
        return spec
    return spec.copy_with(alternatives=_create_alternatives(spec, requested, row_count))


def _create_alternatives(base: ModelConfig, requested: ModelConfig, row_count: int) -> list[AlternativeConfig]:
    """`base` is strongly regularized and short. Whatever `requested` sets holds for every candidate."""
    weighting, dense, depth = base.layers[0].copy_with(sparsity=0), base.layers[1], len(base.layers) // 2
    dropout = LayerConfig(type="dropout", rate=0.1)

    def create_alternative(layers: list[LayerConfig], factor: float, **settings: float) -> AlternativeConfig:
        if requested.epochs or row_count > MAX_LENGTHENED_ROWS:
            factor = 1
        settings["epochs"] = int(factor * (base.epochs or 1))
        settings["averaging"] = round(1 - (1 - (base.averaging or 0)) / factor, 4)
        names = [name for name in settings if getattr(requested, name) is None]
        if requested.optimizer != "auto":  # other optimizers need other rates
            names = [name for name in names if name not in ("learning_rate", "weight_decay")]
        return AlternativeConfig.validate_options({"layers": layers} | {name: settings[name] for name in names})

    smooth = dense.copy_with(units=128, activation="silu")
    alternatives = [
        # For low noise and interactions.
        create_alternative([weighting, dense, *[dropout, dense] * (depth - 1)], 2.5, weight_decay=0.1),
        # For pixels, spectra and smooth functions.
        create_alternative([weighting.copy_with(bins=0), smooth, *[dropout, smooth] * 2], 2, weight_decay=0.05),
    ]
    if requested.effort == "best":  # for steps and narrow peaks
        coarse, fine = (weighting.copy_with(bins=k * weighting.bins, sparsity=0.02, components=0) for k in (2, 4))
        sharp = dense.copy_with(units=128, activation="relu")
        alternatives += [
            create_alternative([coarse, sharp, sharp], 4, weight_decay=0.05, learning_rate=0.005),
            create_alternative([fine, dense, *[dropout, dense] * (depth - 1)], 3, weight_decay=0.1),
        ]
    return alternatives
