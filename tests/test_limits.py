"""Input past a limit is refused within 2 GB, before TensorFlow starts."""

import gzip
import io
import resource
import subprocess
import sys

import openpyxl
import pytest

from galaxy_fnn import limits
from helpers import make_classification_table, make_regression_table

SCRIPT = """
import sys
from galaxy_fnn import UserError, cli
try:
    cli.execute_command(sys.argv[1:])
except UserError as error:
    print(error.code)
sys.exit(bool({"tensorflow", "keras"} & set(sys.modules)))
"""

pytestmark = pytest.mark.slow


def make_sparse_workbook():
    book = openpyxl.Workbook()
    for index in ("A1", "B1", "A2", "B2", "XFD2000"):
        book.active[index] = 1
    book.save(content := io.BytesIO())
    return content.getvalue()


OVER_LIMIT = {
    "workbook cells": ("train", lambda: {"table": make_sparse_workbook()}, "too_many_workbook_cells"),
    "columns": ("train", lambda: {"table": b"a\t" * limits.MAX_COLUMNS + b"y\n"}, "too_many_columns"),
    "line length": ("train", lambda: {"table": gzip.compress(b"a" * 10**8, 1)}, "line_too_long"),
    "classes": (
        "train",
        lambda: {"table": make_classification_table([f"c{n}" for n in range(2001)], 4002), "target": "y"},
        "too_many_classes",
    ),
    "layers": ("build", lambda: {"layers": ",".join(["1:relu"] * 201)}, "too_many_layers"),
    "units": ("build", lambda: {"layers": "100001:relu"}, "invalid_value"),
    "parameters": ("build", lambda: {"layers": "30000:relu,30000:relu"}, "too_many_parameters"),
    "spec size": ("train", lambda: {"table": make_regression_table(), "spec": b" " * 1_000_001}, "spec_too_large"),
}


def run_with_memory_limit(fnn, command, limit=resource.RLIMIT_DATA, **flags):
    return subprocess.run(
        [sys.executable, "-c", SCRIPT, *fnn.format_arguments(command, **flags, out=fnn.directory / "out")],
        preexec_fn=lambda: resource.setrlimit(limit, (2 * 10**9,) * 2),
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("name", OVER_LIMIT)
def test_input_over_a_limit_is_refused(fnn, name):
    command, flags, code = OVER_LIMIT[name]
    process = run_with_memory_limit(fnn, command, **flags())
    assert (process.returncode, process.stdout) == (0, f"{code}\n")


def test_too_little_address_space_is_refused(fnn):
    process = run_with_memory_limit(fnn, "train", resource.RLIMIT_AS, table=make_regression_table(), target="y")
    assert (process.returncode, process.stdout.splitlines()[-1]) == (0, "insufficient_address_space")


def test_more_than_the_granted_memory_is_refused(fnn, monkeypatch):
    spec = fnn.write_tiny_spec(layers="10000:relu,10000:relu")
    monkeypatch.setenv("GALAXY_MEMORY_MB", "2000")
    process = run_with_memory_limit(fnn, "train", table=make_regression_table(), target="y", spec=spec)
    assert (process.returncode, process.stdout) == (0, "insufficient_memory\n")


def test_tools_without_a_network_never_import_tensorflow(fnn):
    table = make_regression_table()
    for command, flags in [
        ("build", {"layers": "4:relu"}),
        ("split", {"table": table}),
        ("evaluate", {"table": table[["y"]], "predictions": table[["a"]]}),
    ]:
        process = run_with_memory_limit(fnn, command, **flags)
        assert (process.returncode, process.stdout) == (0, "")


def test_threads_come_from_galaxy_slots(monkeypatch):
    monkeypatch.setenv("GALAXY_SLOTS", "3")
    probe = "from galaxy_fnn.nn.backend import tf; print(tf.config.threading.get_intra_op_parallelism_threads())"
    assert subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True).stdout == "3\n"
