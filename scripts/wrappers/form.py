"""Generate a Galaxy form from option declarations."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import galaxyxml.tool.parameters as gx
from lxml import etree

from galaxy_fnn.options.declaration import ON_REQUEST_SUFFIX, REQUIRED, Declaration, Options
from galaxy_fnn.options.tables import TABLE_FORMATS
from wrappers.state import get_repeat_items

DATATYPES = {"tsv": "tabular", "keras": "zip", "mat": "binary"}  # by suffix, where Galaxy's name differs
MAX_SLIDER_VALUE = 100  # Galaxy draws a slider for a number with both min and max


def make_slug(title: str) -> str:
    return "_".join(title.lower().replace(",", "").split())


def build_form(
    options: type[Options], first_options: tuple[str, ...] = (), sections: tuple[str, ...] = ()
) -> list[Any]:
    """`first_options` and `sections` come in the given order; the others as they were declared."""
    declarations = sorted(
        options.get_interface_declarations().values(),
        key=lambda d: first_options.index(d.name) if d.name in first_options else len(first_options),
    )
    items = _create_items([option for option in declarations if not option.form.when], declarations, branch="")
    section_names = [make_slug(title) for title in sections]
    return sorted(items, key=lambda item: section_names.index(item.name) + 1 if item.name in section_names else 0)


def _create_items(visible: list[Declaration], declarations: list[Declaration], branch: str) -> list[Any]:
    top_level, sections = [], {}
    for option in visible:
        item = _create_item(option, declarations, branch)
        if title := option.form.section:
            if title not in sections:
                sections[title] = gx.Section(make_slug(title), title, expanded=False)
            sections[title].append(item)
        else:
            top_level.append(item)
    return [*top_level, *sections.values()]


def _create_item(option: Declaration, declarations: list[Declaration], branch: str) -> Any:
    if items := option.item_options:
        repeat = gx.Repeat(option.name, option.label, help=option.help)
        for item in build_form(items):
            repeat.append(item)
        return repeat
    if option.form.on_request:
        repeat = gx.Repeat(option.name + ON_REQUEST_SUFFIX, option.label, max=1)
        repeat.append(_create_param(option, branch))
        return repeat
    dependents = [other for other in declarations if other.form.when[:1] == (option.name,)]
    if not dependents:
        return _create_param(option, branch)
    conditional = gx.Conditional(f"{option.name}_choice")
    conditional.node.attrib.pop("label", None)
    conditional.append(_create_param(option, branch))
    for value in option.form.choices or ():
        when = gx.When(value)
        for item in _create_items([other for other in dependents if value in other.form.when[1:]], declarations, value):
            when.append(item)
        conditional.append(when)
    return conditional


def _create_param(option: Declaration, branch: str) -> Any:
    """`branch` is the selector's value under which the option is shown."""
    form = option.form
    attributes = {"name": option.name, "label": option.label, "help": option.help}
    is_required = option.default is REQUIRED or branch in form.required_when or bool(form.pattern and option.default)
    if form.choices:
        param = gx.SelectParam(
            options=dict(form.choices), default=option.default or next(iter(form.choices)), **attributes
        )
    elif form.formats:
        param = _create_data_param(option, is_required, attributes)
    elif option.type is bool:
        param = gx.BooleanParam(checked=option.default, truevalue="true", falsevalue="false", **attributes)
    elif option.type in (int, float):
        param = _create_number_param(option, attributes)
    else:
        param = _create_text_param(option, is_required, attributes)
    if not option.help:
        param.node.attrib.pop("help", None)
    return param


def _create_data_param(option: Declaration, is_required: bool, attributes: dict[str, str]) -> Any:
    multiple, optional = option.type is not Path or None, None if is_required else True
    param = gx.DataParam(format=option.form.formats, multiple=multiple, optional=optional, **attributes)
    if option.form.formats == TABLE_FORMATS:
        message = "This is a spec, model, report or picture. Choose a table."
        validator = etree.SubElement(param.node, "validator", type="expression", message=message)
        validator.text = "value is None or value.ext not in ('json', 'h5', 'pdf', 'png')"
    return param


def _create_number_param(option: Declaration, attributes: dict[str, str]) -> Any:
    param_class = gx.IntegerParam if option.type is int else gx.FloatParam
    value = "" if option.default is None else option.default
    param = param_class(value=value, optional=option.optional or None, min=option.low, max=option.high, **attributes)
    if (option.high or 0) > MAX_SLIDER_VALUE:
        etree.SubElement(param.node, "validator", type="in_range", max=param.node.attrib.pop("max"))
    return param


def _create_text_param(option: Declaration, is_required: bool, attributes: dict[str, str]) -> Any:
    param = gx.TextParam(
        value=option.default if isinstance(option.default, str) else "", optional=not is_required, **attributes
    )
    # The text goes into a JSON file and never reaches a shell, so it need not be sanitized.
    etree.SubElement(param.node, "sanitizer", sanitize="false")
    if is_required:
        etree.SubElement(param.node, "validator", type="empty_field")
    if option.form.pattern:
        etree.SubElement(param.node, "validator", type="regex", message=option.help).text = option.form.pattern
    return param


def create_test_inputs(form: Any, values: Mapping[str, Any]) -> list[Any]:
    """Return the elements with which a tool test gives flat option values to a nested form."""
    elements = []
    for node in form:
        name = node.get("name")
        if node.tag == "param" and name in values:
            elements.append(_create_test_param(node, values[name]))
        elif node.tag == "repeat":
            elements += [
                _create_group("repeat", name, create_test_inputs(node, item)) for item in get_repeat_items(node, values)
            ]
        elif node.tag == "section" and (children := create_test_inputs(node, values)):
            elements.append(_create_group("section", name, children))
        elif node.tag == "conditional":
            selector = node[0]
            selected = values.get(selector.get("name"), selector.find("option[@selected]").get("value"))
            branch = create_test_inputs(node.find(f"when[@value='{selected}']"), values)
            if branch or selector.get("name") in values:
                elements.append(_create_group("conditional", name, [_create_test_param(selector, selected), *branch]))
    return elements


def _create_test_param(node: Any, value: Any) -> Any:
    param = etree.Element(
        "param", name=node.get("name"), value=str(value).lower() if isinstance(value, bool) else str(value)
    )
    if node.get("type") == "data":
        suffix = Path(value).suffix[1:]
        param.set("ftype", DATATYPES.get(suffix, suffix))
    return param


def _create_group(tag: str, name: str, children: list[Any]) -> Any:
    element = etree.Element(tag, name=name)
    element.extend(children)
    return element
