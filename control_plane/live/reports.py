"""The control plane's replies, as text for a person."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from control_plane.summary import summary_lines, warnings

Reply = Mapping[str, Any]

_DONE = {"insert": "added", "modify": "changed", "delete": "removed"}


def status_lines(status: Reply) -> Iterator[str]:
    stats, rules = status["stats"], status["rules"]
    mode = "a tap"
    if status["ips"]:
        mode = (
            f"inline; fails {status['host_failure']} without the host, "
            f"{status['flow_table_full']} with a full flow table"
        )
    read_at = datetime.fromtimestamp(rules["read_at"]).astimezone().isoformat(" ", "seconds")
    pids = (f"{role} {pid or 'not running'}" for role, pid in status["pids"].items())
    pools = (
        f"{name} {pool['used']:,} of {pool['size']:,}" for name, pool in stats["pools"].items()
    )
    yield f"Ports     {', '.join(status['ports'])} ({mode})"
    yield f"Processes {', '.join(pids)}"
    yield f"Host      {stats['host_state']}"
    yield f"P4Runtime {', '.join(status['p4runtime'])}"
    yield f"Rules     {rules['loaded']:,} loaded, {rules['refused']:,} refused"
    yield f"          generation {status['generation']}, read {read_at}"
    yield f"          from {', '.join(rules['paths'])}"
    yield f"Policy    {status['policy'] or 'none'}"
    yield f"Pools     {', '.join(pools)}"
    yield from summary_lines(stats, enforced=status["ips"], log_dir=Path(status["log_dir"]))
    for warning in warnings(stats):
        yield f"Warning: {warning}"


def _end(flow: Reply, side: str) -> str:
    address, port = flow[f"{side}_ip"], flow.get(f"{side}_port")
    if not port:
        return str(address)
    return f"[{address}]:{port}" if ":" in address else f"{address}:{port}"


def flow_lines(flows: Sequence[Reply]) -> Iterator[str]:
    rows = [("Protocol", "Client", "Server", "State", "Idle", "Match", "Classes")]
    rows += (
        (
            flow["proto"],
            _end(flow, "src"),
            _end(flow, "dest"),
            flow["state"],
            f"{flow['idle_seconds']} s",
            str(flow["match_id"] or "-"),
            f"{flow['classes']:#x}",
        )
        for flow in flows
    )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()


def change_lines(changes: Reply, *, dry_run: bool) -> Iterator[str]:
    for table, counts in changes["tables"].items():
        done = (f"{counts[name]:,} {word}" for name, word in _DONE.items() if name in counts)
        yield f"{table}: {', '.join(done)}"
    if changes["meters"]:
        yield f"rate limits: {changes['meters']:,} set"
    if changes["classifiers"]:
        yield "classifiers: replaced"
    if not (changes["tables"] or changes["classifiers"]):
        yield "Nothing to change."
    elif dry_run:
        yield "This was a dry run: nothing was written."
