"""Columns that would make a score too optimistic, although they look like ordinary features."""

import re

import numpy as np

from galaxy_fnn.datasets.dataset import Dataset
from galaxy_fnn.datasets.grouping import compute_association
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.io.parsing import BOOLEANS, Categories, normalize_key, normalize_name
from galaxy_fnn.io.table import Table
from galaxy_fnn.options.tools import TrainingOptions
from galaxy_fnn.preprocessing.inference import TYPE_OPTIONS

_ENDPOINT = r"(os|dfs|pfs|dss|rfs|efs|dfi|pfi|(overall_?)?surv(ival)?)"
EVENT_NAME = re.compile(
    rf"({_ENDPOINT}|vital|death|fu)?[_.]?(status|event)|{_ENDPOINT}|fustat|death|dead|died|deceased|cens(or(ed|ing)?)?"
)
FOLLOW_UP_NAME = re.compile(
    rf"({_ENDPOINT}|follow[_-]?up|fu)[_.]?(time|days|months|years)(_.*)?|follow[_-]?up|time(_(days|months|years))?"
    r"|duration|(time|days|months)_to_(event|death|last_follow_?up)"
)
EVENT_VALUE = re.compile(r"[012]|(\d:.*)|dead|died|death|deceased|alive|living|censored|event")
MIN_SUBJECT_LEVELS, MAX_CHECKED_FEATURES = 10, 100
MIN_MISSINGNESS_R2, MIN_CONFOUNDER_R2 = 0.8, 0.5


def check_columns(dataset: Dataset, options: TrainingOptions) -> list[Message]:
    """Refuse what needs the user's decision, and return warnings. A column with an assigned type was decided on."""
    table = dataset.samples.table
    decided = {name for option in TYPE_OPTIONS for name in table.select_columns(getattr(options, option), option)}
    decided |= set(table.find_columns([str(item) for item in options.time]))
    _refuse_survival_columns(dataset, decided)
    if not (dataset.group_column or options.time):
        _ask_about_subjects(dataset, decided)
    return [*_check_missingness(dataset), *_check_label_columns(dataset)]


def _refuse_survival_columns(dataset: Dataset, decided: set[str]) -> None:
    """A follow-up time and its event flag are both outcomes, so neither is known when the other is predicted."""
    samples = dataset.samples
    features = [feature.name for feature in dataset.features if feature.name not in decided]
    for target in dataset.task.names:
        for is_target_kind, is_feature_kind in ((_is_follow_up, _is_event), (_is_event, _is_follow_up)):
            if is_target_kind(samples.labels, samples.labels.find_column(target) or target):
                column = next((name for name in features if is_feature_kind(samples.table, name)), None)
                if column:
                    raise UserError("survival_leak", target=target, column=column)


def _is_event(table: Table, name: str) -> bool:
    if not EVENT_NAME.fullmatch(normalize_name(name)):
        return False
    keys = {normalize_key(spelling) for spelling in table.parse_categories(name).spellings[:10]}
    return 2 <= len(keys) <= 3 and all(key in BOOLEANS or EVENT_VALUE.fullmatch(key) for key in keys)


def _is_follow_up(table: Table, name: str) -> bool:
    if not FOLLOW_UP_NAME.fullmatch(normalize_name(name)):
        return False
    values = table.try_parse_numbers(name).values
    return len(np.unique(values[values >= 0])) > 10 and not (values < 0).any()


def _ask_about_subjects(dataset: Dataset, decided: set[str]) -> None:
    """A column with many small levels that gives the target away, or a leading one of codes, may identify subjects."""
    outcomes = np.unique(np.nan_to_num(dataset.y), axis=0, return_inverse=True)[1].ravel()
    for feature in dataset.features[:MAX_CHECKED_FEATURES]:
        keys = feature.get_row_keys()
        if feature.name in decided or (keys[:1000] % 1).any():
            continue
        _, first_rows, levels = np.unique(keys, return_index=True, return_inverse=True)
        if not MIN_SUBJECT_LEVELS <= len(first_rows) <= len(keys) / 2:
            continue
        if isinstance(column := feature.values, Categories):
            is_leading = feature.name == dataset.samples.table.names[0]
            is_arbitrary, has_codes = True, is_leading and column.compute_match_fraction(r"^\D{1,8}\d{2,}$") == 1
        else:  # a number that the target follows smoothly is a feature
            has_classes = dataset.task.get_strata(dataset.y) is not None
            is_arbitrary, has_codes = has_classes and (np.diff(outcomes[first_rows]) != 0).mean() > 0.25, False
        chance = (np.bincount(outcomes).max() / len(keys)) ** (len(keys) - len(first_rows))
        if has_codes or (is_arbitrary and chance < 1e-6 and (outcomes == outcomes[first_rows][levels]).all()):
            raise UserError("subject_or_feature", column=feature.name, count=len(first_rows))


def _check_missingness(dataset: Dataset) -> list[Message]:
    names = []
    for feature in dataset.features:
        mask = feature.get_missing_mask()
        is_mixed = 5 <= np.count_nonzero(mask) <= len(mask) - 5
        if is_mixed and compute_association(dataset.task, dataset.y, mask.astype(int)) > MIN_MISSINGNESS_R2:
            names.append(feature.name)
    return [Message("leak_missingness", columns=names)] if names else []


def _check_label_columns(dataset: Dataset) -> list[Message]:
    """A site or batch that goes with the target lets a model score well by recognizing the site."""
    samples, names = dataset.samples, []
    for name in samples.labels.names[:MAX_CHECKED_FEATURES] if samples.has_label_file else ():
        if name not in (*dataset.roles, samples.labels_id_column, dataset.group_column):
            column = samples.labels.parse_categories(name)
            has_few_levels = 2 <= len(column.spellings) <= len(column) / 5
            if has_few_levels and compute_association(dataset.task, dataset.y, column.codes + 1) > MIN_CONFOUNDER_R2:
                names.append(name)
    return [Message("leak_confounders", columns=names)] if names else []
