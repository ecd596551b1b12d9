"""How an option is declared. Forms, flags, validation and the reference docs all read these declarations.

Options are flat. A form's sections and conditionals are only presentation, described by `FormField`.
"""

import difflib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Self, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from galaxy_fnn.errors import Message, UserError

REQUIRED: Any = ...

# Columns as the user gave them: names, numbers and ranges.
ColumnSelection = list[int | str]
ON_REQUEST_SUFFIX = "_on_request"  # of the Galaxy repeat that holds such an option


@dataclass(frozen=True)
class FormField:
    """What a declaration says beyond type, bounds, default, label and help."""

    section: str = ""
    choices: Mapping[str, str] | None = None  # value -> label
    when: tuple[str, ...] = ()  # a selector's name, then its values under which this option applies
    required_when: tuple[str, ...] = ()  # values of that selector under which the form requires this option
    formats: str = ""  # Galaxy datatypes
    pattern: str = ""  # a regular expression for typed text
    form_only: bool = False  # it only arranges the form or the history, so it has no flag
    spec_only: bool = False  # a key of spec.json that has neither a field nor a flag
    # Galaxy refuses a saved workflow that lacks a value for any field. So an option newer than the first release
    # shows as an "Insert" button, which may be absent.
    on_request: bool = False


def declare_option(
    default: Any, label: str, help: str = "", *, low: float | None = None, high: float | None = None, **form: Any
) -> Any:
    field = Field(default, title=label, description=help, ge=low, le=high)
    field.metadata.append(FormField(**form))
    return field


def declare_selector(label: str, choices: Mapping[str, str], help: str = "", **form: Any) -> Any:
    """Declare a select field that only arranges the form. Its first choice is preselected."""
    return declare_option(None, label, help, choices=choices, form_only=True, **form)


@dataclass(frozen=True)
class Declaration:
    """One option, as the form, the command line and the docs need it."""

    name: str
    type: Any  # the annotation, without `| None`
    optional: bool
    default: Any
    label: str
    help: str
    low: float | None
    high: float | None
    form: FormField

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def item_options(self) -> "OptionsClass | None":
        """The options of each item, if this option is a list of forms."""
        item = get_args(self.type)[0] if get_origin(self.type) is list else None
        return item if isinstance(item, type) and issubclass(item, Options) else None


class Options(BaseModel):
    """Validators report a mistake as `ValueError(Message(...))`, to which pydantic adds the location."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    @cache
    def get_declarations(cls) -> dict[str, Declaration]:
        declarations = {}
        for name, field in cls.model_fields.items():
            is_union = get_origin(field.annotation) in (Union, UnionType)
            types = get_args(field.annotation) if is_union else (field.annotation,)
            declarations[name] = Declaration(
                name=name,
                type=next(member for member in types if member is not NoneType),
                optional=NoneType in types,
                default=REQUIRED if field.is_required() else field.default,
                label=field.title or name,
                help=field.description or "",
                low=next((rule.ge for rule in field.metadata if hasattr(rule, "ge")), None),
                high=next((rule.le for rule in field.metadata if hasattr(rule, "le")), None),
                form=next(item for item in field.metadata if isinstance(item, FormField)),
            )
        return declarations

    @classmethod
    def get_interface_declarations(cls) -> dict[str, Declaration]:
        """Return those that forms and the command line offer."""
        return {name: option for name, option in cls.get_declarations().items() if not option.form.spec_only}

    @classmethod
    def validate_options(cls, values: Any, *context: Message) -> Self:
        """Validate `values`, and raise the first failure as a `UserError` with `context`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise cls._convert_failure(error.errors()[0]).add_context(*context) from None

    def is_applicable(self, option: Declaration) -> bool:
        if not option.form.when:
            return True
        selector, *values = option.form.when
        return getattr(self, selector) in (None, *values)

    def get_applicable_values(self) -> dict[str, Any]:
        """Return the options that have an effect, as plain JSON values."""
        values = {}
        for name, option in self.get_declarations().items():
            if self.is_applicable(option):
                value = getattr(self, name)
                values[name] = [item.get_applicable_values() for item in value] if option.item_options else value
        return values

    def copy_with(self, **changes: Any) -> Self:
        """Options that the changes make inapplicable return to their defaults."""
        return self.validate_options(self.model_copy(update=changes).get_applicable_values())

    @model_validator(mode="after")
    def _validate_choices(self) -> Self:
        first_by_selector: dict[str, Declaration] = {}
        for name, option in self.get_declarations().items():
            value, form = getattr(self, name), option.form
            if form.choices and value is not None and value not in form.choices:
                raise ValueError(Message("invalid_choice", name=name, value=value, choices=list(form.choices)))
            if not form.when or value == option.default:
                continue
            selector, *choices = form.when
            if not self.is_applicable(option):
                selected = getattr(self, selector)
                raise ValueError(
                    Message("inapplicable_option", name=name, selector=selector, selected=selected, choices=choices)
                )
            first = first_by_selector.setdefault(selector, option)
            if not set(first.form.when[1:]) & set(choices):
                raise ValueError(Message("exclusive_options", first=first.flag, second=option.flag))
        return self

    @classmethod
    def _convert_failure(cls, failure: Any) -> UserError:
        context, name, known_names = [], "", list(cls.model_fields)
        for step in failure["loc"]:
            if isinstance(step, int):
                context, name = [Message("in_item", item=name.removesuffix("s").capitalize(), number=step + 1)], ""
            elif not name:
                name = step
                if (option := cls.get_declarations().get(step)) and option.item_options:
                    known_names = list(option.item_options.model_fields)
        if failure["type"] == "value_error":
            (message,) = failure["ctx"]["error"].args
            error = UserError(message.code, **message.fields)
        elif failure["type"] == "missing":
            error = UserError("missing_option", name=name)
        elif failure["type"] == "extra_forbidden":
            similar = difflib.get_close_matches(name, known_names)
            hint = Message("hint_similar_names", names=similar) if similar else Message("hint_remove")
            error = UserError("unknown_option", name=name, hint=hint)
        else:
            expected = failure["msg"].replace("Input should", "it should")
            error = UserError("invalid_value", name=name or "the value", value=failure["input"], expected=expected)
        return error.add_context(*context)


type OptionsClass = type[Options]


def _iterate_subclasses(parent: OptionsClass) -> Iterator[OptionsClass]:
    for child in parent.__subclasses__():
        yield child
        yield from _iterate_subclasses(child)


def format_option(name: str) -> str:
    """Name an option so that both a Galaxy user and a command-line user can find it."""
    owner = next(options for options in _iterate_subclasses(Options) if name in options.model_fields)
    option = owner.get_declarations()[name]
    return f'"{option.label}" ({option.flag})'
