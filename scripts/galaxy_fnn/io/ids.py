"""Recognize the column that identifies samples. A name alone never suffices: the values must fit it."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from galaxy_fnn.io import dates
from galaxy_fnn.io.columns import match_pattern
from galaxy_fnn.io.parsing import normalize_name
from galaxy_fnn.io.table import Table

_SUBJECT = r"patient|subj|subject|participant|respondent|donor|animal|mouse|proband"
_NUMBER = r"[_.-]?(id|no|nr|num|number|code|name|#)\.?"
POSITION_NAME = re.compile(r"unnamed:_\d+|row|index|rownames?|x|\.\.\.1|v1")  # what programs call their row numbers
SUBJECT_NAME = re.compile(
    rf"({_SUBJECT})({_NUMBER})?|(pat|person|individual|user|customer|sample|specimen|case|record){_NUMBER}"
    r"|study_?(number|no|nr)\.?|id|pid|iid|eid|mrn|ptid|usubjid|seqn|medical_record_number"
)
ID_NAME = re.compile(
    rf"{SUBJECT_NAME.pattern}|(.*[_.-])?(id|ids|identifier|uuid|barcode|accession)|id[_.-].*|unnamed:_\d+"
    rf"|(sample|specimen|case|record|row|serial)({_NUMBER})?|(study|hospital|lab|chart|nhs|accession){_NUMBER}"
    r"|name|index|rownames?|obs|observation"
)
MIN_DISTINCT_FRACTION = 0.9
MIN_SUBJECTS = 8


def is_id_name(name: str) -> bool:
    return bool(ID_NAME.fullmatch(normalize_name(name)) or re.search(r"[a-z](ID|Id)$", name))


def get_row_ids(table: Table, id_column: str | None, row_offset: int = 0) -> pa.Array:
    if id_column:
        return pc.utf8_trim(table.get_text(id_column), " ")
    return pa.array(row_offset + 1 + np.arange(len(table)))


def select_id_column(
    table: Table, selection: Sequence[int | str], training_id: str | None, excluded: Collection[str]
) -> str | None:
    """Return the user's choice, else the model's id column, else one that is detected. `excluded` have other roles."""
    selected, stored = table.select_column(selection, "id"), table.find_column(training_id or "")
    if stored and (not selected or selected in excluded):  # a column number from a table in another order
        return stored
    return selected or detect_id_column(table, excluded)


def detect_id_column(table: Table, excluded: Collection[str] = ()) -> str | None:
    """Prefer a column that tells all rows apart to one that repeats over a subject's visits."""
    if table.schema.transposed:
        return table.names[0]
    if len(table.names) < 2:
        return None
    names = [name for name in table.names if name not in excluded]
    index_names = table.schema.generated_names if table.schema.has_header else frozenset()
    id_names = [name for name in names if is_id_name(name)] + [name for name in names if name in index_names]
    for name in dict.fromkeys(id_names + names[:1]):
        text = pc.utf8_trim_whitespace(table.get_text(name))
        if is_distinct(text) and could_be_ids(text) and (name in id_names or _holds_codes(table, name, text)):
            return name
    return next((name for name in id_names if holds_subjects(table, name)), None)


def holds_subjects(table: Table, name: str) -> bool:
    """Whether a column identifies subjects that may have several rows, as opposed to a few sites or treatments."""
    key = normalize_name(name)
    if not SUBJECT_NAME.fullmatch(key) or not could_be_ids(text := table.get_text(name)):
        return False
    is_explicit = not re.fullmatch(_SUBJECT, key)  # "patient" may hold yes or no, and "subject" physics
    return pc.count_distinct(text).as_py() >= (3 if is_explicit else MIN_SUBJECTS) and (
        is_explicit or match_pattern(text, r"\d").mean() > 0.5
    )


def is_distinct(text: pa.Array) -> bool:
    return bool(pc.count_distinct(text).as_py() >= MIN_DISTINCT_FRACTION * len(text))


def could_be_ids(text: pa.Array) -> bool:
    """Ids are neither fractions nor empty."""
    return bool(match_pattern(text, r"^\s*(-?\d*[.,]\d*[1-9]\d*)?\s*$").mean() <= 0.1)


def is_position_column(table: Table, name: str) -> bool:
    """Whether it only numbers the rows of its own file, as a pandas index does."""
    if name not in table.schema.generated_names and not POSITION_NAME.fullmatch(normalize_name(name)):
        return False
    values = table.try_parse_numbers(name).values
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def _holds_codes(table: Table, name: str, text: pa.Array) -> bool:
    is_prose = match_pattern(text, rf"^\d[\d.,]* \S+$|\s\S+\s|{dates.DATE}|{dates.CLOCK_TIME}")  # or amounts with units
    is_code = (table.try_parse_numbers(name).invalid_mask & ~is_prose) | match_pattern(text, r"^0\d+$")
    return bool(len(table) >= 8 and is_code.mean() > 0.5)
