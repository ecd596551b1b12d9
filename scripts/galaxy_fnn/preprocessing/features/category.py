"""Categorical columns: one-hot encoded or, with many levels, embedded."""

from collections.abc import Iterator
from typing import Self, cast

import numpy as np

from galaxy_fnn.io.parsing import Categories, find_levels, normalize_key
from galaxy_fnn.io.table import Table
from galaxy_fnn.preprocessing.features.base import (
    FeatureEncoder,
    Grid,
    InputDescription,
    InputGroup,
    Values,
    summarize_categories,
)

MAX_ONE_HOT_LEVELS = 64
MAX_GRID_LEVELS = 12


class CategoryEncoder(FeatureEncoder):
    label = "categories"
    option = "categorical"

    levels: list[str] = []  # keys, the most frequent first; "" is the missing value
    keep_case: bool = False
    embedded_count: int = 0  # the levels with their own embedding index; rarer and unseen ones share index 0

    def read_values(self, table: Table, name: str) -> Categories:
        return table.parse_categories(name, self.levels)

    def fit(self, values: Values, scaling: str) -> Self:
        keep_case = (column := cast(Categories, values)).is_case_sensitive()
        merged = column.merge_spellings(keep_case)
        keys = (normalize_key(spelling, keep_case) for spelling in merged.spellings)
        counts = dict(zip(keys, merged.count_spellings().tolist(), strict=True))
        counts[""] = int((merged.codes < 0).sum())
        levels = sorted((level for level in counts if counts[level]), key=lambda level: (-counts[level], level))
        embedded_count = max(1, sum(counts[level] > 1 for level in levels)) if len(levels) > MAX_ONE_HOT_LEVELS else 0
        return self.model_copy(update={"levels": levels, "keep_case": keep_case, "embedded_count": embedded_count})

    def transform(self, values: Values, scaled: bool = True) -> Iterator[np.ndarray]:
        indices = self._find_levels(cast(Categories, values))
        if self.embedded_count:
            yield np.where(indices < self.embedded_count, indices + 1, 0)
        else:
            yield from (indices == index for index in range(len(self.levels)))

    def get_input_groups(self) -> list[InputGroup]:
        return [InputGroup.EMBEDDED] if self.embedded_count else [InputGroup.INDICATOR] * len(self.levels)

    def get_vocabulary_size(self) -> int:
        return self.embedded_count + 1 if self.embedded_count else 0

    def describe_inputs(self) -> Iterator[InputDescription]:
        if self.embedded_count:
            vocabulary = {level: index for index, level in enumerate(self.levels[: self.embedded_count], 1)}
            yield InputDescription(self.name, self.name, "the index of the category, or 0 for any other", vocabulary)
            return
        case = "" if self.keep_case else ", in any letter case"
        for level in self.levels:
            condition = f"{level}{case}" if level else "missing"
            yield InputDescription(self.name, f"{self.name}={level}", f"1 if it is {condition}, else 0")

    def describe_usage(self) -> str:
        encoding = "learned embedding" if self.embedded_count else "one input each"
        return f"category with {len(self.levels):,} levels, {encoding}"

    def summarize_values(self, values: Values) -> tuple[int, str]:
        return summarize_categories(cast(Categories, values))

    def find_anomalies(self, values: Values) -> dict[str, np.ndarray]:
        column = cast(Categories, values)
        unseen_mask, missing_mask = self._find_levels(column) < 0, column.codes < 0
        return {"unseen category": unseen_mask & ~missing_mask, "missing value": unseen_mask & missing_mask}

    def get_reference_value(self) -> Values:
        return Categories(np.array([0]), self.levels[:1])

    def create_grid(self, values: Values) -> Grid:
        levels = cast(Categories, values).merge_spellings(self.keep_case).spellings[:MAX_GRID_LEVELS] or [""]
        codes = np.arange(len(levels))
        return Grid(Categories(codes, levels), codes, dict(zip(codes, levels, strict=True)), is_discrete=True)

    def _find_levels(self, column: Categories) -> np.ndarray:
        """Return each row's index into `levels`, or -1."""
        indices = find_levels(column.spellings, self.levels, self.keep_case)
        return column.map_spellings(indices, self.levels.index("") if "" in self.levels else -1)
