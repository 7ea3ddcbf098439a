"""Holds Weir to the reference matcher on one capture."""

from collections import defaultdict

from tests.support.engines import run_weir
from tests.support.pcap import read_pcap, write_packets
from tests.support.reference.matcher import Reference

_FLOWS_SHOWN = 3
_PACKETS_SHOWN = 10


def assert_weir_agrees(rules, rules_path, packets, folder, flags=()):
    """The same sids on the same packets, and inline the same drops. Returns the matches."""
    reference = Reference(rules, "--ips" in flags, "--midstream" in flags).read(packets)
    expected = defaultdict(list)
    for index, matches in reference.alerts.items():
        expected[index] = sorted(match.sid for match in matches)
    for index in reference.dropped:
        expected[index].append("dropped")

    capture = write_packets(folder / "in.pcap", packets)
    for name, more_flags in (("unfiltered", ["--no-prefilter"]), ("filtered", [])):
        actual = _outcomes(rules_path, capture, len(packets), folder / name, *flags, *more_flags)
        if actual != expected:
            raise AssertionError(f"The {name} run differs {_describe(packets, expected, actual)}")
    return [match for matches in reference.alerts.values() for match in matches]


def _outcomes(rules_path, capture, count, logs, *flags):
    forwarded = logs.with_suffix(".pcap")
    outcomes = defaultdict(list)
    alerts = run_weir(rules_path, capture, logs, "-w", forwarded, *flags)
    for index, sid in sorted((alert.time, alert.sid) for alert in alerts):
        outcomes[index].append(sid)
    for index in set(range(count)) - {time for time, _ in read_pcap(forwarded)}:
        outcomes[index].append("dropped")
    return outcomes


def _describe(packets, expected, actual):
    """The shortest flows that differ, each just before its first difference."""
    histories, differing = defaultdict(list), set()
    for index, packet in enumerate(packets):
        if packet.flow not in differing:
            histories[packet.flow].append(index)
            if expected.get(index) != actual.get(index):
                differing.add(packet.flow)
    lines = [f"in {len(differing)} of {len(histories)} flows."]
    for history in sorted(map(histories.get, differing), key=len)[:_FLOWS_SHOWN]:
        lines.append("")
        for index in history[-_PACKETS_SHOWN:]:
            outcome = f"reference {expected.get(index, [])} Weir {actual.get(index, [])}"
            lines.append(f"{index}: {_summary(packets[index])}: {outcome}")
    return "\n".join(lines)


def _summary(packet):
    payload = packet.payload
    shown = repr(payload) if len(payload) <= 60 else f"{payload[:30]!r}...{payload[-30:]!r}"
    return (
        f"{packet.source_port}>{packet.destination_port} flags {packet.flags:#x} "
        f"seq {packet.sequence} ack {packet.acknowledgement} "
        f"{'bad checksum ' * packet.bad_checksum}{len(payload)} bytes {shown}"
    )
