"""A training table, read and validated but not yet scaled: everything that does not depend on the split."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from galaxy_fnn.datasets.grouping import get_row_keys, infer_groups
from galaxy_fnn.datasets.preprocessor import Preprocessor
from galaxy_fnn.errors import Message, UserError, remove_duplicates
from galaxy_fnn.io.join import read_samples
from galaxy_fnn.io.samples import Samples
from galaxy_fnn.options.tools import TrainingOptions
from galaxy_fnn.preprocessing.features.base import Feature
from galaxy_fnn.preprocessing.inference import infer_features
from galaxy_fnn.splitting import SplitConstraints
from galaxy_fnn.tasks.base import Task
from galaxy_fnn.tasks.inference import create_task


@dataclass(frozen=True)
class Dataset:
    samples: Samples
    ids: pa.Array  # without an id column, row numbers that count the unlabeled rows too
    features: list[Feature]
    task: Task
    y: np.ndarray
    sample_weight: np.ndarray
    constraints: SplitConstraints
    diagnostics: list[Message]
    keeps_task: bool  # of the model for a warm start
    roles: dict[str, str]  # by column: id, target, weight or group
    group_column: str | None  # the user's, or the subject id that was inferred
    is_balanced: bool

    def __len__(self) -> int:
        return len(self.y)

    def take(self, row_indices: np.ndarray) -> "Dataset":
        """`samples` stays whole, since fitting needs only its column names."""
        return replace(
            self,
            ids=self.ids.take(row_indices),
            features=[feature.take(row_indices) for feature in self.features],
            y=self.y[row_indices],
            sample_weight=self.sample_weight[row_indices],
            constraints=self.constraints.take(row_indices),
        )


def read_dataset(options: TrainingOptions, task_name: str, trained: Preprocessor | None = None) -> Dataset:
    """For a warm start, the features are those of the `trained` model, and so is the task if it fits."""
    if trained:
        paths = options.table, options.labels
        samples = trained.read_samples(options, paths, reserved=[*options.group, *options.weight])
    else:
        samples = read_samples(options, [*options.group, *options.categorical])
    return create_dataset(samples, options, task_name, trained)


def create_dataset(
    samples: Samples, options: TrainingOptions, task_name: str, trained: Preprocessor | None = None
) -> Dataset:
    role_columns = {
        role: selected[1]
        for role in ("weight", "group", "time")
        if (selected := samples.select_column(getattr(options, role), role))
    }
    task, targets, keeps_task = _select_task(samples, options, task_name, trained, role_columns.values())
    y, _ = task.read_targets(samples.labels, targets)
    labeled_indices, skipped = find_labeled_rows(samples, y)
    diagnostics = [task.describe_targets(), *skipped]
    samples, y = samples.take(labeled_indices), y[labeled_indices]
    if len(samples) < 2:
        raise UserError("too_few_rows", count=len(samples))

    # A time column stays a feature: trends and seasons are there to be learned.
    roles = {name: role for role, name in role_columns.items() if role != "time"}
    reserved = [*filter(None, [samples.id_column]), *roles]
    if not samples.has_label_file or samples.table.schema.has_header:
        reserved += samples.table.find_columns(targets)
    if trained:
        features = trained.read_features(samples.table, options, reserved)
    else:
        features, column_diagnostics = infer_features(samples.table, options, reserved, y)
        diagnostics += column_diagnostics
    if not samples.id_column:
        samples = replace(samples, id_column=_find_fallback_id(samples, role_columns.get("group"), diagnostics))
    if samples.id_column:
        diagnostics.insert(0, Message("id_column", column=samples.id_column))
        roles = {samples.id_column: "id"} | roles
    ids = samples.get_ids() if samples.id_column else pa.array(labeled_indices + 1)

    diagnostics += task.check_training_targets(y)
    strata = task.get_strata(y) if options.stratify else None
    constraints = read_constraints(samples, strata, options.group, options.time)
    group_column = role_columns.get("group")
    if not (options.group or options.time):
        columns = get_row_keys((feature.values for feature in features), y)
        grouping = infer_groups(samples, columns, {*targets, *(feature.name for feature in features)})
        constraints, group_column = replace(constraints, groups=grouping.codes), grouping.column
        diagnostics += grouping.describe()
    if options.balance and task.get_strata(y) is None:
        raise UserError("balance_unsupported", task=task.name)
    sample_weight = read_sample_weight(samples, options.weight)
    diagnostics = remove_duplicates([*samples.diagnostics, *samples.get_file_diagnostics(), *diagnostics])
    roles |= dict.fromkeys(targets, "target")
    return Dataset(
        samples,
        ids,
        features,
        task,
        y,
        sample_weight,
        constraints,
        diagnostics,
        keeps_task,
        roles,
        group_column,
        options.balance,
    )


def _select_task(
    samples: Samples, options: TrainingOptions, task_name: str, trained: Preprocessor | None, reserved: Collection[str]
) -> tuple[Task, list[str], bool]:
    """Return the task, its target columns, and whether it is the `trained` model's."""
    selection = options.target
    if not selection and trained and all(map(samples.labels.find_column, trained.task.names)):
        selection = [*trained.task.names]
    targets = samples.select_targets(selection, reserved)
    for name in targets:
        samples.labels.infer_missing_codes(name)
        samples.table.add_missing_codes(name, samples.labels.get_missing_codes(name))  # which the model stores
    kept_task = trained.match_task(samples.labels, targets, task_name) if trained else None
    if kept_task and options.positive:
        kept_task.validate_positive_class(options.positive)
    task = kept_task or create_task(samples.labels, targets, task_name, options.positive)
    return task, targets, kept_task is not None


def _find_fallback_id(samples: Samples, group: str | None, diagnostics: list[Message]) -> str | None:
    """Without an id, outputs carry the record numbers that inference found, or else the group."""
    names = [
        name
        for message in diagnostics
        if message.code == "dropped_record_numbers"
        for name in message.fields["columns"]
    ]
    return names[0] if names else samples.table.find_column(group or "")


def find_labeled_rows(samples: Samples, y: np.ndarray) -> tuple[np.ndarray, list[Message]]:
    """Return the indices of the rows that have a target, and a diagnostic about the others."""
    unlabeled_mask, role = np.isnan(y).all(axis=1) | samples.unmatched_mask, samples.table.role
    if unlabeled_mask.all():
        raise UserError("no_labeled_rows", role=role)
    diagnostics = []
    if count := int(unlabeled_mask.sum()):
        diagnostics.append(
            Message("dropped_unlabeled", count=count, role=role, rows=samples.describe_rows(unlabeled_mask))
        )
    if count := int(np.isnan(y[~unlabeled_mask]).sum()):
        diagnostics.append(Message("partial_targets", count=count, role=role))
    return np.flatnonzero(~unlabeled_mask), diagnostics


def read_constraints(
    samples: Samples, strata: np.ndarray | None, group: Sequence[int | str], time: Sequence[int | str]
) -> SplitConstraints:
    if strata is None:
        strata = np.zeros(len(samples), int)
    if selected := samples.select_column(group, "group"):
        table, name = selected
        column = table.parse_categories(name)
        if (column.codes < 0).any():
            raise table.create_cell_error("missing_group", name, column.codes < 0)
        return SplitConstraints(strata, groups=column.merge_spellings().codes)
    if selected := samples.select_column(time, "time"):
        table, name = selected
        has_dates = table.try_parse_numbers(name).invalid_mask.mean() > 0.5
        times = table.parse_dates(name)[0] if has_dates else table.parse_numbers(name)
        if np.isnan(times).any():
            raise table.create_cell_error("missing_time", name, np.isnan(times))
        return SplitConstraints(strata, times=times)
    return SplitConstraints(strata)


def read_sample_weight(samples: Samples, selection: Sequence[int | str]) -> np.ndarray:
    """The weights have a mean of 1."""
    if not (selected := samples.select_column(selection, "weight")):
        return np.ones(len(samples))
    table, name = selected
    weights = table.parse_numbers(name)
    invalid_mask = ~(weights >= 0) if weights.any() else np.ones(len(samples), bool)
    if invalid_mask.any():
        raise table.create_cell_error("invalid_weight", name, invalid_mask)
    return np.asarray(weights / weights.mean())
