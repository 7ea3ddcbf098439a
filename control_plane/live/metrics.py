"""Prometheus metrics. Each scrape asks the NIC and the host matcher, so they are never stale."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from control_plane.errors import CommandError
from control_plane.settings import split_address

Status = Mapping[str, Any]

_TOTALS = {
    "packets": "Packets received",
    "bytes": "Bytes received",
    "port_drops": "Frames lost at a port",
    "host_packets": "Packets sent to the host matcher",
    "host_bytes": "Bytes sent to the host matcher",
}

# A section of stats.json: the metric's name, its label, and its help.
_SECTIONS = {
    "stages": ("stage_packets", "stage", "Packets left after each filter stage"),
    "outcomes": ("outcome_packets", "outcome", "Packets by verdict, whether enforced or not"),
    "treatments": ("treatment_packets", "treatment", "Packets by what the policy did with them"),
    "nic": ("nic_events", "event", "Events and limits reached in the NIC"),
    "host": ("host_events", "event", "Events and limits reached in the host matcher"),
    "link": ("link_events", "event", "Events between the NIC and the host matcher"),
    "cpu_seconds": ("cpu_seconds", "process", "Processor time"),
}


def _family(
    kind: type[CounterMetricFamily | GaugeMetricFamily],
    name: str,
    label: str,
    meaning: str,
    values: Mapping[str, float],
) -> Metric:
    family = kind(f"weir_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def _state(status: Status) -> Iterator[Metric]:
    rules, stats = status["rules"], status["stats"]
    for name, meaning, value in (
        ("enforcing", "1 with --ips", status["ips"]),
        ("generation", "The number of the active rules, modulo 256", status["generation"]),
        ("rules_loaded", "Rules in use", rules["loaded"]),
        ("rules_refused", "Rules that could not be loaded", rules["refused"]),
        ("rules_read_timestamp_seconds", "When the rules were read", rules["read_at"]),
    ):
        yield GaugeMetricFamily(f"weir_{name}", meaning, value)
    states = {each: stats.get("host_state") == each for each in ("up", "down", "overloaded")}
    yield _family(GaugeMetricFamily, "host_state", "state", "As the NIC sees it", states)
    yield _family(GaugeMetricFamily, "table_entries", "table", "Entries", status["tables"])
    for key, meaning in ("used", "In use"), ("size", "The capacity"):
        values = {name: pool[key] for name, pool in stats.get("pools", {}).items()}
        yield _family(GaugeMetricFamily, f"pool_{key}", "pool", meaning, values)


def _counters(stats: Status) -> Iterator[Metric]:
    for name, meaning in _TOTALS.items():
        yield CounterMetricFamily(f"weir_{name}", meaning, stats[name])
    for section, (name, label, meaning) in _SECTIONS.items():
        yield _family(CounterMetricFamily, name, label, meaning, stats.get(section, {}))
    ports = stats.get("ports", [])
    for key in sorted({key for port in ports for key in port if type(port[key]) is int}):
        values = {port["name"]: port[key] for port in ports}
        yield _family(CounterMetricFamily, f"interface_{key}", "port", f"A port's {key}", values)
    if "alerts" in stats:
        count = sum(rule["count"] for rule in stats["alerts"])
        yield CounterMetricFamily("weir_alerts", "Alerts of rules", count)


class _StatusCollector(Collector):
    def __init__(self, status: Callable[[], Status]) -> None:
        self._status = status

    def collect(self) -> Iterator[Metric]:
        status = self._status()
        yield from _state(status)
        yield from _counters(status["stats"])


def serve_metrics(address: str, status: Callable[[], Status]) -> None:
    registry = CollectorRegistry()
    registry.register(_StatusCollector(status))
    host, port = split_address(address)
    try:
        start_http_server(port, host, registry)
    except OSError as error:
        raise CommandError(f"cannot serve metrics at {address}: {error.strerror}") from None
