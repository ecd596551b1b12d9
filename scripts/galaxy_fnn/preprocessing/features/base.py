"""The interface of a feature type."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import ClassVar, Self

import numpy as np

from galaxy_fnn.io.parsing import Categories
from galaxy_fnn.io.table import Table
from galaxy_fnn.preprocessing.scaling import Scale
from galaxy_fnn.stored import StoredModel

type Values = np.ndarray | Categories


class InputGroup(IntEnum):
    """The order of a network's inputs."""

    NUMERIC = 0
    INDICATOR = 1
    EMBEDDED = 2


@dataclass(frozen=True)
class InputDescription:
    """One input of the network, before scaling."""

    column: str
    name: str
    content: str
    vocabulary: dict[str, int] | None = None  # of an embedded category


@dataclass(frozen=True)
class Grid:
    """Values of one column at which to compute partial dependence, and their positions on a plot's axis."""

    values: Values
    coordinates: np.ndarray
    tick_labels: dict[float, str] = field(default_factory=dict)
    is_discrete: bool = False


class FeatureEncoder(StoredModel):
    """Turns one column into network inputs. Instances are immutable: `fit` returns a fitted copy."""

    label: ClassVar[str]  # as in "used as numbers"
    option: ClassVar[str] = ""  # the option with which a user assigns this type to a column
    needs_text: ClassVar[bool] = True  # whether the spelling of a cell that looks like a number matters

    name: str
    positions: list[int] = []  # of its inputs in the encoded matrix

    @classmethod
    def recognizes(cls, column: Categories) -> bool:
        """Whether a column of text has this type, judged by its values."""
        return False

    @classmethod
    def create_feature(cls, table: Table, name: str) -> "Feature":
        """Read a training column as this type."""
        encoder = cls(name=name)
        return Feature(encoder, encoder.read_values(table, name))

    @abstractmethod
    def read_values(self, table: Table, name: str) -> Values: ...

    @abstractmethod
    def fit(self, values: Values, scaling: str) -> Self:
        """`values` are those of the training rows only."""

    @abstractmethod
    def transform(self, values: Values, scaled: bool = True) -> Iterator[np.ndarray]:
        """Yield one vector for each position."""

    def inverse_transform(self, x: np.ndarray) -> np.ndarray | None:
        """Recover the column from the encoded matrix, if it is a plain number. Missing values are NaN."""
        return None

    @abstractmethod
    def get_input_groups(self) -> list[InputGroup]:
        """Return the group of each input."""

    def get_scale(self) -> Scale | None:
        """Return the scale of the first input, if it has one."""
        return None

    def get_vocabulary_size(self) -> int:
        """Return the number of indices of an embedded column, and otherwise 0."""
        return 0

    @abstractmethod
    def describe_inputs(self) -> Iterator[InputDescription]: ...

    @abstractmethod
    def describe_usage(self) -> str:
        """Return its entry in columns.tsv."""

    @abstractmethod
    def summarize_values(self, values: Values) -> tuple[int, str]:
        """Return the number of missing values, and the first other value as it was understood."""

    @abstractmethod
    def find_anomalies(self, values: Values) -> dict[str, np.ndarray]:
        """Return masks of the rows that are unlike all training rows, by the text for `input_check`."""

    @abstractmethod
    def get_reference_value(self) -> Values:
        """Return one typical training value, as the baseline of attributions."""

    @abstractmethod
    def create_grid(self, values: Values) -> Grid: ...


def summarize_categories(column: Categories) -> tuple[int, str]:
    present = column.codes[column.codes >= 0]
    return len(column) - len(present), column.spellings[present[0]] if len(present) else ""


@dataclass(frozen=True)
class Feature:
    """A training column's values, and the encoder to fit on them."""

    encoder: FeatureEncoder
    values: Values
    diagnostic_code: str = ""  # if the user should be told how the column was read

    @property
    def name(self) -> str:
        return self.encoder.name

    def get_row_keys(self) -> np.ndarray:
        """Return a vector in which rows with equal values have equal entries."""
        return self.values.codes if isinstance(self.values, Categories) else self.values

    def get_missing_mask(self) -> np.ndarray:
        return np.asarray(self.values.codes < 0 if isinstance(self.values, Categories) else np.isnan(self.values))

    def take(self, row_indices: np.ndarray) -> "Feature":
        return Feature(self.encoder, self.values[row_indices])
