"""Format users' values and counts for messages and reports."""

import re
from collections.abc import Iterable

MAX_NAME_LENGTH = 48


def quote_value(value: object, max_length: int = 60) -> str:
    """Quote `value` on one line, with control characters escaped."""
    text = "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(value)[: max_length + 1])
    return f'"{text}"' if len(text) <= max_length else f'"{text[:max_length]}..."'


def shorten_text(text: str, max_length: int) -> str:
    """Keep mostly the end, where paths, taxa and numbered names differ."""
    if len(text) <= max_length:
        return text
    head_length = max_length // 3
    return f"{text[:head_length]}…{text[head_length + 1 - max_length :]}"


def format_name(name: str) -> str:
    """Quote a name in a list. Of a lineage such as k__Bacteria;p__Firmicutes;g__Blautia, the last rank names it."""
    ranks = [rank for rank in re.split(r"[;|]\s*", name) if rank and not rank.endswith("__")]
    if len(name) > MAX_NAME_LENGTH and len(ranks) > 2:
        name = f"…{ranks[-1]}"
    return quote_value(shorten_text(name, MAX_NAME_LENGTH))


def format_list(values: Iterable[object], max_count: int = 5) -> str:
    """Format the first `max_count` values, with text quoted, and count the rest."""
    values = list(values)
    text = ", ".join(str(value) if isinstance(value, int) else format_name(str(value)) for value in values[:max_count])
    return text if len(values) <= max_count else f"{text} and {len(values) - max_count:,} more"


def format_count(count: int, noun: str) -> str:
    """As in "1 row" or "2,000 classes"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}es" if noun.endswith("s") else f"{count:,} {noun}s"
