"""Time a command as a whole process, and print results as Markdown."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Linux counts a parent's memory into the peak of its child, so a small process starts the command.
LAUNCHER = """
import os, sys
_, status, used = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
print(os.waitstatus_to_exitcode(status), used.ru_maxrss, used.ru_utime + used.ru_stime, file=open(sys.argv[1], "w"))
"""


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_mb: float
    cores: float  # processor time over elapsed time
    stdout: str


def measure_command(*command: object, exit_code: int = 0, **arguments: Any) -> Measurement:
    with tempfile.NamedTemporaryFile("r") as usage:
        launch = [sys.executable, "-IS", "-c", LAUNCHER, usage.name, *map(str, command)]
        start = time.perf_counter()
        process = subprocess.run(launch, capture_output=True, text=True, check=True, **arguments)
        seconds = time.perf_counter() - start
        actual_exit_code, peak_kb, cpu_seconds = map(float, usage.read().split())
    if actual_exit_code != exit_code:
        sys.exit(
            f"This ended with status {actual_exit_code:.0f}: {' '.join(map(str, command))}\n{process.stderr[-3000:]}"
        )
    return Measurement(seconds, peak_kb * 1024 / 1e6, cpu_seconds / seconds, process.stdout)


def measure_tool(tool: str, output_directory: Path, flags: Mapping[str, object], **arguments: Any) -> Measurement:
    command = [_format_flag(name, value) for name, value in flags.items()]
    return measure_command(sys.executable, "-m", "galaxy_fnn", tool, *command, "--out", output_directory, **arguments)


def _format_flag(name: str, value: object) -> str:
    name = name.replace("_", "-")
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    return f"--{name}={value}"


def print_table(title: str, header: Sequence[object], rows: Sequence[Sequence[object]]) -> None:
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, *rows)]
    print(f"\n## {title}\n", lines[0], "|---" * len(header) + "|", *lines[1:], sep="\n", flush=True)
