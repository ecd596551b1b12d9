"""Follow one row through a network: forward, backward, and one step of gradient descent."""

from pathlib import Path

from galaxy_fnn.datasets.evaluation_set import read_evaluation_set
from galaxy_fnn.errors import Message, UserError, log_messages
from galaxy_fnn.inspection.tracing import trace_row
from galaxy_fnn.io.samples import Samples
from galaxy_fnn.options.tools import TraceOptions
from galaxy_fnn.reporting import tracing
from galaxy_fnn.reporting.trace_table import write_trace_table
from galaxy_fnn.serialization.model_file import read_model


def run_command(options: TraceOptions, output_directory: Path) -> None:
    model = read_model(options.model)
    metadata, member_count = model.metadata, len(model.member_weights)
    if options.member > member_count:
        raise UserError("member_not_found", number=options.member, count=member_count)
    data = read_evaluation_set(options, metadata, requires_targets=False)
    index = _find_row(data.samples, (options.row or "").strip())
    is_known = index in data.rows.labeled_indices and metadata.task.get_known_mask(data.y_true)[index]
    y_true = data.y_true[[index]] if is_known else None
    trace = trace_row(model, options.member - 1, data.x[[index]], y_true, options.learning_rate)
    diagnostics = [*data.diagnostics, *write_trace_table(output_directory / "trace.tsv", trace)]
    if member_count > 1:
        diagnostics.append(Message("traced_member", number=options.member, count=member_count))
    summary = tracing.describe_trace(trace, str(data.samples.get_ids()[index].as_py()))
    log_messages(*diagnostics, summary)
    tracing.write_report(trace, metadata, summary, diagnostics, output_directory, options.png)


def _find_row(samples: Samples, row: str) -> int:
    """`row` is an id, a number from 1, or empty for the first."""
    if not row:
        return 0
    ids = samples.get_ids()
    if samples.id_column and (index := ids.index(row).as_py()) >= 0:
        return int(index)
    if row.isdecimal() and len(row) < 12 and 1 <= int(row) <= len(ids):
        return int(row) - 1
    hint = Message("hint_row_ids", ids=ids[:3].to_pylist()) if samples.id_column else None
    raise UserError("row_not_found", value=row, count=len(ids), hint=hint)
