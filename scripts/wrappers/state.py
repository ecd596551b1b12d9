"""Flat option values, in the nested shapes that Galaxy's workflows and API take."""

from collections.abc import Mapping
from typing import Any

from galaxy_fnn.options.declaration import ON_REQUEST_SUFFIX


def create_full_state(form: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    """Include the default of every option that is not given."""
    state: dict[str, Any] = {}
    for node in form:
        name = node.get("name")
        if node.tag == "param":
            state[name] = values.get(name, _get_default(node))
        elif node.tag == "repeat":
            state[name] = [create_full_state(node, item) for item in get_repeat_items(node, values)]
        else:
            state[name] = create_full_state(_get_visible_children(node, values), values)
    return state


def flatten_state(form: Any, values: Mapping[str, Any], path: str = "") -> dict[str, Any]:
    """Return only the given options, under names such as `test_data|test_table`."""
    flattened: dict[str, Any] = {}
    for node in form:
        name = node.get("name")
        if node.tag == "repeat":
            for index, item in enumerate(get_repeat_items(node, values)):
                flattened |= flatten_state(node, item, f"{path}{name}_{index}|")
        elif node.tag != "param":
            flattened |= flatten_state(_get_visible_children(node, values), values, f"{path}{name}|")
        elif name in values:
            flattened[path + name] = values[name]
    return flattened


def get_repeat_items(repeat: Any, values: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    name = repeat.get("name")
    if name.endswith(ON_REQUEST_SUFFIX):
        return [values] if name.removesuffix(ON_REQUEST_SUFFIX) in values else []
    return list(values.get(name, ()))


def _get_visible_children(group: Any, values: Mapping[str, Any]) -> list[Any]:
    if group.tag == "section":
        return list(group)
    selector = group[0]
    return [selector, *group.find(f"when[@value='{values.get(selector.get('name'), _get_default(selector))}']")]


def _get_default(param: Any) -> Any:
    if param.get("type") == "select":
        return param.find("option[@selected]").get("value")
    return param.get("checked") == "true" if param.get("type") == "boolean" else param.get("value") or None
