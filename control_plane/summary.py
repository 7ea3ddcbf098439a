"""What `weir run` says at its end, from stats.json."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from control_plane.settings import EVE_LOG, STATS_FILE, RunSettings
from control_plane.terminal import counted, show, warn

Stats = Mapping[str, Any]

_RULES_SHOWN = 25

_DROP_CAUSES = {
    "denied": "by rule",
    "block_listed": "by the block list",
    "fault": "as unsafe to forward",
}

_STAGES = {
    "inspected": "selected for inspection",
    "literal": "a literal or header test hit",
    "header": "protocol, addresses, ports, direction",
    "placement": "sizes and anchored bytes",
    "suspect": "other literals and flowbits",
}

# The counters that mean traffic was not fully inspected: section, name, and what was counted.
_WARNINGS = (
    ("nic", "malformed", "malformed packets"),
    ("nic", "flow_table_full", "packets that found the flow table full"),
    ("nic", "contradictions", "TCP segments that contradict earlier ones"),
    ("nic", "not_stored", "TCP segments that the stream store could not take"),
    ("nic", "streams_gave_way", "streams that lost their stored bytes to others"),
    ("nic", "gaps_skipped", "gaps in TCP streams, not inspected"),
    ("nic", "fetches_short", "fetches by the host that found bytes missing"),
    ("nic", "verdicts_lost", "verdicts that never came from the host"),
    ("nic", "host_down", "packets that needed the host while it was down"),
    ("nic", "host_overloaded", "packets that needed the host while it was overloaded"),
    ("link", "lost_at_host", "packets lost with a host matcher that died"),
    ("host", "fetches_lost", "fetches that the NIC never answered"),
    ("host", "log_lines_lost", "lines that could not be written to the logs"),
    ("host", "failed_verdicts", "packets that the host could not finish inspecting"),
    ("host", "search_limits", "searches for a rule that were given up"),
    ("host", "parser_limits", "messages that passed a limit of their protocol's parser"),
    ("host", "bombs_given_up", "compressed bodies that grew too much to be inspected"),
    ("host", "parsers_starved", "flows whose parser ran out of memory"),
    ("host", "malformed_layers", "malformed fragments or IPv6 extension headers"),
    ("host", "datagrams_ambiguous", "datagrams whose fragments contradict each other"),
    ("host", "datagrams_incomplete", "datagrams with fragments missing, not inspected"),
    ("host", "datagrams_evicted", "datagrams that lost their held fragments to others"),
    ("host", "nested_too_deep", "packets nested too deep to open"),
    ("host", "offers_too_long", "rebuilt packets too long for the NIC"),
    ("host", "offers_lost", "unwrapped packets whose outcome never came from the NIC"),
    ("host", "out_of_memory", "times that the host ran out of memory"),
)


def summarize(stats: Stats, rules: str, settings: RunSettings) -> None:
    """`rules` says how many were loaded."""
    for warning in warnings(stats):
        warn(warning)
    show(f"Rules     {rules}")
    for line in summary_lines(stats, enforced=settings.ips, log_dir=settings.log_dir):
        show(line)


def summary_lines(stats: Stats, *, enforced: bool, log_dir: Path) -> Iterator[str]:
    yield f"Packets   {stats['packets']:,} ({counted(stats['bytes'], 'byte')})"
    yield f"Verdicts  {_verdicts(stats['outcomes'], enforced=enforced)}"
    # A host matcher that is down has no part in the stats.
    if "alerts" in stats:
        yield f"Alerts    {sum(rule['count'] for rule in stats['alerts']):,} in {log_dir / EVE_LOG}"
    if stats.get("alerts"):
        yield ""
        yield from _alerts_by_rule(stats, log_dir / STATS_FILE)
    if stats["packets"]:
        yield ""
        yield from _stages(stats)


def warnings(stats: Stats) -> Iterator[str]:
    if bad := stats["nic"]["bad_checksum"]:
        # Offload spoils only what the capturing machine sent, which may be a small share.
        is_common = 20 * bad >= stats["stages"]["inspected"]
        remedy = "; if the capture was taken with checksum offload, use -k none"
        yield f"packets with a bad checksum, not reassembled: {bad:,}{remedy if is_common else ''}"
    for section, name, meaning in _WARNINGS:
        if count := stats.get(section, {}).get(name):
            yield f"{meaning}: {count:,}"
    if cut := stats.get("cut_frames"):
        yield f"frames that a snap length had cut, inspected only up to there: {cut:,}"
    if stats["port_drops"]:
        yield f"frames lost at a port: {stats['port_drops']:,}"


def _verdicts(outcomes: Mapping[str, int], *, enforced: bool) -> str:
    dropped = sum(outcomes[cause] for cause in _DROP_CAUSES)
    causes = [f"{outcomes[name]:,} {text}" for name, text in _DROP_CAUSES.items() if outcomes[name]]
    detail = f" ({', '.join(causes)})" if causes else ""
    if enforced:
        return f"{outcomes['permitted']:,} forwarded, {dropped:,} dropped{detail}"
    forwarded = outcomes["permitted"] + dropped
    return f"{forwarded:,} forwarded; with --ips, {dropped:,} would have been dropped{detail}"


def _alerts_by_rule(stats: Stats, stats_path: Path) -> Iterator[str]:
    rules = sorted(stats["alerts"], key=lambda rule: (-rule["count"], rule["gid"], rule["sid"]))
    yield f"{'Alerts':>10}  {'sid':>9}  Rule"
    for rule in rules[:_RULES_SHOWN]:
        sid = str(rule["sid"]) if rule["gid"] == 1 else f"{rule['gid']}:{rule['sid']}"
        yield f"{rule['count']:>10,}  {sid:>9}  {rule['signature']}"
    if rest := rules[_RULES_SHOWN:]:
        count = sum(rule["count"] for rule in rest)
        yield f"{count:>10,}  {'':>9}  {counted(len(rest), 'more rule')}: see {stats_path}"


def _stages(stats: Stats) -> Iterator[str]:
    def row(count: int, stage: str) -> str:
        return f"{count:>10,}  {count / stats['packets']:>9.2%}  {stage}"

    yield f"{'Packets':>10}  {'share':>9}  Left after each stage"
    for name, stage in _STAGES.items():
        yield row(stats["stages"][name], stage)
    if followed := stats["nic"]["followed"]:
        yield row(followed, "handed to protocol parsers, so counted in every row")
    byte_share = stats["host_bytes"] / max(stats["bytes"], 1)
    yield row(stats["host_packets"], f"sent to the host, with fetches ({byte_share:.2%} of bytes)")
