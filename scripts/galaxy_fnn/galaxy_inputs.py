"""Convert the JSON that Galaxy writes for a filled-in form to flat option values."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from galaxy_fnn.options.declaration import ON_REQUEST_SUFFIX, ColumnSelection, Options


def read_galaxy_inputs(path: Path, options: type[Options]) -> dict[str, Any]:
    return _extract_values(json.loads(path.read_bytes()), options)


def _extract_values(form: dict[str, Any], options: type[Options]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in _flatten_form(form):
        if not (option := options.get_declarations().get(name)):
            continue
        if value is None or value == "":  # 0 and false are values
            if option.type is str and not option.optional:
                values[name] = ""  # a text field that the user has cleared
        elif option.item_options:
            values[name] = [_extract_values(item, option.item_options) for item in value]
        elif option.type == ColumnSelection and isinstance(value, str):
            values[name] = _parse_selection(value)
        elif option.type == list[Path]:
            values[name] = [path for path in value if path]
        else:
            values[name] = value
    return values


def _parse_selection(text: str) -> list[str]:
    """A saved workflow may hold several column numbers as a list, which Galaxy passes to a text field as ['3', '4']."""
    if re.fullmatch(r"\['\d+'(, '\d+')*\]", text):
        return re.findall(r"\d+", text)
    return [text] if text.strip() else []


def _flatten_form(form: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Sections and conditionals only arrange the form."""
    for name, value in form.items():
        if isinstance(value, dict):
            yield from _flatten_form(value)
        elif name.endswith(ON_REQUEST_SUFFIX):
            yield from (pair for item in value for pair in _flatten_form(item))
        else:
            yield name, value
