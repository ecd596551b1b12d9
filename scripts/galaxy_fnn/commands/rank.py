"""Merge the results of several comparisons into one ranking."""

from pathlib import Path
from typing import Any

import numpy as np

from galaxy_fnn.errors import log_messages
from galaxy_fnn.io.writing import write_table
from galaxy_fnn.model_selection.cv_results import CvResults, merge_results, read_results
from galaxy_fnn.options.storage import write_spec
from galaxy_fnn.options.tools import RankOptions
from galaxy_fnn.reporting import comparison


def run_command(options: RankOptions, output_directory: Path) -> None:
    results = merge_results(
        [read_results(path, n).select_metric(options.rank_by) for n, path in enumerate(options.scores, 1)]
    )
    write_ranking(results, output_directory, options.png)


def write_ranking(results: CvResults, output_directory: Path, png: bool) -> None:
    """Write the best spec, ranking.tsv and the report."""
    ranking = results.ranking
    write_spec(output_directory / "spec.json", next(c.spec for c in results.ranked_networks if c.spec))
    columns: dict[str, Any] = {"rank": np.arange(len(ranking)) + 1, "model": [c.name for c in ranking]}
    for metric in results.metrics:
        estimates = [results.estimate_score(candidate, metric) for candidate in ranking]
        value, low, high = np.array([(e.value, e.low, e.high) for e in estimates], np.float32).T
        columns |= {metric: value, f"{metric}_low": low, f"{metric}_high": high}
    write_table(output_directory / "ranking.tsv", columns)
    log_messages(*comparison.draw_conclusions(results))
    comparison.write_report(results, output_directory, png)
