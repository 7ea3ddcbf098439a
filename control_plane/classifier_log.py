"""EVE records for classifiers. The NIC settles their matches, so no host matcher sees them."""

import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from ipaddress import IPv6Address
from pathlib import Path
from typing import Any

from control_plane.policy.compiler import CompiledPolicy
from p4src import constants

MATCH_DIGEST = "match_report_t"

_EPOCH = datetime.fromtimestamp(0, UTC)
_PROTOCOLS = {1: "ICMP", 6: "TCP", 17: "UDP", 58: "IPv6-ICMP", 132: "SCTP"}
_WITH_PORTS = ("TCP", "UDP", "SCTP")
_SEVERITY = 3


def protocol_name(number: int) -> str:
    return _PROTOCOLS.get(number, str(number))


def describe_loss(path: Path, error: OSError) -> str:
    is_slow = isinstance(error, BlockingIOError)
    cause = "it does not take them fast enough" if is_slow else error.strerror
    return f"matches are missing from {path}: {cause}"


def _address(number: int) -> str:
    address = IPv6Address(number)
    return str(address.ipv4_mapped or address.exploded)


def records(
    report: Mapping[str, int],
    policy: CompiledPolicy,
    nanoseconds: int,
    *,
    enforced: bool,
    frame_number: int | None = None,
) -> Iterator[bytes]:
    """A line for each logged classifier in a match report."""
    for name in policy.logged(
        report["classifier_id"], report["classes"], report["rule_set"], report["classifier_matches"]
    ):
        moment = _EPOCH + timedelta(microseconds=nanoseconds // 1000)
        record: dict[str, Any] = {"timestamp": moment.strftime("%Y-%m-%dT%H:%M:%S.%f%z")}
        if frame_number:
            record["pcap_cnt"] = frame_number
        protocol = protocol_name(report["protocol"])
        record["event_type"] = "alert"
        for key, side in ("src", "source"), ("dest", "destination"):
            record[f"{key}_ip"] = _address(report[side])
            if protocol in _WITH_PORTS:
                record[f"{key}_port"] = report[f"{side}_port"]
        is_blocked = enforced and report["outcome"] != constants.OUTCOME_PERMITTED
        record["proto"] = protocol
        record["alert"] = {
            "action": "blocked" if is_blocked else "allowed",
            "gid": 1,
            "signature_id": next(n for n, each in policy.classifier_names.items() if each == name),
            "rev": 0,
            "signature": name,
            "category": "Classifier",
            "severity": _SEVERITY,
        }
        record["verdict"] = {"action": "drop" if is_blocked else "alert"}
        yield json.dumps(record, separators=(",", ":")).encode() + b"\n"
