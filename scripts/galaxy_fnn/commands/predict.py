"""Predict every row of a table, batch by batch, so that memory does not grow with the rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from galaxy_fnn.datasets.preprocessor import Preprocessor
from galaxy_fnn.datasets.streaming import read_aligned_batches
from galaxy_fnn.errors import Message, log_messages
from galaxy_fnn.estimator import load_model
from galaxy_fnn.io.ids import get_row_ids, select_id_column
from galaxy_fnn.io.prefetch import prefetch_items
from galaxy_fnn.io.writing import write_header, write_rows
from galaxy_fnn.options.tools import PredictOptions
from galaxy_fnn.preprocessing.input_check import InputCheck


@dataclass(frozen=True)
class EncodedBatch:
    ids: dict[str, pa.Array]
    x: np.ndarray
    flags: pa.Array
    diagnostics: list[Message]


def run_command(options: PredictOptions, output_directory: Path) -> None:
    estimator = load_model(options.model).set_decision_rule(options.threshold, options.level)
    check, row_count = InputCheck(estimator.metadata.transformer), 0
    with (output_directory / "predictions.tsv").open("wb") as file:
        for batch in prefetch_items(_encode_batches(options, estimator.metadata, check)):
            columns = (
                batch.ids
                | estimator.predict_encoded(batch.x, row_count).format_columns()
                | {"input_check": batch.flags}
            )
            if not row_count:
                write_header(file, list(columns))
            write_rows(file, list(columns.values()))
            row_count += len(batch.x)
    log_messages(
        *batch.diagnostics,
        Message("predicted", count=row_count),
        *check.get_diagnostics(),
        *estimator.metadata.check_interval_level(),
    )


def _encode_batches(options: PredictOptions, preprocessor: Preprocessor, check: InputCheck) -> Iterator[EncodedBatch]:
    transformer, targets, row_count = preprocessor.transformer, preprocessor.task.names, 0
    for table in read_aligned_batches(preprocessor, options):
        values = transformer.read_values(table)
        if not row_count:
            model_columns = set(table.find_columns([*transformer.feature_names, *targets]))
            id_column = select_id_column(table, options.id, preprocessor.id_column, model_columns)
        ids = {id_column or "row": get_row_ids(table, id_column, row_count)}
        yield EncodedBatch(ids, transformer.transform(values), check.flag_rows(values), table.schema.diagnostics)
        row_count += len(table)
