"""Read and write spec.json, and the versioned JSON that all stored files share."""

import json
from pathlib import Path
from typing import Any

from galaxy_fnn import limits
from galaxy_fnn.errors import Message, UserError
from galaxy_fnn.options.config import ModelConfig

FORMAT_VERSION = 2


def write_spec(path: Path, spec: ModelConfig) -> None:
    path.write_text(dump_versioned_json(spec.get_applicable_values(), indent=2) + "\n", encoding="utf-8")


def read_spec(path: Path) -> ModelConfig:
    hint = Message("hint_choose_spec")
    if (size := path.stat().st_size) > limits.MAX_SPEC_BYTES:
        raise UserError("spec_too_large", size=size, limit=limits.MAX_SPEC_BYTES, hint=hint)
    values, _ = load_versioned_json(path.read_bytes(), "spec", hint)  # the keys are the same in all formats
    return ModelConfig.validate_options(values, Message("in_spec"))


def dump_versioned_json(values: dict[str, Any], indent: int | None = None) -> str:
    return json.dumps({"format_version": FORMAT_VERSION, **values}, indent=indent)


def load_versioned_json(content: bytes, role: str, hint: Message) -> tuple[dict[str, Any], int]:
    """Return the fields of a stored file, and its format version. `role` names the file in errors."""
    try:
        values = json.loads(content)
    except (ValueError, RecursionError) as error:
        location = None
        if isinstance(error, json.JSONDecodeError):
            location = Message("json_location", line=error.lineno, reason=error.msg)
        raise UserError("invalid_json", role=role, location=location, hint=hint) from None
    if not isinstance(values, dict) or "format_version" not in values:
        raise UserError("missing_format_version", role=role, hint=hint)
    version = values.pop("format_version")
    if type(version) is not int or not 1 <= version <= FORMAT_VERSION:
        raise UserError("unsupported_format_version", role=role, version=version, supported=FORMAT_VERSION)
    return values, version
