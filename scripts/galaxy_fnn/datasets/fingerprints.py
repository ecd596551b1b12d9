"""Recognize a model's training rows in a later table, from hashes that reveal neither their values nor their ids."""

from collections.abc import Sequence

import numpy as np

from galaxy_fnn.datasets.grouping import MIN_DISTINCT_ROWS

MAX_STORED_HASHES = 4_096  # the smallest ones, which are a random sample that any table can repeat
MAX_CHECKED_ROWS, MAX_CHECKED_COLUMNS = 1_000, 100
MAX_SHUFFLED_ROWS, MAX_CHANCE_MATCHES = 20_000, 0.02


def hash_rows(*arrays: np.ndarray) -> np.ndarray:
    """Return a 64-bit hash of each row of some float32 matrices. Models store its upper bits."""
    rng = np.random.Generator(np.random.PCG64(0))
    hashes = np.zeros(len(arrays[0]), np.uint64)
    for array in arrays:
        factors = rng.bit_generator.random_raw(array.shape[1]) | np.uint64(1)
        step = max(1, 2_000_000 // array.shape[1])
        for start in range(0, len(array), step):
            hashes[start : start + step] += array[start : start + step].view(np.uint32) @ factors
    return hashes


def estimate_chance_matches(*arrays: np.ndarray) -> float:
    """Return the fraction of new rows that would equal one of these by chance, if the columns were independent."""
    step, rng = len(arrays[0]) // MAX_SHUFFLED_ROWS + 1, np.random.default_rng(0)
    shuffled = [rng.permuted(array[::step, :MAX_CHECKED_COLUMNS], axis=0) for array in arrays]
    counts = np.unique(hash_rows(*map(np.ascontiguousarray, shuffled)), return_counts=True)[1]
    return float(min(1, step * counts[counts > 1].sum() / counts.sum()))


def compute_fingerprints(x: np.ndarray, earlier: Sequence[int] = ()) -> list[int]:
    """There are none if rows could be equal by chance, as in a truth table. `earlier` are those of a warm start."""
    sample = x[:: len(x) // MAX_CHECKED_ROWS + 1]
    distinct_count = len(np.unique(hash_rows(np.ascontiguousarray(sample))))
    value_count = max(len(np.unique(column)) for column in sample.T[:MAX_CHECKED_COLUMNS])
    is_distinctive = value_count >= distinct_count / 2 or distinct_count >= 0.99 * len(sample)
    if distinct_count < MIN_DISTINCT_ROWS or not is_distinctive or estimate_chance_matches(x) > MAX_CHANCE_MATCHES:
        return list(earlier)
    return list(np.union1d(_shorten_hashes(x), np.array(earlier, np.int64))[:MAX_STORED_HASHES].tolist())


def estimate_seen_fraction(fingerprints: Sequence[int], x: np.ndarray) -> float:
    """Return the fraction of the encoded rows `x` that the model was trained on."""
    if not fingerprints:
        return 0.0
    hashes = _shorten_hashes(x)
    if len(fingerprints) == MAX_STORED_HASHES:
        hashes = hashes[hashes <= fingerprints[-1]]
    return float(np.isin(hashes, fingerprints).mean()) if len(hashes) else 0.0


def _shorten_hashes(x: np.ndarray) -> np.ndarray:
    return np.asarray(hash_rows(x) >> np.uint64(24), np.int64)
