"""Leave out each part of the recommended network in turn, on a suite of tables as in `benchmarks.suite`."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd

from benchmarks.processes import print_table
from benchmarks.suite import compute_clipped_mean, compute_error, get_task_option
from galaxy_fnn.datasets.dataset import read_dataset
from galaxy_fnn.datasets.evaluation_set import read_evaluation_set
from galaxy_fnn.estimator import FNNEstimator
from galaxy_fnn.model_selection.evaluation import Evaluation, evaluate_estimator
from galaxy_fnn.nn.defaults import resolve_config
from galaxy_fnn.options.config import AlternativeConfig, ModelConfig
from galaxy_fnn.options.tools import TrainOptions
from galaxy_fnn.training.ensemble import TrainingQueue
from galaxy_fnn.training.inputs import prepare_inputs
from galaxy_fnn.training.records import MemberResult

DEFAULT, CANDIDATE_NAMES = "Nothing", ("regularized", "long", "smooth")


def create_variants(spec: ModelConfig) -> Iterator[tuple[str, ModelConfig]]:
    yield DEFAULT, spec
    candidates = spec.expand_alternatives()
    for index, name in enumerate(CANDIDATE_NAMES):
        first, *others = candidates[:index] + candidates[index + 1 :] or candidates
        keys = AlternativeConfig.model_fields
        alternatives = [AlternativeConfig(**{key: getattr(other, key) for key in keys}) for other in others]
        yield f"The {name} candidate", first.copy_with(alternatives=alternatives)
    yield "The trend", spec.copy_with(trend=False)
    yield "The transforms", spec.copy_with(transforms=False)


def cache_members() -> Any:
    """Most variants share their networks, so train each only once."""
    train_member, members = TrainingQueue._train_member, {}

    def get_member(queue: TrainingQueue, candidate_index: int, fold_index: int, round_count: int) -> MemberResult:
        spec = queue.plans[candidate_index].config.spec.copy_with(transforms=False)
        key = spec.model_dump_json(), hash(queue.data.x.tobytes() + queue.data.y.tobytes()), fold_index
        if key not in members:
            members[key] = train_member(queue, candidate_index, fold_index, round_count)
        return members[key]

    return mock.patch.object(TrainingQueue, "_train_member", get_member)


def compute_evaluation_error(evaluation: Evaluation, target: str) -> float:
    return compute_error(
        pd.DataFrame({name: np.asarray(column) for name, column in evaluation.columns.items()}), target
    )


def score_variants(directory: Path, target: str, task: str) -> dict[str, float]:
    options = TrainOptions.validate_options({"table": directory / "train.tsv.gz", "target": [target]})
    dataset = read_dataset(options, get_task_option(directory, target, task))
    spec = resolve_config(ModelConfig(), dataset.task.name, len(dataset), len(dataset.features)).spec
    errors = {}
    with cache_members():
        for name, variant in create_variants(spec):
            inputs = prepare_inputs(dataset, variant, seed=0)
            estimator = FNNEstimator().fit_inputs(inputs)
            test = read_evaluation_set(options, inputs.preprocessor, (directory / "test.tsv.gz", None), "test")
            errors[name] = compute_evaluation_error(evaluate_estimator(estimator, test), target)
    print(directory.name, {name: f"{error:.5g}" for name, error in errors.items()}, flush=True)
    return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    suite = parser.parse_args().suite
    tables = pd.read_csv(suite / "tables.tsv", sep="\t").itertuples()
    errors = pd.DataFrame(
        {table.name: score_variants(suite / table.name, table.target, table.task) for table in tables}
    ).T
    peers = pd.read_csv(suite / "peer_errors.tsv", sep="\t", index_col="name")
    ratios, changes = errors.div(peers.error[peers.peer == "catboost"], axis=0), errors.div(errors[DEFAULT], axis=0)
    rows = [
        [
            name,
            f"{compute_clipped_mean(ratios[name]):.3f}",
            f"{ratios[name].max():.2f}",
            f"{changes[name].max():.2f} ({changes[name].idxmax()})",
        ]
        for name in errors
    ]
    print_table("Ablation", ["Left out", "Clipped mean", "Worst ratio", "Largest rise in error"], rows)


if __name__ == "__main__":
    main()
