"""Weir does what the keyword table says, and Suricata confirms the table."""

import re
from collections import defaultdict

import pytest

from tests.parity.keyword_table import ROWS
from tests.parity.trials import Pause
from tests.support.connection import Connection
from tests.support.engines import compile_rules, run_suricata, run_weir
from tests.support.pcap import write_packets

RULES_IN_A_ROW = 10


def network(side, row_number):
    """Rows have their own addresses, so that one run tries them all."""
    return f"{10 + side}.{row_number // 100}.{row_number % 100}"


def rule_lines(row_number, row):
    for sid, rule in enumerate(reversed(row.rules), (row_number + 1) * RULES_IN_A_ROW):
        header, options = rule.removesuffix(")").split("(", 1)
        for side, name in enumerate("AB"):
            prefix = network(side, row_number)
            addresses = f"[{prefix}.0/24,2001:db8:{prefix.replace('.', ':')}::/80]"
            header = re.sub(rf"\b{name}\b", addresses, header)
        yield f"{header}({options.replace('BIT', f'bit{row_number}')} sid:{sid};)\n"


class Table:
    def __init__(self, folder):
        packets, times, now = [], [], 0
        self._times_of_trials = defaultdict(list)
        for row_number, row in enumerate(ROWS):
            for host, (trial, _) in enumerate(row.trials, 1):
                addresses = tuple(f"{network(side, row_number)}.{host}" for side in range(2))
                first = len(times)
                for step in trial(Connection(addresses=addresses)):
                    now += step.seconds * 10**6 if isinstance(step, Pause) else 1
                    if not isinstance(step, Pause):
                        packets.append(step)
                        times.append(now)
                self._times_of_trials[row_number].append(times[first:])
        self.capture = write_packets(folder / "table.pcap", packets, times)
        self.rules = folder / "table.rules"
        self.rules.write_text("".join(line for row in enumerate(ROWS) for line in rule_lines(*row)))

    def assert_followed_by(self, alerts):
        times_of_sid = defaultdict(list)
        for alert in alerts:
            times_of_sid[alert.sid].append(alert.time)
        mistakes = []
        for row_number, row in enumerate(ROWS):
            alerting = times_of_sid[(row_number + 1) * RULES_IN_A_ROW]
            for number, times in enumerate(self._times_of_trials[row_number]):
                _, expected = row.trials[number]
                actual = [times.index(time) for time in alerting if time in times]
                if expected != (bool(actual) if isinstance(expected, bool) else actual):
                    mistakes.append(f"{row.rules[-1]}, trial {number}: {actual}, not {expected}")
        assert not mistakes, "\n".join(mistakes)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return Table(tmp_path_factory.mktemp("keywords"))


def test_every_rule_of_the_table_loads(table, tmp_path):
    assert compile_rules(table.rules, tmp_path / "bundle")["refused"] == []


@pytest.mark.parametrize("flags", [[], ["--no-prefilter"]], ids=str)
def test_weir_follows_the_table(flags, table, tmp_path):
    table.assert_followed_by(run_weir(table.rules, table.capture, tmp_path, *flags))


def test_suricata_follows_the_table(table, shared, tmp_path):
    alerts = run_suricata(shared, table.rules, table.capture, tmp_path, "--init-errors-fatal")
    table.assert_followed_by(alerts)
