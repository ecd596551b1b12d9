"""Feedforward neural networks for tables. docs/architecture.md describes this package, and docs/python.md its API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from galaxy_fnn.errors import UserError

if TYPE_CHECKING:
    from galaxy_fnn.estimator import FNNEstimator, load_model

__version__ = "0.1.0"
FIGURE_SIGNATURE = "galaxy-fnn"  # in each PNG file, so that stale ones can be told from a user's own
__all__ = ["FNNEstimator", "UserError", "__version__", "load_model"]


def __getattr__(name: str) -> Any:
    """Import the estimator on first use, so that commands that need no scikit-learn start quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("galaxy_fnn.estimator"), name)
