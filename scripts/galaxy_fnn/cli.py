"""The `galaxy-fnn` command: one message for an error, and either all outputs or none."""

import gc
import importlib
import logging
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NoReturn

from galaxy_fnn import FIGURE_SIGNATURE, limits
from galaxy_fnn.commands import COMMANDS
from galaxy_fnn.errors import UserError, logger
from galaxy_fnn.flags import build_parser
from galaxy_fnn.galaxy_inputs import read_galaxy_inputs
from galaxy_fnn.options.declaration import Options


def main() -> NoReturn:
    """Run as a process of its own."""
    gc.disable()  # importing Keras creates millions of objects, and none of them is garbage
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        if "GALAXY_SLOTS" in os.environ or variable not in os.environ:
            os.environ[variable] = str(limits.get_cpu_count())
    command = COMMANDS.get("".join(sys.argv[1:2]))
    if not (command and command.streams_rows):  # with a stream, Arrow's own pool fragments less
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # so that NumPy can reuse what Arrow frees
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a canceled job cleans up
    _silence_native_libraries()
    try:
        exit_code = run(sys.argv[1:])
    except KeyboardInterrupt:
        exit_code = 130
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(exit_code)  # outputs are closed, and unloading TensorFlow would take another half second


def run(arguments: Sequence[str]) -> int:
    """Execute a command line, with its log on standard output. Returns the exit code."""
    logger.addHandler(handler := logging.StreamHandler(sys.stdout))
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        execute_command(arguments)
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    finally:
        logger.removeHandler(handler)
    return 0


def execute_command(arguments: Sequence[str]) -> None:
    """Raises `UserError` for every failure that is not a bug."""
    try:
        values = vars(build_parser().parse_args(arguments))
        name, output_directory = values.pop("command"), values.pop("out")
        if "galaxy_inputs" in values:
            values = read_galaxy_inputs(values["galaxy_inputs"], COMMANDS[name].options)
        _run_atomically(name, COMMANDS[name].options.validate_options(values), output_directory)
    except MemoryError:
        raise UserError("out_of_memory") from None
    except ImportError:
        limits.require_address_space()  # a library could not be mapped
        raise
    except OSError as error:
        location = f" ({error.filename})" if error.filename else ""
        raise UserError("os_error", reason=f"{error.strerror or error}{location}") from None


def _resolve_input_files(options: Options) -> Iterator[Path]:
    for name, option in options.get_declarations().items():
        value = getattr(options, name)
        for path in value if option.type == list[Path] else [value]:
            if isinstance(path, Path):
                if path.is_dir() or not path.exists():
                    raise UserError("file_not_found", flag=option.flag, path=path)
                yield path.resolve()


def _run_atomically(name: str, options: Options, output_directory: Path) -> None:
    """Outputs get their names only when all are complete, so a failed or killed job leaves none."""
    input_files, directory_existed = set(_resolve_input_files(options)), output_directory.exists()
    output_directory.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=output_directory) as staging:
            importlib.import_module(f"galaxy_fnn.commands.{name}").run_command(options, Path(staging))
            destinations = {path: output_directory / path.name for path in Path(staging).iterdir()}
            for destination in destinations.values():
                if destination.resolve() in input_files:
                    raise UserError("output_would_replace_input", name=destination.name)
            for path in set(_find_stale_outputs(name, output_directory, destinations.values())):
                if path.resolve() not in input_files:
                    path.unlink()
            for path, destination in destinations.items():
                if path.is_dir():
                    shutil.copytree(path, destination, dirs_exist_ok=True)
                else:
                    path.replace(destination)
    finally:
        if not directory_existed and not any(output_directory.iterdir()):
            output_directory.rmdir()


def _find_stale_outputs(name: str, output_directory: Path, destinations: Iterable[Path]) -> Iterator[Path]:
    """If the command has run into this directory before, yield those of its outputs that a run may omit."""
    if any(destination.exists() for destination in destinations):
        yield from filter(Path.is_file, (output_directory / file for file in COMMANDS[name].optional_outputs))
        if "png" in COMMANDS[name].options.get_declarations():
            figures = output_directory.glob("figures/*.png")
            yield from (path for path in figures if FIGURE_SIGNATURE.encode() in path.read_bytes()[:200])


def _silence_native_libraries() -> None:
    """TensorFlow's C++ writes notices directly to descriptor 2, whatever its log level."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if not os.environ.get("GALAXY_FNN_DEBUG"):
        sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
