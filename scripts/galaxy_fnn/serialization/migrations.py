"""Convert the metadata of a model.h5 in an earlier format to the current one."""

from typing import Any

# Format 1 omitted fields at their defaults, which are still the defaults of these classes.
FORMAT_1_KEYS = {
    "encoder": "transformer",
    "targets": "task",
    "columns": "encoders",
    "typical": "baseline",
    "listed": "is_list_column",
    "reach": "bounds",
    "fill": "fill_value",
    "marks_gaps": "has_missing_indicator",
    "words_are_gaps": "coerces_text",
    "embedded": "embedded_count",
    "cycles": "periods",
}


def migrate_model(values: dict[str, Any], version: int) -> dict[str, Any]:
    if version == 1:
        config = values.pop("spec")
        values = _rename_keys(values) | {"config": config}
        transformer = values["transformer"]
        transformer["table_schema"] = {
            "names": transformer.pop("table_names"),
            "has_header": transformer.pop("had_header"),
        }
    return values


def _rename_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {FORMAT_1_KEYS.get(key, key): _rename_keys(item) for key, item in value.items()}
    return [_rename_keys(item) for item in value] if isinstance(value, list) else value
