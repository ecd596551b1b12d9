"""Detect leakage: information about the answer that would make a score too optimistic."""

from dataclasses import replace

import numpy as np

from galaxy_fnn.datasets.evaluation_set import MAX_CHANCE_OVERLAP, EvaluationSet
from galaxy_fnn.datasets.fingerprints import estimate_chance_matches, hash_rows
from galaxy_fnn.datasets.preprocessor import Preprocessor
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.io.parsing import normalize_key
from galaxy_fnn.io.samples import Samples

MAX_SAMPLE_ROWS = 1_000
MIN_COPY_R2 = 0.999  # the fraction of a feature's variance that the target explains


def check_target_copies(preprocessor: Preprocessor, x: np.ndarray, y: np.ndarray) -> list[Message]:
    """Find features that the target determines. `x` and `y` are encoded."""
    sample = slice(None, None, max(1, len(x) // MAX_SAMPLE_ROWS))
    x, y = x[sample] - x[sample].mean(axis=0), y[sample].astype(np.float64)
    if len(x) < 8:
        return []
    if (classes := preprocessor.task.get_strata(y)) is not None:
        indicators = classes[:, None] == np.unique(classes)
        if len(x) < 3 * indicators.shape[1]:
            return []
        explained = ((indicators.T.astype(np.float32) @ x) ** 2 / indicators.sum(axis=0)[:, None]).sum(axis=0)
    else:
        y = np.nan_to_num(y - preprocessor.task.compute_mean(y))
        unit_y = y / np.maximum(np.linalg.norm(y, axis=0), 1e-300)
        explained = ((unit_y.T.astype(np.float32) @ x).astype(np.float64) ** 2).max(axis=0)
    total = np.einsum("ij,ij->j", x, x, dtype=np.float64)
    is_copy = (explained > MIN_COPY_R2 * total) & (np.ptp(x, axis=0) > 0)
    names = [encoder.name for encoder in preprocessor.transformer.encoders if is_copy[encoder.positions[0]]]
    return [Message("leak_target_copy", columns=names)] if names else []


def check_shared_rows(preprocessor: Preprocessor, x: np.ndarray, y: np.ndarray, other: EvaluationSet) -> list[Message]:
    """Find the rows of `other` that are also among the encoded training rows `x` and `y`."""
    mask = np.isin(hash_rows(other.x, preprocessor.task.encode_targets(other.y_true)), hash_rows(x, y))
    if not mask.any() or other.seen_fraction > MAX_CHANCE_OVERLAP:  # then the table has its own message
        return []
    if not mask.all() and mask.mean() <= 2 * estimate_chance_matches(x, y):
        return []
    rows = other.samples.describe_rows(mask)
    return [Message("leak_shared_rows", role=other.samples.table.role, count=int(mask.sum()), rows=rows)]


def exclude_shared_groups(training: Samples, column: str, other: EvaluationSet) -> EvaluationSet:
    """Do not score the rows of `other` whose value in the group `column` was trained on."""
    own, others = (_read_group_keys(samples, column) for samples in (training, other.samples))
    if own is None or others is None:
        return other
    is_shared = np.isin(others, list(set(own) - {""}))[other.rows.labeled_indices]
    fields = {"role": other.samples.table.role, "column": column}
    if is_shared.all():
        raise UserError("all_groups_shared", **fields)
    if not is_shared.any():
        return other
    diagnostic = Message("dropped_shared_groups", count=int(is_shared.sum()), **fields)
    rows = replace(other.rows, labeled_indices=other.rows.labeled_indices[~is_shared])
    return replace(other, rows=rows, diagnostics=[*other.diagnostics, diagnostic])


def _read_group_keys(samples: Samples, column: str) -> np.ndarray | None:
    if not (found := samples.find_column(column)):
        return None
    values = found[0].parse_categories(found[1])
    return np.array([*map(normalize_key, values.spellings), ""]).take(values.codes)
