"""Search for good hyperparameters, and write the best as a spec."""

from pathlib import Path

import numpy as np

from galaxy_fnn.datasets.column_checks import check_columns
from galaxy_fnn.datasets.dataset import read_dataset
from galaxy_fnn.datasets.leakage import check_target_copies
from galaxy_fnn.errors import UserError, log_messages
from galaxy_fnn.io.writing import write_table
from galaxy_fnn.model_selection.search import run_search
from galaxy_fnn.model_selection.search_space import parse_search_space
from galaxy_fnn.nn.defaults import resolve_config
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.options.resolution import get_requested_task
from galaxy_fnn.options.storage import read_spec, write_spec
from galaxy_fnn.options.tools import TuneOptions
from galaxy_fnn.reporting import tuning
from galaxy_fnn.training.inputs import prepare_inputs

MIN_VALIDATION_FRACTION = 0.2


def run_command(options: TuneOptions, output_directory: Path) -> None:
    spec = read_spec(options.spec) if options.spec else ModelConfig()
    dataset = read_dataset(options, get_requested_task(options.task, [spec]))
    base = resolve_config(spec, dataset.task.name, len(dataset), len(dataset.features)).candidates[0]
    space = parse_search_space(options, base.spec)
    # A trial is one network. The best hyperparameters then go back into the base, with its members.
    trial_spec = base.spec.copy_with(members=1, validation_share=max(base.validation_share, MIN_VALIDATION_FRACTION))
    inputs = prepare_inputs(dataset, trial_spec, options.seed)
    leaks = check_target_copies(inputs.preprocessor, inputs.data.x, inputs.data.y)
    diagnostics = [*dataset.diagnostics, *check_columns(dataset, options), *leaks, inputs.validation_scheme]
    log_messages(*diagnostics)

    trials = run_search(inputs, space, options)
    if not (finished := [trial for trial in trials if not trial.error]):
        raise UserError("all_trials_failed", error=trials[0].error)
    best = min(finished, key=lambda trial: trial.loss)
    write_spec(
        output_directory / "spec.json",
        best.spec.copy_with(members=base.members, validation_share=base.validation_share),
    )
    write_table(
        output_directory / "trials.tsv",
        {
            "trial": [trial.number for trial in trials],
            "state": [trial.state for trial in trials],
            "val_loss": np.array([trial.loss for trial in trials], np.float32),
            **{dimension.name: [trial.hyperparameters[dimension.name] for trial in trials] for dimension in space},
            "epochs": [trial.epoch_count for trial in trials],
            "seconds": [round(trial.seconds, 2) for trial in trials],
        },
    )
    log_messages(tuning.describe_best_trial(trials, best))
    tuning.write_report(trials, best, space, diagnostics, output_directory, options.png)
