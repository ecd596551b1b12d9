"""Run the commands, collect their diagnostics as records, and make small synthetic tables."""

import io
import itertools
import logging
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from logging.handlers import BufferingHandler
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from sklearn.datasets import load_digits

from galaxy_fnn import cli
from galaxy_fnn.datasets.dataset import read_dataset
from galaxy_fnn.errors import UserError, logger
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.options.resolution import resolve_without_table
from galaxy_fnn.options.storage import write_spec
from galaxy_fnn.options.tools import TrainOptions
from galaxy_fnn.serialization.model_file import read_model

ROOT = Path(__file__).parent.parent
TEST_DATA = ROOT / "test-data"
FORMAT_1 = ROOT / "tests" / "fixtures" / "format-1"
REPORT_MODULES = {
    "train": "training",
    "evaluate": "evaluation",
    "compare": "comparison",
    "rank": "comparison",
    "tune": "tuning",
    "explain": "explanation",
    "trace": "tracing",
}


def get_fields(messages, code):
    """Return the fields of the one message with this code."""
    (fields,) = [message.fields for message in messages if getattr(message, "code", None) == code]
    return fields


def assert_error(error, code, **fields):
    assert (error.code, {name: error.fields.get(name) for name in fields}) == (code, fields), str(error)
    assert "\n" not in str(error)


@contextmanager
def expect_error(code, **fields):
    with pytest.raises(UserError) as raised:
        yield raised
    assert_error(raised.value, code, **fields)


@dataclass
class Result:
    directory: Path
    messages: list

    @property
    def codes(self):
        return [message.code for message in self.messages if not isinstance(message, str)]

    @property
    def model(self):
        return self.directory / "model.h5"

    @property
    def metadata(self):
        return read_model(self.model).metadata

    @property
    def metrics(self):
        return self.read_table("metrics", index_col="metric")["value"]

    @property
    def report(self):
        pages = PdfReader(self.directory / "report.pdf").pages
        return " ".join(" ".join(page.extract_text() for page in pages).split())

    def get_fields(self, code):
        return get_fields(self.messages, code)

    def read_table(self, name="predictions", **arguments):
        return pd.read_csv(self.directory / f"{name}.tsv", sep="\t", **arguments)

    def read_text(self, name="predictions"):
        return self.read_table(name, dtype=str, keep_default_na=False)


class CliRunner:
    """Keyword arguments become flags. A data frame or bytes is first saved as a file."""

    def __init__(self, directory):
        self.directory, self.counter = directory, itertools.count()

    def __call__(self, command, render=False, **flags):
        """The PDF report is only made with `render`."""
        output_directory, handler = self.directory / f"out_{next(self.counter)}", BufferingHandler(10**6)
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        with ExitStack() as stack:
            stack.callback(logger.removeHandler, handler)
            if not render and command in REPORT_MODULES:
                stack.enter_context(mock.patch(f"galaxy_fnn.reporting.{REPORT_MODULES[command]}.write_report"))
            try:
                cli.execute_command(self.format_arguments(command, **flags, out=output_directory))
            except UserError:
                assert not output_directory.exists()
                raise
        messages = [record.msg for record in handler.buffer]
        assert all(str(message) for message in messages)  # a template that does not fit its fields would raise
        return Result(output_directory, messages)

    def get_error(self, command, **flags):
        with pytest.raises(UserError) as raised:
            self(command, **flags)
        return raised.value

    def format_arguments(self, command, **flags):
        arguments = [command]
        for name, value in flags.items():
            flag = "--" + name.replace("_", "-")
            if isinstance(value, bool):
                arguments.append(flag if value else flag.replace("--", "--no-"))
                continue
            for item in value if isinstance(value, list) else [value]:
                arguments.append(f"{flag}={self.write_file(item) if isinstance(item, pd.DataFrame | bytes) else item}")
        return arguments

    def write_file(self, content):
        path = self.directory / f"dataset_{next(self.counter)}.dat"
        if isinstance(content, pd.DataFrame):
            content.to_csv(path, sep="\t", index=False)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def write_arrays(self, **arrays):
        np.savez(content := io.BytesIO(), **arrays)
        return self.write_file(content.getvalue())

    def write_spec(self, **values):
        """As `build` would write it."""
        write_spec(path := self.write_file(""), resolve_without_table(ModelConfig.validate_options(values)))
        return path

    def write_tiny_spec(self, **changes):
        return self.write_spec(**{"layers": "8:relu", "epochs": 3} | changes)

    def train(self, table, target="y", spec=None, **flags):
        """Train a tiny network, unless `spec` changes it."""
        if target:
            flags["target"] = target
        return self("train", table=table, spec=self.write_tiny_spec(**spec or {}), **flags)

    def read_dataset(self, table, **values):
        """Read the inputs of `train`, and no more."""
        if "labels" in values:
            values["labels"] = self.write_file(values["labels"])
        options = TrainOptions.validate_options({"table": self.write_file(table), "target": ["y"]} | values)
        return read_dataset(options, options.task)


def make_regression_table(row_count=60, seed=0):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, row_count)).round(4)
    return pd.DataFrame({"a": a, "b": b, "y": (2 * a - b + rng.normal(0, 0.1, row_count)).round(4)})


def make_classification_table(labels, row_count=60, seed=0):
    table = make_regression_table(row_count, seed)
    indices = np.arange(row_count) % len(labels)
    return table.assign(a=(table.a + 5 * indices).round(4), y=np.array(labels, dtype=object)[indices])


def load_digits_table():
    return load_digits(as_frame=True).frame.rename(columns={"target": "y"})


def make_truth_table(*outputs):
    return pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": outputs})
