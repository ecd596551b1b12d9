"""Infer the type of each column of a training table, and whether to use it as a feature."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa

from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.io.columns import match_pattern
from galaxy_fnn.io.ids import POSITION_NAME, holds_subjects, is_id_name
from galaxy_fnn.io.missing import MAX_MIXED_LEVELS
from galaxy_fnn.io.numbers import ParsedNumbers
from galaxy_fnn.io.parsing import Categories, normalize_name
from galaxy_fnn.io.table import Table
from galaxy_fnn.options.tables import DatasetOptions
from galaxy_fnn.preprocessing.features import FEATURE_TYPES
from galaxy_fnn.preprocessing.features.base import Feature
from galaxy_fnn.preprocessing.features.category import CategoryEncoder
from galaxy_fnn.preprocessing.features.number import NumberEncoder

DECORATED_NUMBER = r"^[<>~≈≤≥=]*\s*[^\w\s]?[+-]?\d[\d.,]*\s*[^\d\s]{0,8}$|^[A-Z]{3} \d[\d.,]*$"
TIME_NAME = re.compile(r"(.*_)?(t|time|(second|minute|hour|day|week|month|year)s?|age|dose|cycle)(_.*)?")
RECORD_NAME = re.compile(r"(number|nummer|numero|num|nr|_no|code|key)\.?$")
TYPE_OPTIONS = {encoder.option: encoder for encoder in FEATURE_TYPES.values() if encoder.option}
MAX_RANGE_LEVELS = 10  # "<5", "5", ">5" are levels rather than measurements
MIN_RECORD_DIGITS = 6

# A feature or, for a column that is dropped, the code of the diagnostic that gives the reason.
type Inferred = Feature | str


def infer_features(
    table: Table, options: DatasetOptions, reserved: Collection[str], y: np.ndarray
) -> tuple[list[Feature], list[Message]]:
    """`reserved` columns have another role: id, target, weight or group. `y` only tells counters from predictors."""
    ignored = table.select_columns(options.ignore, "ignore")
    assigned_types = {
        name: encoder_class
        for option, encoder_class in TYPE_OPTIONS.items()
        for name in table.select_columns(getattr(options, option), option)
    }
    excluded = {*reserved, *ignored}
    candidates = [name for name in table.get_used_names() if name not in excluded]
    columns_by_code: dict[str, list[str]] = {"ignored_columns": ignored} if ignored else {}
    features = []
    for name in candidates:
        if name in assigned_types:
            inferred = "dropped_empty" if table.is_empty(name) else assigned_types[name].create_feature(table, name)
        else:
            inferred = _infer_feature(table, name, y, is_only_column=len(candidates) == 1)
        if isinstance(inferred, Feature):
            features.append(inferred)
        if code := inferred.diagnostic_code if isinstance(inferred, Feature) else inferred:
            columns_by_code.setdefault(code, []).append(name)
    diagnostics = [Message(code, columns=names) for code, names in columns_by_code.items()]
    if not features:
        raise UserError("no_features", role=table.role, reserved=list(reserved), reasons=diagnostics)
    return features, diagnostics


def _infer_feature(table: Table, name: str, y: np.ndarray, is_only_column: bool) -> Inferred:
    if not is_only_column and holds_subjects(table, name):
        return "dropped_ids_or_text"
    parsed = table.infer_missing_codes(name)
    present = parsed.values[~np.isnan(parsed.values)]
    if parsed.invalid_mask.any() or not len(present):
        return _infer_from_text(table, name, parsed)
    if parsed.limit_mask is not None and parsed.limit_mask.any():
        column = table.parse_categories(name)
        if len(column.spellings) <= min(MAX_RANGE_LEVELS, len(present) / 3):
            return Feature(CategoryEncoder(name=name), column, "mixed_as_categories")
    values = table.validate_numbers(name, parsed)
    if present.min() == present.max() and len(present) == len(values):
        return Feature(NumberEncoder(name=name), values, "constant_columns")
    if is_only_column or (present[:200] % 1).any() or (present % 1).any():
        return Feature(NumberEncoder(name=name), values)
    return _infer_from_integers(table, name, values, y)


def _infer_from_integers(table: Table, name: str, values: np.ndarray, y: np.ndarray) -> Inferred:
    column = table.columns[name]
    is_zero_padded = column.type == pa.string() and match_pattern(column, r"^\s*0\d\d+\s*$").any()
    if is_id_name(name) or is_zero_padded:
        return _infer_from_codes(name, table.parse_categories(name), "numeric_codes_as_categories")
    if name == table.names[0] and name in table.schema.generated_names and table.schema.has_header:
        return "dropped_row_counters"  # a data frame's index, even after rows were concatenated
    key = normalize_name(name)
    if is_counter(values) and not TIME_NAME.fullmatch(key):
        if not _is_related(values, y) or _is_sort_order(values, y):
            return "dropped_row_counters"
        if POSITION_NAME.fullmatch(key) and key != "x":
            return "dropped_row_counters"
    is_suspect = RECORD_NAME.search(key) or (name == table.names[0] and values.min() >= 10**MIN_RECORD_DIGITS)
    if is_suspect and _are_record_numbers(values) and not _is_related(values, y):
        return "dropped_record_numbers"
    return Feature(NumberEncoder(name=name), values)


def is_counter(values: np.ndarray) -> bool:
    """Detect 0 or 1 to n in any order, or such a sequence with some rows removed."""
    if len(values) < 10 or not 0 <= values.min() <= values.max() <= 2 * len(values) + 1:
        return False
    if (values % 1).any():
        return False
    is_complete = values.min() <= 1 and values.max() - values.min() == len(values) - 1
    is_distinct = len(np.unique(values)) == len(values)
    return is_distinct and bool(is_complete or len(values) >= 40 or (np.diff(values) > 0).all())


def _are_record_numbers(values: np.ndarray) -> bool:
    """Detect long numbers of one length that all differ, and are not round as amounts are."""
    low = values.min()
    if len(values) < 20 or not low >= 10 ** (MIN_RECORD_DIGITS - 1) or len(f"{low:.0f}") != len(f"{values.max():.0f}"):
        return False
    return len(np.unique(values)) == len(values) and bool((values % 10 == 0).mean() < 0.5)


def _is_related(values: np.ndarray, y: np.ndarray) -> bool:
    """Whether a target, in the order of `values`, has a trend or an autocorrelation of over 3 standard errors."""
    ordered = y[np.argsort(values)] - y.mean(axis=0)
    ordered = ordered / np.maximum(np.linalg.norm(ordered, axis=0), 1e-300)
    ranks = np.arange(len(y)) - (len(y) - 1) / 2
    correlations = [ranks @ ordered / np.linalg.norm(ranks), (ordered[1:] * ordered[:-1]).sum(axis=0)]
    return bool(np.abs(correlations).max() > 3 / len(y) ** 0.5)


def _is_sort_order(values: np.ndarray, y: np.ndarray) -> bool:
    """Whether the rows were numbered after sorting by a target, so that the numbers would leak it."""
    for target in y[np.argsort(values)].T:
        steps = np.diff(target)
        is_blocked = np.count_nonzero(steps) < len(np.unique(target)) < len(target) / 3
        is_smooth = np.abs(np.diff(steps)).mean() < 0.5 * np.abs(steps).mean()  # as a formula of `values` is
        if is_blocked or (((steps >= 0).all() or (steps <= 0).all()) and not is_smooth):
            return True
    return False


def _infer_from_text(table: Table, name: str, parsed: ParsedNumbers) -> Inferred:
    column = table.parse_categories(name)
    if not column.spellings:
        return "dropped_empty"
    for encoder_class in FEATURE_TYPES.values():
        if encoder_class.recognizes(column):
            return encoder_class.create_feature(table, name)
    cell_count = column.count_spellings().sum()
    number_count = max((~np.isnan(parsed.values)).sum(), cell_count * column.compute_match_fraction(DECORATED_NUMBER))
    if is_id_name(name) or number_count < cell_count / 2:
        return _infer_from_codes(name, column)
    # Codes such as chromosomes 1 to 22, X and Y, or doses of "10 mg", are few and recur.
    has_few_levels = len(column.spellings) <= min(MAX_MIXED_LEVELS, cell_count / 3)
    if has_few_levels and parsed.invalid_mask.sum() > 1 and not (parsed.values % 1 > 0).any():
        return Feature(CategoryEncoder(name=name), column, "mixed_as_categories")
    raise table.create_cell_error("invalid_number", name, parsed.invalid_mask, hint=Message("hint_assign_type"))


def _infer_from_codes(name: str, column: Categories, diagnostic_code: str = "") -> Inferred:
    counts = column.count_spellings()
    if len(counts) >= 8 and len(counts) > counts.sum() / 2:
        return "dropped_ids_or_text"
    if is_id_name(name):
        diagnostic_code = "ids_as_categories"
    elif (level_count := len(column.merge_spellings().spellings)) < len(counts):
        diagnostic_code = "merged_spellings"
    elif level_count == 1 and counts.sum() == len(column):
        diagnostic_code = "constant_columns"
    return Feature(CategoryEncoder(name=name), column, diagnostic_code)
