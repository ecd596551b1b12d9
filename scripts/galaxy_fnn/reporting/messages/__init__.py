"""The text of every error and diagnostic, by code, from the TOML files beside this one.

A template is a `str.format` string over the record's fields, with these additions:

    {--task}            an option, named for both the form and the command line
    {name:option}       the same, for an option that a field names
    {value:quote}       a user's value, quoted and shortened; `quote=20` sets the length
    {values:list}       the first five, quoted, and a count of the rest; `list=8` sets the number
    {values:join}       all, unquoted, with commas; `join= or ` sets the separator
    {count:count=row}   "1 row" or "2 rows"; for a list, its length
    {hint:sentence}     a space and the value, or nothing for None

Any other field that is None is left out.
"""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any

from galaxy_fnn.errors import Message
from galaxy_fnn.options import format_option
from galaxy_fnn.text import format_count, format_list, quote_value

CONVERTERS: dict[str, Callable[[Any, str], str]] = {
    "option": lambda name, _: format_option(name),
    "quote": lambda value, length: quote_value(value, int(length or 60)),
    "list": lambda values, count: format_list(values, int(count or 5)) or "nothing",
    "join": lambda values, separator: (separator or ", ").join(map(str, values)),
    "count": lambda count, noun: format_count(len(count) if isinstance(count, list) else count, noun),
    "sentence": lambda value, _: f" {value}",
}


class _MessageFormatter(Formatter):
    def get_value(self, key: int | str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if isinstance(key, str) and key.startswith("--"):
            return format_option(key.removeprefix("--").replace("-", "_"))
        return super().get_value(key, args, kwargs)

    def format_field(self, value: Any, format_spec: str) -> str:
        if value is None:
            return ""
        name, _, argument = format_spec.partition("=")
        return CONVERTERS[name](value, argument) if name in CONVERTERS else format(value, format_spec)


@cache
def load_templates() -> dict[str, str]:
    paths = sorted(Path(__file__).parent.glob("*.toml"))
    return {code: text for path in paths for code, text in tomllib.loads(path.read_text(encoding="utf-8")).items()}


def render_message(message: Message) -> str:
    return _MessageFormatter().vformat(load_templates()[message.code], (), message.fields)
