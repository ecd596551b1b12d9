"""The command line's flags and help, generated from the option declarations."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

from galaxy_fnn import __version__
from galaxy_fnn.commands import COMMANDS
from galaxy_fnn.errors import UserError
from galaxy_fnn.options.declaration import REQUIRED, ColumnSelection, Declaration

LAYERS_HELP = (
    "Hidden layers, as in 12:relu,8:relu or 64:tanh:l2=0.001,dropout:0.2,batch_norm,layer_norm,noise:0.1; "
    "for images, reshape:8x8,conv2d:16:3:relu,max_pool2d:2,flatten; or none. "
    "Without this flag the network is the recommended one."
)
EXAMPLE = """example:
  galaxy-fnn build --layers 12:relu,8:relu --epochs 150 --batch-size 50 --out built
  galaxy-fnn train --spec built/spec.json --table X_train.tsv --labels y_train.tsv --out trained
  galaxy-fnn evaluate --model trained/model.h5 --table X_test.tsv --labels y_test.tsv --out scored

Each command has a --help of its own."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError("invalid_arguments", reason=message[0].upper() + message[1:], program=self.prog)


def build_parser() -> Parser:
    parser = Parser(
        prog="galaxy-fnn",
        description="Feedforward neural networks for tables.",
        epilog=EXAMPLE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"galaxy-fnn {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        flags = commands.add_parser(
            name,
            help=command.summary,
            description=command.description,
            epilog=f"Example: galaxy-fnn {name} {command.example} --out results",
            usage=f"galaxy-fnn {name} [OPTIONS] --out DIR",
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
        flags.add_argument("--out", type=Path, required=True, metavar="DIR", help="The directory for the outputs.")
        flags.add_argument("--galaxy-inputs", type=Path, help=argparse.SUPPRESS)
        groups: dict[str, Any] = {"": flags}
        options = command.options.get_interface_declarations()
        for option in options.values():
            if option.form.form_only:
                continue
            section = option.form.section
            if not section and option.form.when:
                section = options[option.form.when[0]].form.section
            if section not in groups:
                groups[section] = flags.add_argument_group(section.lower())
            groups[section].add_argument(
                option.flag, help=format_flag_help(option).replace("%", "%%"), **_get_flag_arguments(option)
            )
    return parser


def format_flag_help(option: Declaration) -> str:
    if option.item_options:
        return LAYERS_HELP
    sentences = [f"{option.label}.", option.help.replace("Blank:", "Default:")]
    if option.form.choices:
        sentences.append(f"One of {', '.join(option.form.choices)}.")
    if option.default is REQUIRED:
        sentences.append("Required.")
    elif option.default not in (None, [], "") and option.type is not bool:
        sentences.append(f"Default: {option.default}.")
    return " ".join(filter(None, sentences))


def _get_flag_arguments(option: Declaration) -> dict[str, Any]:
    if option.type is bool:
        return {"action": argparse.BooleanOptionalAction}
    if option.type == ColumnSelection:
        return {"action": "append", "metavar": "COLUMN"}
    if option.type == list[Path]:
        return {"action": "extend", "nargs": "+", "metavar": "FILE"}
    return {"metavar": {Path: "FILE", int: "N", float: "X"}.get(option.type, "TEXT")}
