"""Data-dependent initial weights, computed from one member's training rows."""

import numpy as np

from galaxy_fnn.nn import ridge
from galaxy_fnn.nn.architecture import Architecture
from galaxy_fnn.nn.layers.feature_weighting import SMOOTH_CLIP_BOUND, compute_bin_means
from galaxy_fnn.nn.ridge import compute_principal_axes, compute_relevance, standardize_columns
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.tasks import TASKS
from galaxy_fnn.trend import fit_trend

MAX_SAMPLE_ROWS, MAX_SAMPLE_CELLS = 5_000, 10_000_000
MAX_EFFECTIVE_FEATURES = 48.0  # the inputs together have at most the variance of this many independent ones


def compute_initial_weights(
    architecture: Architecture, x: np.ndarray, y: np.ndarray, sample_weight: np.ndarray, row_indices: np.ndarray
) -> dict[str, list[np.ndarray]]:
    """Return the last weights of some Keras layers, by layer name. `x` and `y` are encoded."""
    spec, inputs, layer = architecture.spec, architecture.inputs, architecture.feature_layer
    weights: dict[str, list[np.ndarray]] = {}
    if spec.output_activation == "exponential":  # counts in the thousands are far from exp(0)
        weights["output"] = [np.log(np.nanmean(y[row_indices], axis=0) + 1e-6)]
    if not (inputs.dense_count and (layer or spec.linear_path or spec.trend)):
        return weights
    if spec.trend:
        mask = np.isin(np.arange(len(x)), row_indices)[:, None]
        weights["input_low"] = [x[:, : inputs.dense_count].min(axis=0, where=mask, initial=np.inf)]
        weights["input_high"] = [x[:, : inputs.dense_count].max(axis=0, where=mask, initial=-np.inf)]
    sample_size = max(100, min(MAX_SAMPLE_ROWS, MAX_SAMPLE_CELLS // inputs.width))
    row_indices = row_indices[:: len(row_indices) // sample_size + 1]
    x, y = x[row_indices, : inputs.dense_count].astype(float), y[row_indices].astype(float)
    if TASKS[spec.task].has_sparse_targets:
        y = (y == np.arange(architecture.output_count)).astype(float)
    slopes = np.zeros((inputs.dense_count, architecture.output_count))
    if spec.trend:
        is_used = (sample_weight[row_indices] > 0) & (spec.output_activation == "linear")
        slopes = fit_trend(x[is_used], y[is_used], inputs.numeric_count)
        weights["trend"] = [slopes, -x.mean(axis=0) @ slopes]
    y = np.where(np.isnan(y), np.nansum(y, axis=0) / np.maximum((~np.isnan(y)).sum(axis=0), 1), y)
    weighted_mean = sample_weight[row_indices] @ y / max(sample_weight[row_indices].sum(), 1e-30)
    clipped, detrended = clip_array_smoothly(x), y - (x - x.mean(axis=0)) @ slopes
    exponent = 1.0 if inputs.dense_count > len(row_indices) else 0.0
    if spec.linear_path:
        step = len(row_indices) // ridge.MAX_ROWS + 1
        weights["ridge"], exponent = _fit_linear_path(clipped[::step], detrended[::step], weighted_mean, spec)
    if layer:
        weights["feature_scale"] = [_compute_feature_scale(clipped, y, exponent)]
        if layer.bin_count:
            weights["bins"] = _fit_piecewise_linear(x[:, : inputs.numeric_count], layer.config.bins)
        if layer.component_count:
            weights["components"] = _fit_components(x[:, : inputs.numeric_count], layer.component_count)
    return weights


def _compute_feature_scale(x: np.ndarray, y: np.ndarray, exponent: float) -> np.ndarray:
    """Scale down correlated columns, so that they neither dominate the others nor destabilize the steps."""
    z = standardize_columns(x)[0] / np.sqrt(len(x))
    redundancy = ((z.T @ z) ** 2).sum(axis=0) if len(z) > z.shape[1] else ((z @ z.T @ z) * z).sum(axis=0)
    relevance = compute_relevance(z * np.sqrt(len(x)), y, exponent)
    scale = relevance / np.sqrt(np.maximum(1, redundancy - z.shape[1] / len(z)))
    total_variance = (scale**2 * np.minimum(1, 4 * x.var(axis=0)) + 1e-12).sum()
    return np.asarray(scale * min(1, np.sqrt(MAX_EFFECTIVE_FEATURES / total_variance)))


def _fit_piecewise_linear(x: np.ndarray, bin_count: int) -> list[np.ndarray]:
    """Return slopes and offsets of lines that rise from 0 to 1 between adjacent quantiles (Gorishniy et al., 2022)."""
    slopes, offsets = np.zeros((bin_count, x.shape[1])), np.tile(compute_bin_means(bin_count), (1, x.shape[1]))
    for column, values in enumerate(x.T):
        distinct, counts = np.unique(values, return_counts=True)
        ranks = np.minimum(counts, len(values) / bin_count).cumsum()  # a very frequent value takes only one bin
        knots = np.unique(distinct[np.searchsorted(ranks, np.linspace(0, ranks[-1], bin_count + 1))])
        widths = np.maximum(np.diff(knots), 1e-4)
        bins = ((np.arange(len(widths)) + 0.5) * bin_count / max(1, len(widths))).astype(int)
        slopes[bins, column], offsets[bins, column] = 1 / widths, -knots[:-1] / widths
    return [slopes, offsets]


def _fit_components(x: np.ndarray, count: int) -> list[np.ndarray]:
    """Fit whitened principal components. In a spectrum, those of low variance often carry the signal."""
    z, factors = standardize_columns(x)
    eigenvalues, axes = compute_principal_axes(z)
    variances, axes = eigenvalues[-count:] / len(z), axes[:, -count:]
    kernel = np.zeros((x.shape[1], count))
    kernel[:, : len(variances)] = factors[:, None] * axes / np.sqrt(variances + 1e-8 * variances.max(initial=1e-9))
    return [kernel, -x.mean(axis=0) @ kernel]


def _fit_linear_path(
    x: np.ndarray, y: np.ndarray, weighted_mean: np.ndarray, spec: ModelConfig
) -> tuple[list[np.ndarray], float]:
    """Return the weights, and the relevance exponent that cross-validation selected."""
    is_log_odds = TASKS[spec.task].predicts_probabilities
    if len(x) < 2 * ridge.FOLD_COUNT or not (is_log_odds or spec.output_activation == "linear"):
        return [np.zeros((x.shape[1], y.shape[1])), np.zeros(y.shape[1])], 0.0
    fit = ridge.fit_ridge(x, y)
    kernel, bias = fit.kernel, y.mean(axis=0)
    if is_log_odds:  # as in discriminant analysis, a fit divided by its error variance is a log-odds
        kernel = kernel / ((fit.residuals**2).mean(axis=0) + 0.1 * y.var(axis=0) + 1e-6)
        prior = np.clip(weighted_mean, 0.5 / len(y), 1 - 0.5 / len(y))
        if spec.output_activation == "softmax":
            kernel, bias = kernel * (1 - prior), np.log(prior)
        else:
            bias = np.log(prior / (1 - prior))
    return [kernel, bias - x.mean(axis=0) @ kernel], fit.exponent


def clip_array_smoothly(x: np.ndarray) -> np.ndarray:
    return np.asarray(x / np.sqrt(1 + (x / SMOOTH_CLIP_BOUND) ** 2))
