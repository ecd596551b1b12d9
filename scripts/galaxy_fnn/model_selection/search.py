"""Try hyperparameters one trial after another, on the same validation rows, within a budget."""

import math
import time
from dataclasses import dataclass, replace
from typing import Any

import optuna

from galaxy_fnn.errors import Message, UserError, log_messages
from galaxy_fnn.estimator import FNNEstimator
from galaxy_fnn.model_selection.search_space import Dimension, apply_hyperparameters
from galaxy_fnn.nn.architecture import Architecture
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.options.resolution import ResolvedConfig
from galaxy_fnn.options.tools import TuneOptions
from galaxy_fnn.training.inputs import FitInputs, validate_resources
from galaxy_fnn.training.records import MemberResult

PRUNING_CHECKPOINTS = (0.3, 0.5, 0.7)  # fractions of the epochs


@dataclass(frozen=True)
class Trial:
    number: int
    hyperparameters: dict[str, Any]
    spec: ModelConfig
    state: str  # complete, pruned, out of time or failed
    loss: float
    epoch_count: int
    seconds: float
    error: UserError | None = None


def run_search(inputs: FitInputs, space: list[Dimension], options: TuneOptions) -> list[Trial]:
    """`inputs` are for a single network."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    pruner = optuna.pruners.MedianPruner(n_startup_trials=4) if options.prune else optuna.pruners.NopPruner()
    study = optuna.create_study(sampler=_create_sampler(options, space), pruner=pruner)
    deadline = time.monotonic() + 60 * (math.inf if options.minutes is None else options.minutes)
    trials: list[Trial] = []

    def compute_objective(handle: optuna.Trial) -> float:
        values = {dimension.name: dimension.suggest_value(handle, options.search == "grid") for dimension in space}
        trials.append(trial := _run_trial(inputs, values, handle, deadline, options.seed))
        log_messages(Message("trial", number=trial.number, state=trial.state, loss=trial.loss, values=values))
        if time.monotonic() > deadline:
            study.stop()
        if trial.state == "pruned":
            raise optuna.TrialPruned
        return trial.loss if math.isfinite(trial.loss) else math.inf  # the sampler learns to avoid failures

    study.optimize(compute_objective, options.trials)
    return trials


def _create_sampler(options: TuneOptions, space: list[Dimension]) -> optuna.samplers.BaseSampler:
    if options.search == "grid":
        return optuna.samplers.GridSampler(
            {dimension.name: dimension.create_grid() for dimension in space}, seed=options.seed
        )
    if options.search == "random":
        return optuna.samplers.RandomSampler(options.seed)
    return optuna.samplers.TPESampler(seed=options.seed, n_startup_trials=min(10, max(3, options.trials // 3)))


def _run_trial(inputs: FitInputs, values: dict[str, Any], handle: optuna.Trial, deadline: float, seed: int) -> Trial:
    start, spec, data = time.monotonic(), apply_hyperparameters(inputs.config.spec, values), inputs.data
    config, state = ResolvedConfig.from_spec(spec), "complete"
    checkpoints = {math.ceil(fraction * config.epochs) for fraction in PRUNING_CHECKPOINTS}

    def should_stop(member: MemberResult) -> bool:
        nonlocal state
        if len(member.history) in checkpoints:
            handle.report(min(epoch.val_loss or 0.0 for epoch in member.history), len(member.history))
            if handle.should_prune():
                state = "pruned"
        if time.monotonic() > deadline:
            state = "out of time"
        return state != "complete"

    estimator = FNNEstimator(spec=spec, random_state=seed)
    try:
        validate_resources(config, Architecture(spec, data.inputs, data.output_count), len(data.x))
        (member,) = estimator.fit_inputs(replace(inputs, config=config), should_stop=should_stop).members_
    except UserError as error:
        return Trial(handle.number + 1, values, spec, "failed", math.nan, 0, time.monotonic() - start, error)
    loss = member.history[member.kept_epoch - 1].val_loss or 0.0
    return Trial(handle.number + 1, values, spec, state, loss, len(member.history), time.monotonic() - start)
