"""The report of `tune`."""

from collections import Counter
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from galaxy_fnn.errors import Message
from galaxy_fnn.model_selection.search import Trial
from galaxy_fnn.model_selection.search_space import Dimension
from galaxy_fnn.reporting.document import LEAD, Report
from galaxy_fnn.reporting.palette import BLUE, GRAY, ORANGE
from galaxy_fnn.reporting.plots import create_panel_grid

MAX_LISTED_TRIALS = 8


def describe_best_trial(trials: list[Trial], best: Trial) -> Message:
    return Message(
        "best_trial",
        count=len(trials),
        states=[f"{count} {state}" for state, count in Counter(trial.state for trial in trials).items()],
        number=best.number,
        values=[f"{name.replace('_', ' ')} {value}" for name, value in best.hyperparameters.items()],
        loss=best.loss,
    )


def write_report(
    trials: list[Trial],
    best: Trial,
    space: list[Dimension],
    diagnostics: list[Message],
    output_directory: Path,
    png: bool,
) -> None:
    report, finished = Report("Tuning report"), [trial for trial in trials if not trial.error]
    report.add_text(describe_best_trial(trials, best), style=LEAD)
    report.add_prominent_diagnostics(diagnostics)
    rows = [
        [str(trial.number), f"{trial.loss:.4g}", *map(str, trial.hyperparameters.values())]
        for trial in sorted(finished, key=lambda trial: trial.loss)[:MAX_LISTED_TRIALS]
    ]
    report.add_table(["Trial", "Loss", *map(_get_title, space)], rows, [0.6, 0.9] + [1.1] * len(space))
    report.add_figure(
        "trials",
        _plot_trials(finished, best, space),
        "Each dot is a trial: orange the best, gray those stopped early. A hyperparameter matters where the dots "
        "slope. If the best lies at the edge of a range, search beyond it.",
    )
    report.add_heading("The data")
    report.add_other_diagnostics(diagnostics)
    report.save(output_directory, png)


def _get_title(dimension: Dimension) -> str:
    return dimension.name.replace("_", " ").capitalize()


def _plot_trials(trials: list[Trial], best: Trial, space: list[Dimension]) -> Figure:
    figure, (by_number, *panels) = create_panel_grid(len(space) + 1, 1.6, "Validation loss", extra_height=0.2)
    colors = [BLUE if trial.state == "complete" else GRAY for trial in trials]
    colors[trials.index(best)] = ORANGE
    numbers, losses = [trial.number for trial in trials], [trial.loss for trial in trials]
    by_number.scatter(numbers, losses, 12, colors)
    by_number.step(numbers, np.minimum.accumulate(losses), where="post", color=ORANGE, lw=0.8)
    by_number.set_xlabel("Trial")
    by_number.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    for axes, dimension in zip(panels, space, strict=True):
        axes.scatter([trial.hyperparameters[dimension.name] for trial in trials], losses, 12, colors)
        axes.set_xlabel(_get_title(dimension))
        if dimension.is_range:
            axes.set_xscale("log" if dimension.is_logarithmic else "linear")
            axes.set_xticks(grid := dimension.create_grid(), [f"{value:g}" for value in grid])
            axes.minorticks_off()
    return figure
