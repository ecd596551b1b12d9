"""The base of all state that is fitted on training rows and stored as JSON."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator


class StoredModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


def create_registry_validator(registry: Mapping[str, type[StoredModel]], key: str) -> PlainValidator:
    """Load a field as the class that `registry` has under the value of `key`."""

    def load_instance(value: Any) -> StoredModel:
        if isinstance(value, StoredModel):
            return value
        if not isinstance(value, dict) or str(value.get(key)) not in registry:
            raise ValueError(f"{key} must be one of {list(registry)}")
        return registry[value[key]].model_validate({name: item for name, item in value.items() if name != key})

    return PlainValidator(load_instance)


def create_registry_serializer(registry: Mapping[str, type[StoredModel]], key: str) -> PlainSerializer:
    """Store a field with its class's name in `registry` under `key`."""
    names = {registered: name for name, registered in registry.items()}
    return PlainSerializer(lambda value, info: {key: names[type(value)], **value.model_dump(mode=info.mode)})
