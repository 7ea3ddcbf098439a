"""Traces an alert that only Weir raised to a difference that docs/matching.md names.

The evidence is that Suricata raises it too, once the setting behind that difference is changed.
"""

from tests.support.engines import flows_and_sids, run_suricata

_SETTINGS = {
    "no-depth-limit": ["--set", "stream.reassembly.depth=0"],
    "overlapping-windows": ["--set", "stream.inline=yes"],
}


def unexplained(shared, alerts, rules, capture, folder):
    for name, flags in _SETTINGS.items():
        if alerts:
            raised = flows_and_sids(run_suricata(shared, rules, capture, folder / name, *flags))
            alerts = [alert for alert in alerts if (alert.flow, alert.sid) not in raised]
    return alerts
