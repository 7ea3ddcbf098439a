"""The command line. A flag that is not given is absent from the result."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from control_plane.errors import UsageError
from control_plane.settings import CHECKSUM_MODES


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(**options, allow_abbrev=False, argument_default=argparse.SUPPRESS)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `{self.prog} --help`")


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        # Too slow to import on every start.
        from importlib.metadata import version

        print(f"weir {version('weir')}")
        parser.exit()


def _variable(text: str) -> tuple[str, str]:
    if match := re.fullmatch(r"\$?(\w+)=(.+)", text, re.DOTALL):
        return match[1], match[2]
    raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not '{text}'")


def _path(text: str) -> Path:
    # Path("") is the current folder, and more likely a shell variable that was never set.
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text)


def _add_path(parser: _Parser, *flags: str, **options: Any) -> None:
    parser.add_argument(*flags, type=_path, **options)


def _add_switch(parser: _Parser, flag: str, meaning: str) -> None:
    parser.add_argument(flag, action=argparse.BooleanOptionalAction, help=meaning)


def _add_rule_flags(parser: _Parser, *, required: bool) -> None:
    _add_path(
        parser,
        "-S",
        "--rules",
        action="extend",
        nargs="+",
        required=required,
        metavar="RULES",
        help="rule files, folders of them, or bundles; may be repeated",
    )
    parser.add_argument(
        "--var",
        dest="vars",
        type=_variable,
        action="append",
        metavar="NAME=VALUE",
        help="set a rule variable, such as HOME_NET; may be repeated",
    )


def _add_compile_flags(parser: _Parser) -> None:
    _add_rule_flags(parser, required=True)
    _add_path(parser, "-o", "--output", required=True, metavar="BUNDLE", help="the file to write")
    parser.add_argument(
        "--json", action="store_true", help="print the counts and every refused rule as JSON"
    )


def _add_run_flags(parser: _Parser) -> None:
    _add_rule_flags(parser, required=False)
    _add_path(parser, "-r", "--read", metavar="CAPTURE", help="pcap or pcapng; - is standard input")
    _add_path(parser, "-w", "--write", metavar="OUT.pcap", help="write what was forwarded")
    _add_path(parser, "-l", "--log-dir", metavar="LOGDIR", help="where alerts and counters go")
    _add_switch(parser, "--log-payload", "add the payload, or the stream's window, to each alert")
    _add_switch(parser, "--log-packet", "add the whole packet to each alert")
    _add_switch(parser, "--ips", "enforce drop rules; implies --midstream")
    _add_switch(parser, "--midstream", "treat flows whose start was missed as established")
    parser.add_argument(
        "-k", "--checksums", choices=CHECKSUM_MODES, help="which checksums to verify (default: all)"
    )
    _add_switch(parser, "--prefilter", "filter on the NIC (default), or send the host everything")
    parser.add_argument("--workers", type=int, metavar="N", help="cores to use; a capture takes 1")
    _add_path(parser, "--config", metavar="FILE", help="a YAML file of settings; flags win over it")


def parse_arguments(arguments: Sequence[str]) -> dict[str, Any]:
    parser = _Parser(prog="weir", description="Intrusion prevention inside a P4 data plane.")
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose, add_flags in (
        ("compile", "compile rules into a bundle", _add_compile_flags),
        ("run", "inspect the packets of a capture", _add_run_flags),
    ):
        add_flags(commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}."))
    return vars(parser.parse_args(arguments))
