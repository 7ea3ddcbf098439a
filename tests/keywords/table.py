"""Runs a table of cases, each with its own client and rules, in one capture."""

from collections import Counter
from dataclasses import dataclass

from tests.protocols.http_flows import connection_number, converse
from tests.support.connection import CLIENT, SERVER
from tests.support.pcap import write_packets

_SIDS_PER_CASE = 100


@dataclass(frozen=True)
class Check:
    alerts: int
    options: str
    start: str = "alert http"
    sender: int = CLIENT
    suricata_agrees: bool = True


@dataclass(frozen=True)
class Case:
    name: str
    traffic: object
    """A list of (sender, payload), or a function from a `Connection` to packets."""
    checks: list[Check]


def _sids(cases):
    for number, case in enumerate(cases):
        for index, check in enumerate(case.checks):
            yield (number + 1) * _SIDS_PER_CASE + index, number, check


def write_inputs(folder, cases, chooser=None):
    rules, packets = [], []
    for sid, number, check in _sids(cases):
        client = f"{connection_number(number).addresses[CLIENT]} any"
        ends = f"any any -> {client}" if check.sender == SERVER else f"{client} -> any any"
        rules.append(f"{check.start} {ends} ({check.options} sid:{sid};)\n")
    for number, case in enumerate(cases):
        connection = connection_number(number, port=80)
        if callable(case.traffic):
            packets += case.traffic(connection)
        else:
            packets += converse(connection, case.traffic, chooser)
    (folder / "table.rules").write_text("".join(rules))
    return folder / "table.rules", write_packets(folder / "table.pcap", packets), folder / "logs"


def wrong_counts(cases, alerts):
    counts = Counter(alert.sid for alert in alerts)
    return [
        f"{cases[number].name}: {counts[sid]} alerts for {check.options}"
        for sid, number, check in _sids(cases)
        if counts[sid] != check.alerts
    ]


def disagreements(cases, suricata_alerts):
    fired = {alert.sid for alert in suricata_alerts}
    return [
        f"{cases[number].name}: {check.options}"
        for sid, number, check in _sids(cases)
        if ((sid in fired) == (check.alerts > 0)) != check.suricata_agrees
    ]
