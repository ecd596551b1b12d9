"""Format metric values and their intervals."""

import math

from galaxy_fnn.metrics.definitions import METRICS
from galaxy_fnn.metrics.scoring import Estimate

UNDEFINED = "–"


def format_number(value: float, metric: str = "") -> str:
    if not math.isfinite(value):
        return UNDEFINED
    if metric and METRICS[metric].is_percentage:
        return f"{value:,.1%}" if abs(value) < 1e4 else f"{100 * value:.2g}%"
    if metric and not METRICS[metric].has_unit and abs(value) < 100:
        return f"{value:z.3f}"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


def format_interval(estimate: Estimate, metric: str) -> str:
    if not math.isfinite(estimate.low):
        return UNDEFINED
    return f"{format_number(estimate.low, metric)} to {format_number(estimate.high, metric)}"


def format_estimate(estimate: Estimate, metric: str) -> str:
    value = format_number(estimate.value, metric)
    return f"{value} ({format_interval(estimate, metric)})" if math.isfinite(estimate.low) else value


def format_p_value(p_value: float) -> str:
    if p_value < 0.001:
        return "p < 0.001"
    return f"p = {p_value:.3f}" if p_value < 0.1 else f"p = {p_value:.2f}"
