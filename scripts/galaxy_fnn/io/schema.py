"""The decisions about a file. They are made once, and parsing only follows them."""

from dataclasses import dataclass, field, replace

from galaxy_fnn.errors import Message
from galaxy_fnn.io.notation import Notation
from galaxy_fnn.stored import StoredModel


class StoredSchema(StoredModel):
    """What a model keeps of its training table's schema. Its encoders hold each column's type and date order."""

    names: list[str]  # of all columns, to name those of a table without a header
    has_header: bool = True
    transposed: bool = False
    decimal_marks: dict[str, str] = {}  # by column, with "" for all others
    missing_codes: dict[str, list[str]] = {}  # likewise
    real_values: list[str] = []


@dataclass(frozen=True)
class Schema:
    """What all batches of one file share."""

    role: str  # how messages name the file: "table", "label file"
    format_name: str
    has_header: bool
    transposed: bool
    header_names: list[str]  # as written, before empty and duplicate names were replaced
    notation: Notation
    generated_names: frozenset[str] = frozenset()  # for empty header cells
    duplicate_names: frozenset[str] = frozenset()
    diagnostics: list[Message] = field(default_factory=list)
    # Keys of values that mean "missing", by normalized column name, with "" for every column.
    missing_codes: dict[str, frozenset[str]] = field(default_factory=dict)
    real_values: frozenset[str] = frozenset()  # keys of values that only look like such codes
    source_names: dict[str, str] = field(default_factory=dict)  # of columns that were renamed by position

    def inherit_codes(self, stored: StoredSchema) -> "Schema":
        """Add a model's missing-value codes to those that the user gave for this file."""
        codes = {name: frozenset(own) for name, own in stored.missing_codes.items()}
        codes[""] = codes.get("", frozenset()) | self.missing_codes.get("", frozenset())
        real_values = self.real_values | (set(stored.real_values) - self.missing_codes.get("", frozenset()))
        return replace(self, missing_codes=codes, real_values=real_values)
