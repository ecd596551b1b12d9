"""Join a table with its label file, by id or by position."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.io.columns import match_pattern, to_numpy
from galaxy_fnn.io.ids import (
    could_be_ids,
    detect_id_column,
    holds_subjects,
    is_distinct,
    is_id_name,
    is_position_column,
    select_id_column,
)
from galaxy_fnn.io.reading import TableFile
from galaxy_fnn.io.samples import Samples
from galaxy_fnn.io.schema import StoredSchema
from galaxy_fnn.io.sniffing import Expectation
from galaxy_fnn.io.table import Table
from galaxy_fnn.options.tables import LabeledTableOptions

MAX_KEY_COLUMNS = 50
MAX_EXPECTED_IDS = 20_000


def read_samples(
    options: LabeledTableOptions, selection: Collection[int | str] = (), keep_text: bool = False
) -> Samples:
    """`selection` lists the columns, besides id and target, whose spelling matters."""
    labels = read_labels(options.labels, "label file", options) if options.labels else None
    selection = [*options.id, *(() if options.labels else options.target), *selection]
    expectation = Expectation(get_names(selection), list_label_ids(labels, options.target))
    table = TableFile(options.table, "table", options, expectation).read_table(selection, keep_text)
    return join_labels(table, labels, options)


def read_labels(
    path: Path,
    role: str,
    options: LabeledTableOptions,
    expected_names: Collection[str] = (),
    stored: StoredSchema | None = None,
) -> Table:
    options = options.model_copy(update={"header": options.labels_header, "transposed": False})
    stored = stored and stored.model_copy(update={"transposed": False})
    expectation = Expectation([*expected_names, *get_names([*options.id, *options.target])])
    return TableFile(path, role, options, expectation, stored).read_table(keep_text=True)


def get_names(selection: Collection[int | str]) -> list[str]:
    return [item for item in selection if item and isinstance(item, str)]


def list_label_ids(labels: Table | None, targets: Sequence[int | str]) -> list[str]:
    if labels is None or not (name := detect_id_column(labels, labels.find_columns(get_names(targets)))):
        return []
    return list(labels.get_text(name)[:MAX_EXPECTED_IDS].to_pylist())


def join_labels(
    table: Table,
    labels: Table | None,
    options: LabeledTableOptions,
    training_id: str | None = None,
    training_targets: Sequence[str] = (),
    training_features: Sequence[str] = (),
) -> Samples:
    """The `training_` arguments are the column names that a model has stored."""
    target_table = table if labels is None else labels
    if training_targets:
        targets = target_table.find_columns(training_targets)
    else:
        targets = target_table.select_columns(options.target, "target")
    excluded = {*table.find_columns(training_features), *(targets if labels is None else ())}
    id_column = select_id_column(table, options.id, training_id, excluded)
    diagnostics = [table.describe_size(), *table.schema.diagnostics]
    labels_id_column, unmatched_mask = id_column, np.zeros(len(table), bool)
    if labels is not None:
        diagnostics += [labels.describe_size(), *labels.schema.diagnostics]
        key, labels_id_column = _find_join_columns(table, id_column, labels, targets, excluded)
        if key and labels_id_column and not options.id and _prefers_position(table, key, labels, labels_id_column):
            key = None
        if key and labels_id_column:
            row_indices, id_column = _match_by_id(table, key, labels, labels_id_column), key
            unused_count = len(labels) - len(np.unique(row_indices[row_indices >= 0]))
            diagnostics.append(Message("joined_by_id", column=labels_id_column))
            diagnostics += [Message("unused_labels", count=unused_count, role=labels.role)] if unused_count else []
        else:
            row_indices = _match_by_position(table, labels, options.labels_header)
            diagnostics.append(Message("joined_by_position"))
        target_table, unmatched_mask = labels.take(row_indices), row_indices < 0
    if id_column and (duplicates := _find_duplicates(table.get_text(id_column))):
        diagnostics.append(Message("duplicate_ids", role=table.role, ids=duplicates))
    return Samples(table, target_table, id_column, labels_id_column, unmatched_mask, diagnostics)


def _find_join_columns(
    table: Table, id_column: str | None, labels: Table, targets: list[str], excluded: Collection[str]
) -> tuple[str | None, str | None]:
    """Return the id column of each file: a pair with one name or with the same values, or else the detected ids."""
    if len(labels.get_used_names()) < 2 or (table.schema.transposed and id_column == "row"):
        return None, None
    candidates = [name for name in labels.get_used_names() if name not in targets]
    if table.schema.has_header and labels.schema.has_header:
        for name in candidates:
            match = table.find_column(name)
            if not match or name in labels.schema.generated_names:
                continue
            text = table.get_text(match)
            is_key = is_distinct(text) and could_be_ids(text) and match not in excluded
            if match == id_column or (is_key and (not id_column or is_position_column(table, id_column))):
                return match, name
    others = [table.names[0], *filter(is_id_name, table.names[:MAX_KEY_COLUMNS])]
    for key in dict.fromkeys(name for name in [id_column, *others] if name and name not in excluded):
        ids = _normalize_ids(table.get_text(key))
        is_small = match_pattern(ids, r"^\d{1,3}$").mean() > 0.5  # such numbers occur in other columns by chance
        if is_small or not (key == id_column or holds_subjects(table, key) or (is_distinct(ids) and could_be_ids(ids))):
            continue
        for name in candidates[:MAX_KEY_COLUMNS]:
            if to_numpy(pc.is_in(ids, _normalize_ids(labels.get_text(name)))).mean() > 0.5:
                return key, name
    return id_column, detect_id_column(labels, targets)


def _prefers_position(table: Table, key: str, labels: Table, labels_key: str) -> bool:
    """A column that merely numbers its file's rows says nothing about the other file's ids."""
    sides = (table, key), (labels, labels_key)
    position_count = sum(is_position_column(*side) for side in sides)
    if position_count == 2:
        return True
    ids, label_ids = (_normalize_ids(part.get_text(name)) for part, name in sides)
    are_indexes = all(name in part.schema.generated_names for part, name in sides)  # one was filtered or shuffled
    if not position_count or are_indexes or key == labels_key or ids.equals(label_ids):
        return False
    is_ascending = all((np.diff(part.try_parse_numbers(name).values) > 0).all() for part, name in sides)
    if (is_ascending and len(table) == len(labels)) or not pc.any(pc.is_in(ids, label_ids)).as_py():
        return True
    raise UserError("ambiguous_join", role=table.role, column=key, labels_role=labels.role, labels_column=labels_key)


def _normalize_ids(ids: pa.Array) -> pa.Array:
    ids = pc.replace_substring_regex(pc.utf8_trim_whitespace(pc.utf8_normalize(ids, "NFC")), r"[\t\n\r]+", " ")
    return pc.replace_substring_regex(ids, r"^(\d+)\.0+$", r"\1")


def _validate_orientation(table: Table, labels: Table) -> None:
    """Refuse a table whose column names are the label file's ids."""
    first_row = table.take(np.array([0]))
    top = table.names if table.schema.has_header else [first_row.get_text(name)[0].as_py() for name in table.names]
    names = pa.array(top[1:], pa.string())
    for name in labels.names[:MAX_KEY_COLUMNS]:
        text = labels.get_text(name)
        if len(names) > 2 and is_distinct(text) and to_numpy(pc.is_in(text, names)).mean() > 0.5:
            raise UserError("samples_in_columns", role=table.role, labels_role=labels.role, column=name)


def _find_duplicates(ids: pa.Array) -> list[str]:
    counts = ids.value_counts()
    return [name for name in counts.field("values").filter(pc.greater(counts.field("counts"), 1)).to_pylist() if name]


def _find_indices(ids: pa.Array, label_ids: pa.Array) -> np.ndarray:
    return to_numpy(pc.index_in(pc.if_else(pc.equal(ids, ""), None, ids), label_ids).fill_null(-1))


def _match_by_id(table: Table, id_column: str, labels: Table, labels_id_column: str) -> np.ndarray:
    """Return each row's index in `labels`, or -1."""
    ids, label_ids = _normalize_ids(table.get_text(id_column)), _normalize_ids(labels.get_text(labels_id_column))
    if ids.equals(label_ids):
        return np.arange(len(ids))
    if duplicates := _find_duplicates(label_ids.filter(pc.is_in(label_ids, ids))):
        raise UserError("duplicate_label_ids", role=labels.role, ids=duplicates, column=labels_id_column)
    # Spreadsheets drop leading zeros and people change case; such ids match if only one can be meant.
    keys, label_keys = (pc.replace_substring_regex(pc.utf8_lower(x), r"^0+(\d)", r"\1") for x in (ids, label_ids))
    if not _find_duplicates(label_keys) and len(_find_duplicates(keys)) == len(_find_duplicates(ids)):
        row_indices = _find_indices(keys, label_keys)
    else:
        row_indices = _find_indices(ids, label_ids)
    if (row_indices < 0).mean() > 0.5:
        _validate_orientation(table, labels)
    if (row_indices < 0).all():
        raise UserError(
            "no_matching_ids",
            role=table.role,
            ids=ids[:3].to_pylist(),
            column=labels_id_column,
            labels_role=labels.role,
            label_ids=label_ids[:3].to_pylist(),
        )
    return row_indices


def _match_by_position(table: Table, labels: Table, labels_header: str) -> np.ndarray:
    sizes = {"role": table.role, "row_count": len(table), "labels_role": labels.role, "label_count": len(labels)}
    if table.schema.has_header and not labels.schema.has_header and labels_header == "auto":
        raise UserError("ambiguous_labels_header", count_without_first=len(labels) - 1, **sizes)
    offsets, label_offsets = (part.line_numbers - part.line_numbers[0] for part in (table, labels))
    has_same_span = label_offsets[-1] == offsets[-1]
    if len(labels) < len(table) and len(labels.names) == 1 and has_same_span:
        row_indices = np.full(offsets[-1] + 1, -1)  # in a single column, a missing label is an empty line
        row_indices[label_offsets] = np.arange(len(labels))
        return np.asarray(row_indices[offsets])
    if len(labels) != len(table):
        _validate_orientation(table, labels)
        hint = Message("hint_check_headers") if abs(len(labels) - len(table)) == 1 else None
        raise UserError("row_count_mismatch", hint=hint, **sizes)
    if has_same_span and (label_offsets != offsets).any():
        raise UserError("blank_line_mismatch", **sizes)
    return np.arange(len(table))
