"""Find a model's columns in a table, and encode them as one matrix."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from pydantic import model_validator

from galaxy_fnn import limits
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.io.schema import StoredSchema
from galaxy_fnn.io.table import Table
from galaxy_fnn.preprocessing.features import FEATURE_TYPES
from galaxy_fnn.preprocessing.features.base import Feature, FeatureEncoder, InputDescription, InputGroup, Values
from galaxy_fnn.preprocessing.features.number import NumberEncoder
from galaxy_fnn.preprocessing.features.scalar import ScalarEncoder
from galaxy_fnn.preprocessing.scaling import Scale, fit_log_scale, fit_shared_scale, is_skewed
from galaxy_fnn.preprocessing.shape import InputShape
from galaxy_fnn.stored import StoredModel, create_registry_serializer, create_registry_validator

StoredEncoder = Annotated[
    FeatureEncoder, create_registry_validator(FEATURE_TYPES, "kind"), create_registry_serializer(FEATURE_TYPES, "kind")
]


class ColumnTransformer(StoredModel):
    encoders: list[StoredEncoder]
    table_schema: StoredSchema
    by_position: bool = False  # imported weights come without column names

    @classmethod
    def fit(cls, features: Sequence[Feature], row_indices: np.ndarray, scaling: str, table: Table) -> Self:
        """Fit on the rows at `row_indices` only."""
        own_scaling = "standard" if scaling == "shared" else scaling
        encoders = [feature.encoder.fit(feature.values[row_indices], own_scaling) for feature in features]
        if scaling == "shared":
            encoders = _share_scale(encoders, features, row_indices)
        inputs = [(group, index) for index, encoder in enumerate(encoders) for group in encoder.get_input_groups()]
        positions: list[list[int]] = [[] for _ in encoders]
        for position, (_, index) in enumerate(sorted(inputs)):
            positions[index].append(position)
        encoders = [
            encoder.model_copy(update={"positions": own}) for encoder, own in zip(encoders, positions, strict=True)
        ]
        return cls(encoders=encoders, table_schema=table.create_stored_schema())

    @classmethod
    def create_identity(cls, names: list[str], by_position: bool) -> Self:
        """Pass numbers through, for an imported network. Their training range is unknown, so none is flagged."""
        encoders: list[FeatureEncoder] = [
            NumberEncoder(name=name, positions=[position], low=-limits.MAX_MAGNITUDE, high=limits.MAX_MAGNITUDE)
            for position, name in enumerate(names)
        ]
        return cls(encoders=encoders, table_schema=StoredSchema(names=names), by_position=by_position)

    @model_validator(mode="after")
    def _validate_positions(self) -> Self:
        positions = sorted(position for encoder in self.encoders for position in encoder.positions)
        if not positions or positions != list(range(len(positions))):
            raise ValueError("positions must cover 0 to the input width, each once")
        for encoder in self.encoders:
            scale = encoder.get_scale()
            if len(encoder.positions) != len(encoder.get_input_groups()) or (scale and scale.spread <= 0):
                raise ValueError(f"column {encoder.name!r} has the wrong number of positions, or a spread <= 0")
        return self

    @cached_property
    def shape(self) -> InputShape:
        groups = [group for encoder in self.encoders for group in encoder.get_input_groups()]
        vocabulary_sizes = tuple(size for encoder in self.encoders if (size := encoder.get_vocabulary_size()))
        return InputShape(len(groups), groups.count(InputGroup.NUMERIC), vocabulary_sizes)

    @property
    def feature_names(self) -> list[str]:
        return [encoder.name for encoder in self.encoders]

    def apply_log_scales(self, features: Sequence[Feature], row_indices: np.ndarray, scaling: str) -> Self | None:
        """Return a copy with its skewed numbers on a logarithmic scale, if it has any."""
        scales: dict[str, Scale] = {}
        for feature in features:
            if not isinstance(feature.encoder, NumberEncoder):
                continue
            if is_skewed(values := np.asarray(feature.values)[row_indices]):
                scales[feature.name] = fit_log_scale(values, scaling, clip=True)
        encoders = [e.model_copy(update={"scale": scales[e.name]}) if e.name in scales else e for e in self.encoders]
        return self.model_copy(update={"encoders": encoders}) if scales else None

    def get_imputed_names(self) -> list[str]:
        return [e.name for e in self.encoders if isinstance(e, ScalarEncoder) and e.has_missing_indicator]

    def describe_features(self) -> Message:
        names_by_label: dict[str, list[str]] = {}
        for encoder in self.encoders:
            names_by_label.setdefault(encoder.label, []).append(encoder.name)
        imputed = self.get_imputed_names()
        return Message(
            "features_used",
            count=len(self.encoders),
            types=[Message("feature_type", label=label, columns=names) for label, names in names_by_label.items()],
            imputation=Message("imputed_columns", columns=imputed) if imputed else None,
        )

    def describe_inputs(self) -> list[InputDescription]:
        by_position = {
            position: description
            for encoder in self.encoders
            for position, description in zip(encoder.positions, encoder.describe_inputs(), strict=True)
        }
        return [by_position[position] for position in sorted(by_position)]

    def transform(self, values: Sequence[Values], scaled: bool = True) -> np.ndarray:
        x = np.empty((len(values[0]), self.shape.width), np.float32 if scaled else np.float64)
        for encoder, column in zip(self.encoders, values, strict=True):
            for position, vector in zip(encoder.positions, encoder.transform(column, scaled), strict=True):
                x[:, position] = vector
        return x

    def inverse_transform(self, x: np.ndarray) -> np.ndarray | None:
        """Recover the columns, if all are plain numbers."""
        columns = [column for encoder in self.encoders if (column := encoder.inverse_transform(x)) is not None]
        return np.column_stack(columns) if len(columns) == len(self.encoders) else None

    def read_values(self, table: Table) -> list[Values]:
        """Read the model's columns from another table, by name."""
        matches = {name: table.find_column(name) for name in self.feature_names}
        if missing := [name for name, match in matches.items() if match is None]:
            hint = Message("hint_transposed" if table.has_names_in_first_column(missing) else "hint_add_columns")
            raise UserError("missing_columns", role=table.role, columns=missing, present=table.names, hint=hint)
        duplicates = [
            name
            for name, match in matches.items()
            if match in table.schema.duplicate_names and f"{name} (2)" not in self.table_schema.names
        ]
        if duplicates:
            raise UserError("duplicate_feature_columns", role=table.role, columns=duplicates)
        return [encoder.read_values(table, str(matches[encoder.name])) for encoder in self.encoders]


def _share_scale(
    encoders: list[FeatureEncoder], features: Sequence[Feature], row_indices: np.ndarray
) -> list[FeatureEncoder]:
    numeric = [(e, feature) for e, feature in zip(encoders, features, strict=True) if isinstance(e, NumberEncoder)]
    if not numeric:
        return encoders
    scale = fit_shared_scale(np.nan_to_num(np.asarray(f.values[row_indices]), nan=e.fill_value) for e, f in numeric)
    return [e.model_copy(update={"scale": scale}) if isinstance(e, NumberEncoder) else e for e in encoders]
