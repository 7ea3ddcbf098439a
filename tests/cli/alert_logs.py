"""Runs either engine with every optional field on, and reads both of its logs."""

import json
from dataclasses import dataclass

import pytest
import yaml

from tests.support.engines import run_suricata, run_weir
from tests.support.pcap import write_pcap

_ALERT_FIELDS = dict.fromkeys(["payload", "payload-printable", "packet", "verdict"], True)
_EVE = {"filename": "eve.json", "community-id": True, "types": [{"alert": _ALERT_FIELDS}]}
_OUTPUTS = [
    {"eve-log": {"enabled": True, **_EVE}},
    {"fast": {"enabled": True, "filename": "fast.log"}},
]


@dataclass(frozen=True)
class Logs:
    records: list
    fast_lines: list

    @classmethod
    def read(cls, folder):
        records = map(json.loads, (folder / "eve.json").read_bytes().splitlines())
        return cls(list(records), (folder / "fast.log").read_text().splitlines())

    def of(self, sid):
        return [record for record in self.records if record["alert"]["signature_id"] == sid]

    def only(self, sid):
        (record,) = self.of(sid)
        return record

    def fast_line(self, sid):
        (line,) = (line for line in self.fast_lines if f":{sid}:" in line.split("[**]")[1])
        return line


def weir_logs(folder, rules, packets, *, ips):
    flags = ["--log-payload", "--log-packet", "--ips" if ips else "--no-ips"]
    run_weir(*_inputs(folder, rules, packets), folder / "weir", *flags)
    return Logs.read(folder / "weir")


def suricata_logs(shared, folder, rules, packets, *, ips):
    settings = yaml.safe_load((shared / "data/suricata.yaml").read_text()) | {"outputs": _OUTPUTS}
    (folder / "data").mkdir()
    (folder / "data/suricata.yaml").write_text(yaml.safe_dump(settings, version=(1, 1)))
    flags = ["--simulate-ips"] if ips else []
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        run_suricata(folder, *_inputs(folder, rules, packets), folder / "suricata", *flags)
    return Logs.read(folder / "suricata")


def flattened(value, path=""):
    """Each leaf of a record by its jq path, with its type, since in Python True equals 1."""
    if not isinstance(value, dict | list):
        return {path: (type(value), value)}
    members = value.items() if isinstance(value, dict) else enumerate(value)
    return {
        leaf: typed
        for name, member in members
        for leaf, typed in flattened(member, f"{path}.{name}").items()
    }


def _inputs(folder, rules, packets):
    (folder / "test.rules").write_text(rules)
    frames = (each if isinstance(each, bytes) else each.frame() for each in packets)
    return folder / "test.rules", write_pcap(folder / "test.pcap", frames)
