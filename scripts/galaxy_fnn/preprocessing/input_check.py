"""The `input_check` column of predictions.tsv, which flags rows that are unlike the training rows."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from galaxy_fnn.errors import Message
from galaxy_fnn.preprocessing.features.base import Values
from galaxy_fnn.preprocessing.transformer import ColumnTransformer

MAX_FLAGS_PER_ROW = 3


class InputCheck:
    """Accumulates its counts over all batches of a table."""

    def __init__(self, transformer: ColumnTransformer) -> None:
        self.transformer = transformer
        self.row_counts: Counter[str] = Counter()
        self.columns: dict[str, dict[str, None]] = {}

    def flag_rows(self, values: Sequence[Values]) -> pa.Array:
        flags, counts = np.full(len(values[0]), "", dtype=object), np.zeros(len(values[0]), int)
        masks: dict[str, np.ndarray] = {}
        for encoder, column in zip(self.transformer.encoders, values, strict=True):
            for anomaly, mask in encoder.find_anomalies(column).items():
                if mask.any():
                    counts += mask
                    flags[mask & (counts <= MAX_FLAGS_PER_ROW)] += f"; {encoder.name}: {anomaly}"
                    masks[anomaly] = masks.get(anomaly, False) | mask
                    self.columns.setdefault(anomaly, {})[encoder.name] = None
        self.row_counts.update({anomaly: int(mask.sum()) for anomaly, mask in masks.items()})
        for index in np.flatnonzero(counts):
            flags[index] = flags[index].removeprefix("; ")
            if counts[index] > MAX_FLAGS_PER_ROW:
                flags[index] += f"; and {counts[index] - MAX_FLAGS_PER_ROW:,} more"
        flags[counts == 0] = "ok"
        return pa.array(flags, pa.string())

    def get_diagnostics(self) -> list[Message]:
        return [
            Message("flagged_rows", count=count, anomaly=anomaly, columns=list(self.columns[anomaly]))
            for anomaly, count in self.row_counts.items()
        ]
