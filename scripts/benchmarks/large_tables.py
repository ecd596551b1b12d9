"""The untouched defaults on large tables, beside scikit-learn's histogram boosting, on the same rows."""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from benchmarks.processes import print_table
from galaxy_fnn import FNNEstimator

TEST_ROWS = 30_000


def create_tables(row_count: int) -> Iterator[tuple[str, pd.DataFrame, np.ndarray]]:
    """Synthetic: Friedman's first function, and five classes of three clusters each."""
    x, y = make_friedman1(row_count + TEST_ROWS, 20, noise=1.0, random_state=0)
    yield "Friedman", pd.DataFrame(x).add_prefix("x"), y
    x, y = make_classification(len(x), 20, n_informative=10, n_classes=5, n_clusters_per_class=3, random_state=0)
    yield "Clusters", pd.DataFrame(x).add_prefix("x"), y.astype(str)


def measure_model(model: Any, x: pd.DataFrame, y: np.ndarray) -> tuple[float, float]:
    """Return the error on the first TEST_ROWS rows, and the seconds of fitting on the rest."""
    start = time.perf_counter()
    model.fit(x[TEST_ROWS:], y[TEST_ROWS:])
    seconds, x, y = time.perf_counter() - start, x[:TEST_ROWS], y[:TEST_ROWS]
    if y.dtype.kind == "f":
        return float(np.sqrt(np.mean((model.predict(x) - y) ** 2))), seconds
    return float(np.sqrt(((model.predict_proba(x) - (y[:, None] == model.classes_)) ** 2).sum(axis=1).mean())), seconds


def compare_models(name: str, x: pd.DataFrame, y: np.ndarray) -> list[str]:
    is_numeric = y.dtype.kind == "f"
    trees = HistGradientBoostingRegressor if is_numeric else HistGradientBoostingClassifier
    error, seconds = measure_model(FNNEstimator("regression" if is_numeric else "auto"), x, y)
    row = [name, f"{len(x) - TEST_ROWS:,}", f"{error:.4g} ({seconds:.0f} s)"]
    for iterations in (100, 1_000):
        peer_error, peer_seconds = measure_model(trees(max_iter=iterations, random_state=0), x, y)
        row.append(f"{error / peer_error:.2f} ({peer_seconds:.0f} s)")
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="*", default=[100_000, 1_000_000], help="of the synthetic tables")
    parser.add_argument("--tables", type=Path, nargs="+", default=[], help="shuffled TSV files; the last column is y")
    arguments = parser.parse_args()
    rows = [compare_models(*table) for row_count in arguments.rows for table in create_tables(row_count)]
    for path in arguments.tables:
        x = pd.read_csv(path, sep="\t")
        y = x.pop(x.columns[-1])
        x = x.astype(dict.fromkeys(x.select_dtypes(exclude="number"), "category"))
        rows.append(compare_models(path.stem, x, y.to_numpy(float if y.dtype.kind in "if" else str)))
    print_table("Large tables", ["Table", "Rows", "Our error", "To 100 iterations", "To 1,000 iterations"], rows)


if __name__ == "__main__":
    main()
