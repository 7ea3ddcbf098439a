"""The command line. A flag that is not given is absent from the result."""

import argparse
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from control_plane.agilio.firmware_flags import add_firmware_flags
from control_plane.bounds import BOUNDS
from control_plane.errors import UsageError
from control_plane.settings import CHECKSUM_MODES, FAILURE_MODES, TARGETS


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


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number, not '{text}'")
    return int(text)


def _rule_id(text: str) -> tuple[int | None, int]:
    if match := re.fullmatch(r"(?:([0-9]{1,10}):)?([0-9]{1,10})", text):
        return int(match[1]) if match[1] else None, int(match[2])
    raise argparse.ArgumentTypeError(f"expected SID or GID:SID, not '{text}'")


def _add_path(parser: _Parser, *flags: str, **options: Any) -> None:
    parser.add_argument(*flags, type=_path, **options)


def _add_switch(parser: _Parser, flag: str, meaning: str) -> None:
    parser.add_argument(flag, action=argparse.BooleanOptionalAction, help=meaning)


def _add_json(parser: _Parser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def _add_p4runtime_flags(parser: _Parser, meaning: str, peer: str) -> None:
    parser.add_argument("--p4runtime", metavar="ADDRESS", help=f"HOST:PORT or unix:PATH {meaning}")
    _add_path(parser, "--tls-cert", metavar="FILE", help="our certificate for that address, as PEM")
    _add_path(parser, "--tls-key", metavar="FILE", help="the certificate's private key")
    _add_path(parser, "--tls-ca", metavar="FILE", help=f"the authority that certifies {peer}")


def _add_instance_flags(parser: _Parser) -> None:
    _add_p4runtime_flags(parser, "of the instance (default: the one that runs here)", "the server")


def _add_rule_flags(parser: _Parser, *, required: bool) -> None:
    _add_path(
        parser,
        "-S",
        "--rules",
        action="extend",
        nargs="+",
        required=required,
        metavar="RULES",
        help="rule files, folders or archives of them, or bundles; may be repeated",
    )
    parser.add_argument(
        "--var",
        dest="vars",
        type=_variable,
        action="append",
        metavar="NAME=VALUE",
        help="set a rule variable, such as HOME_NET; may be repeated",
    )
    _add_path(parser, "--vars-from", metavar="FILE", help="take the variables of a suricata.yaml")


def _add_compile_flags(parser: _Parser) -> None:
    _add_rule_flags(parser, required=True)
    _add_path(parser, "-o", "--output", required=True, metavar="BUNDLE", help="the file to write")
    _add_path(
        parser,
        "--profile",
        metavar="CAPTURE",
        help="tune the NIC's literals to this traffic, and tell what sends most to the host",
    )
    parser.add_argument(
        "--json", action="store_true", help="print the counts and every refused rule as JSON"
    )


def _add_run_flags(parser: _Parser) -> None:
    _add_rule_flags(parser, required=False)
    parser.add_argument(
        "-i",
        "--interface",
        dest="ports",
        action="append",
        metavar="PORT",
        help="a Linux interface or a DPDK device; may be repeated",
    )
    parser.add_argument("--target", choices=TARGETS, help="what forwards on -i (default: dpdk)")
    parser.add_argument(
        "--eal", action="append", metavar="ARG", help="pass this to DPDK, as in --eal=--in-memory"
    )
    _add_path(parser, "-r", "--read", metavar="CAPTURE", help="a capture or a folder; - is stdin")
    _add_path(parser, "-w", "--write", metavar="OUT.pcap", help="write what was forwarded")
    _add_path(parser, "-l", "--log-dir", metavar="LOGDIR", help="where alerts and counters go")
    _add_switch(parser, "--log-payload", "add the payload, or the stream's window, to each alert")
    _add_switch(parser, "--log-packet", "add the whole packet to each alert")
    _add_switch(parser, "--ips", "enforce drop rules and the policy; implies --midstream")
    _add_path(parser, "--policy", metavar="FILE", help="what to scan, and what to do on a match")
    _add_switch(parser, "--midstream", "treat flows whose start was missed as established")
    parser.add_argument(
        "-k", "--checksums", choices=CHECKSUM_MODES, help="which checksums to verify (default: all)"
    )
    _add_switch(parser, "--prefilter", "filter on the NIC (default), or send the host everything")
    parser.add_argument("--workers", type=int, metavar="N", help="cores to use (default: 1)")
    for bound in BOUNDS:
        parser.add_argument(f"--{bound.name}", type=_count, metavar="N", help=bound.meaning)
    for flag, when in (
        ("--host-failure", "the host matcher is dead or overloaded"),
        ("--flow-table-full", "the flow table is full"),
    ):
        meaning = f"how --ips fails when {when} (default: closed)"
        parser.add_argument(flag, choices=FAILURE_MODES, help=meaning)
    _add_p4runtime_flags(parser, "to serve P4Runtime at, beside its own socket", "clients")
    parser.add_argument("--metrics", metavar="[HOST:]PORT", help="serve Prometheus metrics there")
    _add_path(parser, "--config", metavar="FILE", help="a YAML file of settings; flags win over it")


def _add_explain_flags(parser: _Parser) -> None:
    parser.add_argument("rule", type=_rule_id, metavar="SID", help="a sid, or GID:SID")
    _add_rule_flags(parser, required=False)


def _add_doctor_flags(parser: _Parser) -> None:
    parser.add_argument(
        "-i", "--interface", dest="ports", action="append", metavar="PORT", help="check this port"
    )


def _add_reload_flags(parser: _Parser) -> None:
    _add_rule_flags(parser, required=False)
    _add_instance_flags(parser)


def _add_status_flags(parser: _Parser) -> None:
    _add_json(parser)
    _add_instance_flags(parser)


def _add_flows_flags(parser: _Parser) -> None:
    parser.add_argument("--limit", type=_count, metavar="N", help="list at most N (default: 1000)")
    _add_status_flags(parser)


def _add_tables_flags(parser: _Parser) -> None:
    parser.add_argument("tables", nargs="*", metavar="TABLE", help="the tables to list")
    _add_status_flags(parser)


def _add_apply_flags(parser: _Parser) -> None:
    _add_path(parser, "file", metavar="FILE", help="the policy file")
    parser.add_argument("--dry-run", action="store_true", help="only say what would change")
    _add_instance_flags(parser)


def _add_check_flags(parser: _Parser) -> None:
    _add_path(parser, "file", metavar="FILE", help="the policy file")
    _add_rule_flags(parser, required=False)


def _add_plan_flags(parser: _Parser) -> None:
    _add_rule_flags(parser, required=True)
    add_firmware_flags(parser, "the card's model, or all")
    _add_path(parser, "-r", "--read", metavar="CAPTURE", help="traffic to estimate throughput for")
    _add_switch(parser, "--midstream", "treat flows whose start was missed as established")
    parser.add_argument("-k", "--checksums", choices=CHECKSUM_MODES, help="as for run")
    _add_json(parser)


def _add_policy_commands(parser: _Parser) -> None:
    _add_commands(
        parser,
        "policy_command",
        ("apply", "make the running tables follow a policy file", _add_apply_flags),
        ("check", "check a policy file, with -S also against rules", _add_check_flags),
    )


def _add_commands(
    parser: _Parser, key: str, *commands: tuple[str, str, Callable[[_Parser], None]]
) -> None:
    choices = parser.add_subparsers(dest=key, required=True, metavar="COMMAND")
    for name, purpose, add_flags in commands:
        description = f"{purpose[0].upper()}{purpose[1:]}."
        add_flags(choices.add_parser(name, help=purpose, description=description))


def parse_arguments(arguments: Sequence[str]) -> dict[str, Any]:
    parser = _Parser(prog="weir", description="Intrusion prevention inside a P4 data plane.")
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    _add_commands(
        parser,
        "command",
        ("compile", "compile rules into a bundle", _add_compile_flags),
        ("run", "inspect the packets of live ports or of a capture", _add_run_flags),
        ("explain", "show how a rule is split between NIC and host, and why", _add_explain_flags),
        ("doctor", "check what Weir needs of this machine", _add_doctor_flags),
        ("reload", "replace the running rules without a pause", _add_reload_flags),
        ("policy", "apply or check a policy file", _add_policy_commands),
        ("status", "show the state and counters of the running instance", _add_status_flags),
        ("flows", "list the flows that it tracks", _add_flows_flags),
        ("tables", "list the entries of its P4 tables", _add_tables_flags),
        ("plan", "show a card's memory, and an estimate of its throughput", _add_plan_flags),
    )
    return vars(parser.parse_args(arguments))
