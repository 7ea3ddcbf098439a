import re

import pytest

from tests.cli.samples import assert_one_line_error

RUN = "run -S test.rules -r test.pcap -l logs"
LIVE = "run -S test.rules -i a -l logs"


def test_version(weir):
    assert re.fullmatch(r"weir \d+\.\d+\.\d+\n", weir("--version", check=True).stdout)


@pytest.mark.parametrize("command", ["", "compile", "run", "reload", "status", "policy apply"])
def test_help(weir, command):
    assert weir(*command.split(), "--help", check=True).stdout.startswith(f"usage: weir {command}")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "COMMAND"),
        ("walk", "'walk'"),
        ("compile -S test.rules", "-o"),
        ("run -S test.rules", "-i PORT or -r CAPTURE and -l LOGDIR"),
        (f"{RUN} --mid", "--mid"),
        (f"{RUN} -k some", "'some'"),
        (f"{RUN} --var HOME_NET", "NAME=VALUE"),
        (f"{RUN} --workers 65", "1 to 64"),
        (f"{RUN} --workers 0", "1 to 64"),
        (f"{RUN} -w -", "standard output"),
        (f"{RUN} --write=", "empty"),
        (f"{RUN} -i a", "not both"),
        (f"{RUN} --metrics 9100", "live ports"),
        (f"{LIVE} --ips", "two ports"),
        (f"{LIVE} -i a", "twice"),
        (f"{LIVE} -w out.pcap", "for a capture"),
        (f"{LIVE} --host-failure ajar", "'ajar'"),
        (f"{LIVE} --metrics everywhere", "HOST:PORT"),
        (f"{LIVE} --p4runtime 192.0.2.1:9559", "TLS"),
        (f"{LIVE} --tls-cert a.pem", "--tls-key"),
        ("policy", "COMMAND"),
        ("flows --limit -1", "whole number"),
    ],
)
def test_a_wrong_command_line(weir, arguments, cause):
    assert_one_line_error(weir(*arguments.split()), cause, status=2)
