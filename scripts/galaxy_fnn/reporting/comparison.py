"""The report of `compare` and `rank`."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from galaxy_fnn.errors import Message
from galaxy_fnn.metrics.definitions import METRICS
from galaxy_fnn.metrics.scoring import decide_verdict
from galaxy_fnn.model_selection.cv_results import CONSTANT, LINEAR, SHUFFLED, TREES, Candidate, CvResults
from galaxy_fnn.reporting.class_plots import create_roc_axes
from galaxy_fnn.reporting.document import CAPTION, LEAD, Report
from galaxy_fnn.reporting.evaluation import describe_verdict
from galaxy_fnn.reporting.formatting import format_estimate, format_number
from galaxy_fnn.reporting.palette import BLUE, FIGURE_WIDTH, GRAY, PALETTE
from galaxy_fnn.reporting.plots import create_epoch_axes, plot_estimates
from galaxy_fnn.reporting.style import format_label, format_labels

MAX_PLOTTED_MODELS = 25
MAX_TABLE_MODELS = 5
CONTROL_LEVEL = 0.01


def draw_conclusions(results: CvResults) -> list[Message]:
    by_name, (best, *others) = results.by_name, results.ranked_networks

    def is_better(first: Candidate, second: Candidate) -> bool:
        return results.estimate_difference(first, second).high < 0

    scores = [
        f"{METRICS[m].label} {format_number(results.estimate_score(best, m).value, m)}"
        for m in _get_leading_metrics(results)
    ]
    conclusions = [Message("best_network" if others else "only_network", name=best.name, scores=scores)]
    if pooled := best.pooled:
        estimate, p_value = pooled.get_estimate(), min(1.0, pooled.p_value * (1 + len(others)))  # Bonferroni
        verdict = describe_verdict(decide_verdict(estimate, p_value), pooled.rows, pooled.metric, estimate, p_value)
        conclusions.insert(0, verdict)
    baseline_names = (LINEAR, TREES) if pooled else (CONSTANT, LINEAR, TREES)  # format 1 has no pooled test
    for model in (by_name[name] for name in baseline_names if name in by_name):
        if is_better(best, model):
            code = "better_than_model"
        else:
            code = "worse_than_model" if is_better(model, best) else "level_with_model"
        conclusions.append(Message(code, name=_get_title(model).lower()))
    if others:
        code = "ahead_of_runner_up" if is_better(best, others[0]) else "level_with_runner_up"
        conclusions += [Message(code, name=others[0].name), Message("selection_bias")]
    if SHUFFLED in by_name:
        control = by_name[SHUFFLED]
        has_failed = control.pooled.p_value < CONTROL_LEVEL if control.pooled else is_better(control, by_name[CONSTANT])
        conclusions.append(Message("control_failed" if has_failed else "control_passed"))
    return conclusions


def write_report(results: CvResults, output_directory: Path, png: bool) -> None:
    report, ranking, (lead, *conclusions) = Report("Comparison report"), results.ranking, draw_conclusions(results)
    report.add_text(lead, style=LEAD)
    report.add_bullets([*conclusions, *results.prominent_notes])
    leading = _get_leading_metrics(results)
    rows = [
        [str(rank), _get_title(c), *(format_estimate(results.estimate_score(c, m), m) for m in leading)]
        for rank, c in enumerate(ranking, 1)
    ]
    report.add_table(["Rank", "Model", *(METRICS[metric].label for metric in leading)], rows, [0.8, 3.6, 2.6, 2.6])
    report.add_text(
        "Means over the folds, with 95% intervals corrected for shared training rows (Nadeau and Bengio, 2003). "
        "Models are compared fold by fold, which is more sensitive than comparing these intervals. The first sentence "
        "instead pools the best network's predictions, and its p-value is multiplied by the number of networks. "
        "The constant baseline always predicts the training mean or class frequencies.",
        style=CAPTION,
    )
    plotted, metric = ranking[:MAX_PLOTTED_MODELS], METRICS[results.ranking_metric]
    figure = plot_estimates(
        {_get_title(candidate): results.estimate_score(candidate, results.ranking_metric) for candidate in plotted},
        f"{metric.label}, {'lower' if metric.is_error else 'higher'} is better",
        [BLUE if candidate.spec else GRAY for candidate in plotted],
    )
    report.add_figure("ranking", figure, "Networks are blue, and baselines are gray.")
    _add_all_metrics(report, results)
    if curves := {_get_title(c): np.array(c.roc_curve) for c in ranking if c.roc_curve}:
        areas = [results.estimate_score(c, "roc_auc").value for c in ranking if c.roc_curve]
        report.add_figure(
            "roc", _plot_roc_curves(curves, areas), "Means over the folds and, with several classes, over those."
        )
    report.add_heading("The data")
    report.add_bullets([note for note in results.notes if note not in results.prominent_notes])
    report.add_heading("Training")
    report.add_figure(
        "loss",
        _plot_loss_curves([candidate for candidate in ranking if candidate.spec]),
        "Means over the folds. Dotted lines are training rows, and solid lines validation rows within each fold. "
        "Specs with different losses or scalings cannot be compared here.",
    )
    report.save(output_directory, png)


def _get_leading_metrics(results: CvResults) -> list[str]:
    return list(dict.fromkeys([results.ranking_metric, *results.metrics]))[:2]


def _add_all_metrics(report: Report, results: CvResults) -> None:
    if len(results.metrics) <= 2:
        return
    models = results.ranking[:MAX_TABLE_MODELS]
    rows = [
        [metric.label, *(format_number(results.estimate_score(model, name).value, name) for model in models)]
        for name, metric in METRICS.items()
        if name in results.metrics
    ]
    report.add_heading("All metrics")
    report.add_table(["Metric", *map(_get_title, models)], rows, [1] * (1 + len(models)))
    report.add_text("Means over the folds. ranking.tsv has their intervals, and every model.", style=CAPTION)


def _plot_roc_curves(curves: dict[str, np.ndarray], areas: list[float]) -> Figure:
    figure = Figure((FIGURE_WIDTH, 2.9))
    axes = create_roc_axes(figure, (0.08, 0.15, 0.36, 0.76))
    for label, curve, area, color in zip(
        format_labels(list(curves), 40), curves.values(), areas, PALETTE, strict=False
    ):
        axes.plot([0, *curve[:, 0]], [0, *curve[:, 1]], color=color, lw=1.2, label=f"{label} (AUC {area:.3f})")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1)
    return figure


def _get_title(candidate: Candidate) -> str:
    return "Constant baseline (guessing)" if candidate.name == CONSTANT else candidate.name


def _plot_loss_curves(networks: list[Candidate]) -> Figure:
    figure, axes = create_epoch_axes("Loss during training", "Loss", width=0.54)
    for network, color in zip(networks, PALETTE, strict=False):
        epochs, (losses, val_losses) = (
            np.arange(len(network.loss_curve)) + 1,
            np.array(network.loss_curve, float).reshape(-1, 2).T,
        )
        axes.plot(epochs, losses, ":", color=color, lw=1)
        axes.plot(epochs, val_losses, color=color, lw=1.3, label=format_label(network.name, 36))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1, fontsize=7)
    return figure
