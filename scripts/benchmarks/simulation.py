"""Check by simulation that p-values, confidence intervals and probabilities mean what they say."""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from benchmarks.processes import print_table
from galaxy_fnn.datasets.evaluation_set import ScoringRows
from galaxy_fnn.datasets.frames import convert_dataset
from galaxy_fnn.estimator import FNNEstimator
from galaxy_fnn.metrics.scoring import compute_point_estimates, score_predictions
from galaxy_fnn.model_selection.validation import evaluate_training_table
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.tasks import BinaryTask, RegressionTask
from galaxy_fnn.tasks.predictions import LabeledPredictions, Predictions
from galaxy_fnn.training.inputs import prepare_inputs

type Rng = np.random.Generator
type Simulated = tuple[pd.DataFrame, np.ndarray]

EFFECT_ROWS, EFFECT_COLUMNS, EFFECT_SIZE = 120, 5, 0.75
INTERVAL_METRICS = "r2", "rmse", "mae", "roc_auc", "accuracy", "f1", "mcc", "log_loss"
INTERVAL_DESIGNS = {"40 rows": (40, 1), "200 rows": (200, 1), "15 groups of 8": (15, 8), "60 groups of 4": (60, 4)}


def _create_frame(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values).add_prefix("x")


def simulate_rare_class(rng: Rng) -> Simulated:
    return _create_frame(rng.normal(size=(40, 5))), np.arange(40) < 2


def simulate_wide_table(rng: Rng) -> Simulated:
    return _create_frame(rng.normal(size=(45, 120))), np.arange(45) < 22


def simulate_patients(rng: Rng) -> Simulated:
    patients = np.repeat(np.arange(10), 20)
    frame = _create_frame(rng.normal(size=(10, 8))[patients] + rng.normal(0, 0.3, (200, 8)))
    return frame.assign(patient_id=patients), patients < 5


def simulate_copies(rng: Rng) -> Simulated:
    rows = np.repeat(np.arange(50), 4)
    return _create_frame(rng.normal(size=(50, 8))[rows]), rng.normal(size=50)[rows]


def simulate_effect(rng: Rng) -> Simulated:
    x = rng.normal(size=(EFFECT_ROWS, EFFECT_COLUMNS))
    return _create_frame(x), rng.random(EFFECT_ROWS) < expit(EFFECT_SIZE * x.sum(axis=1) / EFFECT_COLUMNS**0.5)


NOISE_DESIGNS = {
    "40 rows with 2 positives": simulate_rare_class,
    "45 rows by 120 columns": simulate_wide_table,
    "10 patients by 20 rows": simulate_patients,
    "50 rows, each four times": simulate_copies,
}


def compute_default_p_value(frame: pd.DataFrame, y: np.ndarray) -> float:
    """Fit and score as `train` does with untouched defaults, but in this process, which compiles only once."""
    dataset = convert_dataset(frame, y, "auto", None, None)
    inputs = prepare_inputs(dataset, ModelConfig(), seed=0)
    rows = ScoringRows({}, np.arange(len(dataset)), [], dataset.constraints.groups)
    return evaluate_training_table(FNNEstimator().fit_inputs(inputs), inputs, rows, False)[0].scores.p_value


def compute_logistic_p_value(frame: pd.DataFrame, y: np.ndarray) -> float:
    """The likelihood-ratio test of the model that generated the data, on all rows."""
    probabilities = LogisticRegression(alpha=1e-6).fit(frame, y).predict_proba(frame)
    deviance = 2 * len(y) * (log_loss(y, np.full(len(y), y.mean())) - log_loss(y, probabilities))
    return float(stats.chi2.sf(deviance, frame.shape[1]))


def count_detections(simulate: Callable[[Rng], Simulated], test: Callable[..., float], run_count: int) -> str:
    count = sum(test(*simulate(np.random.default_rng(seed))) < 0.05 for seed in range(run_count))
    return f"{count} of {run_count} ({count / run_count:.1%})"


def simulate_predictions(rng: Rng, group_count: int, group_size: int) -> list[LabeledPredictions]:
    """A fixed model's predictions for a regression and a binary target. Most of the variance is between groups."""
    groups = np.repeat(np.arange(group_count), group_size)
    signal, noise = (0.8 * rng.normal(size=(2, group_count))[:, groups] + 0.6 * rng.normal(size=(2, len(groups))))[
        ..., None
    ]
    risk, y = stats.norm.cdf(signal - 0.5), signal + noise
    tasks: list[Any] = [
        RegressionTask(names=["y"], baseline=[0]),
        BinaryTask(names=["y"], classes=["0", "1"], baseline=[0.64, 0.36]),
    ]
    return [
        LabeledPredictions(
            **vars(Predictions.from_estimates(task, estimates)),
            y_true=y_true,
            groups=groups if group_size > 1 else None,
        )
        for task, estimates, y_true in zip(
            tasks, (signal, np.hstack([1 - risk, risk])), (y, 1.0 * (y > 0.5)), strict=True
        )
    ]


def measure_coverage(group_count: int, group_size: int, run_count: int) -> dict[str, float]:
    population = simulate_predictions(np.random.default_rng(10**6), 10**6, 1)
    truth = {name: value for part in population for name, value in compute_point_estimates(part).items()}
    hits = dict.fromkeys(INTERVAL_METRICS, 0)
    for seed in range(run_count):
        for part in simulate_predictions(np.random.default_rng(seed), group_count, group_size):
            for name, estimate in score_predictions(part).items():
                if name in hits:
                    hits[name] += estimate.low <= truth[name] <= estimate.high
    return {name: count / run_count for name, count in hits.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=(parts := ["noise", "effect", "intervals"]), default=parts)
    parser.add_argument("--runs", type=int, default=200, help="of each design that needs training")
    arguments = parser.parse_args()
    if "intervals" in arguments.parts:
        rows = [
            [name, *(f"{value:.1%}" for value in measure_coverage(*design, 500).values())]
            for name, design in INTERVAL_DESIGNS.items()
        ]
        print_table("Coverage of 95% intervals", ["Test rows", *INTERVAL_METRICS], rows)
    if "effect" in arguments.parts:
        tests = {"Logistic regression": compute_logistic_p_value, "train": compute_default_p_value}
        rows = [[name, count_detections(simulate_effect, test, arguments.runs)] for name, test in tests.items()]
        print_table("A real effect", ["Test", "p < 0.05"], rows)
    if "noise" in arguments.parts:
        rows = [
            [name, count_detections(simulate, compute_default_p_value, arguments.runs)]
            for name, simulate in NOISE_DESIGNS.items()
        ]
        print_table("Pure noise", ["Table", "p < 0.05"], rows)


if __name__ == "__main__":
    main()
