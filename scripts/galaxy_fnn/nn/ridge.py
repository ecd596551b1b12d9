"""Ridge regression with a cross-validated penalty, in closed form. All arrays are encoded."""

from dataclasses import dataclass

import numpy as np

FOLD_COUNT, MAX_ROWS = 4, 1_000
RELEVANCE_EXPONENTS = (0.0, 1.0, 2.0)
PENALTIES = np.geomspace(1e-8, 10, 19)


@dataclass(frozen=True)
class RidgeFit:
    kernel: np.ndarray  # for centered inputs and targets
    exponent: float  # of `compute_relevance`
    residuals: np.ndarray  # out of fold


def fit_ridge(x: np.ndarray, y: np.ndarray) -> RidgeFit:
    """Select the penalty and the relevance exponent. It needs two rows for each fold."""
    folds = np.argsort(np.argsort(y @ np.arange(1, y.shape[1] + 1), kind="stable")) % FOLD_COUNT
    centered = y - y.mean(axis=0)
    estimates = np.zeros((len(RELEVANCE_EXPONENTS), len(PENALTIES), *y.shape), np.float32)
    for index, exponent in enumerate(RELEVANCE_EXPONENTS):
        for mask in (folds == fold for fold in range(FOLD_COUNT)):
            directions, coefficients = _compute_ridge_path(x[~mask], y[~mask], exponent)
            estimates[index][:, mask] = (x[mask] - x[~mask].mean(axis=0)) @ directions @ coefficients
    errors = ((estimates - centered) ** 2).mean(axis=(2, 3))
    best_exponent, best_penalty = np.unravel_index(errors.argmin(), errors.shape)
    directions, coefficients = _compute_ridge_path(x, y, RELEVANCE_EXPONENTS[best_exponent])
    residuals = centered - estimates[best_exponent, best_penalty]
    return RidgeFit(directions @ coefficients[best_penalty], RELEVANCE_EXPONENTS[best_exponent], residuals)


def standardize_columns(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return centered columns with a standard deviation of 1 (or 0), and the factors that were applied."""
    deviations = x.std(axis=0)
    factors = np.divide(1, deviations, out=np.zeros_like(deviations), where=deviations > 1e-9)
    return (x - x.mean(axis=0)) * factors, factors


def compute_relevance(z: np.ndarray, y: np.ndarray, exponent: float) -> np.ndarray:
    """Weight each standardized column by its correlation with the targets. With `exponent` 0, all weights are 1."""
    r2 = ((standardize_columns(y)[0].T @ z / len(z)) ** 2).max(axis=0)
    weights = (r2 / (1.05 - r2) + 1e-9) ** (exponent / 2)
    return np.asarray(weights / np.sqrt(np.mean(weights**2)))


def compute_principal_axes(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the nonzero eigenvalues of z'z, ascending, and their eigenvectors, from the smaller Gram matrix."""
    is_tall = len(z) > z.shape[1]
    eigenvalues, vectors = np.linalg.eigh(z.T @ z if is_tall else z @ z.T)
    mask = eigenvalues > 1e-12 * max(eigenvalues[-1], 1e-12)
    return eigenvalues[mask], vectors[:, mask] if is_tall else z.T @ vectors[:, mask] / np.sqrt(eigenvalues[mask])


def _compute_ridge_path(x: np.ndarray, y: np.ndarray, exponent: float) -> tuple[np.ndarray, np.ndarray]:
    """Return directions in `x`, and their coefficients, of shape (penalties, directions, outputs)."""
    z, factors = standardize_columns(x)
    relevance = compute_relevance(z, y, exponent) * np.minimum(1, 2 * x.std(axis=0))  # rare indicators stay small
    eigenvalues, axes = compute_principal_axes(z := z * relevance)
    projections = axes.T @ (z.T @ (y - y.mean(axis=0)))
    coefficients = projections / (eigenvalues + z.size * PENALTIES[:, None])[:, :, None]
    return (factors * relevance)[:, None] * axes, coefficients
