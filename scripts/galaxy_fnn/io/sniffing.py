"""Find the table within a file: separator, titles, header, further header rows and orientation."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.io.dates import CLOCK_TIME, DATE
from galaxy_fnn.io.parsing import NUMERIC_MISSING_VALUES, normalize_key, normalize_text

ALIGNED = "  "  # stands for runs of spaces
SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", ALIGNED: "space", " ": "space"}
HEAD_ROWS = 100
MAX_SUBHEADER_ROWS = 3
NUMBER = re.compile(
    r"([<>≤≥]=?\s?)?[(+−-]?[$€£¥]?[.,]?\d[\d.,'’\s]*([eE][+-]?\d+)?\s?[)%€$£-]?|[+-]?inf", re.IGNORECASE
)
MAX_SNIFFED_COLUMNS = 400  # enough to distinguish a header from data

Row = list[str]


@dataclass(frozen=True)
class Layout:
    names: list[str]  # as written; empty where there is none
    has_header: bool
    first_data_row: int  # an index into the sniffed rows
    diagnostics: list[Message]
    transposed: bool = False


class Expectation(NamedTuple):
    """What other inputs say about a file. It helps to find the header and the orientation."""

    names: Collection[str] = ()  # columns that the job will ask for
    ids: Collection[str] = ()  # samples that the label file lists
    transposed: bool = False  # by the user's option or the model's schema, if the file shows nothing else


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell.strip()) is not None


def is_text(cell: str) -> bool:
    return cell.strip().lower() not in NUMERIC_MISSING_VALUES and not is_number(cell)


def is_comment(line: str) -> bool:
    """Whether it is a comment, code fence or footnote, as opposed to a truncated row."""
    line = line.strip()
    return line.startswith(("#", "```")) or bool(re.match(r"\W*[^\W\d].*(:\s|\s\w+\s+\w+)", line))


def collapse_spaces(text: str) -> str:
    return re.sub(" +", " ", re.sub(r"(?m)^ +| +$", "", text))


def sniff_separator(lines: Sequence[str]) -> str:
    """Return the separator that gives the most lines the same width. One column counts as tab-separated."""
    lines = [line for line in lines if line.strip() and not line.startswith("```")]
    candidates = list(SEPARATORS)
    if "," not in lines[0] and all(re.fullmatch(r'"?[^,\t;]*(,\d+)?"?\s*', line) for line in lines[1:]):
        candidates.remove(",")  # a header above numbers with decimal commas
    best_separator, best_count = "\t", 0
    for separator in candidates:
        if separator in ("|", ALIGNED, " ") and best_count:
            break
        text = map(collapse_spaces, lines) if separator == ALIGNED else lines
        rows = list(csv.reader(text, delimiter=separator[0], skipinitialspace=separator in ",;"))
        widths = [len(row) for row in rows]
        width, count = Counter(reversed(widths)).most_common(1)[0]
        fits_all = count == len(rows)
        if separator in ("|", ALIGNED, " "):
            fits_all = fits_all or (widths[0] == width - 1 > 1 and count == len(rows) - 1 > 2)  # R's row names
            if not (fits_all and any(map(is_number, rows[-1]))):
                continue
        # Commas also occur inside cells, so they must explain clearly more lines, or all, to win.
        is_better = count > 1.25 * best_count or (fits_all and count > best_count)
        if width > 1 and (widths[0] > 1 or count > 0.9 * (len(widths) - widths.index(width))) and is_better:
            best_separator, best_count = separator, count
    return best_separator


def sniff_layout(rows: list[Row], header: str, expectation: Expectation, role: str) -> Layout:
    """`rows` are the first of the file."""
    nonblank = [index for index, row in enumerate(rows) if any(cell.strip() for cell in row)]
    if not nonblank:
        raise UserError("empty_file", role=role)
    expected_keys = {normalize_key(name) for name in expectation.names if not is_number(name)}
    first_column = [rows[index][0] for index in nonblank]
    if expectation.transposed or sum(normalize_key(cell) in expected_keys for cell in first_column) > 1:
        header_keys = expected_keys - set(map(normalize_key, first_column))
    else:
        header_keys = expected_keys
    width = _infer_width([rows[index] for index in nonblank], header_keys)
    top = _find_first_table_row(rows, nonblank, width, header_keys)
    body_indices = [index for index in nonblank if index > top and len(rows[index]) == width]
    body = [rows[index] for index in body_indices]
    names = [""] * (width - len(rows[top])) + rows[top]  # R omits the cell above its row names
    transposed = infer_orientation(names, [row[0] for row in body], expectation)
    if header == "auto":
        is_named = len(rows[top]) < width or any(normalize_key(name) in header_keys for name in names)
        has_header = (
            is_named or (transposed and _lists_samples(names, body, expectation)) or _is_header(names, body, role)
        )
    else:
        has_header = header == "yes"
    if not has_header:
        top = next(index for index in nonblank if index == top or not _is_title(rows[index], width))
    titles = [" ".join(rows[index]).strip() for index in nonblank if index < top]
    diagnostics = [Message("skipped_titles", role=role, lines=titles)] if titles else []
    if not has_header:
        return Layout([""] * width, False, top, diagnostics, transposed)
    if count := 0 if transposed else _count_subheader_rows(body):
        top = body_indices[count - 1]
        texts = [" ".join(row).strip() for row in body[:count]]
        diagnostics.append(Message("skipped_subheaders", role=role, lines=texts))
    return Layout([normalize_text(name) for name in names], True, top + 1, diagnostics, transposed)


def infer_orientation(header: Row, first_column: Row, expectation: Expectation) -> bool:
    """Whether samples are in columns. Names and ids that other inputs give are evidence; numbers match by chance."""
    top, side = ({normalize_key(cell) for cell in cells if is_text(cell)} for cells in (header[1:], first_column))
    names, ids = set(map(normalize_key, expectation.names)), set(map(normalize_key, expectation.ids))
    side.discard(normalize_key(header[0]) if header else "")  # a repeated header
    if expectation.transposed and sum(normalize_key(cell) in names for cell in header) > len(header) / 2:
        return False  # the header has the model's features, even if they are numbers
    for_rows = len(top & names) + len(side & ids)
    for_columns = len(side & names) + len(top & ids)
    if max(for_rows, for_columns) < 2 or min(for_rows, for_columns) > 0:
        return expectation.transposed or (for_columns > for_rows == 0 and bool(side & names) and len(side) > 2)
    return for_columns > 0


def _lists_samples(row: Row, body: list[Row], expectation: Expectation) -> bool:
    """Whether the first row of a matrix names its samples by number."""
    keys = [normalize_key(cell) for cell in row[1:] if cell.strip()]
    if len(set(keys)) < len(keys) or not all(key.isdecimal() for key in keys):
        return False
    if expectation.ids:
        return len(set(keys) & set(map(normalize_key, expectation.ids))) > 0.8 * len(keys)
    distinct_rows = sum(len(set(other[1:])) == len(keys) and other[-1].strip().isdecimal() for other in body)
    return distinct_rows <= len(body) / 10


def _count_subheader_rows(body: list[Row]) -> int:
    """Count the rows of units, question texts or type declarations between the header and the data."""
    below = body[MAX_SUBHEADER_ROWS:] if len(body) > 2 * MAX_SUBHEADER_ROWS else body[1:]
    rows = body[: len(body) - len(below)] if below else []
    return next((index for index, row in enumerate(rows) if not _is_subheader(row, below)), len(rows))


def _is_subheader(row: Row, body: list[Row]) -> bool:
    """No cell of it may look like the data below, and several must be unlike that."""
    if row[0].lower().startswith("#q2:") or {cell.strip() for cell in row} == {"", "-"}:  # QIIME's types; no units
        return True
    if len(row) < 2 or any(is_number(cell) or re.search(f"{DATE}|{CLOCK_TIME}", cell.strip()) for cell in row):
        return False
    numeric_columns = _find_numeric_columns(body)
    units, unseen_count = [], 0
    for index, cell in enumerate(row[:MAX_SNIFFED_COLUMNS]):
        if not is_text(cell):
            continue
        keys = [normalize_key(other[index]) for other in body]
        if re.sub(r"\d+", "0", normalize_key(cell)) in {re.sub(r"\d+", "0", key) for key in keys}:
            return False
        if index in numeric_columns:
            units.append(cell.strip())
        else:
            unseen_count += len(body) >= 20 and len(set(keys)) <= len(keys) / 3
    is_bracketed = any(unit[0] in "([{" for unit in units)
    is_alone = len(units) == sum(map(is_text, row)) > (1 if row[0].strip() else 0)
    return len(set(units)) >= 2 or is_bracketed or is_alone or len(units) + unseen_count >= 3


def _count_expected_names(row: Row, expected_keys: set[str]) -> int:
    if len(row) >= 2 * MAX_SNIFFED_COLUMNS:
        row = row[:MAX_SNIFFED_COLUMNS] + row[-MAX_SNIFFED_COLUMNS:]
    return sum(normalize_key(cell) in expected_keys for cell in row) if expected_keys else 0


def _infer_width(rows: list[Row], expected_keys: set[str]) -> int:
    widths = Counter(len(row) for row in rows if len(row) > 1 or not is_comment(row[0]))
    modal_width = max(widths, key=lambda width: (widths[width], width), default=1)
    # If most rows are shorter than the header, the rows are wrong, not the header.
    header_width = next((len(row) for row in rows if _count_expected_names(row, expected_keys)), 0)
    return max(modal_width, header_width)


def _find_first_table_row(rows: list[Row], nonblank: list[int], width: int, expected_keys: set[str]) -> int:
    candidates = [
        index
        for index in nonblank
        if len(rows[index]) in (width, width - 1) and not rows[index][0].startswith(("```", "sep="))
    ] or nonblank
    match_counts = [_count_expected_names(rows[index], expected_keys) for index in candidates[:12]]
    if max(match_counts):
        best = [index for index, count in zip(candidates, match_counts, strict=False) if count == max(match_counts)]
        return next((index for index in best if not rows[index][0].startswith("#")), best[0])  # as cBioPortal writes
    cell_counts = [sum(bool(cell.strip()) for cell in rows[index]) for index in candidates]
    for position, index in enumerate(candidates[:-1]):
        row, next_row = rows[index], rows[candidates[position + 1]]
        is_sparse = cell_counts[position] <= max(cell_counts) / 2 and (row[0].strip() or max(cell_counts) > 2)
        is_commented = row[0].startswith("# ") and not any(map(is_number, next_row))
        is_group_header = len(set(row)) <= 0.7 * len(set(next_row)) and not any(map(is_number, next_row + row))
        if not (is_sparse or is_commented or is_group_header):
            return index
    return candidates[-1]


def _is_title(row: Row, width: int) -> bool:
    return len(row) != width or (width > 2 and is_text(row[0]) and not "".join(row[1:]).strip())


def _find_numeric_columns(rows: list[Row]) -> list[int]:
    columns = zip(*(row[:MAX_SNIFFED_COLUMNS] for row in rows), strict=True)
    return [index for index, cells in enumerate(columns) if sum(map(is_number, cells)) > sum(map(is_text, cells))]


def _is_header(row: Row, body: list[Row], role: str) -> bool:
    if not body:
        return not any(map(is_number, row))
    numeric_columns = _find_numeric_columns(body)
    if not numeric_columns:
        recurs = [
            any(normalize_key(cell) == normalize_key(other[index]) for other in body)
            for index, cell in enumerate(row[:20])
        ]
        return sum(recurs) <= len(recurs) / 2
    text_cells = [row[index] for index in numeric_columns if is_text(row[index])]
    if len(text_cells) >= len(numeric_columns) / 2 or _is_numeric_header(row, body, numeric_columns):
        return True
    if text_cells:
        raise UserError("ambiguous_header", role=role, values=text_cells)
    return False


def _is_numeric_header(row: Row, body: list[Row], numeric_columns: list[int]) -> bool:
    """Detect names that are numbers: 0, 1, 2 as pandas writes them, or sorted wavelengths or years."""
    plain = re.compile(r"-?\d+(\.\d+)?")
    columns = [index for index in numeric_columns if all(plain.fullmatch(other[index]) for other in (row, *body))]
    names = [float(row[index]) for index in columns]
    if len(names) < 3 or sorted(set(names)) not in (names, names[::-1]):
        return False
    outlier_count = 0
    for index, name in zip(columns, names, strict=True):
        values = [float(other[index]) for other in body]
        outlier_count += not 2 * min(values) - max(values) <= name <= 2 * max(values) - min(values)
    is_range = [cell for cell in row[:MAX_SNIFFED_COLUMNS] if is_number(cell)] == list(map(str, range(len(names))))
    return (len(body) >= 4 and outlier_count >= 0.8 * len(names)) or (is_range and len(names) > 3)
