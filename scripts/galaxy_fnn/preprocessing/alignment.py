"""Name the columns of a table that cannot be matched to a model by their names."""

from collections.abc import Sequence

from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.io.ids import detect_id_column
from galaxy_fnn.io.table import Table
from galaxy_fnn.preprocessing.transformer import ColumnTransformer


def infer_column_names(
    transformer: ColumnTransformer, table: Table, targets: Sequence[str], reserved: Sequence[int | str] = ()
) -> list[str] | None:
    """Return names by position if this table or the training table has no header, and otherwise None.

    `reserved` selects the columns to which the user has given another role, as id or target.
    """
    stored = transformer.table_schema
    if transformer.by_position:
        return _name_in_order(
            transformer, table, {*table.find_columns(targets), *table.select_columns(reserved, "target")}
        )
    if table.schema.transposed or (stored.has_header and table.schema.has_header):
        return None
    width = len(table.get_used_names()) if table.schema.has_header else len(table.names)
    features = set(transformer.feature_names)
    layouts = [
        stored.names,
        [name for name in stored.names if name not in targets],
        [name for name in stored.names if name in features or name in targets],
        transformer.feature_names,
    ]
    layouts = [list(names) for names in dict.fromkeys(map(tuple, layouts)) if len(names) == width]
    if not layouts:
        raise UserError("column_count_mismatch", role=table.role, count=width, expected=len(stored.names))
    if len(layouts) > 1:
        layouts = [names for names in layouts if _fits_layout(transformer, table, names, reserved)] or layouts[:1]
    if len(layouts) > 1:
        raise UserError("ambiguous_columns", role=table.role, first=layouts[0], second=layouts[1])
    table.add_diagnostic(Message("columns_named_by_position", names=layouts[0]))
    return layouts[0]


def align_columns(
    transformer: ColumnTransformer, table: Table, targets: Sequence[str], reserved: Sequence[int | str] = ()
) -> Table:
    names = infer_column_names(transformer, table, targets, reserved)
    return table.rename_columns(names) if names else table


def _fits_layout(transformer: ColumnTransformer, table: Table, names: list[str], reserved: Sequence[int | str]) -> bool:
    """Whether every feature can be read, with known categories, and none is a column that has another role."""
    table = table.rename_columns(names)
    try:
        values = transformer.read_values(table)
        if set(table.select_columns(reserved, "id")) & set(transformer.feature_names):
            return False
    except UserError:
        return False
    pairs = zip(transformer.encoders, values, strict=True)
    return not any(mask.all() for encoder, column in pairs for mask in encoder.find_anomalies(column).values())


def _name_in_order(transformer: ColumnTransformer, table: Table, reserved: set[str]) -> list[str]:
    names = [name for name in table.get_used_names() if name not in reserved]
    if id_column := detect_id_column(table, table.columns.keys() - names):
        names.remove(id_column)
    if len(names) != len(transformer.encoders):
        raise UserError(
            "input_count_mismatch",
            expected=len(transformer.encoders),
            role=table.role,
            count=len(names),
            first=names[:2],
            last=names[-1:],
        )
    table.add_diagnostic(Message("inputs_taken_in_order", first=names[0], last=names[-1]))
    new_names = dict(zip(names, transformer.table_schema.names, strict=True))
    return [new_names.get(name, name) for name in table.names]
