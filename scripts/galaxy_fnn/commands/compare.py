"""Rank specs by cross-validation, beside simple models."""

from pathlib import Path

from galaxy_fnn.commands.rank import write_ranking
from galaxy_fnn.datasets.column_checks import check_columns
from galaxy_fnn.datasets.dataset import Dataset, read_dataset
from galaxy_fnn.datasets.leakage import check_target_copies
from galaxy_fnn.errors import Message, log_messages
from galaxy_fnn.model_selection.cross_validation import CrossValidation
from galaxy_fnn.model_selection.cv_results import SHUFFLED, generate_spec_names, validate_ranking_metric, write_results
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.options.resolution import get_requested_task, resolve_objective
from galaxy_fnn.options.storage import read_spec
from galaxy_fnn.options.tools import CompareOptions
from galaxy_fnn.splitting import make_cv_folds
from galaxy_fnn.training.ensemble import DivergenceError
from galaxy_fnn.training.inputs import prepare_inputs


def run_command(options: CompareOptions, output_directory: Path) -> None:
    specs = [read_spec(path) for path in (*options.spec, options.spec_for_job) if path] or [ModelConfig()]
    dataset = read_dataset(options, get_requested_task(options.task, specs))
    for spec in specs:
        resolve_objective(spec, dataset.task.name)  # refuse an invalid spec before any has been trained
    folds = make_cv_folds(dataset.constraints, options.folds, options.repeats, options.seed)
    validation = CrossValidation(dataset, folds, options.folds, options.seed)
    if options.rank_by != "auto":  # refuse an unsuitable metric before any spec has been trained
        constant = validation.summarize_model(*validation.validate_baselines(include_models=False))
        validate_ranking_metric(options.rank_by, constant.scores)
    diagnostics = [
        *dataset.diagnostics,
        *check_columns(dataset, options),
        *_check_leaks(dataset),
        Message("folds", count=len(folds), method=dataset.constraints.describe_method()),
    ]
    log_messages(*diagnostics)

    networks, errors = [], []
    for name, spec in zip(generate_spec_names(specs), specs, strict=True):
        try:
            networks.append(validation.validate_network(name, spec))
            log_messages(Message("spec_validated", name=name))
        except DivergenceError as error:
            errors.append(error.add_context(Message("spec_dropped", name=name)))
    if not networks:
        raise errors[0]
    candidates = list(map(validation.summarize_model, [*networks, *validation.validate_baselines(options.baselines)]))
    results = validation.collect_results(candidates, diagnostics, list(map(str, errors))).select_metric(options.rank_by)
    best = next(network for network in networks if network.name == results.ranked_networks[0].name)
    if options.shuffled and best.spec:
        control = validation.summarize_model(validation.validate_network(SHUFFLED, best.spec, shuffle_labels=True))
        results = results.model_copy(update={"candidates": [*candidates, control]})
    write_results(output_directory / "scores.json", results)
    validation.evaluate_model(best).write_tables(output_directory)
    write_ranking(results, output_directory, options.png)
    log_messages(*errors)


def _check_leaks(dataset: Dataset) -> list[Message]:
    inputs = prepare_inputs(dataset, ModelConfig(network="layers"), seed=0, hold_out=False)
    return check_target_copies(inputs.preprocessor, inputs.data.x, inputs.data.y)
