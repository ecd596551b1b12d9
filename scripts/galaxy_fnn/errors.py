"""Errors and diagnostics as records: a stable code and its fields. `reporting/messages/` has their text."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

logger = logging.getLogger("galaxy_fnn")

PROMINENT_PREFIXES = ("dropped_", "skipped_", "ignored_", "unused_", "uncalculated_", "missing_codes", "leak_")


@dataclass(init=False)
class Message:
    """A diagnostic, or the content of an error. A field may hold another `Message`, such as a hint."""

    code: str
    fields: dict[str, Any]

    def __init__(self, code: str, /, **fields: Any) -> None:
        self.code, self.fields = code, fields

    @property
    def is_prominent(self) -> bool:
        """Whether it belongs on a report's first page: it names a leak, or data that was left out."""
        return self.code.startswith(PROMINENT_PREFIXES)

    def __str__(self) -> str:
        from galaxy_fnn.reporting.messages import render_message

        return render_message(self)


class UserError(Exception):
    """Invalid input. Its text gives the value received, its location, the expectation and a hint."""

    def __init__(self, code: str, /, **fields: Any) -> None:
        super().__init__(code)
        self.code, self.fields = code, fields
        self.context: list[Message] = []

    def add_context(self, *context: Message) -> Self:
        """Prefix the text with where the error occurred, outermost location first."""
        self.context[:0] = context
        return self

    def __str__(self) -> str:
        return " ".join(map(str, [*self.context, Message(self.code, **self.fields)]))


def log_messages(*messages: Message | UserError | str) -> None:
    """Write each message as one line of the job's log."""
    for message in messages:
        logger.info(message)


def remove_duplicates(messages: Iterable[Message]) -> list[Message]:
    unique: list[Message] = []
    for message in messages:
        if message not in unique:
            unique.append(message)
    return unique
