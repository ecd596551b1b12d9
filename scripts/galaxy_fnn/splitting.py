"""The one place where rows are held out: for validation, for cross-validation and for test tables."""

from dataclasses import dataclass

import numpy as np

from galaxy_fnn.errors import UserError


@dataclass(frozen=True)
class Fold:
    train_indices: np.ndarray
    validation_indices: np.ndarray


@dataclass(frozen=True)
class SplitConstraints:
    """What a split has to respect. Each array has one entry for each row."""

    strata: np.ndarray  # class indices; all zeros for no stratification
    groups: np.ndarray | None = None
    times: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.strata)

    def take(self, row_indices: np.ndarray) -> "SplitConstraints":
        groups, times = (None if array is None else array[row_indices] for array in (self.groups, self.times))
        return SplitConstraints(self.strata[row_indices], groups, times)

    def count_units(self) -> int:
        """Count the independent groups or rows."""
        return len(self) if self.groups is None else len(np.unique(self.groups))

    def describe_method(self) -> str:
        """Complete the phrase "rows chosen ..."."""
        if self.times is not None:
            return "as the latest in time"
        method = "at random" if self.groups is None else "as whole groups at random"
        return f"{method}, stratified by class" if self.strata.any() else method


def make_folds(constraints: SplitConstraints, count: int, fraction: float, seed: int) -> list[Fold]:
    """Make `count` folds that each hold out about `fraction` of the rows.

    Several folds hold out different rows in turn, as in cross-validation. In time order they all
    hold out the latest rows, since any other choice would train on the future.
    """
    if fraction == 0:
        masks = [np.zeros(len(constraints), bool)] * count
    elif constraints.times is not None:
        masks = [_select_latest(constraints.times, fraction)] * count
    else:
        masks = _select_at_random(constraints, count, fraction, np.random.default_rng(seed))
    return [Fold(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in masks]


def make_cv_folds(constraints: SplitConstraints, count: int, repeats: int, seed: int) -> list[Fold]:
    """In time order, each fold tests on the rows just before the next fold's, and trains on all earlier rows."""
    if constraints.times is None:
        group_count = constraints.count_units()
        if group_count < count:
            raise UserError("too_many_folds", fold_count=count, group_count=group_count)
        return make_folds(constraints, count * repeats, 1 / count, seed)
    if repeats > 1:
        raise UserError("repeats_in_time_order")
    folds, row_indices = [], np.arange(len(constraints))
    for part_count in range(count + 1, 1, -1):
        (fold,) = make_folds(constraints.take(row_indices), 1, 1 / part_count, seed)
        folds.append(Fold(row_indices[fold.train_indices], row_indices[fold.validation_indices]))
        row_indices = folds[-1].train_indices
    return folds[::-1]


def _select_latest(times: np.ndarray, fraction: float) -> np.ndarray:
    distinct_times, counts = np.unique(times, return_counts=True)
    if len(distinct_times) < 2:
        raise UserError("constant_time", row_count=len(times))
    later_counts = len(times) - np.cumsum(counts)[:-1]  # rows with the same time stay together
    return np.asarray(times > distinct_times[np.abs(later_counts - fraction * len(times)).argmin()])


def _select_at_random(
    constraints: SplitConstraints, count: int, fraction: float, rng: np.random.Generator
) -> list[np.ndarray]:
    if constraints.groups is None:
        groups = np.arange(len(constraints))
    else:
        groups = np.unique(constraints.groups, return_inverse=True)[1]
    sizes = np.bincount(groups)
    if len(sizes) < 2:
        raise UserError("cannot_hold_out", unit="row" if constraints.groups is None else "group")
    strata = _compute_group_strata(constraints.strata, groups)
    if count == 1:
        return [_hold_out_groups(strata, sizes, fraction, rng)[groups]]
    part_count = min(len(sizes), max(2, round(1 / fraction)))
    masks: list[np.ndarray] = []
    while len(masks) < count:
        parts = _partition_groups(strata, sizes, part_count, rng)[groups]
        masks += [parts == part for part in range(part_count)]
    return masks[:count]


def _compute_group_strata(strata: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """A group counts as the rarest class in it, so that rare classes reach every part."""
    frequency_ranks = np.argsort(np.argsort(np.bincount(strata), kind="stable"))[strata]
    group_strata = np.full(groups.max() + 1, frequency_ranks.max())
    np.minimum.at(group_strata, groups, frequency_ranks)
    return group_strata


def _shuffle_by_stratum(strata: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    order = rng.permutation(len(strata))
    order = order[np.argsort(strata[order], kind="stable")]
    return np.split(order, np.flatnonzero(np.diff(strata[order])) + 1)


def _hold_out_groups(strata: np.ndarray, sizes: np.ndarray, fraction: float, rng: np.random.Generator) -> np.ndarray:
    """Every class with at least two groups is on both sides; a class with one stays in training."""
    mask = np.zeros(len(sizes), bool)
    quota = 0.0
    for groups in _shuffle_by_stratum(strata, rng):
        quota += fraction * sizes[groups].sum()
        if len(groups) > 1:
            cumulative_sizes = np.cumsum(sizes[groups])[:-1]
            last = np.abs(cumulative_sizes - quota).argmin()
            mask[groups[: last + 1]] = True
            quota -= cumulative_sizes[last]
    return mask if mask.any() else _hold_out_groups(np.zeros_like(strata), sizes, fraction, rng)


def _partition_groups(strata: np.ndarray, sizes: np.ndarray, part_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return the part of each group."""
    parts = np.empty(len(sizes), int)
    groups_by_stratum = _shuffle_by_stratum(strata, rng)
    if sizes.max() == 1:
        parts[np.concatenate(groups_by_stratum)] = np.arange(len(sizes)) % part_count
        return parts
    totals = [0] * part_count
    for groups in groups_by_stratum:
        loads = [0] * part_count
        for group in groups[np.argsort(-sizes[groups] * rng.uniform(0.5, 1, len(groups)))]:  # large groups first
            parts[group] = part = min(range(part_count), key=lambda part: (loads[part], totals[part]))
            loads[part] += sizes[group]
            totals[part] += sizes[group]
    return parts
