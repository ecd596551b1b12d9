"""Options that say how to read a table and what its columns are for. Several tools share them."""

from pathlib import Path
from typing import Any

from galaxy_fnn.options.declaration import REQUIRED, ColumnSelection, Options, declare_option, declare_selector

# Any datatype, since Galaxy gives no narrower one to text that is not UTF-8, such as Excel's CSV on Windows.
TABLE_FORMATS = "data"
LAYOUT_SECTION = "Table layout"
COLUMNS_SECTION = "How columns are used"
VALIDATION_SECTION = "Validation rows"
HEADERS = {"auto": "Detect", "yes": "The first row holds column names", "no": "There are no column names"}
SELECTION_HELP = "Names, numbers or ranges, separated by commas, as in: age, 4, 7-12."


def declare_table(label: str, help: str = "", default: Any = None, **form: Any) -> Any:
    return declare_option(default, label, help, formats=TABLE_FORMATS, **form)


class TableOptions(Options):
    table: Path = declare_table("Table", "One sample in each row: text, Excel or Parquet.", REQUIRED)

    transposed: bool = declare_option(
        False,
        "Samples are in columns",
        "As in an expression matrix: sample names along the top, and a gene or other feature in each row.",
        section=LAYOUT_SECTION,
    )
    id_by: str | None = declare_selector(
        "Sample ids", {"name": "Detect, or by name", "pick": "By column number"}, section=LAYOUT_SECTION
    )
    id: ColumnSelection = declare_option(
        [],
        "Id column",
        "Copied to the outputs and never learned from. A label file is joined by it.",
        when=("id_by", "name", "pick"),
    )
    header: str = declare_option("auto", "Header row", choices=HEADERS, section=LAYOUT_SECTION)
    decimal: str = declare_option(
        "auto",
        "Decimal mark",
        choices={"auto": "Detect", "point": "Point: 1,234.5", "comma": "Comma: 1.234,5"},
        section=LAYOUT_SECTION,
    )
    date_order: str = declare_option(
        "auto",
        "Date order",
        choices={"auto": "Detect", "day_first": "Day first: 31/01/2024", "month_first": "Month first: 01/31/2024"},
        section=LAYOUT_SECTION,
    )
    missing: str | None = declare_option(
        None,
        "Missing-value codes",
        "Besides empty cells, NA and the codes that are detected. Separate them by commas, as in: -1, refused.",
        on_request=True,
        section=LAYOUT_SECTION,
    )
    not_missing: str | None = declare_option(
        None,
        "Real values",
        "Values that only look like codes or errors, as in: 999, null.",
        on_request=True,
        section=LAYOUT_SECTION,
    )
    sheet: str | None = declare_option(
        None, "Excel sheet", "Needed if a workbook holds several tables.", section=LAYOUT_SECTION
    )


class LabeledTableOptions(TableOptions):
    """A table with its target values."""

    answers: str | None = declare_selector(
        "What to predict",
        {
            "pick": "One column of the table",
            "name": "Several columns of the table",
            "file": "Labels in a separate file",
        },
    )
    labels: Path | None = declare_table(
        "Label file",
        "Joined by id where both files have one, otherwise row by row.",
        when=("answers", "file"),
        required_when=("file",),
    )
    target: ColumnSelection = declare_option(
        [],
        "Target column",
        "Type its name, as in the header; for several, separate them by commas. For a label file, blank means "
        "every column but the id.",
        when=("answers", "pick", "name", "file"),
        required_when=("pick", "name"),
    )
    labels_header: str = declare_option("auto", "Header row of the label file", choices=HEADERS, section=LAYOUT_SECTION)


def declare_group(selector: str) -> Any:
    return declare_option(
        [],
        "Group column",
        "Rows of one patient, batch or site stay together. It may be in the label file.",
        when=(selector, "group"),
        required_when=("group",),
    )


def declare_time(selector: str) -> Any:
    return declare_option(
        [],
        "Time column",
        "Dates or numbers. The latest rows are held out.",
        when=(selector, "time"),
        required_when=("time",),
    )


def declare_stratify(selector: str) -> Any:
    return declare_option(
        True, "Stratify by the target", "Keep the class proportions equal.", when=(selector, "random", "group")
    )


def declare_seed(section: str) -> Any:
    return declare_option(
        0, "Random seed", "The same seed gives the same result.", low=0, high=2**31 - 1, section=section
    )


SPLIT_METHODS = {"random": "At random", "group": "By group, such as patient", "time": "By order in time"}


class DatasetOptions(LabeledTableOptions):
    """The options of every tool that trains networks."""

    ignore_by: str | None = declare_selector(
        "Columns to leave out", {"name": "None, or by name", "pick": "By column number"}, section=COLUMNS_SECTION
    )
    ignore: ColumnSelection = declare_option(
        [], "Columns to ignore", SELECTION_HELP, when=("ignore_by", "name", "pick")
    )
    categorical: ColumnSelection = declare_option(
        [], "Use as categories", "For codes that only look like numbers. " + SELECTION_HELP, section=COLUMNS_SECTION
    )
    numeric: ColumnSelection = declare_option(
        [],
        "Use as numbers",
        "Text in these columns counts as missing values. " + SELECTION_HELP,
        section=COLUMNS_SECTION,
    )
    dates: ColumnSelection = declare_option(
        [], "Use as dates", "For dates such as 20240131. " + SELECTION_HELP, section=COLUMNS_SECTION
    )
    weight: ColumnSelection = declare_option([], "Weight column", "How much each row counts.", section=COLUMNS_SECTION)
    balance: bool = declare_option(
        False,
        "Balance the classes",
        "Weight rows so that rare classes count as much as common ones. Probabilities still mean risk.",
        section=COLUMNS_SECTION,
    )
    positive: str | None = declare_option(
        None,
        "Positive class",
        "Of two classes. Blank: 1, yes or the disease (of 1 and 2, it is 2), otherwise the rarer one.",
        section=COLUMNS_SECTION,
    )
