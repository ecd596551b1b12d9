"""Score the untouched defaults on a suite of tables, against the errors of peers on the same splits.

The directory holds tables.tsv (name, task, target), peer_errors.tsv (name, peer, error), and for each
table NAME/train.tsv.gz and NAME/test.tsv.gz. Error is test RMSE, or the root of the Brier score.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.processes import measure_tool
from galaxy_fnn.options.config import EFFORTS


def compute_error(predictions: pd.DataFrame, target: str) -> float:
    y_true = predictions[f"true_{target}"]
    if not (classes := [name.removeprefix("p_") for name in predictions if name.startswith("p_")]):
        return float(np.sqrt(((predictions[f"predicted_{target}"] - y_true) ** 2).mean()))
    return float(
        np.sqrt(sum(((predictions[f"p_{name}"] - (y_true.astype(str) == name)) ** 2).mean() for name in classes))
    )


def compute_clipped_mean(ratios: pd.Series) -> float:
    """A geometric mean in which no single large win counts for more than 0.8."""
    return float(np.exp(np.log(ratios.clip(lower=0.8)).mean()))


def score_intervals(predictions: pd.DataFrame, target: str) -> dict[str, float]:
    """The interval score is Winkler's: the width, plus 20 times the distance by which a 90% interval misses."""
    y_true, low, high = (predictions[f"{prefix}_{target}"] for prefix in ("true", "low", "high"))
    distances = (y_true - y_true.clip(low, high)).abs()
    return {"covered": (distances == 0).sum(), "interval_score": (high - low + 20 * distances).mean()}


def get_task_option(directory: Path, target: str, task: str) -> str:
    """Translate tables.tsv's "classification", since classes that are numbers could also be amounts."""
    if task == "regression":
        return task
    return "binary" if pd.read_csv(directory / "train.tsv.gz", sep="\t")[target].nunique() == 2 else "multiclass"


def score_defaults(directory: Path, target: str, task: str, options: dict[str, Any]) -> dict[str, float]:
    options = options | {"target": target, "task": get_task_option(directory, target, task)}
    files = {"table": directory / "train.tsv.gz", "test_table": directory / "test.tsv.gz"}
    with tempfile.TemporaryDirectory() as output_directory:
        measurement = measure_tool("train", Path(output_directory), options | files)
        test, validation = (
            pd.read_csv(Path(output_directory, f"{name}.tsv"), sep="\t").dropna(subset=f"true_{target}")
            for name in ("predictions", "validation_predictions")
        )
    result = {"seconds": measurement.seconds, "rows": len(test), "error": compute_error(test, target)}
    result["out_of_fold_ratio"] = compute_error(validation, target) / result["error"]
    return result | (score_intervals(test, target) if task == "regression" else {})


def time_realmlp(python: str, directory: Path, target: str, task: str) -> dict[str, float]:
    start = time.perf_counter()
    command = [python, str(Path(__file__).with_name("realmlp.py")), str(directory), target, task]
    stdout = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return {"realmlp_seconds": time.perf_counter() - start, "realmlp_fit_seconds": float(stdout.split()[-1])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--realmlp", metavar="PYTHON", help="a Python with pytabkit, to time RealMLP-TD in turn")
    parser.add_argument("--effort", choices=EFFORTS)
    arguments = parser.parse_args()
    rows: dict[str, dict[str, Any]] = {}
    for table in pd.read_csv(arguments.suite / "tables.tsv", sep="\t").itertuples():
        table_arguments = arguments.suite / table.name, table.target, table.task
        rows[table.name] = score_defaults(
            *table_arguments, {"effort": arguments.effort} if arguments.effort else {}
        ) | (time_realmlp(arguments.realmlp, *table_arguments) if arguments.realmlp else {})
    results = pd.DataFrame.from_dict(rows, orient="index")
    peers = pd.read_csv(arguments.suite / "peer_errors.tsv", sep="\t").pivot(
        index="name", columns="peer", values="error"
    )
    ratios = peers.rdiv(results.error, axis=0)
    print(results.join(ratios).to_string(float_format="{:.4g}".format, na_rep=""))
    print("\nClipped mean of the error ratios:", ratios.apply(compute_clipped_mean).round(3).to_dict())
    print("Wins:", (ratios < 1).sum().to_dict())
    print(f"Median of out-of-fold error over test error: {results.out_of_fold_ratio.median():.3f}")
    print("Worst ratio:", ratios.max().round(3).to_dict())
    print(f"Coverage of 90% intervals: {results.covered.sum() / results.rows[results.covered.notna()].sum():.1%}")
    print("Total seconds:", results.filter(like="seconds").sum().round(1).to_dict())


if __name__ == "__main__":
    main()
